from itertools import combinations
from unittest.mock import Mock

from samesense.cli import training
from samesense.encoders.hub import DownloadError, Pretrained
from samesense.example import help_desk


def test_no_question_stands_in_two_splits():
    splits = [{text for pair in pairs for text in pair[:2]} for pairs in help_desk.labelled_pairs()]
    assert [len(texts) for texts in splits] == [1408, 256, 256]
    assert not any(first & second for first, second in combinations(splits, 2))


def test_the_demo_runs_with_no_network_and_says_what_its_data_is(run, monkeypatch):
    monkeypatch.setattr(training, "_DEMO_PAIRS", 100)
    monkeypatch.setattr(Pretrained, "fetch", Mock(side_effect=DownloadError("cannot download it")))
    printed = run("demo")
    assert "Going on as --preset fast" in printed.err
    assert "model-written and model-labelled, and is not tax advice" in printed.out
    assert "accuracy" in printed.out
    assert "怎么开发票 | 发票如何开具" in printed.out
    assert [line.split()[1] for line in printed.out.splitlines()[-3::2]] == ["void_invoice", "(no"]
