"""Results as columns beside the rows that they belong to."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from samesense.arrays import Floats
from samesense.matching.matcher import Matcher
from samesense.tables.columns import question_column
from samesense.tables.formats import Source
from samesense.tables.inputs import CHUNK_ROWS, TextTable, pair_tables, text_table
from samesense.tables.table import ReadOptions, Table, read_chunks

if TYPE_CHECKING:
    from samesense.duplicates.api import Groups
    from samesense.faq.replies import Reply
    from samesense.linking.linker import Match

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


def answered_rows(
    source: Source, options: ReadOptions, ask_many: Callable[[list[str]], list["Reply"]]
) -> Iterator[Sequence[object]]:
    """A header, then every input row with its reply."""
    column = None
    for table in read_chunks(source, options, rows=CHUNK_ROWS, maybe_list=True, keep_blank_rows=True):
        if column is None:
            column = question_column(table, options)
            yield _header(table, {"question": column}, ["answer", "id", "nearest", "score"])
        replies = ask_many(table.texts(column, truncate=options.get("truncate", False)))
        for cells, reply in zip(zip(*table.columns, strict=True), replies, strict=True):
            nearest = reply.suggestions[0].id if reply.suggestions else None
            yield *cells, reply.answer, reply.id, nearest, round(reply.score, _DECIMALS)


def grouped_rows(
    source: Source, options: ReadOptions, find: Callable[[list[str]], "Groups"], *, explain: bool
) -> Iterator[Sequence[object]]:
    """A header, then every input row with its group of duplicates and that group's representative."""
    table, column, texts = text_table(source, options)
    groups = find(texts)
    results: dict[str, Iterable[object]]
    results = {"group": groups.group.tolist(), "representative": map(texts.__getitem__, groups.representative)}
    if explain:
        apart = list(map(groups.kept_apart.get, range(len(texts))))
        results["kept_apart_from"] = (found and texts[found.index] for found in apart)
        results["difference"] = (found and found.difference for found in apart)
    yield _header(table, {"text": column}, results)
    yield from zip(*table.columns, *results.values(), strict=True)


def matched_rows(
    left: Iterable[TextTable],
    right: TextTable,
    find: Callable[[list[str], list[str]], list[list["Match"]]],
    *,
    explain: bool,
) -> Iterator[Sequence[object]]:
    """A header, then each left row with each of its matches, or once with blanks."""
    right_table, right_column, texts = right
    others = [at for at in range(len(right_table.columns)) if at != right_column]
    names = _header(right_table, {}, ["row"])
    results = ["match", "match_row", "score", *["difference"] * explain, *(f"match_{names[at]}" for at in others)]

    def result_cells(match: "Match") -> list[object]:
        own = [match.text, right_table.numbers[match.index], round(match.score, _DECIMALS)]
        return [*own, *[match.difference] * explain, *(right_table.columns[at][match.index] for at in others)]

    for number, (table, column, queries) in enumerate(left):
        found = find(queries, texts)
        if not number:
            yield _header(table, {"text": column}, results)
        for cells, matches in zip(zip(*table.columns, strict=True), found, strict=True):
            for beside in list(map(result_cells, matches)) or [[None] * len(results)]:
                yield *cells, *beside


def _header(table: Table, roles: Mapping[str, int], results: Collection[str]) -> list[str]:
    """An input column that has a result's name becomes `input_…`."""
    roles_at, header = {at: role for role, at in roles.items()}, []
    for at in range(len(table.columns)):
        name = (table.header[at] if table.header else "") or roles_at.get(at, f"column_{at + 1}")
        while name in results or name in header:
            name = f"input_{name}"
        header.append(name)
    return [*header, *results]
