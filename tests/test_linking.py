import csv
import io

import pytest
from toys import write_tsv

import samesense
from samesense.tables import inputs

ISSUES = ["cannot enable dark mode", "cannot disable dark mode on the phone", "invoice total is wrong", ""]


def test_each_text_gets_its_best_matches_and_only_an_equal_one_scores_one():
    found = samesense.match(["Invoice total is WRONG!", "the invoice total", " "], ISSUES, top=2, encoder=None)
    assert [(hits[0].index, hits[0].score == 1) for hits in found[:2]] == [(2, True), (2, False)]
    assert found[2] == []
    assert samesense.match([], ISSUES) == []
    with pytest.raises(samesense.InputError, match="--top"):
        samesense.match(["a"], ISSUES, top=0)


def test_a_look_alike_gives_way_to_the_text_that_means_the_same():
    query = ["cannot disable dark mode"]
    assert samesense.match(query, ISSUES, encoder=None)[0][0].index == 1
    checked, unchecked = (
        samesense.match(query, ISSUES[:1], encoder=None, merge_lookalikes=merge)[0][0].score for merge in (False, True)
    )
    assert checked == unchecked / 2


def test_the_command_keeps_both_files_columns(run, tmp_path):
    left = write_tsv(tmp_path / "left.tsv", [("id", "text"), (7, "wrong invoice total"), (8, "qzxv")])
    right = write_tsv(tmp_path / "right.tsv", [("id", "text"), *enumerate(ISSUES[:3], 100)])
    printed = run("match", left, right, "--encoder", "none", "--threshold", 0.4).out
    header, first, second = csv.reader(io.StringIO(printed))
    assert header == ["id", "text", "match", "match_row", "score", "match_id"]
    assert first[:4] + first[5:] == ["7", "wrong invoice total", ISSUES[2], "4", "102"]
    assert second == ["8", "qzxv", "", "", "", ""]
    assert "own input" in run("match", left, right, "--output", right, code=2).err


def test_left_is_read_and_written_a_chunk_at_a_time(run, tmp_path, monkeypatch):
    rows = [("id", "text"), *((at, f"the invoice total, again{'!' * at}") for at in range(7)), (7, "")]
    command = "match", write_tsv(tmp_path / "left.tsv", rows), write_tsv(tmp_path / "right.txt", zip(ISSUES[:3]))
    whole = run(*command, "--encoder", "none", "--top", 2).out
    sizes, search = [], samesense.Index.search
    monkeypatch.setattr(inputs, "CHUNK_ROWS", 3)
    monkeypatch.setattr(
        samesense.Index,
        "search",
        lambda self, asked, *rest, **named: sizes.append(len(asked)) or search(self, asked, *rest, **named),
    )
    assert run(*command, "--encoder", "none", "--top", 2).out == whole
    assert sizes == [3, 3, 2]


def test_match_says_what_sets_a_look_alike_apart(run, tmp_path):
    left, right = (
        write_tsv(tmp_path / "a.txt", [["cannot disable dark mode"]]),
        write_tsv(tmp_path / "b.txt", [ISSUES[:1]]),
    )
    (row,) = csv.DictReader(io.StringIO(run("match", left, right, "--encoder", "none", "--explain").out))
    assert row["difference"] == "opposite: disable / enable"


def test_a_file_of_two_text_columns_is_refused_with_the_option_that_names_one(run, tmp_path):
    both = write_tsv(tmp_path / "both.tsv", [("foo", "bar"), *zip(ISSUES[:3], ISSUES[:3][::-1], strict=True)])
    one = write_tsv(tmp_path / "one.txt", zip(ISSUES[:3]))
    assert "--left-text" in run("match", both, one, "--encoder", "none", code=2).err
    assert "--right-text" in run("match", one, both, "--encoder", "none", code=2).err


def test_dedupe_says_why_it_kept_two_texts_apart(run, tmp_path):
    texts = [f"how can I {verb} the weekly summary emails for my whole team" for verb in ("enable", "disable")]
    (tmp_path / "texts.txt").write_text("\n".join(texts), "utf-8")
    command = ["dedupe", tmp_path / "texts.txt", "--encoder", "none", "--threshold", 0.7]
    assert "opposite: enable / disable" in run(*command, "--explain").out
    assert "2 texts in 1 group" in run(*command, "--merge-lookalikes").err
