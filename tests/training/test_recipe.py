"""What the default recipe adds to the plain loop, and hard negatives."""

import numpy as np
import pytest
import torch
from toys import fruit_bert, fruit_pairs, tiny

import samesense
from samesense.data.pairs import Pairs
from samesense.data.sampling import Chains
from samesense.nets.lexical import Lexical
from samesense.nets.swift import SwiftSettings
from samesense.tasks import TASKS
from samesense.text.batching import Limits
from samesense.text.segmenter import Segmenter
from samesense.training.augment.adversary import with_adversary
from samesense.training.augment.hard_negatives import with_hard_negatives
from samesense.training.calibration import choose_mix
from samesense.training.dataset import load_dataset
from samesense.training.export import exported_weights
from samesense.training.loop.forward import run_net
from samesense.training.loop.objectives import Objective
from samesense.training.plan import make_plan
from samesense.training.starts.initial_net import build_net


def test_the_fast_preset_is_never_worse_on_dev_than_lexical():
    options = {"settings": tiny("swift", learning_rate=1e-6), "epochs": 1, "threads": 1, "baseline": False}
    dev = fruit_pairs(200, seed=1)
    chosen = samesense.train(fruit_pairs(300), dev=dev, preset="fast", **options)
    named = samesense.train(fruit_pairs(300), dev=dev, net="swift", **options)
    assert (chosen.config["net"], named.config["net"]) == ("lexical", "swift")
    assert chosen.evaluate(dev)["auc"] > 0.9 > named.evaluate(dev)["auc"]


def test_the_mix_follows_the_evidence_only_as_far_as_there_is_any():
    rng = np.random.default_rng(0)
    targets = rng.integers(2, size=4000).astype(float)
    branches = np.stack([2 * targets - 1 + rng.normal(size=4000), rng.normal(size=4000)], axis=1)[..., None]
    assert choose_mix(TASKS["paraphrase"], branches, targets) < 0.1
    assert choose_mix(TASKS["paraphrase"], branches[:, ::-1], targets) > 0.9
    assert 0.3 < choose_mix(TASKS["paraphrase"], branches[:12], targets[:12]) < 0.55


def test_a_setting_that_the_user_gave_is_not_adapted():
    assert SwiftSettings().suited_to(30_000, pretrained=False).adversarial > 0
    assert SwiftSettings().suited_to(300_000, pretrained=False).adversarial == 0
    assert SwiftSettings(adversarial=0).suited_to(30_000, pretrained=False).adversarial == 0
    assert make_plan(settings={"adversarial": 0}).identity() != make_plan().identity()


def test_torchs_own_batch_norm_keeps_its_statistics():
    class Normed(Lexical):
        def __init__(self, settings, sizes):
            super().__init__(settings, sizes)
            self.norm = torch.nn.BatchNorm1d(1)

        def forward(self, left, right):
            return self.norm(super().forward(left, right) + 100)

    matcher = samesense.train(fruit_pairs(600), net=Normed, epochs=3, baseline=False, threads=1)
    assert matcher.score([("buy pear", "some pear")]) > 0.5 > matcher.score([("buy pear", "some plum")])
    assert exported_weights(matcher.files["model.onnx"])["norm.running_mean"] > 90


def test_the_adversary_raises_the_loss():
    data = load_dataset(fruit_pairs(100), None, None, {}, Segmenter(), 0)
    built = build_net(data, make_plan("esim", tiny("esim", adversarial=0.3)))
    net, arrays = built.net.eval(), built.net.limits.arrays(built.corpus, data.dev.left, data.dev.right)
    losses = []
    for loss in with_adversary(net, lambda: run_net(net, arrays).sum(), built.settings):
        torch.autograd.grad(loss, net.embed.words)
        losses.append(loss.item())
    assert losses[1] > losses[0] + 1e-3
    assert run_net(net, arrays).sum().item() == pytest.approx(2 * losses[0])


def test_chains_imply_pairs_unless_the_labels_contradict_them():
    rows = np.array([(0, 1, 1), (1, 2, 1), (2, 3, 0), (4, 5, 1), (5, 6, 1), (4, 6, 0)])
    chains, rng = Chains(Pairs(*rows.T)), np.random.default_rng(0)
    drawn = [chains.varied(1, rng) for _ in range(50)]
    seen = {(min(a, b), max(a, b), y) for pairs in drawn for a, b, y in zip(*vars(pairs).values(), strict=True)}
    assert seen == {*map(tuple, rows), (0, 2, 1), (0, 3, 0), (1, 3, 0)}


def test_hard_negatives_come_from_the_band_and_are_never_matches():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 600)
    vectors, queries = np.c_[np.cos(angles), np.sin(angles)], np.arange(300)
    given = Pairs(np.append(queries, queries), np.append(queries + 300, rng.permutation(300) + 300), np.ones(600))
    found = with_hard_negatives(given, vectors, (0.7, 0.8), 3, rng)
    mined = found[found.targets == 0]
    cosines = [np.sum(vectors[mined.right] * vectors[given.right[mined.left + at]], axis=1) for at in (0, 300)]
    assert ((np.array(cosines) >= 0.7) & (np.array(cosines) <= 0.8)).any(axis=0).all()
    assert len(mined) > 1600
    assert not np.isin(mined.codes(symmetric=False), given.codes(symmetric=False)).any()


def test_hard_negatives_for_a_file_and_in_training(caplog):
    matches = [pair[:2] for pair in fruit_pairs(200) if pair[2]]
    rows = samesense.hard_negatives(matches, (0.3, 0.9), count=2)
    assert len({row[:2] for row in rows if row[2]}) == len(set(matches))
    assert 1.8 * len(matches) < sum(not row[2] for row in rows) <= 2 * len(matches)
    assert samesense.train(matches, net="lexical", hard_negatives=(0.3, 0.9), epochs=1).task == "rank"
    assert "within the band" in caplog.text


def test_a_cross_encoder_with_frozen_layers_tunes_the_rest_and_its_head():
    data = load_dataset(fruit_pairs(100), None, None, {}, Segmenter(), 0)
    net = build_net(data, make_plan("transformer", {"frozen": 0.5}, pretrained=fruit_bert())).net
    for name, weight in net.named_parameters():
        assert weight.requires_grad == ("embeddings" not in name and "layer.0" not in name), name


@pytest.mark.parametrize(("words", "largest"), [(10, 32), (120, 16)])
def test_a_cross_encoder_takes_long_pairs_in_smaller_steps(words, largest):
    rows = [(f"{a} " + "buy " * words, f"{b} " + "buy " * words, label) for a, b, label in fruit_pairs(100)]
    data = load_dataset(rows, None, None, {}, Segmenter(), 0)
    built, rng = build_net(data, make_plan("transformer", pretrained=fruit_bert())), np.random.default_rng(0)
    epoch = Objective(data.labels.kind, data.train, built.settings).draw(rng)
    assert max(map(len, epoch.batches(built.corpus, Limits(joined=True), 32, rng))) == largest
