"""From a ranking to a reply: equal questions, look-alikes, choices and the cut-off."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samesense.arrays import Bools, Floats, Ints
from samesense.faq.content import Content
from samesense.faq.ranking import COMPARED, Ranker, Ranking
from samesense.faq.replies import Reply, Suggestion
from samesense.matching.lookalikes.check import LookAlikeCheck
from samesense.matching.rules import NEARLY_ONE
from samesense.search.features import Features, Featurizer
from samesense.text.packing import fingerprints
from samesense.text.segmenter import Words

Encode = Callable[[Sequence[str]], Floats | None]
_BLOCK_CELLS, _BLOCK_QUESTIONS = 1 << 22, 512
_CONTENDERS = 3
_CLOSE_BEHIND = 3.0  # in log odds: an entry further behind the best is no contender
_EQUALLY_GOOD = 1.5  # the same, for one of a choice
_WORTH_CHECKING = 0.5  # of the cut-off: a less likely answer is declined without looking for a difference
_LOOK_ALIKE_DISCOUNT = 0.1


@dataclass(frozen=True)
class Asked:
    """Questions, prepared."""

    given: Sequence[str]
    texts: list[str]
    """Without greetings, and with slips mended."""
    words: list[Words]
    features: Features

    def __getitem__(self, rows: slice) -> "Asked":
        return Asked(self.given[rows], self.texts[rows], self.words[rows], self.features[rows])


@dataclass(frozen=True)
class Rules:
    """What one call asks for."""

    top: int = 3
    allowed: Bools | None = None
    min_score: float | None = None


class Answerer:
    def __init__(
        self, content: Content, ranker: Ranker, featurizer: Featurizer, prints: Ints, prepare: Callable[[str], str]
    ) -> None:
        """`prints` are the phrasings' fingerprints, and `prepare` is what a question goes through first."""
        self.content, self.ranker, self.featurizer, self._prepare = content, ranker, featurizer, prepare
        self.entry_ids, self.answers = content.entry_ids, content.answers
        self._print_order = prints.argsort(kind="stable")
        self._prints = prints[self._print_order]

    @cached_property
    def _lookalikes(self) -> LookAlikeCheck:
        return LookAlikeCheck(self.featurizer.segmenter)

    def prepared(self, questions: Sequence[str], encode: Encode | None = None) -> Asked:
        """`encode` may stand in for the featurizer's, to use vectors that are known already."""
        texts = list(map(self._prepare, questions))
        words = [self.featurizer.segmenter.words(text) for text in texts]
        return Asked(questions, texts, words, Features.of(words, (encode or self.featurizer.vectors)(texts)))

    def rankings(self, asked: Asked, rules: Rules) -> Iterator[tuple[Asked, Ranking]]:
        """In blocks, whose similarities to every phrasing fit in bounded memory."""
        step = int(np.clip(_BLOCK_CELLS // len(self.entry_ids), 1, _BLOCK_QUESTIONS))
        for start in range(0, len(asked.texts), step):
            block = asked if len(asked.texts) <= step else asked[start : start + step]
            yield block, self.ranker.rank(block.texts, block.features, rules.top, rules.allowed)

    def replies(self, asked: Asked, rules: Rules) -> list[Reply]:
        return [reply for block, ranking in self.rankings(asked, rules) for reply in self.decide(block, ranking, rules)]

    def decide(self, asked: Asked, ranking: Ranking, rules: Rules) -> Iterator[Reply]:
        prints = fingerprints(asked.words)
        bounds = zip(
            self._prints.searchsorted(prints).tolist(), self._prints.searchsorted(prints, "right").tolist(), strict=True
        )
        for row, (first, last) in enumerate(bounds):
            if not asked.words[row]:
                yield Reply(None, None, 0.0, [])
                continue
            equal = (
                self._equal_phrasings(asked.given[row], self._print_order[first:last], rules) if first < last else []
            )
            yield (
                self._exact_reply(equal, ranking, row, rules)
                if equal
                else self._reply(asked.texts[row], ranking, row, rules)
            )

    def _equal_phrasings(self, question: str, alike: Ints, rules: Rules) -> list[int]:
        """Those that equal the question whole, or else once it is prepared. Format 1's fingerprints prove neither."""
        words, phrasings = self.featurizer.segmenter.plain.words, self.content.phrasings
        allowed = [at for at in alike.tolist() if rules.allowed is None or rules.allowed[self.entry_ids[at]]]
        whole, prepared = words(question), words(self._prepare(question))
        equal = [at for at in allowed if words(phrasings[at]) == whole]
        return equal or [at for at in allowed if words(self._prepare(phrasings[at])) == prepared]

    def _exact_reply(self, equal: list[int], ranking: Ranking, row: int, rules: Rules) -> Reply:
        """A question that the sheet holds gets its answer, or a choice if the sheet gives it several."""
        by_entry = {int(self.entry_ids[at]): at for at in reversed(equal)}
        share = 1 / len({self.answers[entry] for entry in by_entry})
        exact = [self._suggestion(by_entry[entry], share, 1.0) for entry in sorted(by_entry)]
        columns = [column for column, entry in enumerate(ranking.entries[row].tolist()) if entry not in by_entry]
        others = [
            self._ranked(ranking, row, column, min(share, ranking.confidence[row, column]))
            for column in columns[: rules.top]
        ]
        suggestions = [*exact, *others][: rules.top]
        return _answered(suggestions) if share == 1 else Reply(None, None, share, suggestions, choices=exact)

    def _reply(self, question: str, ranking: Ranking, row: int, rules: Rules) -> Reply:
        cutoff = self.ranker.cutoff if rules.min_score is None else rules.min_score
        confidence = dict(enumerate(ranking.confidence[row].tolist()))
        contenders = [0]
        differences: dict[int, str] = {}
        if ranking.answerable[row, 0] >= _WORTH_CHECKING * min(cutoff, self.ranker.cutoff):
            contenders, differences = self._contenders(question, ranking, row, is_sure=confidence[0] >= cutoff)
        if contenders and differences:
            confidence[contenders[0]] = self.ranker.confidence_in(ranking, row, contenders[:1], list(differences))
        for column in differences:
            confidence[column] *= _LOOK_ALIKE_DISCOUNT

        def suggestion(column: int) -> Suggestion:
            return self._ranked(ranking, row, column, confidence[column], differences.get(column))

        is_sure = bool(contenders) and confidence[contenders[0]] >= cutoff
        order = dict.fromkeys([*contenders[:is_sure], *confidence])
        suggestions = list(map(suggestion, list(order)[: rules.top]))
        if is_sure:
            return _answered(suggestions)
        scores = ranking.scores[row]
        choices = [column for column in contenders if scores[contenders[0]] - scores[column] < _EQUALLY_GOOD]
        if len(choices) < 2 or self.ranker.confidence_in(ranking, row, choices, list(differences)) < cutoff:
            choices = []
        return Reply(None, None, suggestions[0].score, suggestions, list(map(suggestion, choices)))

    def _contenders(
        self, question: str, ranking: Ranking, row: int, *, is_sure: bool
    ) -> tuple[list[int], dict[int, str]]:
        """The first few columns that could be the answer, and why each of the others only looks like it."""
        contenders: list[int] = []
        differences: dict[int, str] = {}
        said = set()
        scores = ranking.scores[row, :COMPARED].tolist()
        for column in range(min(_CONTENDERS, len(scores))):
            entry = ranking.entries[row, column]
            if scores[0] - scores[column] > _CLOSE_BEHIND:
                break
            closest = self.content.phrasings[ranking.phrasings[row, column]]
            difference = self._lookalikes.against(question, closest, self.content.entries[entry].phrasings)
            if difference:
                differences[column] = str(difference)
            elif self.answers[entry] not in said:
                contenders.append(column)
                said.add(self.answers[entry])
            if is_sure and contenders == [0]:
                break
        return contenders, differences

    def _ranked(self, ranking: Ranking, row: int, column: int, score: float, differs: str | None = None) -> Suggestion:
        score, relevance = (min(float(value), NEARLY_ONE) for value in (score, ranking.relevance[row, column]))
        return self._suggestion(int(ranking.phrasings[row, column]), score, relevance, differs)

    def _suggestion(self, phrasing: int, score: float, relevance: float, differs: str | None = None) -> Suggestion:
        entry = self.content.entries[self.entry_ids[phrasing]]
        return Suggestion(
            entry.id, self.content.phrasings[phrasing], entry.answer, score, relevance, entry.fields, differs
        )


def _answered(suggestions: list[Suggestion]) -> Reply:
    best = suggestions[0]
    return Reply(best.answer, best.id, best.score, suggestions, fields=best.fields)
