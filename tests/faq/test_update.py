import subprocess
import sys

import pytest
from toys import SAVED, SHEET, write_tsv

from samesense import Faq, InputError

PAY = [{"id": "pay", "question": text, "answer": "By card."} for text in ("How do I pay?", "Ways to pay")]
NOTED = [{"question": row["question"], "public answer": row["answer"], "answer": "SECRET"} for row in SHEET]


def test_keep_adds_a_phrasing_and_every_update_counts_those_it_removes(caplog):
    faq, new = Faq.build(PAY, encoder=None), [PAY[0] | {"question": "Do you take cards?"}]
    assert faq.updated(new, keep=True).entries[0].phrasings == ["How do I pay?", "Ways to pay", "Do you take cards?"]
    assert "1 phrasing added, 0 phrasings removed" in caplog.text
    assert faq.updated(new).entries[0].phrasings == ["Do you take cards?"]
    assert "1 phrasing added, 2 phrasings removed" in caplog.text


def test_keep_with_a_sheet_of_intents_leaves_the_answers():
    (entry,) = Faq.build(PAY, encoder=None).updated([{"text": "cash ok?", "intent": "pay"}], keep=True).entries
    assert (entry.answer, len(entry.phrasings)) == ("By card.", 3)


def test_an_update_reads_the_columns_that_were_named_at_build(tmp_path):
    Faq.build(NOTED, encoder=None, answer="public answer").save(tmp_path / "faq")
    twice = Faq.load(tmp_path / "faq").updated(NOTED).updated([dict(reversed(row.items())) for row in NOTED])
    assert [entry.answer for entry in twice.entries] == [row["answer"] for row in SHEET]
    with pytest.raises(InputError, match=r'"public answer".*--answer'):
        twice.updated(SHEET)
    assert twice.updated(SHEET, answer="answer").updated(SHEET).entries == Faq.build(SHEET, encoder=None).entries


def test_a_format_1_faq_knows_its_column_by_its_answers():
    from samesense.faq.sheet import read_sheet

    entries = Faq.build(SHEET, encoder=None).entries
    assert [entry.answer for entry in read_sheet(NOTED, {}, None, entries).entries] == [e.answer for e in entries]
    with pytest.raises(InputError, match="--answer"):
        read_sheet([{"question": "New?", "public answer": "Yes.", "answer": "SECRET"}], {}, None, entries)
    assert len(Faq.load(SAVED / "format-1/faq").updated(SHEET, keep=True).entries) > len(SHEET)


def test_updates_at_once_both_arrive(tmp_path):
    Faq.build(SHEET, encoder=None).save(tmp_path / "faq")
    sheets = [write_tsv(tmp_path / f"{n}.tsv", [("question", "answer"), (f"What is {n}?", f"A {n}.")]) for n in "xyz"]
    command = [sys.executable, "-m", "samesense", "faq", "update", tmp_path / "faq", "--keep"]
    assert [run.wait() for run in [subprocess.Popen([*command, sheet]) for sheet in sheets]] == [0, 0, 0]
    assert len(Faq.load(tmp_path / "faq").entries) == len(SHEET) + 3
    assert not list(tmp_path.glob(".*"))


def test_an_update_of_a_folder_that_has_changed_since_is_refused(tmp_path):
    Faq.build(SHEET, encoder=None).save(tmp_path / "faq")
    first, second = Faq.load(tmp_path / "faq"), Faq.load(tmp_path / "faq")
    first.updated(PAY[:1], keep=True).save(tmp_path / "faq", overwrite=True)
    first.updated(PAY, keep=True).save(tmp_path / "faq", overwrite=True)
    with pytest.raises(InputError, match="has changed since it was loaded"):
        second.updated(SHEET[1:]).save(tmp_path / "faq", overwrite=True)
    second.save(tmp_path / "faq", overwrite=True)  # going back on purpose
    assert Faq.load(tmp_path / "faq").entries == second.entries
