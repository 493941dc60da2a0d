import csv
import json
import stat
from functools import cache
from statistics import median

import pytest
from toys import CASES, SHEET, intents, write_tsv

from samesense import Faq, InputError

PHRASINGS, ASKED = intents()
ONE_EACH = [{"text": text, "intent": intent} for intent, text in {i: t for t, i in PHRASINGS}.items()]
TRUTH = dict(PHRASINGS) | {f"which way is the {place} museum": "" for place in ("art", "toy", "war", "rail")}
LOG = [*TRUTH, *["which way is the art museum"] * 30]


@cache
def small():
    return Faq.build(ONE_EACH, encoder=None)


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def reviewed(faq, count):
    picked = faq.review(LOG, count)
    return faq.learned([{"question": p.question, "verdict": TRUTH[p.question] or "none"} for p in picked]), picked


def test_unchecked_traffic_never_becomes_a_phrasing():
    learned = small().learned(LOG)
    assert learned.ask_many([text for text, _ in ASKED]) != small().ask_many([text for text, _ in ASKED])
    assert list(learned.export()) == list(small().export())
    assert not any(b"art museum" in content for content in learned.files.values())
    assert learned.learned(LOG).files == learned.files


def test_verdicts_teach_and_no_question_is_picked_twice(caplog):
    first, picked = reviewed(small(), 60)
    assert "before" in caplog.text
    second, picked_next = reviewed(first, 60)
    assert not {p.question for p in picked} & {p.question for p in picked_next}
    assert sum(p.picked == "random" for p in picked) == 12
    assert second.evaluate(ASKED)["top1"] > small().evaluate(ASKED)["top1"] + 0.15
    assert ("museum" in picked[0].question, picked[0].similar >= 31) == (True, True)


def test_a_checked_question_is_not_judged_by_an_faq_that_learned_it():
    noise = [{"question": f"qzx{n} vbn{n * 7}", "verdict": ONE_EACH[n % 12]["intent"]} for n in range(48)]
    learned = small().learned(noise)
    assert learned.ask(noise[5]["question"]).id == noise[5]["verdict"]
    assert learned.config["held_out"]["top1"] < 0.4


def test_what_was_learned_survives_an_update_and_is_exported():
    faq = Faq.build([{"id": at, **row} for at, row in enumerate(SHEET)], encoder=None).learned(
        [
            {"question": "locked out", "verdict": "0", "new_answer": ""},
            {"question": "Where is my tax refund form?", "verdict": "none", "new_answer": ""},
            {"question": "Do you have an app?", "verdict": "new", "new_answer": "On both stores."},
            {"question": "not looked at", "verdict": "", "new_answer": ""},
        ]
    )
    updated = faq.updated([{"id": at, **row, "answer": row["answer"] + "!"} for at, row in enumerate(SHEET)])
    replies = updated.ask_many(["locked out", "where is my tax refund form", "do you have an app"])
    assert [reply.answer for reply in replies] == [SHEET[0]["answer"] + "!", None, "On both stores."]
    header, *rows = updated.export()
    rebuilt = Faq.build([dict(zip(header, row, strict=True)) for row in rows], encoder=None)
    assert rebuilt.entries == updated.entries
    with pytest.raises(InputError, match='verdict "99" names no entry'):
        faq.learned([{"question": "a", "verdict": "99"}])


def test_a_weekly_review_through_a_sheet(run, tmp_path):
    folder, sheet, log = tmp_path / "faq", tmp_path / "review.csv", tmp_path / "log.txt"
    Faq.build(SHEET, encoder=None).save(folder)
    log.write_text("=my password, it is gone\nfiling date?\nfiling date?\nqzxv\n", "utf-8")
    run("faq", "review", folder, log, "--output", sheet)
    rows = {row["question"]: row for row in read(sheet)}
    assert {text: row["similar"] for text, row in rows.items()} == {
        "'=my password, it is gone": "1",
        "filing date?": "2",
        "qzxv": "1",
    }
    assert stat.S_IMODE(sheet.stat().st_mode) == 0o600
    rows["'=my password, it is gone"]["verdict"] = "#1"
    with sheet.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([list(rows["qzxv"]), *(row.values() for row in rows.values())])
    assert "would be lost" in run("faq", "review", folder, log, "--output", sheet, code=2).err
    run("faq", "learn", folder, sheet)
    assert Faq.load(folder).entries[0].phrasings[-1] == "=my password, it is gone"
    run("faq", "review", folder, log, "--output", sheet)
    assert len(read(sheet)) == 2
    other = write_tsv(tmp_path / "other.tsv", [("question", "answer"), ("a", "b")])
    assert "would be replaced" in run("faq", "review", folder, log, "--output", other, code=2).err


def test_its_own_replies_are_never_learned_as_facts(run, tmp_path):
    small().save(tmp_path / "faq")
    (tmp_path / "log.txt").write_text("\n".join(LOG), "utf-8")
    run("faq", "ask", tmp_path / "faq", "--input", tmp_path / "log.txt", "--output", tmp_path / "out.csv")
    rows = read(tmp_path / "out.csv")
    assert (list(rows[0]), len(rows)) == (["question", "answer", "id", "nearest", "score"], len(LOG))
    run("faq", "learn", tmp_path / "faq", tmp_path / "out.csv")
    assert Faq.load(tmp_path / "faq").entries == small().entries


