"""What one text says in the respects in which look-alikes differ."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

from samesense.matching.lookalikes.words import (
    FUNCTION_WORDS,
    NEGATORS,
    PARTICLES,
    Side,
    contrasts,
    stem,
)
from samesense.text.courtesies import without_courtesies
from samesense.text.scripts import HAN, is_han
from samesense.text.segmenter import Segmenter, Words

_NUMERALS = "零〇一二两三四五六七八九十百千万亿"
_MEASURES = "个天日号月年周期次元块角分点岁折倍张笔份件台人位名级档成种条套间晚小公斤克米升码%"
_CHINESE_NUMBER = re.compile(
    rf"(?<![周期统唯同万])(?:\d+(?:\.\d+)?[万亿]|[{_NUMERALS[:-4]}][{_NUMERALS}]+|(?<=第)[{_NUMERALS[:-4]}]"
    rf"|[二两三四五六七八九十](?=[{_MEASURES}])(?!分[感抱着])|一(?=[天年周期元岁级档晚]|个月|小时))"
)
_NUMBER_WORD = re.compile(
    r"\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif)ty|hundred"
    r"|thousand|million|third|fifth)"
)
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_SCALES = {"k": 1e3, "1000": 1e3, "1000000": 1e6}
_CAPITALISED = re.compile(r"(?<=[^.!?:\s] )[A-Z][A-Za-z]*")
_YES_OR_NO = re.compile(r"(.)不\1|(..)不\2|有没有|是否|能否|可否|(?:没有?|不)$")
_CHINESE_NEGATOR = re.compile(r"无法|没办法|没法|没有|不[能会可要想用是再]?以?|[没无未非勿]|(?<![区特级类识分性个])别")
_COMPLEMENTS = "了上到出进开动起成来去掉回"
"""After 不, these may negate the verb before it."""
_NAME_ENDINGS = tuple("省 市 县 区 镇 州 村 路 街 站 国 银行 大学 医院 证券 公司".split())  # noqa: SIM905
_HAN_RUN = re.compile(f"[{HAN}]+")


@dataclass(frozen=True)
class Reading:
    """Each property is worked out when it is first needed: most pairs are settled by a few."""

    text: str
    segmenter: Segmenter

    @cached_property
    def words(self) -> Words:
        """With numbers in digits."""
        text = self.segmenter.fold(without_courtesies(self.text))
        if _NUMBER_WORD.search(text):
            from text_to_num import alpha2digit

            text = alpha2digit(text, "en", 0)
        if not text.isascii():
            text = _CHINESE_NUMBER.sub(_in_digits, text)
        return self.segmenter.words(text)

    @cached_property
    def stems(self) -> Words:
        return tuple(map(stem, self.words))

    @cached_property
    def chinese(self) -> str:
        """The Chinese alone, without the words that only make it a yes-or-no question."""
        joined = "".join(word if is_han(word) else " " for word in self.words).strip()
        return _YES_OR_NO.sub(lambda found: found[1] or found[2] or "", joined)

    @cached_property
    def content(self) -> frozenset[str]:
        """Stems, and Chinese characters, that are neither function words nor negations, numbers or signs."""
        spaced = (
            s.lower() for word, s in zip(self.words, self.stems, strict=True) if _is_content(word) and not is_han(word)
        )
        characters = set(_CHINESE_NEGATOR.sub("", self.chinese)) - FUNCTION_WORDS - {" "}
        return frozenset({*spaced, *characters})

    @cached_property
    def numbers(self) -> dict[str, set[str]]:
        """Each value, with the words on either side of it."""
        numbers: dict[str, set[str]] = {}
        words = ("", *self.stems, "")
        for at, word in enumerate(words):
            is_a_scale = word in _SCALES and words[at - 1][-1:].isdecimal()
            if word[-1:].isdecimal() and not is_a_scale:
                value = _value(word, _SCALES.get(words[at + 1], 1))
                numbers.setdefault(value, set()).update({words[at - 1], words[at + 1]} - FUNCTION_WORDS - {""})
        return numbers

    @cached_property
    def signs(self) -> frozenset[str]:
        """Signs, and words in which case has a meaning."""
        return frozenset(
            word for word in self.words if word != word.lower() or (len(word) == 1 and not _is_plain(word))
        )

    @cached_property
    def negated(self) -> list[frozenset[str]]:
        """For each negation, the content that it bears on."""
        return [*self._negated_stems(), *self._negated_characters()]

    @cached_property
    def sides(self) -> dict[Side, str]:
        """The sides of contrasts that the text takes, each with its term."""
        known = contrasts()
        terms = {
            term: word for term, word in zip(self.stems, self.words, strict=True) if term.isascii() and term in known
        }
        for verb in _phrasal_verbs().intersection(self.stems):
            particle = next((word for word in self.words[self.stems.index(verb) :] if word in PARTICLES), "")
            terms[f"{verb} {particle}"] = f"{verb} {particle}"
        if self.chinese:
            terms |= {term: term for term in _chinese_terms().findall(self.chinese)}
        return {side: word for term, word in terms.items() for side in known.get(term, ())}

    @cached_property
    def names(self) -> frozenset[str]:
        """As stems: capitalised words, single letters, and in Chinese places, people, bodies and Latin words."""
        capitalised = _CAPITALISED.findall(self.text)
        if 2 * len(capitalised) > len(self.words):  # a title, or shouting
            capitalised = []
        names = {stem(word.lower()) for word in capitalised if word != "I"}
        if self.chinese:
            import rjieba

            tagged = (pair for run in _HAN_RUN.findall(self.chinese) for pair in rjieba.tag(run))
            names |= {word for word, tag in tagged if word.endswith(_NAME_ENDINGS) or (tag == "ns" and len(word) > 1)}
            names |= {word for word in self.stems if word.isascii() and word.isalpha()}
        return frozenset(names)

    def _negated_stems(self) -> Iterator[frozenset[str]]:
        for at, word in enumerate(self.words):
            if word in NEGATORS and self.words[at - 1 : at] != ("or",):
                following = (stem(other) for other in self.words[at + 1 :] if _is_content(other))
                preceding = (stem(other) for other in reversed(self.words[:at]) if _is_content(other))
                yield frozenset({next(following, None) or next(preceding, "")})

    def _negated_characters(self) -> Iterator[frozenset[str]]:
        for negator in _CHINESE_NEGATOR.finditer(self.chinese):
            before, after = self.chinese[: negator.start()], self.chinese[negator.end() :]
            scope = "".join(character for character in after[:8] if character not in FUNCTION_WORDS)[:2]
            if negator[0] == "不" and after.startswith(tuple(_COMPLEMENTS)):
                scope += before[-2:]
            yield frozenset(scope) & self.content


def _is_content(word: str) -> bool:
    return word.isalpha() and word not in FUNCTION_WORDS and word not in NEGATORS


def _is_plain(character: str) -> bool:
    """A letter, a digit, or a sign that a word could replace."""
    return character.isalpha() or character.isdecimal() or character in "$¥€£%&/@．，"


def _in_digits(number: re.Match[str]) -> str:
    import cn2an

    with suppress(ValueError, KeyError):
        return f" {_value(str(cn2an.cn2an(number[0], 'smart')), 1)} "
    return number[0]


def _value(number: str, scale: float) -> str:
    """1,200 is 1200 and 1.2k, and 5.0 is 5. A code keeps its leading zeros."""
    if _THOUSANDS.fullmatch(number):
        number = number.replace(",", "")
    number = number.removesuffix(":00")
    if re.fullmatch(r"\d*\.\d+", number) or (scale != 1 and number.isdecimal()):
        return f"{float(number) * scale:.15g}"
    return number


@cache
def _phrasal_verbs() -> frozenset[str]:
    return frozenset(term.split()[0] for term in contrasts() if " " in term)


@cache
def _chinese_terms() -> re.Pattern[str]:
    terms = [term for term in contrasts() if not term.isascii() and len(term) > 1]
    return re.compile("|".join(sorted(terms, key=len, reverse=True)))
