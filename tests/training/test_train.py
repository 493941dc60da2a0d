import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from random import Random
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from toys import FRUIT, fruit_pairs, sentence, tiny, write_tsv

import samesense
from samesense import InputError
from samesense.replacing import locked
from samesense.tasks import TASKS
from samesense.training import fit
from samesense.training.calibration import calibrate
from samesense.training.loop.trainer import Trainer

PROBES = [pair[:2] for pair in fruit_pairs(20, seed=9)]


def train(data=None, net="rdn-mesim", changes=None, **options):
    options = {"settings": tiny(net, **changes or {}), "epochs": 2, "baseline": False, "threads": 1} | options
    return samesense.train(data or fruit_pairs(200), net=net, **options)


def test_the_same_seed_gives_the_same_model_and_leaves_torch_as_it_was():
    before = torch.get_rng_state(), torch.get_num_threads()
    changes = {"skip_gram": True, "bf16": True}
    first, again, other = (
        train(fruit_pairs(1600), changes=changes, threads=2, epochs=1, seed=seed).score(PROBES).tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert torch.equal(torch.get_rng_state(), before[0])
    assert torch.get_num_threads() == before[1]


def test_early_stopping_restores_the_best_weights(monkeypatch):
    def scripted(*figures):
        coming = iter(figures)
        monkeypatch.setattr(fit, "measure", lambda *_: {"auc": next(coming)})
        return train(net="lexical", epochs=len(figures))

    stopped = scripted(0.6, 0.9, *[0.7] * 20)
    assert stopped.config["training"]["best_epoch"] == 2
    assert len(stopped.config["training"]["watched"]) == 10
    assert stopped.score(PROBES).tolist() == scripted(0.6, 0.9).score(PROBES).tolist()


@pytest.mark.parametrize("tuned", [True, False])
def test_ctrl_c_saves_a_usable_model_and_resume_ends_like_an_unbroken_run(tmp_path, monkeypatch, tuned):
    fit = partial(train, changes={"tune_vectors": tuned})
    step = Trainer._step

    def interrupted(self, horizon):
        if len(self.history.dev) == 1 and self.history.steps % 3 == 0:
            raise KeyboardInterrupt
        step(self, horizon)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_step", interrupted)
        with pytest.raises(KeyboardInterrupt):
            fit(out=tmp_path / "model", epochs=3)
    assert samesense.load(tmp_path / "model").score(PROBES).tolist() == fit(epochs=1).score(PROBES).tolist()
    with pytest.raises(InputError, match="other data or settings"):
        fit(out=tmp_path / "model", epochs=3, resume=True, seed=5)
    resumed, unbroken = fit(out=tmp_path / "model", epochs=3, resume=True), fit(epochs=3)
    assert resumed.config == unbroken.config
    assert len(resumed.config["training"]["watched"]) == 3
    assert resumed.score(PROBES).tolist() == unbroken.score(PROBES).tolist()
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_killed_process_resumes_to_the_same_model(run, tmp_path):
    settings = [part for setting in tiny("esim").items() for part in ("--set", "{}={}".format(*setting))]
    command = [
        "train",
        write_tsv(tmp_path / "pairs.tsv", fruit_pairs(400)),
        "--net",
        "esim",
        "--epochs",
        "5",
        "--no-baseline",
        "--threads",
        "1",
        *settings,
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "samesense", *command, "--out", tmp_path / "killed"], stderr=subprocess.PIPE
    ) as process:
        next(line for line in process.stderr if b"epoch 1" in line)
        process.kill()
    assert "--resume" in run(*command, "--out", tmp_path / "killed", code=2).err
    assert "resuming after epoch" in run(*command, "--out", tmp_path / "killed", "--resume").err
    assert "already finished" in run(*command, "--out", tmp_path / "killed", "--resume").err
    run(*command, "--out", tmp_path / "unbroken")
    assert samesense.load(tmp_path / "killed").files == samesense.load(tmp_path / "unbroken").files
    assert len(samesense.load(tmp_path / "killed").config["training"]["watched"]) == 5


def test_training_ends_at_a_perfect_dev_figure():
    dev = [("buy apple", "buy apple", 1), ("buy apple", "some pear", 0)]
    assert train(fruit_pairs(200), dev=dev, net="lexical", epochs=5).config["training"]["watched"] == [1]


def test_the_closing_figures_are_those_of_the_saved_model():
    dev = [*fruit_pairs(60, seed=4), ("buy apple", "Buy apple!", 0), ("\u200b", "some pear", 1)]
    matcher = train(fruit_pairs(200), dev=dev, net="lexical", epochs=1)
    assert matcher.evaluate(dev) == pytest.approx({"rows": 62, **matcher.config["training"]["dev"]["lexical"]})


def test_evaluate_points_to_rows_that_training_saw(caplog):
    rows = fruit_pairs(200)
    matcher = train(rows, dev=[("a b", "a", 1), ("c", "d", 0)], net="lexical")
    matcher.evaluate([("x", "y", 0), (rows[1][1].upper(), rows[1][0], 1)])
    assert "1 example also in the training data, which flatters the figures: row 2" in caplog.text
    with pytest.raises(InputError, match='row 1: the label "maybe" is not one of "0", "1"'):
        matcher.evaluate([("x y", "y z", "maybe"), *rows[:9]])


