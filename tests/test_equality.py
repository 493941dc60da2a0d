"""Different texts are never equal, and equal ones always are, in every job and every format."""

import pytest
from toys import CASES, NOT_EQUAL, SAVED, tiny_matcher

import samesense
from samesense import Faq

MATCHERS = {
    "lexical": tiny_matcher,
    "transformer": lambda: tiny_matcher("transformer"),
    "format 1": lambda: samesense.load(SAVED / "format-1/matcher"),
    "format 1 transformer": lambda: samesense.load(SAVED / "format-1/transformer"),
}


@pytest.mark.parametrize("kind", MATCHERS)
def test_no_pair_scores_one(kind):
    matcher = MATCHERS[kind]()
    assert matcher.score(NOT_EQUAL).round(6).max() < 1
    assert matcher.score([("Ｂｕｙ  蘋果", "buy 苹果")]).tolist() == [1]


@pytest.mark.parametrize("matcher", [None, SAVED / "format-1/matcher"])
def test_no_pair_merges_at_a_threshold_of_one(matcher):
    texts = [text for pair in NOT_EQUAL for text in pair]
    groups = samesense.dedupe(texts, encoder=None, matcher=matcher, threshold=1).group
    assert (groups[::2] != groups[1::2]).all()


@pytest.mark.parametrize("matcher", [None, SAVED / "format-1/matcher"])
def test_each_side_of_a_pair_has_its_own_entry_and_is_no_exact_match_for_the_other(matcher):
    def build(texts):
        return Faq.build([{"text": text, "intent": text} for text in texts], encoder=None, matcher=matcher, quiet=True)

    texts = [text for pair in NOT_EQUAL for text in pair]
    assert [reply.answer for reply in build(texts).ask_many(texts)] == texts
    assert max(reply.score for reply in build(texts[::2]).ask_many(texts[1::2])) < 1


def test_a_format_1_faq_has_no_false_exact_match():
    faq = Faq.load(SAVED / "format-1/faq")
    phrasing = faq.entries[0].phrasings[0]
    assert faq.ask(f"{phrasing}!").score == 1 > faq.ask(f"{phrasing} :(").score


def test_a_question_with_signs_or_a_line_break_is_one_phrasing():
    faq = Faq.build(CASES / "results/signs-faq.csv", encoder=None)
    assert [len(entry.phrasings) for entry in faq.entries] == [1] * 8
    asked = ["What does [] mean in Python?", "what does {} mean in python", "hello"]
    assert [reply.answer for reply in faq.ask_many(asked)] == ["An empty list.", "An empty dict.", None]
