"""The two other ways to read a text: as written, for a pretrained model, and as folders of format 1 do."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from samesense.arrays import Bools, Ints
from samesense.text.folding import PLAIN_MARKS
from samesense.text.scripts import HAN
from samesense.text.segmenter import SPACE, Segmenter, Words
from samesense.text.signs import MINUS, fold_case


class WrittenSegmenter(Segmenter):
    """Keeps spelling, spacing and punctuation. A space is a word, so the words join up to the text again."""

    rules = "written"

    @cached_property
    def plain(self) -> Segmenter:
        return Segmenter(dictionary=self.dictionary, synonyms=self.synonyms, simplified=self.simplified)

    def fold(self, text: str) -> str:
        return fold_case(self.spelling(text))

    def joined(self, words: Words) -> str:
        return " ".join("".join(words).split())

    def identities(self, texts: Sequence[Words]) -> Sequence[Words]:
        return [self.plain.words(self.joined(text)) for text in texts]

    def are_equal(self, texts: Sequence[Words], left: Ints, right: Ints) -> Bools:
        identities = self.identities(texts)
        return np.array([identities[a] == identities[b] for a, b in zip(left.tolist(), right.tolist(), strict=True)])

    def _split(self, text: str) -> Words:
        words: list[str] = []
        for part in self.fold(text).split():
            words += self._kept_cached(part)
            words.append(SPACE)
        return tuple(words[:-1])


class Format1Segmenter(Segmenter):
    """A format 1 folder's vocabulary and index were made by these rules, so its texts are still read by them.

    They drop signs that matter, so they do not decide which texts are equal.
    """

    rules = "format 1"
    _MINUS = re.compile(r"(?<![a-z-])-(?=\.?\d)")
    _STRAY_SPACE = re.compile(rf"(?<=[{HAN}]) | (?=[{HAN}])|[\ud800-\udfff]")

    @cached_property
    def plain(self) -> Segmenter:
        return Segmenter(dropped=self.dropped, dictionary=self.dictionary, synonyms=self.synonyms)

    @cached_property
    def spelling(self) -> Callable[[str], str]:
        return lambda text: self._STRAY_SPACE.sub("", " ".join(self.fold(text).split()))

    @cached_property
    def _folds(self) -> Mapping[int, Any]:
        return PLAIN_MARKS | str.maketrans(self.simplified)

    def fold(self, text: str) -> str:
        return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold().translate(self._folds)

    def _mark_signs(self, text: str) -> str:
        return self._MINUS.sub(MINUS, text) if "-" in text else text

    def _merge(self, texts: Iterable[str]) -> tuple[list[Words], list[int]]:
        """Texts with the same words stay apart where today's rules tell them apart."""
        today = cache(lambda text: self.plain.words(text))  # built and asked only where words coincide
        first_texts: dict[Words, str] = {}
        places: dict[tuple[Words, Words | None], int] = {}
        merged = []
        for text in texts:
            words = self.words(text)
            first = first_texts.setdefault(words, text)
            difference = None if text == first or today(text) == today(first) else today(text)
            merged.append(places.setdefault((words, difference), len(places)))
        return [words for words, _ in places], merged


def open_segmenter(state: Mapping[str, Any]) -> Segmenter:
    """The segmenter that a saved folder describes. Format 1 names no rules."""
    arguments = dict(state)
    rules = arguments.pop("rules", Format1Segmenter.rules)
    kinds = {kind.rules: kind for kind in (Segmenter, WrittenSegmenter, Format1Segmenter)}
    return kinds[rules](**arguments)
