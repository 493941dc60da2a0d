import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import fruit_pairs, task_pairs, tiny_matcher

from samesense import InputError
from samesense.tables import inputs
from samesense.tasks import TASKS

texts = st.text(max_size=20) | st.text("苹果香蕉吗 apple,5-", max_size=12)
PAIRS = [pair[:2] for pair in fruit_pairs(50, seed=5)]


@pytest.mark.parametrize("task", TASKS)
def test_each_task_is_picked_from_the_data_learned_and_measured(task):
    matcher, data = tiny_matcher("esim", task), task_pairs(task, 300, seed=2)
    metrics = matcher.evaluate(data)
    assert matcher.task == task
    assert list(metrics) == ["rows", *TASKS[task].metrics]
    assert metrics["rows"] == len(data)
    assert metrics[TASKS[task].watched] > 0.7


@pytest.mark.parametrize("task", ["paraphrase", "grade"])
@given(left=texts, right=texts)
def test_symmetric_tasks_give_the_same_score_both_ways(task, left, right):
    matcher = tiny_matcher("esim", task)
    assert matcher.score([(left, right)])[0] == matcher.score([(right, left)])[0]


@pytest.mark.parametrize("task", ["classify", "rank"])
def test_other_tasks_are_directional(task):
    there, back = tiny_matcher("esim", task).score([("buy apple", "apple never"), ("apple never", "buy apple")])
    assert not np.allclose(there, back)


@pytest.mark.parametrize(("task", "lowest"), [("paraphrase", 0), ("grade", 1), ("rank", 0), ("classify", 0)])
def test_blank_text_gets_the_lowest_score(task, lowest):
    scores = tiny_matcher("esim", task).score([("", "apple"), ("apple", " \n"), ("", ""), (None, "a"), (np.nan, "a")])
    assert len(scores) == 5
    assert (scores == lowest).all()


def test_equal_texts_get_one_and_forms_do_not_move_a_score():
    scores = tiny_matcher("esim").score(
        [("蘋 果 ＡＢ", "苹果ab"), ("我們想要 蘋果", "APPLE"), ("我们想要苹果", "apple")]
    )
    assert scores[0] == 1
    assert scores[1] == scores[2] < 1


def test_digits_and_negations_reach_the_net():
    assert (
        len(set(tiny_matcher("esim").score([("buy apple", text) for text in ("apple", "not apple", "5 apple")]))) == 3
    )


def test_predictions_are_the_users_own_labels():
    pairs = [("buy apple", "fresh apple"), ("buy apple", "fresh pear"), ("", "pear")]
    assert tiny_matcher("esim").predict(pairs) == [1, 0, 0]
    assert tiny_matcher("esim", "classify").predict(pairs) == ["same", "other", None]
    assert tiny_matcher("esim", "classify").score(pairs[:2]).sum(axis=1) == pytest.approx([1, 1])
    high, low, blank = tiny_matcher("esim", "grade").predict(pairs)
    assert 5 >= high > 3 > low > blank == 1


def test_any_kind_of_input_scores_alike_across_chunks(monkeypatch):
    matcher = tiny_matcher()
    expected = matcher.score(PAIRS)
    monkeypatch.setattr(inputs, "CHUNK_ROWS", 7)
    frame = pd.DataFrame(PAIRS, columns=["q1", "q2"])
    for given_pairs in (iter(PAIRS), np.array(PAIRS), frame, frame.to_dict("records"), fruit_pairs(50, seed=5)):
        assert matcher.score(given_pairs) == pytest.approx(expected, abs=1e-5)
    assert matcher.score([]).shape == matcher.score(frame[:0]).shape == (0,)


@pytest.mark.parametrize("wrong", [("ab", "cd"), [("a", "b"), ("c",)]])
def test_something_other_than_pairs_is_refused(wrong):
    with pytest.raises(InputError, match="is not a pair"):
        tiny_matcher().score(wrong)


def test_rank_orders_candidates_and_keeps_their_places():
    candidates = ["fresh pear", "", "fresh apple", "some plum"]
    hits = tiny_matcher().rank("buy apple", candidates)
    assert [(hit.index, hit.text) for hit in (hits[0], hits[-1])] == [(2, "fresh apple"), (1, "")]
    assert [hit.score for hit in hits] == sorted(tiny_matcher().score([("buy apple", c) for c in candidates]))[::-1]
    assert tiny_matcher().rank("buy apple", candidates, top=2) == hits[:2]
    assert tiny_matcher().rank("buy apple", candidates, top=9) == hits
    assert tiny_matcher().rank("buy apple", [], top=2) == []


def test_ties_in_a_ranking_do_not_follow_row_order():
    candidates = [f"text {number}" for number in range(9)]
    first, second = ([hit.text for hit in tiny_matcher().rank("", c, top=4)] for c in (candidates, candidates[::-1]))
    assert first == second


def test_text_past_the_limit_is_refused_or_cut_on_request(caplog):
    pairs = [("a", "b"), ("apple " * 1000, "apple")]
    with pytest.raises(InputError, match=r"index 1.*5,000 characters"):
        tiny_matcher().score(pairs)
    assert tiny_matcher().score(pairs, truncate=True)[1] == tiny_matcher().score([(pairs[1][0][:5000], "apple")])[0]
    assert "cut 1 text" in caplog.text


def test_a_net_with_a_longest_input_says_what_it_cut(caplog):
    tiny_matcher("arc1").score([("apple " * 30, "pear"), ("apple", "pear")])
    assert "first 22 words or Chinese characters of a text; cut 1 text" in caplog.text


def test_a_matcher_can_be_pickled_and_shared_between_threads():
    matcher = tiny_matcher("esim")
    expected = matcher.score(PAIRS).tolist()
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(pickle.loads(pickle.dumps(matcher)).score, [PAIRS] * 16)
    assert [scores.tolist() for scores in found] == [expected] * 16


def test_scoring_imports_neither_torch_nor_scikit_learn(model):
    program = (
        "import sys, samesense; print(samesense.load(sys.argv[1]).score([('\\u82f9\\u679c', 'apple')])[0],"
        "*{'torch', 'sklearn', 'scipy', 'gensim', 'onnx', 'opencc'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", program, model], capture_output=True, text=True, check=True)
    assert printed.stdout.split() == [str(tiny_matcher().score([("苹果", "apple")])[0])]
