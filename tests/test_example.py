from itertools import combinations

from samesense.example import help_desk


def test_no_question_stands_in_two_splits():
    splits = [{text for pair in pairs for text in pair[:2]} for pairs in help_desk.labelled_pairs()]
    assert [len(texts) for texts in splits] == [1408, 256, 256]
    assert not any(first & second for first, second in combinations(splits, 2))


def test_the_demo_runs_and_says_what_its_data_is(run, monkeypatch):
    shortened = tuple(pairs[::25] for pairs in help_desk.labelled_pairs())
    monkeypatch.setattr(help_desk, "labelled_pairs", lambda: shortened)
    printed = run("demo").out
    assert "model-written and model-labelled, and is not tax advice" in printed
    assert "accuracy" in printed
    assert "怎么开发票 | 发票如何开具" in printed
    assert [line.split()[1] for line in printed.splitlines()[-3::2]] == ["void_invoice", "(no"]
