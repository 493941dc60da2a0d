"""`train` with no net named: cross-fitting, the mix and its cascade."""

from dataclasses import replace
from functools import cache
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from toys import FRUIT, fruit_bert, fruit_pairs, task_pairs, tiny, tiny_matcher, write_tsv

import samesense
from samesense import InputError
from samesense.data.leakage import example_hashes
from samesense.data.pairs import Grouped, Pairs
from samesense.data.split import folds
from samesense.encoders.hub import DownloadError, Pretrained
from samesense.matching.config import Stage
from samesense.matching.mix import cascade
from samesense.nets import swift
from samesense.nets.swift import SwiftSettings
from samesense.tasks import PARAPHRASE, RANK, TASKS
from samesense.text.segmenter import Segmenter
from samesense.training import preset_run, presets
from samesense.training.dataset import load_dataset
from samesense.training.fit import _finish
from samesense.training.loop.forward import run_net
from samesense.training.loop.trainer import History, Trainer
from samesense.training.mixing import earns_its_cost, fit_stages, mixed_logits, watched_metric, with_shortcuts
from samesense.training.plan import make_plan
from samesense.training.starts.initial_net import build_net

PROBES = [pair[:2] for pair in fruit_pairs(40, seed=9)]


@pytest.fixture(autouse=True)
def every_part_is_kept(monkeypatch):
    monkeypatch.setattr(preset_run, "earns_its_cost", lambda *_, **__: True)


@pytest.fixture
def swift_is_kept(monkeypatch):
    monkeypatch.setattr(preset_run.PresetRun, "_better", lambda _, small, lexical: small)


def train(rows=None, **options):
    usual = {"settings": tiny("swift"), "encoder": fruit_bert(), "epochs": 2, "threads": 1}
    return samesense.train(rows or fruit_pairs(500), **usual | options)


@cache
def balanced(task="paraphrase"):
    return train(task_pairs(task, 1000 if task == "rank" else 500), epochs=6 if task == "classify" else 2)


@pytest.mark.parametrize("task", TASKS)
def test_every_task_gets_a_mix_that_keeps_the_rules(task, tmp_path):
    balanced(task).save(tmp_path / "model")
    matcher = samesense.load(tmp_path / "model")
    assert (matcher.task, list(matcher.parts())[1:]) == (task, ["encoder"])
    assert matcher.evaluate(task_pairs(task, 300, seed=2))[TASKS[task].watched] > 0.75
    scores = matcher.score(PROBES)
    assert np.concatenate([matcher.score([pair]) for pair in PROBES]) == pytest.approx(scores, abs=1e-5)
    if TASKS[task].symmetric:
        assert matcher.score([pair[::-1] for pair in PROBES]) == pytest.approx(scores, abs=1e-6)
    assert len(matcher.explain("buy apple", "some pear").left) == 2


def test_words_that_the_tokenizer_makes_alike_are_left_to_the_small_net():
    assert 0 < balanced().score([("buy 🦊", "buy 🐙")])[0] < 1


def test_every_row_is_learned_and_every_row_has_judged(caplog):
    rows = [(f"{a} {chr(0x5000 + at)}", f"{b} {chr(0x6000 + at)}", y) for at, (a, b, y) in enumerate(fruit_pairs(120))]
    matcher = train(rows)
    assert "on 120 dev pairs" in caplog.text
    assert [line.split()[0] for line in caplog.text.splitlines() if "  0." in line][-3:] == ["swift", "encoder", "mix"]
    assert "pairs/s" in caplog.text
    assert [len(part.trained_on()) for part in (matcher, *matcher.parts().values())] == [120] * 3


def test_a_held_out_intent_is_learned_in_the_end():
    rows = [(f"{fruit} {chr(0x5000 + at)}", fruit) for fruit in FRUIT for at in range(10)]
    assert len(train(rows, preset="fast", encoder=None).trained_on()) == len(rows)


def test_the_last_fit_keeps_the_recipe_that_dev_judged(monkeypatch, swift_is_kept):
    monkeypatch.setattr(SwiftSettings, "adapted", lambda _, pairs, pretrained: {"mined": pairs})
    assert train(preset="fast", encoder=None).config["settings"]["mined"] < 500


