import json
import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from toys import SHEET, intents, tiny_matcher, write_tsv

import samesense
from samesense import Faq, InputError
from samesense.encoders.sentence import SentenceEncoder
from samesense.faq import heads
from samesense.faq.calibration import fit_matcher_weight
from samesense.faq.fitting import strays

OFF_TOPIC = ["", "  ", "qzxv jkqw", "🙂", "how do I train a puppy", "what is the capital of Peru", "今天中午吃什么"]


@cache
def build(encoder=None, precision=0.7):
    return Faq.build([{"text": t, "intent": i} for t, i in intents()[0]], encoder=encoder, precision=precision)


@pytest.fixture(params=[False, True], ids=["no encoder", "encoder"])
def faq(request):
    return build(request.getfixturevalue("encoder") if request.param else None)


def test_one_phrasing_an_entry_answers_what_is_close_and_declines_the_rest():
    faq = Faq.build(SHEET, encoder="none")
    asked = ["reset password", "我想开发票怎么开", "ＷＨＥＲＥ is my tax refund"]
    assert [faq.ask(question).answer for question in asked] == [SHEET[at]["answer"] for at in (0, 3, 2)]
    assert [reply.answer for reply in faq.ask_many(OFF_TOPIC)] == [None] * len(OFF_TOPIC)
    assert len(faq.ask("qzxv", top=4).suggestions) == 4


@pytest.mark.parametrize("count", [1, 2])
def test_the_smallest_sheets_work(count):
    faq = Faq.build(SHEET[:count], encoder=None)
    assert [faq.ask(text).answer for text in ("how to reset my password", "bake a cake")] == [SHEET[0]["answer"], None]


def test_many_phrasings_are_learned_and_measured(faq):
    metrics = faq.evaluate([*intents()[1], *((text, "") for text in OFF_TOPIC[2:])])
    assert list(metrics) == ["rows", "top1", "top3", "answered", "precision", "no_answer_auc"]
    assert metrics["rows"] == 77
    assert metrics["top3"] > metrics["top1"] > 0.6
    assert metrics["precision"] > 0.7  # as asked for
    assert metrics["no_answer_auc"] > 0.85
    assert [reply.answer for reply in faq.ask_many(OFF_TOPIC)] == [None] * len(OFF_TOPIC)


def test_a_higher_precision_answers_less():
    lax, strict = (build(precision=precision).evaluate(intents()[1]) for precision in (0.5, 0.7))
    assert lax["top1"] == strict["top1"]
    assert lax["answered"] > strict["answered"]
    assert lax["precision"] < strict["precision"]


def test_unanswerable_examples_teach_it_to_decline_their_like():
    near_miss = "how do I reset my password on the {} website"
    taught = Faq.build(SHEET, encoder=None, unanswerable=[near_miss.format(site) for site in ("bank", "shop", "mail")])
    assert Faq.build(SHEET, encoder=None).ask(near_miss.format("school")).answer
    assert taught.ask(near_miss.format("school")).answer is None


def test_a_reply_depends_on_its_question_alone_and_survives_saving(faq, tmp_path):
    questions = [text for text, _ in intents()[1]]
    faq.save(tmp_path / "faq")
    together = pickle.loads(pickle.dumps(Faq.load(tmp_path / "faq"))).ask_many(questions)
    alone = [faq.ask(question, top=1) for question in questions]
    assert [reply.answer for reply in together] == [reply.answer for reply in alone]
    assert [reply.score for reply in together] == pytest.approx([reply.score for reply in alone], abs=1e-5)


def test_a_matcher_that_misleads_gets_no_weight():
    rng = np.random.default_rng(0)
    right = np.eye(5, dtype=bool)[rng.integers(5, size=2000)]
    scores, noise = 3 * right + rng.normal(0, 1.5, right.shape), rng.random(right.shape)
    assert fit_matcher_weight(scores, noise - 0.3 * right, right, 8) == 0
    assert fit_matcher_weight(scores, noise + 0.5 * right, right, 8) > 4


def test_a_matcher_reranks_and_travels_in_the_folder(tmp_path):
    sheet = [
        {"question": "please buy some fresh plum today", "answer": "plums"},
        {"question": "apple", "answer": "apples"},
    ]
    Faq.build(sheet, encoder=None, matcher=tiny_matcher("rdn-mesim")).save(tmp_path / "faq")
    question = "please buy some fresh apple today"
    assert Faq.build(sheet, encoder=None).ask(question).suggestions[0].answer == "plums"
    assert Faq.load(tmp_path / "faq").ask(question).suggestions[0].answer == "apples"
    with pytest.raises(InputError, match="classify"):
        Faq.build(sheet, encoder=None, matcher=tiny_matcher("lexical", "classify"))


def test_heads_stop_at_their_stated_size(monkeypatch):
    monkeypatch.setattr(heads, "MOST_HEADS", 11)
    faq = build.__wrapped__()
    monkeypatch.undo()
    assert "lexical_head" in build().config["weights"].keys() - faq.config["weights"].keys()
    assert faq.evaluate(intents()[1])["top1"] > 0.6


