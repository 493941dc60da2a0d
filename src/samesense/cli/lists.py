"""`samesense dedupe` and `samesense match`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import samesense
from samesense.cli import options as o
from samesense.cli.reading import reads
from samesense.errors import InputError

if TYPE_CHECKING:
    from samesense.tables.table import ReadOptions

_LIST = "A text on each line, or a table; - for stdin."
Confirming = Annotated[Path | None, Option(metavar="DIR", help="A trained model that scores each similar pair.")]
Threshold = Annotated[float | None, Option(metavar="T", help="The least similarity or score, up to 1.")]
MergeLookalikes = Annotated[
    bool, Option("--merge-lookalikes", help="Ignore differences of number, negation, opposite, name or order.")
]


@reads("text")
def dedupe(
    texts: Annotated[str, Argument(metavar="TEXTS", help=_LIST)],
    encoder: o.Encoder = "auto",
    matcher: Confirming = None,
    threshold: Threshold = None,
    merge_lookalikes: MergeLookalikes = False,
    explain: Annotated[bool, Option("--explain", help="Add why a text was kept from a similar one.")] = False,
    output: o.Output = None,
    float32: o.Float32 = False,
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Write every row back with its group of duplicates and the group's representative."""
    from samesense.cli.result_rows import grouped_rows
    from samesense.tables.writing import write_rows

    def find(given: list[str]) -> "samesense.Groups":
        return samesense.dedupe(
            given,
            encoder=encoder,
            matcher=matcher,
            threshold=threshold,
            merge_lookalikes=merge_lookalikes,
            float32=float32,
            threads=threads,
        )

    write_rows(grouped_rows(texts, reading, find, explain=explain), output, source=texts)


@reads()
def match(
    left: Annotated[str, Argument(metavar="LEFT", help=f"The texts to find matches for. {_LIST}")],
    right: Annotated[str, Argument(metavar="RIGHT", help="The texts to find them among.")],
    top: Annotated[int, Option(metavar="K", help="Matches for each of LEFT's rows.")] = 1,
    threshold: Threshold = None,
    encoder: o.Encoder = "auto",
    matcher: Confirming = None,
    merge_lookalikes: MergeLookalikes = False,
    explain: Annotated[bool, Option("--explain", help="Add what sets a look-alike apart.")] = False,
    left_text: Annotated[str | None, Option(metavar="COLUMN", help="LEFT's column of texts.")] = None,
    right_text: Annotated[str | None, Option(metavar="COLUMN", help="RIGHT's.")] = None,
    output: o.Output = None,
    float32: o.Float32 = False,
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Write each row of LEFT with the rows of RIGHT that match it best."""
    from samesense.cli.result_rows import matched_rows
    from samesense.linking.linker import Linker
    from samesense.tables.inputs import chunk_rows, text_table, text_tables
    from samesense.tables.writing import check_output, write_rows

    if output:
        check_output(output, [left, right])
    if left == right == "-":
        raise InputError("LEFT and RIGHT cannot both be stdin; give one of them as a file")
    linker = Linker(
        top, threshold=threshold, encoder=encoder, matcher=matcher, merge_lookalikes=merge_lookalikes,
        float32=float32, threads=threads,
    )  # fmt: skip
    chunks = text_tables(left, reading | {"text": left_text}, "--left-text", rows=chunk_rows(top))
    among = text_table(right, reading | {"text": right_text}, "--right-text")
    write_rows(matched_rows(chunks, among, linker.matches, explain=explain), output)