def test_advice_names_the_setting_as_a_preset_takes_it(caplog):
    train(fruit_pairs(100), settings=tiny("swift") | {"encoder.length": 2}, epochs=1)
    assert "--set encoder.length=N" in caplog.text


@pytest.mark.parametrize(
    ("preset", "given", "used"), [("balanced", {}, 1.5), ("balanced", {"adversarial": 0}, 0), ("fast", {}, 0)]
)
def test_on_a_large_file_only_the_slower_presets_take_the_adversary(preset, given, used, monkeypatch, swift_is_kept):
    monkeypatch.setattr(swift, "_MANY_PAIRS", 10)
    encoder = None if preset == "fast" else fruit_bert()
    options = {"preset": preset, "encoder": encoder, "settings": tiny("swift") | given, "epochs": 1}
    assert train(fruit_pairs(100), dev=fruit_pairs(40, seed=1), **options).config["settings"]["adversarial"] == used


def test_a_dev_file_is_never_trained_on():
    dev = [(f"{a} kiwi", b, label) for a, b, label in fruit_pairs(60, seed=1)]
    data = load_dataset(fruit_pairs(100), dev, None, {}, Segmenter(), 0)
    assert not np.isin(example_hashes(data.dev, data.words, PARAPHRASE), train(dev=dev).trained_on()).any()


