"""`samesense.match`."""

from os import PathLike
from typing import Unpack

from samesense.encoders.choice import EncoderChoice
from samesense.linking.linker import Linker, Match
from samesense.log import job_notes
from samesense.matching.matcher import Matcher
from samesense.tables.formats import Source
from samesense.tables.inputs import read_texts
from samesense.tables.table import ReadOptions


def match(
    left_texts: Source,
    right_texts: Source,
    top: int = 1,
    *,
    threshold: float | None = None,
    encoder: EncoderChoice = "auto",
    matcher: Matcher | str | PathLike[str] | None = None,
    merge_lookalikes: bool = False,
    float32: bool = False,
    threads: int | None = None,
    quiet: bool = False,
    **options: Unpack[ReadOptions],
) -> list[list[Match]]:
    """For each text on the left, its best matches on the right, best first. Only equal texts score 1.

    Args:
        left_texts: A list of strings, or any table.
        right_texts: The same.
        top: Matches for each left text.
        threshold: The least score of a match, from 0 to 1.
        encoder: A hub name, a folder or an object with `encode`. "auto" goes by the language; None uses n-grams alone.
        matcher: A matcher, or its folder, that scores the most similar pairs.
        merge_lookalikes: Do not halve the score of texts that differ by a number, a negation, an opposite or a name.
        float32: Run the encoder in float32, not in int8.
        threads: Cores to use; by default all that are available.
        quiet: Print warnings only.
        options: How to read a table: `text`, `sheet`, `encoding` and `truncate`.
    """
    with job_notes(quiet=quiet):
        linker = Linker(
            top, threshold=threshold, encoder=encoder, matcher=matcher, merge_lookalikes=merge_lookalikes,
            float32=float32, threads=threads,
        )  # fmt: skip
        return linker.matches(read_texts(left_texts, options), read_texts(right_texts, options))
