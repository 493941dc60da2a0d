"""Several models as one. The cheapest scores every pair, and each later one only those that are still open."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.data.pairs import compacted
from samesense.matching.config import MatcherConfig, Stage
from samesense.matching.scorers import open_scorer
from samesense.store import Files
from samesense.text.segmenter import Words


def joined_files(parts: Mapping[str, Files]) -> dict[str, bytes]:
    """Each part is a whole matcher, whose file names start with its net's."""
    return {f"{net}-{name}": content for net, files in parts.items() for name, content in files.items()}


def part_files(files: Files, net: str) -> dict[str, bytes]:
    return {name.removeprefix(f"{net}-"): content for name, content in files.items() if name.startswith(f"{net}-")}


def cascade(stages: Sequence[Stage], pairs: int, outputs: Callable[[int, Ints], Floats]) -> Floats:
    """The logits of so many pairs. `outputs` gives those of a stage's own model for some of them."""
    rows = np.arange(pairs)
    logits = stages[0].logits(0.0, outputs(0, rows))
    for number in range(1, len(stages)):
        rows = rows[~stages[number - 1].is_sure(logits[rows])]
        if not len(rows):
            break
        own = outputs(number, rows)
        is_judged = np.isfinite(own).all(axis=1)  # a tokenizer may make two texts alike that the first part tells apart
        logits[rows[is_judged]] = stages[number].logits(logits[rows[is_judged]], own[is_judged])
    return logits


class MixScorer:
    def __init__(self, config: MatcherConfig, files: Files, threads: int) -> None:
        parts = [part_files(files, stage.net) for stage in config.stages]
        self._stages = config.stages
        self._scorers = [open_scorer(MatcherConfig.among(part), part, threads)[1] for part in parts]
        self.whole_words = self._scorers[0].whole_words

    def outputs(self, texts: Sequence[Words], left: Ints, right: Ints) -> Floats:
        def ask(stage: int, rows: Ints) -> Floats:
            return self._scorers[stage].outputs(*compacted(texts, left[rows], right[rows]))

        return cascade(self._stages, len(left), ask)

    def attention(self, left: Words, right: Words) -> Floats | None:
        return self._scorers[0].attention(left, right)
