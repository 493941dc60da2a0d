"""What a net must do to be in the catalogue."""

from functools import cache

import numpy as np
import pytest
import torch
from toys import PRETRAINED, fruit_pairs, start_of, tiny, tiny_matcher

import samesense
from samesense.matching.scorers import model_order
from samesense.nets.catalogue import CATALOGUE
from samesense.runtime.session import Graph
from samesense.tasks import TASKS
from samesense.text.segmenter import Segmenter
from samesense.training.dataset import load_dataset
from samesense.training.export import export
from samesense.training.fit import as_the_net_reads
from samesense.training.loop.forward import run_net
from samesense.training.plan import make_plan
from samesense.training.starts.initial_net import build_net

pytestmark = pytest.mark.parametrize("name", CATALOGUE)
SHORT = ("apple", "buy some pear")
LONG = ("今天我们想要苹果" * 6, "please buy some extraordinarily fresh mango " * 3)
TEXTS = [(), ("apple",), ("qwerty", "🙂"), ("今天", "苹果", "5", "buy"), ("fresh", "plum") * 6, ("我们", "pear") * 20]


@cache
def untrained(name, task="paraphrase"):
    data = load_dataset(fruit_pairs(100), None, TASKS[task], {}, Segmenter(), 0)
    built = build_net(data, make_plan(name, tiny(name), threads=1, pretrained=start_of(name)))
    net, vocabulary = built.net, built.vocabulary
    with torch.no_grad():
        for weight in net.parameters():
            if not weight.any():
                weight.normal_(std=0.1)
    return net, vocabulary.encode(TEXTS)


def test_neighbours_do_not_change_a_score(name):
    matcher = tiny_matcher(name)
    pairs = [SHORT, LONG, LONG[::-1], ("5", "苹果"), *(pair[:2] for pair in fruit_pairs(300, seed=3))]
    alone = [matcher.score([pair])[0] for pair in pairs[:30]]
    assert matcher.score(pairs)[:30] == pytest.approx(alone, abs=1e-5)
    assert matcher.score(pairs[:4]) == pytest.approx(alone[:4], abs=1e-5)


def test_learns_a_toy_task(name):
    assert tiny_matcher(name).evaluate(fruit_pairs(300, seed=2))["auc"] > 0.9


def test_scores_the_same_after_a_reload(name, tmp_path):
    tiny_matcher(name).save(tmp_path / "model")
    assert (
        samesense.load(tmp_path / "model").score([SHORT, LONG]).tolist()
        == tiny_matcher(name).score([SHORT, LONG]).tolist()
    )


@pytest.mark.parametrize("task", ["paraphrase", "rank"])
def test_every_parameter_gets_a_gradient(name, task):
    net, corpus = untrained(name, task)
    arrays = net.limits.arrays(corpus, np.array([3, 1, 4]), np.array([5, 3, 2]))
    names, weights = zip(*(named for named in net.train().named_parameters() if named[1].requires_grad), strict=True)
    if name == "encoder":  # a key's bias shifts all of a query's scores alike
        names, weights = zip(
            *(named for named in zip(names, weights, strict=True) if "key.bias" not in named[0]), strict=True
        )
    gradients = torch.autograd.grad(run_net(net, arrays).square().sum() + sum(net.penalties), weights)
    net.penalties.clear()
    assert [name for name, found in zip(names, gradients, strict=True) if not 0 < found.abs().sum() < np.inf] == []


@torch.no_grad()
def test_onnx_agrees_with_torch_at_every_size_and_padding_changes_nothing(name):
    net, corpus = untrained(name)
    if name == "encoder":
        pytest.skip("it is saved as two graphs, which test_presets.py holds against torch")
    graph = Graph(export(net.eval(), corpus, np.arange(1, len(TEXTS))))
    left, right = np.indices((len(TEXTS), len(TEXTS))).reshape(2, -1)
    together = run_net(net, net.limits.arrays(corpus, left, right)).numpy()
    assert np.isfinite(together).all()
    assert together.std() > 1e-3
    assert graph(net.limits.arrays(corpus, left, right)) == pytest.approx(together, abs=1e-4)
    for row in np.flatnonzero(left * right):  # a blank text has to be finite, but `Matcher` never sends one
        alone = net.limits.arrays(corpus, left[row : row + 1], right[row : row + 1])
        assert graph(alone)[0] == pytest.approx(together[row], abs=1e-4)


@torch.no_grad()
def test_further_training_starts_from_the_saved_weights(name):
    saved = tiny_matcher(name)
    plan = make_plan(init=saved, threads=1)
    data = load_dataset(fruit_pairs(100, seed=5), None, None, {}, saved.segmenter.plain, 0, spellings=True)
    built = build_net(data := as_the_net_reads(data, plan), plan)
    sides = model_order(saved.kind, built.corpus, data.dev.left, data.dev.right)
    outputs = run_net(built.net.eval(), built.net.limits.arrays(built.corpus, *sides)).numpy()
    rounding = 0.1 if name in PRETRAINED else 1e-4  # its folder is in int8
    assert outputs == pytest.approx(saved.scorer.outputs(data.words, *sides), abs=rounding)


def test_an_unseen_word_matches_itself_and_no_other(name):
    matcher = tiny_matcher(name)
    if name in PRETRAINED:  # its tokenizer leaves it only the whole text to go by
        other, same = matcher.score([("buy 🦊", "buy 🐙"), ("buy 🦊", "some 🦊")])
        assert same > other == 0
        return
    words = [chr(code) for code in range(0x1F400, 0x1F440)]
    same, other = (
        matcher.score([(f"buy {a} today", f"some {b}") for a, b in zip(words, partners, strict=True)])
        for partners in (words, words[::-1])
    )
    if name == "deepmatch":  # it compares topics, never strings, so it can only tell the words apart
        assert (same != other).mean() > 0.6
    else:
        assert (same > other).mean() > 0.6


def test_every_setting_is_described(name):
    described = CATALOGUE[name].settings_class.describe()
    assert {key for key, _, meaning in described if meaning} == set(CATALOGUE[name].settings_class.model_fields)
