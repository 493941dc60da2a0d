"""Results as columns beside the rows that they belong to."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from samesense.arrays import Floats
from samesense.matching.matcher import Matcher
from samesense.tables.formats import Source
from samesense.tables.inputs import pair_tables, text_table
from samesense.tables.table import ReadOptions, Table

if TYPE_CHECKING:
    from samesense.duplicates.api import Groups

_DECIMALS = 6


def result_columns(matcher: Matcher, scores: Floats) -> dict[str, list[Any]]:
    """`score`, `prediction` where the task has one, and in `classify` each class's probability."""
    rounded = scores.round(_DECIMALS)
    if matcher.kind.has_classes:
        classes = {f"p_{name}": column.tolist() for name, column in zip(matcher.labels, rounded.T, strict=True)}
        return {"score": rounded.max(axis=1).tolist(), "prediction": matcher.decide(scores), **classes}
    predictions = {"prediction": matcher.decide(scores)} if matcher.kind.is_equivalence else {}
    return {"score": rounded.tolist(), **predictions}


def scored_rows(matcher: Matcher, source: Source, options: ReadOptions) -> Iterator[Sequence[object]]:
    """A header, then every input row with its results."""
    for number, (table, roles, sides) in enumerate(
        pair_tables(source, options, matcher.saved.columns, outputs=matcher.saved.labels.outputs)
    ):
        results = result_columns(matcher, matcher.score_texts(*sides))
        for row in table.shifted:
            for column in results.values():
                column[row] = None
        if not number:
            yield _header(table, roles, results)
        yield from zip(*table.columns, *results.values(), strict=True)


def grouped_rows(
    source: Source, options: ReadOptions, find: Callable[[list[str]], "Groups"]
) -> Iterator[Sequence[object]]:
    """A header, then every input row with its group of duplicates and that group's representative."""
    table, column, texts = text_table(source, options)
    groups = find(texts)
    yield _header(table, {"text": column}, ["group", "representative"])
    yield from zip(*table.columns, groups.group.tolist(), map(texts.__getitem__, groups.representative), strict=True)


def _header(table: Table, roles: Mapping[str, int], results: Collection[str]) -> list[str]:
    """An input column that has a result's name becomes `input_…`."""
    roles_at, header = {at: role for role, at in roles.items()}, []
    for at in range(len(table.columns)):
        name = (table.header[at] if table.header else "") or roles_at.get(at, f"column_{at + 1}")
        while name in results or name in header:
            name = f"input_{name}"
        header.append(name)
    return [*header, *results]
