import numpy as np
import pytest
import pytrec_eval
from sklearn import metrics

from samesense.data.pairs import Pairs
from samesense.matching.metrics import measure
from samesense.tasks import TASKS

TEXTS = [(str(number),) for number in range(1000)]


def pairs_with(targets):
    return Pairs(np.zeros(len(targets), int), np.arange(len(targets)), np.array(targets, float))


def test_yes_no_metrics_on_a_worked_example():
    found = measure(
        TASKS["paraphrase"], pairs_with([1, 1, 0, 0, 1]), np.array([0.95, 0.35, 0.65, 0.05, 1.0]), 0.3, TEXTS
    )
    expected = {"accuracy": 0.8, "precision": 0.75, "recall": 1, "f1": 6 / 7, "auc": 5 / 6, "ece": 1.4 / 5}
    assert found == pytest.approx(expected)


def test_undefined_metrics_are_none():
    assert measure(TASKS["paraphrase"], pairs_with([1, 1]), np.array([0.2, 0.9]), 0.5, TEXTS)["auc"] is None
    assert measure(TASKS["grade"], pairs_with([1, 2]), np.array([3.0, 3.0]), 0.5, TEXTS) == {
        "spearman": None,
        "pearson": None,
    }


def test_a_pair_with_no_class_counts_as_wrong():
    found = measure(TASKS["classify"], pairs_with([0, 0, 1]), np.array([[0, 0], [0.9, 0.1], [0.2, 0.8]]), 0.5, TEXTS)
    assert found == pytest.approx({"accuracy": 2 / 3, "macro_f1": (2 / 3 + 1) / 2})


def test_ranking_metrics_agree_with_scikit_learn_and_skip_queries_with_no_match():
    rng = np.random.default_rng(0)
    pairs = Pairs(rng.integers(40, size=900), np.arange(900), (rng.random(900) < 0.1).astype(float))
    scores = rng.random(900)
    queries = [(pairs.targets[rows], scores[rows]) for q in range(40) if pairs.targets[rows := pairs.left == q].any()]
    assert len(queries) < 40
    assert measure(TASKS["rank"], pairs, scores, 0.5, TEXTS) == pytest.approx(
        {
            "queries": len(queries),
            "p_at_1": np.mean([right[score.argmax()] for right, score in queries]),
            "map": np.mean([metrics.average_precision_score(*query) for query in queries]),
            "mrr": np.mean([1 / (right[(-score).argsort()].argmax() + 1) for right, score in queries]),
            "ndcg_at_10": np.mean([metrics.ndcg_score([right], [score], k=10) for right, score in queries]),
        }
    )


def test_ranking_metrics_agree_with_trec_eval():
    rng = np.random.default_rng(1)
    pairs = Pairs(
        np.arange(600) // 30, np.arange(600), ((rng.random(600) < 0.3) | (np.arange(600) % 30 == 7)).astype(float)
    )
    scores = rng.random(600)
    judged, run = (
        {str(q): {str(at): values[at] for at in range(30 * q, 30 * q + 30)} for q in range(20)}
        for values in (pairs.targets.astype(int).tolist(), scores.tolist())
    )
    names = {"p_at_1": "P_1", "map": "map", "mrr": "recip_rank", "ndcg_at_10": "ndcg_cut_10"}
    by_query = pytrec_eval.RelevanceEvaluator(judged, set(names.values())).evaluate(run).values()
    expected = {ours: np.mean([figures[theirs] for figures in by_query]) for ours, theirs in names.items()}
    assert measure(TASKS["rank"], pairs, scores, 0.5, TEXTS) == pytest.approx({"queries": 20, **expected})


def test_a_constant_score_gains_nothing_from_answers_that_come_first():
    pairs = Pairs(np.arange(1000) // 5, np.arange(1000), (np.arange(1000) % 5 == 0).astype(float))
    found = measure(TASKS["rank"], pairs, np.zeros(1000), 0.5, TEXTS)
    assert found["p_at_1"] == pytest.approx(0.2, abs=0.08)
    assert measure(TASKS["rank"], pairs[np.arange(1000)[::-1]], np.zeros(1000), 0.5, TEXTS) == found
