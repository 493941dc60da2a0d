"""What differs between two near texts, and whether that changes their meaning."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import combinations
from typing import Literal

from samesense.matching.lookalikes.reading import Reading
from samesense.matching.lookalikes.words import (
    ARTICLES,
    CLAUSE_LINKS,
    DIRECTIONS,
    FUNCTION_WORDS,
    NEGATING_PREFIXES,
    PASSIVE,
    SYMMETRIC_LINKS,
    TROUBLE,
    contrasts,
)
from samesense.text.segmenter import Segmenter

Kind = Literal["number", "sign", "opposite", "negation", "name", "order"]
_NEAR = 0.7  # the share of their content that two texts have in common, for a small difference to be the point
_RELATED = 0.3  # the same, for a difference that matters in any wording
_SAME_WORDS = 0.85  # of all their words, for the order to be all that differs
_MOST_ORDERED_WORDS = 60
_REMEMBERED_READINGS = 1 << 14


@dataclass(frozen=True)
class Difference:
    kind: Kind
    asked: str
    known: str
    """What each text has in the other's place."""
    is_shown_by: Callable[[Reading], bool]
    """Whether a third text is like the asked one in this respect."""

    def __str__(self) -> str:
        return f"{self.kind}: {self.asked or '(none)'} / {self.known or '(none)'}"


class LookAlikeCheck:
    def __init__(self, segmenter: Segmenter) -> None:
        self.read = lru_cache(_REMEMBERED_READINGS)(partial(Reading, segmenter=segmenter.plain))

    def between(self, first: str, second: str) -> Difference | None:
        """For texts that should say the very same, so that a number which only one of them has counts too."""
        a, b = self.read(first), self.read(second)
        return next(_differences(a, b), None) or _unshared_number(a, b)

    def against(self, asked: str, closest: str, equivalents: Sequence[str]) -> Difference | None:
        """For a question and the closest of an entry's phrasings. The others may show that a difference is harmless."""
        known = self.read(closest)
        for difference in _differences(self.read(asked), known):
            if not _is_harmless(difference, known, map(self.read, equivalents)):
                return difference
        return None


def _is_harmless(difference: Difference, known: Reading, equivalents: Iterable[Reading]) -> bool:
    for other in equivalents:
        if difference.is_shown_by(other):
            return True
        if difference.kind == "number" and other.numbers.keys() - known.numbers.keys():
            return True
        if difference.kind == "name" and other.names - set(known.stems):
            return True
    return False


def _differences(a: Reading, b: Reading) -> Iterator[Difference]:
    if a.words == b.words:
        return
    overlap = _overlap(a.content, b.content)
    checks = [_number, _opposite] if overlap >= _RELATED or min(len(a.content), len(b.content)) <= 2 else []
    if overlap >= _RELATED:
        checks += [_prefixed, _opposite_character, _name]
    if overlap >= _NEAR:
        checks += [_sign, _negation, _order]
    for check in checks:
        difference = check(a, b)
        if difference:
            yield difference


def _overlap(a: frozenset[str], b: frozenset[str]) -> float:
    return 2 * len(a & b) / (len(a) + len(b)) if a or b else 1.0


def _listed(words: Iterable[str]) -> str:
    return " ".join(sorted(words))


def _number(a: Reading, b: Reading) -> Difference | None:
    """Another number in the same place."""
    only_a, only_b = a.numbers.keys() - b.numbers.keys(), b.numbers.keys() - a.numbers.keys()
    if not only_a or not only_b:
        return None
    in_same_place = any(a.numbers[x] & b.numbers[y] for x in only_a for y in only_b)
    if in_same_place or _overlap(a.content, b.content) >= _NEAR:
        return Difference("number", _listed(only_a), _listed(only_b), lambda other: only_a <= other.numbers.keys())
    return None


def _unshared_number(a: Reading, b: Reading) -> Difference | None:
    """A lone 1 is mostly "one" or "a"."""
    only_a, only_b = (x.numbers.keys() - y.numbers.keys() - {"1"} for x, y in ((a, b), (b, a)))
    return Difference("number", _listed(only_a), _listed(only_b), lambda _: False) if only_a or only_b else None


def _sign(a: Reading, b: Reading) -> Difference | None:
    if a.signs == b.signs or a.content != b.content:
        return None
    return Difference(
        "sign", _listed(a.signs - b.signs), _listed(b.signs - a.signs), lambda other: other.signs == a.signs
    )


def _opposite(a: Reading, b: Reading) -> Difference | None:
    """Each text takes its own side of a contrast. "Forget" and "not remember" are on the same one."""
    for side in sorted(a.sides.keys() - b.sides.keys()):
        theirs = [other for other in b.sides if other[0] == side[0]]
        if theirs and not any(other in a.sides for other in theirs):
            asked, known = a.sides[side], b.sides[theirs[0]]
            if _is_negated(a, asked) == _is_negated(b, known):
                return Difference("opposite", asked, known, lambda other: side in other.sides)  # noqa: B023
    return None


def _is_negated(text: Reading, term: str) -> bool:
    parts = Reading(term, text.segmenter).content if text.negated else frozenset()
    return any(parts & scope for scope in text.negated)


def _prefixed(a: Reading, b: Reading) -> Difference | None:
    """ "Invalid" against "valid", but not against "not valid"."""
    only_a, only_b = a.content - b.content, b.content - a.content
    for word in sorted(only_a):
        for other in sorted(only_b):
            short, long = sorted((word, other), key=len)
            is_prefixed = len(short) > 2 and long.endswith(short) and long.removesuffix(short) in NEGATING_PREFIXES
            if is_prefixed and _is_negated(a, word) == _is_negated(b, other):
                return Difference("opposite", word, other, lambda third: word in third.content)  # noqa: B023
    return None


