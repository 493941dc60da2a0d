"""A string to its normalised words."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, filterfalse
from typing import Any

import numpy as np
import regex

from samesense.arrays import Bools, Ints
from samesense.errors import InputError, listing, quote
from samesense.text.folding import Folding
from samesense.text.remembering import Remembered
from samesense.text.scripts import HAN, one_spelling_of_account, simplified_forms
from samesense.text.signs import MINUS, fold_case, is_ordinary, mark_signs

Words = tuple[str, ...]

SPACE = " "
_NEEDS_CONTEXT = ""  # no word is empty
DROPPED = ",.!?;:'\"`~()[]{}-_、。《》〈〉「」『』【】·呢吗哦啊呀嘛啦吧噢喔"
_MEANINGFUL = "不没无非未别勿否莫%+#−"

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
_ASCII_TOKEN = re.compile(_SPACED.format(letter="[A-Za-z]", any_letter="[A-Za-z]"), re.VERBOSE | re.ASCII)
"""The same rule, several times faster."""
_NO_SPACE = re.compile(rf"(?<=[{HAN}(\[$−]) | (?=[{HAN},.;:!?%)\]]|n't\b|'(?:s|re|ve|ll|d|m)\b)")


def without_spaces(words: Words) -> Words:
    """A text that is kept as written has its spaces among its words."""
    return tuple(word for word in words if word != SPACE)


class Segmenter:
    """Folds width, case and script; splits Chinese with jieba; drops sentence punctuation; replaces synonyms.

    Two texts are the same text, everywhere in samesense, when this class gives them the same words.
    """

    rules = "words"
    """The name under which a saved folder asks for this class."""

    def __init__(
        self,
        *,
        dropped: str = DROPPED,
        dictionary: Sequence[str] = (),
        synonyms: Sequence[Sequence[str]] = (),
        simplified: Mapping[str, str] | None = None,
    ) -> None:
        self.dropped, self.dictionary = dropped, list(dictionary)
        self.synonyms = [list(line) for line in synonyms]
        self.simplified = dict(simplified or simplified_forms())
        self._dropped = frozenset("".join(map(self.fold, dropped)))
        meaningful = sorted(sign for sign in self._dropped if sign in _MEANINGFUL or sign.isnumeric())
        if meaningful:
            raise InputError(f"{listing(map(quote, meaningful))} would change a text's meaning; take it out of dropped")
        self._between_spaces = Remembered(self._without_context).__getitem__
        self._kept_cached = Remembered(self._kept).__getitem__
        self._synonyms = self._index_synonyms(synonyms)

    @property
    def state(self) -> dict[str, Any]:
        """What `open_segmenter` needs to rebuild this one."""
        terms = {"dictionary": self.dictionary, "synonyms": self.synonyms}
        return {"rules": self.rules, "dropped": self.dropped, **terms, "simplified": self.simplified}

    @cached_property
    def plain(self) -> "Segmenter":
        """The segmenter that decides equality, with this one's dictionary and synonyms."""
        return self

    @cached_property
    def spelling(self) -> Callable[[str], str]:
        """A text for a pretrained model: as written, but for its width, its script and stray spaces."""
        return Folding(self.simplified)

    def fold(self, text: str) -> str:
        return one_spelling_of_account(fold_case(self.spelling(text)))

    def words(self, text: str) -> Words:
        words = self._split(text)
        return self._replace_synonyms(words) if self._synonyms else words

    def joined(self, words: Words) -> str:
        """The words as a text, with the spacing that people would give them."""
        return _NO_SPACE.sub("", " ".join(words)).replace(MINUS, "-")

    def distinct(self, texts: Iterable[str]) -> tuple[list[Words], Ints]:
        """The distinct normalised texts, and each given text's place among them."""
        places: dict[str, int] = {}
        given = np.array([places.setdefault(text, len(places)) for text in texts], np.intp)
        distinct, merged = self._merge(places)
        return distinct, np.array(merged, np.intp)[given]

    def identities(self, texts: Sequence[Words]) -> Sequence[Words]:
        """The words by which a text is recognised again, as in a model's record of its training pairs."""
        return texts

    def are_equal(self, texts: Sequence[Words], left: Ints, right: Ints) -> Bools:
        """For pairs of places among texts that `distinct` gave."""
        equal: Bools = left == right
        return equal

    def _merge(self, texts: Iterable[str]) -> tuple[list[Words], list[int]]:
        places: dict[Words, int] = {}
        merged = [places.setdefault(self.words(text), len(places)) for text in texts]
        return list(places), merged

    def _split(self, text: str) -> Words:
        if text.isascii():  # the strings between spaces repeat far more than texts do
            words = tuple(chain.from_iterable(map(self._between_spaces, text.split())))
            if words and _NEEDS_CONTEXT not in words:
                return words
        marked = self._mark_signs(self.fold(text))
        if text.isascii():
            return tuple(chain.from_iterable(map(self._kept_cached, marked.split()))) or tuple(self._tokens(marked))
        return self._kept(marked) or tuple(self._tokens(marked))

    def _without_context(self, string: str) -> Words:
        return self._kept(self.fold(string)) if is_ordinary(string) else (_NEEDS_CONTEXT,)

    def _mark_signs(self, text: str) -> str:
        return mark_signs(text)

    def _kept(self, text: str) -> Words:
        return tuple(map(sys.intern, filterfalse(self._dropped.__contains__, self._tokens(text))))

    def _tokens(self, text: str) -> list[str]:
        if text.isascii():
            return _ASCII_TOKEN.findall(text)
        words: list[str] = []
        for chinese, other in _TOKEN.findall(text):
            if other:
                words.append(other)
            else:
                words += self._cut("".join(chinese.split()))
        return words

    @cached_property
    def _cut(self) -> Callable[[str], list[str]]:
        import rjieba  # takes a tenth of a second, which text without Chinese never pays

        terms = [*self.dictionary, *chain.from_iterable(self.synonyms)]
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