def test_conflicts_and_confusable_entries_are_reported_and_a_conflict_gets_no_answer(caplog):
    more = [("where is my tax refund", "Ask us."), ("When is the filing deadline now?", "On 1 May.")]
    faq = Faq.build([*SHEET, *({"question": q, "answer": a} for q, a in more)], encoder=None)
    assert [pair[2:] for pair in faq.config["conflicts"]] == [[SHEET[2]["question"], more[0][0]]]
    assert [pair[2:] for pair in faq.config["confusable"]] == [[SHEET[1]["question"], more[1][0]]]
    assert "an equal question but different answers" in caplog.text
    reply = faq.ask("Where is my tax refund?", top=2)
    assert (reply.answer, {near.answer for near in reply.suggestions}) == (None, {"Ask us.", SHEET[2]["answer"]})


def test_an_update_encodes_only_new_texts_and_equals_a_fresh_build(encoder, monkeypatch):
    faq = Faq.build(SHEET, encoder=encoder, tune=False)
    sheet = [
        *SHEET[1:4],
        SHEET[4] | {"answer": "No."},
        {"question": "Void an invoice, please", "answer": "Cancel it."},
    ]
    encoded, encode = [], SentenceEncoder.encode_query
    with monkeypatch.context() as patch:
        patch.setattr(SentenceEncoder, "encode_query", lambda self, texts: encoded.extend(texts) or encode(self, texts))
        updated = faq.updated(sheet)
    assert encoded[: -len(set(strays()))] == ["void an invoice"]
    fresh = Faq.build(sheet, encoder=encoder, tune=False)
    assert updated.entries == fresh.entries
    assert updated.ask("void my invoice").score == pytest.approx(fresh.ask("void my invoice").score, abs=1e-5)
    assert (updated.ask(SHEET[0]["question"]).answer, updated.ask(SHEET[4]["question"]).answer) == (None, "No.")


def test_a_partial_sheet_does_not_empty_the_faq():
    faq, extra = Faq.build(SHEET, encoder=None), [{"question": "What is VAT?", "answer": "A tax."}]
    with pytest.raises(InputError, match=r"lacks 5 of the FAQ's 5 entries; give --keep"):
        faq.updated(extra)
    assert [len(faq.updated(extra, **{option: True}).entries) for option in ("keep", "force")] == [6, 1]


def test_asking_needs_no_scikit_learn_and_updating_no_torch(encoder, tmp_path):
    build(encoder).save(tmp_path / "faq")
    program = (
        "import sys, samesense; faq = samesense.Faq.load(sys.argv[1]); faq.ask('refund');"
        "heavy = lambda: sorted({'torch', 'sklearn', 'transformers', 'huggingface_hub'} & set(sys.modules));"
        "print(heavy()); faq.updated([{'text': 'what is vat', 'intent': 'vat'}], keep=True); print(heavy())"
    )
    done = subprocess.run([sys.executable, "-c", program, tmp_path / "faq"], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["[]", "['sklearn']"]


def test_the_commands(run, tmp_path, model):
    rows = [("question", "answer"), *(tuple(row.values()) for row in SHEET)]
    sheet, folder = write_tsv(tmp_path / "faq.tsv", rows), tmp_path / "faq"
    run("faq", "build", sheet, "--out", folder, "--encoder", "none")
    assert "--overwrite" in run("faq", "build", sheet, "--out", folder, "--encoder", "none", code=2).err
    assert run("faq", "ask", folder, "qzxv").out.startswith("No answer.\n\nNearest entries:")
    run("faq", "update", folder, write_tsv(sheet, [*rows[:-1], (rows[-1][0], "\x1b[2JNo.")]))
    assert run("faq", "ask", folder, "can I pay by card").out.startswith("\\x1b[2JNo.")
    assert json.loads(run("faq", "ask", folder, "开发票", "--json", "--top", 1).out)["id"] == "怎么开发票"
    asked = write_tsv(tmp_path / "asked.tsv", [rows[0], ("filing deadline", "On 31 March."), ("qzxv", "")])
    metrics = json.loads(run("faq", "evaluate", folder, asked, "--json").out)
    assert metrics == {"rows": 2, "top1": 1, "top3": 1, "answered": 0.5, "precision": 1, "no_answer_auc": 1}
    assert (
        'row 2: the FAQ has no entry "Soon"'
        in run("faq", "evaluate", folder, write_tsv(asked, [rows[0], ("a", "Soon")]), code=2).err
    )
    assert "take an FAQ" in run("faq", "ask", model, "hello", code=2).err
    with pytest.raises(InputError, match="take an FAQ"):
        samesense.load(folder)


def test_evaluating_finds_the_entries_column_beside_notes_and_row_numbers():
    faq = Faq.build([{"id": at, **row} for at, row in enumerate(SHEET, 1)], encoder=None)
    asked = [(SHEET[at]["question"], at + 1) for at in (2, 0, 0, 1)]
    noted = [{"question": text, "id": entry, "note": "checked"} for text, entry in asked]
    counted = [{"id": at, "question": text, "expected": entry} for at, (text, entry) in enumerate(asked, 1)]
    assert faq.evaluate(noted)["top1"] == faq.evaluate(counted)["top1"] == 1
    with pytest.raises(InputError, match='no entry "other"'):
        faq.evaluate([row | {"expected": "other"} for row in counted])
