"""Scores as columns beside the rows that they belong to."""

from collections.abc import Iterator, Sequence

from samesense.arrays import Floats
from samesense.data.formats import Source
from samesense.data.inputs import pair_tables
from samesense.data.table import ReadOptions
from samesense.matcher import Matcher

_DECIMALS = 6


def result_columns(matcher: Matcher, scores: Floats) -> dict[str, Sequence[object]]:
    """`score`, `prediction` where the task has one, and in `classify` each class's probability."""
    rounded = scores.round(_DECIMALS)
    if matcher.task == "classify":
        classes = {f"p_{name}": column.tolist() for name, column in zip(matcher.labels, rounded.T, strict=True)}
        return {"score": rounded.max(axis=1).tolist(), "prediction": matcher.decide(scores), **classes}
    predictions = {"prediction": matcher.decide(scores)} if matcher.task == "paraphrase" else {}
    return {"score": rounded.tolist(), **predictions}


def scored_rows(matcher: Matcher, source: Source, options: ReadOptions) -> Iterator[Sequence[object]]:
    """A header, then every input row with its results. An input column that has a result's name becomes `input_…`."""
    header: list[str] = []
    for table, roles, sides in pair_tables(source, options, matcher.config["columns"]):
        results = result_columns(matcher, matcher.score_texts(*sides))
        if not header:
            roles_at = {at: role for role, at in roles.items()}
            for at in range(len(table.columns)):
                name = (table.header[at] if table.header else "") or roles_at.get(at, f"column_{at + 1}")
                while name in results or name in header:
                    name = f"input_{name}"
                header.append(name)
            yield [*header, *results]
        yield from zip(*table.columns, *results.values(), strict=True)
