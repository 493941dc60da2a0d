"""Folders of every released format open in every later release. Add a folder for a new format; never change one."""

import json
from itertools import filterfalse
from pathlib import Path

import pytest
import torch
from toys import fruit_pairs

import samesense
from samesense.store import FORMAT, MANIFEST
from samesense.training.export import exported_weights
from samesense.training.loop.threads import is_statistic

SAVED = Path(__file__).parent / "saved"
pytestmark = pytest.mark.parametrize("folder", [SAVED / f"format-{number}" for number in range(1, FORMAT + 1)])


def test_each_format_has_its_folders(folder):
    formats = [json.loads(path.read_bytes())["format"] for path in folder.glob(f"*/{MANIFEST}")]
    assert [f"format-{number}" for number in formats] == [folder.name] * 3


def expected(folder, kind):
    return json.loads((folder / "expected.json").read_bytes())[kind]


@pytest.mark.parametrize("kind", ["matcher", "transformer"])
def test_a_saved_matcher_can_be_trained_further(folder, kind):
    saved, settings = samesense.load(folder / kind), {"learning_rate": 1e-9, "min_count": 1000}
    if kind == "transformer" and folder.name == "format-1":
        settings["float32"] = True
    further = samesense.train(fruit_pairs(100, seed=6), init=saved, settings=settings, epochs=1, baseline=False)
    if kind == "transformer":  # it is saved anew under other names
        pairs = [row["pair"] for row in expected(folder, kind)][:4]
        texts, ids = saved.segmenter.distinct(text for pair in pairs for text in pair)
        before, after = (matcher.scorer.outputs(texts, ids[::2], ids[1::2]) for matcher in (saved, further))
        assert after == pytest.approx(before, abs=1e-4)
        return
    before, after = (exported_weights(matcher.files["model.onnx"]) for matcher in (saved, further))
    assert before.keys() == after.keys() != set()
    for name in filterfalse(is_statistic, before.keys() - {"mix"}):  # which is fitted anew on the dev pairs
        torch.testing.assert_close(after[name], before[name], msg=name)


@pytest.mark.parametrize("kind", ["matcher", "transformer"])
def test_a_saved_matcher_gives_its_scores(folder, kind):
    matcher, rows = samesense.load(folder / kind), expected(folder, kind)
    assert matcher.score([row["pair"] for row in rows]) == pytest.approx([row["score"] for row in rows], abs=1e-5)
    assert matcher.evaluate([(*row["pair"], row["prediction"]) for row in rows])["accuracy"] == 1


def test_a_saved_faq_gives_its_answers_and_can_be_updated(folder):
    faq = samesense.Faq.load(folder / "faq")
    for row in expected(folder, "faq"):
        reply = faq.ask(row["question"])
        assert (reply.answer, reply.score) == (row["answer"], pytest.approx(row["score"], abs=1e-4))
    assert faq.updated([{"text": "what is vat", "intent": "vat"}], keep=True).ask("What is VAT?").answer == "vat"