def test_folds_share_no_text_query_or_group():
    rng = np.random.default_rng(0)
    pairs = Pairs(rng.integers(1000, size=300), rng.integers(1000, size=300), np.arange(300) % 2.0)
    grouped = Grouped(np.append(np.arange(200), 0), np.append(np.arange(200) // 5, 39))
    for examples, task, units in (
        (pairs, PARAPHRASE, Pairs.distinct_texts),
        (pairs, RANK, lambda part: part.left),
        (grouped, PARAPHRASE, lambda part: np.append(part.texts, 1000 + part.groups)),
    ):
        parts = folds(examples, task, rng)
        assert np.sum(parts, axis=0).tolist() == [1] * len(examples)
        assert not any(np.isin(units(examples[part]), units(examples[~part])).any() for part in parts)
    assert folds(Pairs(np.arange(300), np.arange(300) + 1, np.arange(300) % 2.0), PARAPHRASE, rng) is None


def noisy_outputs(count, *noises):
    rng = np.random.default_rng(0)
    targets = np.arange(count) % 2.0
    outputs = [(2 * targets - 1 + noise * rng.normal(size=count))[:, None] * 2 / noise**2 for noise in noises]
    return dict(zip(["cheap", "slow"], outputs, strict=True)), targets


def test_the_weights_leave_the_usual_ones_only_with_evidence():
    outputs, targets = noisy_outputs(8000, 1, 1)
    _, independent = fit_stages(PARAPHRASE, outputs, targets)
    assert (independent.earlier_weight, independent.weight) == pytest.approx((1, 1), abs=0.1)
    _, copy = fit_stages(PARAPHRASE, outputs | {"slow": outputs["cheap"]}, targets)
    assert copy.earlier_weight + copy.weight == pytest.approx(1, abs=0.05)
    _, of_few = fit_stages(PARAPHRASE, {net: values[:10] for net, values in outputs.items()}, targets[:10])
    assert 0.2 < of_few.earlier_weight < 0.45


def test_for_classes_the_small_net_leads_until_dev_shows_otherwise():
    rng = np.random.default_rng(0)
    targets = rng.integers(3, size=30)
    outputs = 2 * np.eye(3)[targets] + rng.normal(size=(30, 3))
    cheap, slow = fit_stages(TASKS["classify"], {"cheap": outputs, "slow": outputs}, targets)
    assert slow.earlier_weight * cheap.weight > slow.weight


def test_a_part_is_left_out_only_where_dev_shows_that_it_adds_little():
    assert earns_its_cost(0.9, 0.9, 200, at_any_cost=False)
    assert not earns_its_cost(0.9, 0.908, 10_000, at_any_cost=False)
    assert earns_its_cost(0.9, 0.902, 10_000, at_any_cost=True)
    assert earns_its_cost(0.99, 0.995, 10_000, at_any_cost=False)


def test_without_its_encoder_a_model_is_the_small_net(monkeypatch, caplog):
    monkeypatch.setattr(preset_run, "earns_its_cost", lambda *_, **__: False)
    assert train().score(PROBES).tolist() == train(preset="fast", encoder=None).score(PROBES).tolist()
    assert "encoder is left out" in caplog.text


def test_the_slow_part_is_asked_only_about_open_pairs():
    stages = [Stage(net="cheap", sure_below=-2, sure_above=3), Stage(net="slow", earlier_weight=0.5, offset=1)]
    outputs = Mock(side_effect=[np.array([[-5.0], [2], [4], [0]]), np.array([[10], [-np.inf]])])
    assert cascade(stages, 4, outputs)[:, 0].tolist() == [-5, 12, 4, 0]
    assert outputs.call_args.args[1].tolist() == [1, 3]


@pytest.mark.parametrize(("noises", "least", "most"), [((0.6, 2), 0.25, 0.5), ((4, 0.6), 0, 0.05)])
def test_pairs_stop_early_only_as_far_as_the_ranking_holds(noises, least, most):
    outputs, targets = noisy_outputs(4000, *noises)
    data = load_dataset(fruit_pairs(100), None, None, {}, Segmenter(), 0)
    data = replace(data, dev=Pairs(np.zeros(4000, int), np.ones(4000, int), targets))
    whole = fit_stages(PARAPHRASE, outputs, targets)
    cut = with_shortcuts(data, whole, outputs)
    assert least <= cut[0].is_sure(mixed_logits(cut[:1], outputs)).mean() <= most
    assert watched_metric(data, cut, outputs) > watched_metric(data, whole, outputs) - 0.0021
    is_likely = mixed_logits(cut[:1], outputs) > 0
    assert (mixed_logits(cut, outputs) == mixed_logits(whole, outputs))[is_likely].all()


def test_without_the_default_encoder_training_says_so_and_goes_on(monkeypatch, caplog):
    monkeypatch.setattr(Pretrained, "fetch", Mock(side_effect=DownloadError("cannot download it")))
    assert not train(encoder=None).saved.stages
    assert "cannot download it. Going on as --preset fast" in caplog.text
    with pytest.raises(DownloadError):
        train(encoder="owner/mistyped")


def test_fast_and_a_taught_net_download_nothing(monkeypatch):
    teacher = tiny_matcher()
    monkeypatch.setattr(Pretrained, "fetch", Mock(side_effect=AssertionError))
    for options in ({"preset": "fast"}, {"encoder": "none"}, {"teacher": teacher, "settings": tiny("swift", mined=20)}):
        assert not train(fruit_pairs(100), **{"encoder": None} | options).saved.stages


def test_best_adds_a_cross_encoder():
    matcher = train(preset="best", pretrained=fruit_bert(), settings=tiny("swift") | {"transformer.length": 20})
    assert list(matcher.parts())[1:] == ["encoder", "transformer"]
    assert matcher.parts()["transformer"].config["settings"]["length"] == 20
    assert matcher.evaluate(fruit_pairs(300, seed=2))["auc"] > 0.9


@pytest.mark.parametrize(("enough", "epochs"), [(10_000, 3), (600, 2), (10, 1)])
def test_on_many_pairs_the_cross_encoder_takes_fewer_epochs(enough, epochs, monkeypatch):
    monkeypatch.setattr(presets, "_CROSS_ENCODER_PAIRS", enough)
    data = load_dataset(fruit_pairs(300), fruit_pairs(40, seed=1), None, {}, Segmenter(), 0)
    options = {"has_net": False, "init": None, "has_teacher": False, "settings": {}}
    preset = presets.choose_preset("best", encoder="none", pretrained=fruit_bert(), **options)
    assert [plan.epochs for plan in preset.slow_plans(data, make_plan)] == [epochs]


def test_the_command_closes_with_each_part_and_the_mix(run, tmp_path):
    pairs = write_tsv(tmp_path / "pairs.tsv", fruit_pairs(100))
    said = run("train", pairs, "--encoder", fruit_bert(), "--out", tmp_path / "model", "--epochs", 1).err
    *_, encoder, mix, verdict, _ = map(str.split, said.splitlines())
    assert [encoder[0], mix[0], verdict[0]] == ["encoder", "mix", "mix"]
    assert all(int(row[-1].replace(",", "")) > 0 for row in (encoder, mix))  # pairs a second


def test_the_encoders_work_is_bounded(monkeypatch):
    monkeypatch.setattr(presets, "_MOST_WORK", 3e7)
    epochs, train_epoch = [], Trainer._train_epoch
    monkeypatch.setattr(Trainer, "_train_epoch", lambda self, at: epochs.append(self) or train_epoch(self, at))
    train(fruit_pairs(3000))
    assert 0 < sum(trainer.history.pairs for trainer in set(epochs) if trainer.plan.net == "encoder") < 300


def test_a_mix_is_trained_further_part_by_part(caplog):
    before = balanced()
    frozen = {"learning_rate": 1e-9, "encoder.learning_rate": 1e-9, "encoder.head_learning_rate": 1e-9}
    after = samesense.train(fruit_pairs(100, seed=7), init=before, settings=frozen, epochs=1, threads=1)
    assert "the --init model" in caplog.text
    assert set(before.trained_on()) < set(after.trained_on())
    texts, ids = before.segmenter.distinct(text for pair in PROBES for text in pair)
    old, new = (matcher.parts()["encoder"].scorer.outputs(texts, ids[::2], ids[1::2]) for matcher in (before, after))
    assert new == pytest.approx(old, abs=0.1)
    assert samesense.train(fruit_pairs(100, seed=7), init=before, net="encoder", epochs=1).config["net"] == "encoder"


def test_a_pulled_encoder_is_a_start(run, tmp_path):
    run("pull", fruit_bert(), "--out", tmp_path / "pulled")
    pairs = write_tsv(tmp_path / "pairs.tsv", task_pairs("grade", 100))
    run("train", pairs, "--init", tmp_path / "pulled", "--out", tmp_path / "model", "--epochs", 1)
    matcher = samesense.load(tmp_path / "model")
    assert (matcher.task, matcher.config["pretrained"]) == ("grade", fruit_bert().rpartition("/")[2])


@pytest.mark.parametrize("pooling", ["mean", "first"])
@torch.no_grad()
def test_the_saved_encoder_agrees_with_torch_whatever_the_padding(pooling):
    data = load_dataset(fruit_pairs(100), None, RANK, {}, Segmenter(), 0)
    plan = make_plan("encoder", {"float32": True}, pretrained=fruit_bert(), threads=1)
    plan.pulled.saved.sizes["pretrained"]["pooling"] = pooling
    built = build_net(data, plan)
    built.net.head.importance.normal_()
    expected = run_net(built.net.eval(), built.net.limits.arrays(built.corpus, data.train.left, data.train.right))
    saved = _finish(built.net, built, data, plan, History())
    assert expected.std() > 0.01
    assert saved.outputs(data.words, data.train.left, data.train.right, 1) == pytest.approx(expected.numpy(), abs=1e-4)


@pytest.mark.parametrize("broken_fit", [2, 5])
def test_ctrl_c_in_a_later_fit_saves_the_small_net_and_resume_ends_like_an_unbroken_run(
    tmp_path, monkeypatch, broken_fit
):
    trainers, step = [], Trainer._step

    def interrupted(self, horizon):
        if self not in trainers and self.plan.is_announced:
            trainers.append(self)
        if len(trainers) == broken_fit and self.history.epochs == 1:
            raise KeyboardInterrupt
        step(self, horizon)

    rows = [(f"{a} {chr(0x5000 + at)}", f"{b} {chr(0x6000 + at)}", y) for at, (a, b, y) in enumerate(fruit_pairs(500))]
    options = {"rows": rows, "settings": tiny("swift", learning_rate=1e-4)}
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_step", interrupted)
        with pytest.raises(KeyboardInterrupt):
            train(out=tmp_path / "model", **options)
    unfinished = samesense.load(tmp_path / "model")
    assert (unfinished.config["net"], unfinished.config["training"]["finished"]) == ("swift", False)
    assert train(out=tmp_path / "model", resume=True, **options).files == train(**options).files
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "quick"}, "choose among fast, balanced, best"),
        ({"net": "esim"}, "give one or the other"),
        ({"preset": "fast"}, "leave out --encoder"),
        ({"settings": {"transformer.length": 5}}, "does not train"),
        ({"settings": {"encoder.size": 5}}, 'no setting "size"'),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        train(**options)
