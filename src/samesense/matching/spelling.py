"""Typos and wrong homophones, mended towards a collection's own words. A real word is left as it is."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from samesense.matching.lookalikes.words import FUNCTION_WORDS, NEGATING_PREFIXES, contrasts, stem
from samesense.store import to_json
from samesense.text.remembering import Remembered
from samesense.text.scripts import HAN, is_han
from samesense.text.segmenter import Words

_LOWER_CASE_WORD = re.compile(r"(?<![\w'’./@-])[a-z]{5,}(?![\w'’/@-])")
_HAN_RUN = re.compile(f"[{HAN}]{{2,}}")
_LONGEST_CHINESE_WORD = 6
_COMMON_CHARACTERS = "gb2312"


@dataclass(frozen=True)
class Lexicon:
    words: list[str]
    """The texts', the commonest first."""
    homophones: list[str]
    """Each string is the characters of one syllable, whatever its tone."""

    @classmethod
    def of(cls, texts: Iterable[Words]) -> "Lexicon":
        counts = Counter(word for text in texts for word in text if len(word) > 1 and word.isalpha())
        words = [word for word, _ in counts.most_common()]
        return cls(words, _homophones() if any(map(is_han, words)) else [])

    @classmethod
    def from_json(cls, content: bytes) -> "Lexicon":
        return cls(**json.loads(content))

    def to_json(self) -> bytes:
        return to_json(vars(self))


def _homophones() -> list[str]:
    from pypinyin import lazy_pinyin

    common = [chr(code) for code in range(0x4E00, 0x9FA6) if chr(code).encode(_COMMON_CHARACTERS, "ignore")]
    by_syllable: dict[str, str] = defaultdict(str)
    for character, syllable in zip(common, lazy_pinyin(common), strict=True):
        by_syllable[syllable] += character
    return list(by_syllable.values())


class Speller:
    def __init__(self, lexicon: Lexicon, is_a_word: Callable[[str], bool] | None) -> None:
        """`is_a_word` knows the language's words. Without it, spaced words are left to the n-grams."""
        self._lexicon, self._is_a_word = lexicon, is_a_word
        self._known = frozenset(lexicon.words)
        self._mended_word = Remembered(self._mend_word).__getitem__

    def __call__(self, text: str) -> str:
        if self._is_a_word:
            text = _LOWER_CASE_WORD.sub(lambda word: self._mended_word(word[0]), text)
        if self._lexicon.homophones and not text.isascii():
            text = _HAN_RUN.sub(lambda run: self._mend_run(run[0]), text)
        return text

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        by_initial = defaultdict(list)
        for word in self._lexicon.words:
            by_initial[word[0]].append(word)
        return dict(by_initial)

    @cached_property
    def _sounding_alike(self) -> dict[str, str]:
        """For each character, those of the lexicon's words that sound the same."""
        used = set("".join(self._lexicon.words))
        alike: dict[str, str] = {}
        for characters in self._lexicon.homophones:
            alike |= dict.fromkeys(characters, "".join(filter(used.__contains__, characters)))
        return alike

    def _mend_word(self, word: str) -> str:
        assert self._is_a_word
        if word in self._known or self._is_a_word(word):
            return word
        bases = (word.removeprefix(prefix) for prefix in (*NEGATING_PREFIXES, "re") if word.startswith(prefix))
        if any(len(base) > 3 and self._is_a_word(base) for base in bases) or stem(word) in contrasts():
            return word
        from rapidfuzz import distance, process

        candidates = self._by_initial.get(word[0], ())
        closest = process.extractOne(word, candidates, scorer=distance.OSA.distance, score_cutoff=1)
        return closest[0] if closest else word

    def _mend_run(self, run: str) -> str:
        """A character that is in no dictionary word gives way to a homophone that completes one of the lexicon's."""
        import rjieba

        pieces = rjieba.cut(run, hmm=False)
        mended, at = run, 0
        for piece in pieces:
            if len(piece) == 1 and piece not in FUNCTION_WORDS and not self._is_in_a_word(mended, at):
                trials = (mended[:at] + other + mended[at + 1 :] for other in self._sounding_alike.get(piece, ""))
                better = (trial for trial in trials if self._is_in_a_word(trial, at))
                mended = next((trial for trial in better if len(rjieba.cut(trial, hmm=False)) < len(pieces)), mended)
            at += len(piece)
        return mended

    def _is_in_a_word(self, run: str, at: int) -> bool:
        if run[max(0, at - 1) : at + 1] not in self._pairs and run[at : at + 2] not in self._pairs:
            return False
        starts = range(max(0, at - _LONGEST_CHINESE_WORD + 1), at + 1)
        return any(
            run[start:stop] in self._known
            for start in starts
            for stop in range(at + 1, start + _LONGEST_CHINESE_WORD + 1)
        )

    @cached_property
    def _pairs(self) -> frozenset[str]:
        """Adjacent characters in the lexicon's words, which rule most trials out at once."""
        return frozenset(word[at : at + 2] for word in self._known if is_han(word) for at in range(len(word) - 1))
