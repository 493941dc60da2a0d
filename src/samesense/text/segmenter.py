"""A string to its normalised words."""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, filterfalse
from typing import Any

import numpy as np
import regex

from samesense.arrays import Ints
from samesense.errors import InputError, listing, quote
from samesense.text.scripts import HAN, simplified_forms

Words = tuple[str, ...]

DROPPED = ",.!?;:'\"`~()[]{}-_、。《》〈〉「」『』【】·呢吗哦啊呀嘛啦吧噢喔"
_MEANINGFUL = "不没无非未别勿否莫%+#−"

_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufe0e\ufe0f\ufeff"
_SIGNS = str.maketrans("‘’ʼ“”„‐‑–—−", "'''\"\"\"-----", _INVISIBLE)
_MINUS = re.compile(r"(?<![a-z-])-(?=\.?\d)")  # a sign or a range; the hyphen of "covid-19" is only punctuation
_ANY_LETTER, _LETTER = r"\p{L}", rf"[[\p{{L}}\p{{M}}]--[{HAN}]]"
_SPACED = r"""
      {letter}+ (?<!n(?='t\b))              # "don't" is "do" and "n't", as in the usual vector files
    | (?: (?<![\w.]) \. )? \d+ (?: [.,:/] \d+ )*
    | n't | (?<={any_letter}) ' (?: s|re|ve|ll|d|m ) \b | !=
    | [^\s\x00-\x1f\x7f]
"""
_TOKEN = regex.compile(
    rf"( [{HAN}]+ (?: \s+ [{HAN}]+ )* ) | ( {_SPACED.format(letter=_LETTER, any_letter=_ANY_LETTER)} )",
    regex.VERBOSE | regex.VERSION1,
)
"""A run of Chinese, in which spaces are stray, or any other token."""
_ASCII_TOKEN = re.compile(_SPACED.format(letter="[a-z]", any_letter="[a-z]"), re.VERBOSE | re.ASCII)
"""The same rule, several times faster."""


class _Remembered(dict[str, Words]):
    """What a function gave for short strings. It forgets everything when it is full."""

    _LONGEST, _MOST = 32, 1 << 17

    def __init__(self, work: Callable[[str], Words]) -> None:
        self._work = work

    def __missing__(self, key: str) -> Words:
        found = self._work(key)
        if len(key) <= self._LONGEST:
            if len(self) >= self._MOST:
                self.clear()
            self[key] = found
        return found


class Segmenter:
    """Folds width, case and script; splits Chinese with jieba; drops particles; replaces synonyms.

    Two texts are the same text, everywhere in samesense, when they give the same words.
    """

    def __init__(
        self,
        *,
        dropped: str = DROPPED,
        dictionary: Sequence[str] = (),
        synonyms: Sequence[Sequence[str]] = (),
        simplified: Mapping[str, str] | None = None,
    ) -> None:
        self.state: dict[str, Any] = {
            "dropped": dropped,
            "dictionary": list(dictionary),
            "synonyms": [list(line) for line in synonyms],
            "simplified": dict(simplified or simplified_forms()),
        }
        """The arguments that rebuild this segmenter."""
        self._folds = _SIGNS | str.maketrans(self.state["simplified"])
        self._dropped = frozenset(self.fold(dropped))
        if meaningful := sorted(sign for sign in self._dropped if sign in _MEANINGFUL or sign.isnumeric()):
            raise InputError(f"{listing(map(quote, meaningful))} would change a text's meaning; take it out of dropped")
        self._between_spaces = _Remembered(self._kept).__getitem__
        self._synonyms = self._index_synonyms(synonyms)

    def fold(self, text: str) -> str:
        if text.isascii():
            return text.lower()
        return unicodedata.normalize("NFKC", text).casefold().translate(self._folds)

    def words(self, text: str) -> Words:
        words = self._split(text)
        return self._replace_synonyms(words) if self._synonyms else words

    def distinct(self, texts: Iterable[str]) -> tuple[list[Words], Ints]:
        """The distinct normalised texts, and each given text's place among them."""
        places: dict[str, int] = {}
        given = np.array([places.setdefault(text, len(places)) for text in texts], np.intp)
        found: dict[Words, int] = {}
        merged = np.array([found.setdefault(self.words(text), len(found)) for text in places], np.intp)
        return list(found), merged[given]

    def _split(self, text: str) -> Words:
        text = self.fold(text)
        # Only Chinese reaches across a space, and the strings between spaces repeat far more than texts do.
        kept = chain.from_iterable(map(self._between_spaces, text.split())) if text.isascii() else self._kept(text)
        return tuple(kept) or tuple(self._tokens(text))

    def _kept(self, text: str) -> Words:
        return tuple(map(sys.intern, filterfalse(self._dropped.__contains__, self._tokens(text))))

    def _tokens(self, text: str) -> list[str]:
        signed = _MINUS.sub("−", text) if "-" in text else text
        if text.isascii():  # the minus sign is no letter to either pattern
            return _ASCII_TOKEN.findall(signed)
        words: list[str] = []
        for chinese, other in _TOKEN.findall(signed):
            if other:
                words.append(other)
            else:
                words += self._cut("".join(chinese.split()))
        return words

    @cached_property
    def _cut(self) -> Callable[[str], list[str]]:
        import rjieba  # takes a tenth of a second, which text without Chinese never pays

        terms = [*self.state["dictionary"], *(term for line in self.state["synonyms"] for term in line)]
        if not terms:
            return rjieba.cut
        jieba = rjieba.Jieba()
        for term in terms:
            for chinese, _ in _TOKEN.findall(self.fold(term)):
                if word := "".join(chinese.split()):
                    jieba.add_word(word, max(jieba.suggest_freq(word), 1000), None)
        return jieba.cut

    def _index_synonyms(self, synonyms: Sequence[Sequence[str]]) -> dict[str, list[tuple[Words, Words]]]:
        """By first word: each term's words and those of its line's first term, the longest term first."""
        standard: dict[Words, Words] = {}
        for line in synonyms:
            first = self._split(line[0])
            for term in line:
                if standard.setdefault(self._split(term), first) != first:
                    raise InputError(f"the synonym {quote(term)} stands on two lines; join them into one")
        index: dict[str, list[tuple[Words, Words]]] = {}
        for words in sorted(filter(None, standard), key=len, reverse=True):
            index.setdefault(words[0], []).append((words, standard[words]))
        return index

    def _replace_synonyms(self, words: Words) -> Words:
        replaced: list[str] = []
        at = 0
        while at < len(words):
            matches = (
                entry for entry in self._synonyms.get(words[at], ()) if words[at : at + len(entry[0])] == entry[0]
            )
            term, standard = next(matches, (words[at : at + 1],) * 2)
            replaced += standard
            at += len(term)
        return tuple(replaced)
