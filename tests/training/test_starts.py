"""Pretrained models, teachers and saved models as a start."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from toys import fruit_bert, fruit_pairs, task_pairs, tiny, tiny_matcher, write_tsv

import samesense
from samesense import InputError
from samesense.tasks import TASKS
from samesense.text.segmenter import Segmenter
from samesense.training.augment.distillation import taught_by
from samesense.training.dataset import load_dataset
from samesense.training.plan import make_plan
from samesense.training.starts.initial_net import build_net

QUICK = {"baseline": False, "threads": 1, "quiet": True}


def test_a_token_table_starts_the_vectors_and_brings_words_that_training_lacks():
    from transformers import AutoModel, AutoTokenizer

    data = load_dataset(fruit_pairs(100), None, None, {}, Segmenter(), 0)
    built = build_net(data, make_plan("esim", tiny("esim", word_dim=32), pretrained=fruit_bert()))
    words = built.vocabulary.state["words"]
    assert "kiwi" in words[built.sizes.words :]
    ours = built.net.embed.words.detach()[[2 + words.index(word) for word in ("apple", "pear", "plum")]]
    ids = AutoTokenizer.from_pretrained(fruit_bert()).convert_tokens_to_ids(["apple", "pear", "plum"])
    theirs = AutoModel.from_pretrained(fruit_bert()).get_input_embeddings().weight.detach()[ids]
    shapes = [float((rows[0] - rows[1]).norm() / (rows[0] - rows[2]).norm()) for rows in (ours, theirs)]
    assert shapes[0] == pytest.approx(shapes[1], rel=1e-3)


def test_a_model_for_another_language_is_refused():
    rows = [
        (f"ein {a}", f"kein {b}", n % 2) for n, (a, b) in enumerate(zip(range(10, 90), range(100, 180), strict=True))
    ]
    with pytest.raises(InputError, match="choose a model for their language"):
        samesense.train(rows, net="esim", pretrained=fruit_bert(), **QUICK)


def test_a_saved_transformer_scores_without_torch_transformers_or_the_network(tmp_path):
    tiny_matcher("transformer").save(tmp_path / "model")
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'transformers', 'huggingface_hub']))\n"
        "import samesense; print(samesense.load(sys.argv[1]).score([('buy apple', 'some apple')])[0])"
    )
    printed = subprocess.run([sys.executable, "-c", script, tmp_path / "model"], capture_output=True, check=True)
    assert float(printed.stdout) == pytest.approx(tiny_matcher("transformer").score([("buy apple", "some apple")])[0])
    assert str(fruit_bert()) not in (tmp_path / "model" / "config.json").read_text("utf-8")


def test_the_rules_hold_for_a_transformer():
    pairs = [("buy 🦊", "buy 🐙"), ("buy 🦊", "ＢＵＹ  🦊"), ("", "pear"), ("想要蘋 果", "pear"), ("pear", "想要苹果")]
    scores = tiny_matcher("transformer").score([*pairs, ("\u0301", "pear"), ("[SEP] \ufffd", "pear")])
    assert scores[:3].tolist() == [0, 1, 0]
    assert scores[3] == scores[4]
    assert np.isfinite(scores).all()


def test_a_tokenizer_gets_the_usual_spacing():
    words = Segmenter(dropped="").words("It doesn't cost $5 (or -3%), 怎么 开发票?")
    assert Segmenter().joined(words) == "it doesn't cost $5 (or -3%),怎么开发票?"


def test_a_models_own_code_is_never_run(tmp_path):
    folder = shutil.copytree(fruit_bert(), tmp_path / "remote")
    config = json.loads((folder / "config.json").read_bytes())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="choose another --pretrained"):
        samesense.train(fruit_pairs(100), net="transformer", pretrained=folder, **QUICK)
    assert not (tmp_path / "ran").exists()


def test_a_student_learns_what_its_teacher_knows_and_its_labels_do_not():
    rows = [(a, b, row // 2 % 2) for row, (a, b, _) in enumerate(fruit_pairs(300))]  # labels that say nothing
    options = {"net": "lexical", "dev": fruit_pairs(100, seed=1), "epochs": 2, "settings": {"mined": 3000}, **QUICK}
    alone, taught = (samesense.train(rows, teacher=teacher, **options) for teacher in (None, tiny_matcher("esim")))
    test = fruit_pairs(300, seed=2)
    assert taught.evaluate(test)["auc"] > 0.9 > alone.evaluate(test)["auc"]


def test_a_teacher_sees_no_dev_text():
    data = load_dataset(fruit_pairs(300), None, None, {}, Segmenter(), 0, spellings=True)
    taught = taught_by(tiny_matcher(), data, make_plan(settings={"mined": 500}).settings, 0).taught
    assert len(taught) == len(data.train) + 500
    used = taught.distinct_texts()
    assert set(used[used < len(data.words)]) == set(data.train.distinct_texts())


@pytest.mark.parametrize("task", ["classify", "grade", "rank"])
def test_every_task_can_be_taught(task):
    teacher, rows = tiny_matcher("lexical", task), task_pairs(task, 800)
    student = samesense.train(rows, net="lexical", teacher=teacher, epochs=8, settings={"mined": 400}, **QUICK)
    metric = {"classify": "accuracy", "grade": "pearson", "rank": "map"}[task]
    test = task_pairs(task, 300, seed=2)
    assert student.evaluate(test)[metric] > teacher.evaluate(test)[metric] - 0.1


def test_further_training_learns_new_words_and_keeps_the_old(run, tmp_path):
    tiny_matcher("esim").save(tmp_path / "old")
    rows = [(a.replace("apple", "reinette"), b, label) for a, b, label in fruit_pairs(900, seed=4)]
    new = write_tsv(tmp_path / "new.tsv", rows)
    printed = run("train", new, "--init", tmp_path / "old", "--out", tmp_path / "new", "--epochs", 3, "--threads", 1)
    assert "the --init model" in printed.err
    matcher, probe = samesense.load(tmp_path / "new"), [("buy reinette", "some apple"), ("buy reinette", "some pear")]
    assert "reinette" in matcher.scorer.vocabulary.state["words"]
    assert matcher.predict(probe) == [1, 0]
    assert matcher.evaluate(fruit_pairs(300, seed=2))["auc"] > 0.9
    assert set(tiny_matcher("esim").trained_on()) < set(matcher.trained_on())


def test_pairs_that_the_first_training_saw_do_not_judge_the_second():
    from samesense.data.leakage import example_hashes

    saved = tiny_matcher()
    data = load_dataset(fruit_pairs(1200) + fruit_pairs(300, seed=7), None, None, {}, saved.segmenter, 0, init=saved)
    assert not np.isin(example_hashes(data.dev, data.words, TASKS["paraphrase"]), saved.trained_on()).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"net": "transformer"}, "name one with --pretrained"),
        ({"net": "dssm", "pretrained": "owner/model"}, "dssm uses no word vectors"),
        ({"pretrained": "./mistyped"}, "no such folder"),
        ({"init": "esim", "net": "arc1"}, "--init holds the net esim"),
        ({"init": "esim", "settings": {"units": 3}}, "units is part of the model"),
        ({"init": "esim", "task": "grade"}, "leave out --task"),
        ({"init": "esim", "vectors": "glove.txt"}, "give one of them"),
        ({"teacher": "lexical", "task": "classify"}, "cannot teach classify"),
        ({"hard_negatives": (0.7, 0.8)}, "give --task rank"),
        ({"hard_negatives": (0.8, 0.7)}, "a lower and a higher number"),
        ({"device": "tpu"}, "no device"),
    ],
)
def test_a_start_that_cannot_work_is_refused(options, message):
    models = {key: tiny_matcher(options[key]) for key in options.keys() & {"init", "teacher"}}
    with pytest.raises(InputError, match=message):
        samesense.train(fruit_pairs(100, seed=8), **options | models, **QUICK)