def test_a_filter_tells_two_products_apart(run, tmp_path):
    run("faq", "build", CASES / "files/two-products.csv", "--out", tmp_path / "faq", "--encoder", "none")
    faq = Faq.load(tmp_path / "faq")
    assert (faq.ask("How do I reset it?").answer, len(faq.ask("How do I reset it?").choices)) == (None, 2)
    assert faq.ask("how to reset it", filter={"product": "Camera"}).fields == {"product": "camera"}
    assert faq.ask("What is the warranty?", filter={"product": "camera"}).answer is None
    asked = run("faq", "ask", tmp_path / "faq", "how do i reset it", "--filter", "product=router", "--json")
    assert json.loads(asked.out)["answer"] == "Hold the pin for 10 s."
    assert '"product"' in run("faq", "ask", tmp_path / "faq", "a", "--filter", "model=x", code=2).err
    assert faq.ask("warranty", min_score=0.1).answer == "Two years."
    assert faq.ask("warranty", min_score=1).answer is None


def test_a_dry_run_and_a_failed_check_change_nothing(run, tmp_path):
    rows = [("id", "question", "answer"), *((f"e{at}", *row.values()) for at, row in enumerate(SHEET))]
    folder, sheet = tmp_path / "faq", write_tsv(tmp_path / "faq.tsv", rows)
    run("faq", "build", sheet, "--out", folder, "--encoder", "none")
    version = Faq.load(folder).version
    write_tsv(sheet, rows[:-1])
    assert "remove entry" in run("faq", "update", folder, sheet, "--dry-run").out
    check = write_tsv(tmp_path / "check.tsv", [("question", "id"), ("can I pay by credit card", "e4")])
    assert "0 right" in run("faq", "update", folder, sheet, "--check", check, code=2).err
    assert Faq.load(folder).version == version
    run("faq", "update", folder, sheet)
    assert Faq.load(folder).version != version


def test_an_evaluation_lists_each_mistake_by_row(run, tmp_path):
    Faq.build([{"id": f"e{at}", **row} for at, row in enumerate(SHEET)], encoder=None).save(tmp_path / "faq")
    asked = [("question", "id"), (SHEET[0]["question"], "e1"), ("<b>qzxv</b>", "e2"), ("vbnm", "")]
    out, report = tmp_path / "out.csv", tmp_path / "report.html"
    run("faq", "evaluate", tmp_path / "faq", write_tsv(tmp_path / "a.tsv", asked), "--output", out, "--report", report)
    outcomes = [(row["row"], row["outcome"]) for row in read(out)]
    assert outcomes == [("2", "wrong"), ("3", "missed"), ("4", "rightly declined")]
    page = report.read_text("utf-8")
    assert ("&lt;b&gt;qzxv" in page, "<b>" in page, "already holds 1 question" in page) == (True, False, True)


def test_one_more_row_changes_little():
    questions = [text for text, _ in ASKED]
    spare = [{"text": text, "intent": intent} for text, intent in PHRASINGS[:40]]
    before = None
    for count in (0, 1, 2, 28, 29, 30, 31):
        scores = [reply.score for reply in Faq.build(ONE_EACH + spare[:count], encoder=None).ask_many(questions)]
        if before and count != 28:
            assert median(abs(a - b) for a, b in zip(scores, before, strict=True)) < 0.03
        before = scores


def test_the_calibration_survives_exporting_and_updating():
    learned, _ = reviewed(small(), 80)
    header, *rows = learned.export()
    updated = learned.updated([dict(zip(header, row, strict=True)) for row in rows])
    assert updated.config["held_out"] == learned.config["held_out"] != {}
    assert updated.cutoff == pytest.approx(learned.cutoff, abs=1e-3)


def test_ticket_numbers_and_ratings_are_not_taken_for_entries():
    faq = Faq.build([{"id": at, **row} for at, row in enumerate(SHEET, 1)], encoder=None)

    def log(column, numbers):
        return [{column: number, "question": f"about topic {'xyz'[at]}"} for at, number in enumerate(numbers)]

    for unchecked in (log("ticket_id", [3, 1, 2]), log("rating", [5, 5, 1]), log("id", [4, 5, 6])):
        assert faq.learned(unchecked).checked == []
    for checked in (log("id", [3, 1, 2]), log("expected", [1, 2, 3])):
        assert len(faq.learned(checked).checked) == 3
    with pytest.raises(InputError, match="could number the rows"):
        faq.learned(log("id", [1, 2, 3]))
    assert faq.learned(log("id", [1, 2, 3]), text="question").checked == []
    assert len(faq.learned(log("id", [1, 2, 3]), group="id").checked) == 3


def test_an_unchecked_log_ties_new_words_to_the_entries_that_they_come_with():
    faq = Faq.build(SHEET, encoder=None)
    learned = faq.learned(["reset my password, qzxv", "password qzxv", "filing deadline vbjk", "the deadline vbjk"])
    assert [learned.ask(word).suggestions[0].answer for word in ("qzxv", "vbjk")] == [
        row["answer"] for row in SHEET[:2]
    ]
    assert faq.ask("qzxv").suggestions[0].id == faq.ask("vbjk").suggestions[0].id
