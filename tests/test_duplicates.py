import csv
import io

import numpy as np
import pytest
from toys import tiny_matcher, write_tsv

import samesense


def groups(texts, **options):
    return samesense.dedupe(texts, **{"encoder": None} | options).group.tolist()


@pytest.mark.parametrize("with_encoder", [False, True])
def test_copies_and_near_copies_are_grouped_but_blanks_are_not(with_encoder, request):
    texts = ["How do I get a copy of my tax return?", "怎么开发票", "", "how do i get a copy of my tax return please"]
    texts += ["怎麼開發票？", "", "When is the deadline?", "🦊", "🐙"]
    assert groups(texts, encoder=request.getfixturevalue("encoder") if with_encoder else None) == [
        1,
        2,
        3,
        1,
        2,
        4,
        5,
        6,
        7,
    ]
    assert groups([]) == []
    assert groups(["one"]) == [1]


def test_a_changed_number_or_a_negation_is_not_a_duplicate():
    text = "the refund for my income tax return of the year {} was {} paid into my usual bank account"
    texts = [text.format(2024, ""), text.format(2025, ""), text.format(2024, "not"), text.format(2024, "duly")]
    assert groups(texts) == [1, 2, 3, 1]


def test_a_chain_of_near_matches_does_not_melt_into_one_group():
    words = [f"{a}{b}{a}{b}{b}" for a in "abcdefgh" for b in "stuvwxyz"]
    found = samesense.dedupe([" ".join(words[at : at + 12]) for at in range(50)], encoder=None, threshold=0.75)
    assert 5 < found.group.max() < 25
    assert max(abs(found.representative - range(50))) <= 3


def test_a_group_larger_than_the_shortlist_stays_whole():
    text = "please send me another copy of the yearly statement of my income tax account, {}"
    assert set(groups([text.format(a + b) for a in "abcdefgh" for b in "stuvwxyz"], threshold=0.75)) == {1}


def test_a_matcher_confirms_the_pairs():
    texts = ["please buy some fresh apple", "please buy some fresh pear", "maybe some fresh apple", "some pear"]
    assert groups(texts, matcher=tiny_matcher("esim")) == [1, 2, 1, 2]


def test_a_matcher_that_matches_everything_cannot_join_texts_with_nothing_in_common(monkeypatch):
    monkeypatch.setattr(samesense.Matcher, "score_texts", lambda self, left, right: np.ones(len(left)))
    assert groups(["cancel it", "cancel it now", "怎么更换银行卡"], matcher=tiny_matcher()) == [1, 1, 2]


def test_the_command_writes_every_row_back(run, tmp_path):
    rows = [("id", "question", "group"), (7, "=Where is it", "x"), (8, "Other, text", "y"), (9, "=where is it?", "z")]
    printed = run("dedupe", write_tsv(tmp_path / "texts.tsv", rows), "--encoder", "none").out
    assert list(csv.reader(io.StringIO(printed))) == [
        ["id", "question", "input_group", "group", "representative"],
        ["7", "'=Where is it", "x", "1", "'=Where is it"],
        ["8", "Other, text", "y", "2", "Other, text"],
        ["9", "'=where is it?", "z", "1", "'=Where is it"],
    ]
    assert "--threshold is 7" in run("dedupe", tmp_path / "texts.tsv", "--threshold", 7, code=2).err