def _opposite_character(a: Reading, b: Reading) -> Difference | None:
    """买价 against 卖价: a Chinese word's opposite often differs in one character."""
    if not a.chinese:
        return None
    known, theirs = contrasts(), set(b.chinese) - set(a.chinese)
    padded = f" {a.chinese} "
    for at, character in enumerate(padded):
        if character not in known or character in b.chinese:
            continue
        for other in sorted(theirs & known.keys()):
            is_opposite = any(x[0] == y[0] and x != y for x in known[character] for y in known[other])
            if is_opposite and padded[at - 1] + other + padded[at + 1] in f" {b.chinese} ":
                return Difference("opposite", character, other, lambda third: character in third.chinese)  # noqa: B023
    return None


def _negation(a: Reading, b: Reading) -> Difference | None:
    """One text denies what the other affirms."""
    denied_by_a, denied_by_b = _denied(a, b), _denied(b, a)
    if denied_by_a and denied_by_b:  # mostly one negation in two wordings, unless two clauses have traded it
        if CLAUSE_LINKS.isdisjoint(a.words) or CLAUSE_LINKS.isdisjoint(b.words):
            return None
    elif not denied_by_a and not denied_by_b:
        return None
    else:
        denying, affirming = (a, b) if denied_by_a else (b, a)
        says_so_otherwise = not TROUBLE.isdisjoint(Counter(affirming.stems) - Counter(denying.stems))
        if says_so_otherwise or len(affirming.negated) >= len(denying.negated):
            return None
    asked, known = (f"not {_listed(denied)}" if denied else "" for denied in (denied_by_a, denied_by_b))
    return Difference("negation", asked, known, lambda other: bool(other.negated) == bool(a.negated) != bool(b.negated))


def _denied(text: Reading, other: Reading) -> set[str]:
    """What the text negates, and the other has without a negation."""
    also_negated = frozenset().union(*other.negated)
    return {part for scope in text.negated if not scope & also_negated for part in scope & other.content}


def _name(a: Reading, b: Reading) -> Difference | None:
    """Another name; or, in texts that are otherwise the same, any other word in a name's place."""
    only_a, only_b = _own_words(a, b), _own_words(b, a)
    if not only_a or not only_b:
        return None
    names_a, names_b = only_a & a.names, only_b & b.names
    is_only_change = len(only_a) == len(only_b) == 1
    if (names_a and names_b) or (is_only_change and (names_a or names_b) and not a.chinese):
        asked = names_a or only_a
        return Difference("name", _listed(asked), _listed(names_b or only_b), lambda other: asked <= set(other.stems))
    return None


def _own_words(text: Reading, other: Reading) -> set[str]:
    """Those that the other text lacks, even as a misspelling or as a part of a longer word."""
    from rapidfuzz.distance import OSA

    theirs = set(other.stems) - set(text.stems)

    def has_counterpart(word: str) -> bool:
        if not word.isascii():
            return word in other.chinese or any(word.startswith(part) for part in theirs if len(part) > 1)
        alike = (part for part in theirs if min(len(word), len(part)) > 3)
        return any(OSA.distance(word, part) <= 1 or word in part or part in word for part in alike)

    own = {word for word in set(text.stems) - set(other.stems) if word.isalpha()}
    return {word for word in own if (word in text.names or word not in FUNCTION_WORDS) and not has_counterpart(word)}


def _order(a: Reading, b: Reading) -> Difference | None:
    """Two words have changed places around a third: from A to B, and from B to A. Moving a phrase is harmless."""
    if PASSIVE.isdisjoint(a.words) != PASSIVE.isdisjoint(b.words):
        return None
    first, second = _differing_middles(a.stems, b.stems)
    shared = (Counter(a.stems) & Counter(b.stems)).total()
    has_same_words = 2 * shared >= _SAME_WORDS * (len(a.stems) + len(b.stems))
    single = _occurring_once(first) & _occurring_once(second)
    words = [word for word in first if word in single and (word not in FUNCTION_WORDS or word in DIRECTIONS)]
    for x, y in combinations(words[:_MOST_ORDERED_WORDS], 2):
        between_in_second = second[second.index(y) + 1 : second.index(x)]
        if between_in_second and (x in DIRECTIONS) == (y in DIRECTIONS):
            between_in_first = first[first.index(x) + 1 : first.index(y)]
            pivots = set(between_in_first).intersection(between_in_second) - SYMMETRIC_LINKS
            if pivots and (has_same_words or _trade_neighbours(first, second, x, y)):
                return Difference("order", f"{x} … {y}", f"{y} … {x}", partial(_has_in_order, words=(x, y)))
    return None


def _trade_neighbours(first: Sequence[str], second: Sequence[str], x: str, y: str) -> bool:
    """Whether each word stands where the other stood, which a freer rewording does not do."""
    a, b = (["", *(word for word in text if word not in ARTICLES), ""] for text in (first, second))
    return any(
        a[a.index(x) + step] == b[b.index(y) + step] and a[a.index(y) + step] == b[b.index(x) + step]
        for step in (-1, 1)
    )


def _differing_middles(a: Sequence[str], b: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    shortest = min(len(a), len(b))
    start = next((at for at in range(shortest) if a[at] != b[at]), shortest)
    end = next((at for at in range(shortest - start) if a[-1 - at] != b[-1 - at]), shortest - start)
    return a[start : len(a) - end], b[start : len(b) - end]


def _occurring_once(words: Collection[str]) -> set[str]:
    return {word for word, count in Counter(words).items() if count == 1}


def _has_in_order(text: Reading, words: tuple[str, str]) -> bool:
    first, second = words
    return first in text.stems and second in text.stems[text.stems.index(first) :]