def test_a_loss_that_turns_nan_stops_with_a_reason():
    with pytest.raises(InputError, match="stopped being a number"):
        train(changes={"learning_rate": 1e30})


def test_the_papers_recipe_is_reachable():
    recipe = {"optimizer": "sgd", "tune_vectors": False, "character_dim": 0, "averaging": 0}
    assert train(net="arc1", changes=recipe).config["settings"].items() >= recipe.items()


@pytest.mark.parametrize("shape", ["groups", "triples", "paraphrases only"])
def test_files_without_labels_can_be_learned_from(shape):
    rng = Random(0)
    kinds = [*FRUIT, *(f"kind{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")]
    data = {
        "groups": [(sentence(rng, kind), f"about {kind}") for kind in kinds * 10],
        "triples": [
            (sentence(rng, a), sentence(rng, a), sentence(rng, b))
            for a, b in zip(kinds * 9, kinds[::-1] * 9, strict=True)
        ],
        "paraphrases only": [(sentence(rng, kind), sentence(rng, kind)) for kind in kinds * 9],
    }[shape]
    matcher = train(data, net="lexical", epochs=5, task="paraphrase" if shape == "paraphrases only" else None)
    assert matcher.task == ("rank" if shape == "triples" else "paraphrase")
    assert matcher.rank("buy plum", ["some pear", "some plum", "buy mango"])[0].text == "some plum"
    assert matcher.evaluate(data)[TASKS[matcher.task].watched] > 0.8


def test_labels_that_all_say_yes_can_train_a_ranking():
    assert train([row for row in fruit_pairs(100) if row[2]], net="lexical", task="rank").task == "rank"


def test_dictionary_and_synonyms_are_saved_in_the_model(tmp_path):
    (tmp_path / "words.txt").write_text("微粒贷 10 n\n", "utf-8")
    (tmp_path / "synonyms.txt").write_bytes("# 常用的同义词\n苹果，林檎，apple\n".encode("gbk"))
    train(net="lexical", dictionary=tmp_path / "words.txt", synonyms=tmp_path / "synonyms.txt", out=tmp_path / "model")
    assert samesense.load(tmp_path / "model").score([("想要林檎", "想要 Apple")]).tolist() == [1]
    assert '"dictionary": ["微粒贷"]' in (tmp_path / "model" / "text.json").read_text("utf-8")


def test_the_user_hears_of_conflicts_overlap_and_data_that_wants_ranking(caplog):
    rows = [(f"question {n // 4}", f"answer {n}", int(n % 4 == 0)) for n in range(80)]
    train([*rows, ("Answer 1", "question 0", 1)], dev=rows[4:8], net="lexical")
    assert "1 pair labelled in more than one way: rows 2, 81" in caplog.text
    assert "4 examples also in the training data" in caplog.text
    assert "--task rank" not in caplog.text
    train(rows, net="lexical")
    assert "--task rank" in caplog.text


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=20_000)
    targets = (rng.random(len(logits)) < 1 / (1 + np.exp(-logits))).astype(float)
    found = calibrate(TASKS["paraphrase"], 4 * logits[:, None] + 2, targets)
    assert (found.slope, found.offset, found.threshold) == pytest.approx((0.25, -0.5, 0.5), abs=0.04)
    assert calibrate(TASKS["classify"], np.c_[0 * logits, 4 * logits], targets).slope == pytest.approx(0.25, abs=0.02)
    assert calibrate(TASKS["rank"], -logits[:, None], targets).slope > 0


def test_few_pairs_move_a_calibration_little_unless_it_is_far_off():
    logits, targets = np.array([[2.0], [-2.0]] * 4), np.array([1.0, 0, 1, 0, 1, 1, 1, 1])
    assert 0 < calibrate(TASKS["paraphrase"], logits, targets).offset < 0.5
    shifted, targets = np.tile(logits, (10, 1)) / 4 + 30, np.tile([1.0, 0], 40)
    assert calibrate(TASKS["paraphrase"], shifted, targets).apply(shifted) == pytest.approx(targets, abs=0.1)


def test_ctrl_c_leaves_a_finished_model_in_its_place(tmp_path, monkeypatch, caplog):
    finished = train(net="lexical", out=tmp_path / "model", seed=1)
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_update_average", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            train(net="lexical", out=tmp_path / "model", overwrite=True)
    assert samesense.load(tmp_path / "model").files == finished.files
    assert f"saved the unfinished model to {tmp_path / 'model.unfinished'}" in caplog.text
    assert not samesense.load(tmp_path / "model.unfinished").config["training"]["finished"]
    train(net="lexical", out=tmp_path / "model", overwrite=True, resume=True)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert samesense.load(tmp_path / "model").config["seed"] == 0


def test_a_second_run_on_one_folder_is_refused(tmp_path):
    with locked(tmp_path / "model"), ThreadPoolExecutor() as other, pytest.raises(InputError, match="another run"):
        other.submit(train, net="lexical", out=tmp_path / "model").result()
