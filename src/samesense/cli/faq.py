"""`samesense faq` and `samesense dedupe`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import samesense
from samesense.cli import options as o
from samesense.cli.printing import print_json, print_metrics, print_table, print_text
from samesense.cli.reading import SHEET, Truncate, reads

if TYPE_CHECKING:
    from samesense.tables.table import ReadOptions

Folder = Annotated[Path, Argument(metavar="DIR", help="A saved FAQ.")]
Sheet = Annotated[str, Argument(metavar="FAQ", help="Questions with their answers or intents.")]
Encoder = Annotated[str, Option(metavar="NAME|none", help="A Hugging Face name or a folder; auto picks by language.")]
Unanswerable = Annotated[str | None, Option(metavar="FILE", help="Examples of questions that should get no answer.")]
_PRECISION = Option(metavar="SHARE", help="The share of given answers that should be right.")


@reads(*SHEET)
def build(
    sheet: Sheet,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to save the FAQ in.")],
    encoder: Encoder = "auto",
    matcher: Annotated[Path | None, Option(metavar="DIR", help="A trained model to rerank with.")] = None,
    unanswerable: Unanswerable = None,
    precision: Annotated[float, _PRECISION] = 0.9,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the FAQ in DIR.")] = False,
    float32: o.Float32 = False,
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Build an FAQ from a sheet."""
    from samesense.store import check_destination

    check_destination(out, overwrite=overwrite)
    samesense.Faq.build(
        sheet,
        encoder=encoder,
        matcher=matcher,
        unanswerable=unanswerable or (),
        precision=precision,
        float32=float32,
        threads=threads,
        **reading,
    ).save(out, overwrite=overwrite)


def ask(
    folder: Folder,
    question: Annotated[str, Argument(metavar="QUESTION")],
    top: Annotated[int, Option(metavar="K", help="How many entries to suggest.")] = 3,
    as_json: o.Json = False,
    truncate: Truncate = False,
) -> None:
    """Answer a question, or decline and suggest the nearest entries."""
    reply = samesense.Faq.load(folder).ask(question, top, truncate=truncate)
    if as_json:
        print_json(asdict(reply))
        return
    print_text("No answer." if reply.answer is None else reply.answer)
    if reply.suggestions:
        print("\nNearest entries:")
        print_table([(f"{near.score:.3f}", near.question) for near in reply.suggestions])


@reads(*SHEET)
def evaluate(
    folder: Folder,
    questions: Annotated[str, Argument(metavar="FILE", help="Questions with their right entry; blank for none.")],
    as_json: o.Json = False,
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Measure an FAQ on new questions."""
    metrics = samesense.Faq.load(folder, threads=threads).evaluate(questions, **reading)
    (print_json if as_json else print_metrics)(metrics)


@reads(*SHEET)
def update(
    folder: Folder,
    sheet: Sheet,
    keep: Annotated[
        bool, Option("--keep", help="Only add: keep the entries and phrasings that the sheet lacks.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Allow removing most of the entries.")] = False,
    unanswerable: Unanswerable = None,
    precision: Annotated[float | None, _PRECISION] = None,
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Make a saved FAQ hold the sheet's entries, encoding only what is new."""
    from samesense.replacing import locked
    from samesense.store import check_destination, read_manifest

    read_manifest(folder)  # a mistyped folder gets no lock file
    with locked(folder):
        faq = samesense.Faq.load(folder, threads=threads)
        check_destination(folder, overwrite=True)
        faq = faq.updated(sheet, keep=keep, force=force, unanswerable=unanswerable, precision=precision, **reading)
        faq.save(folder, overwrite=True)


@reads("text")
def dedupe(
    texts: Annotated[str, Argument(metavar="TEXTS", help="A text on each line, or a table; - for stdin.")],
    encoder: Encoder = "auto",
    matcher: Annotated[Path | None, Option(metavar="DIR", help="A trained model that confirms each pair.")] = None,
    threshold: Annotated[float | None, Option(metavar="T", help="The least similarity or score, up to 1.")] = None,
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
            given, encoder=encoder, matcher=matcher, threshold=threshold, float32=float32, threads=threads
        )

    write_rows(grouped_rows(texts, reading, find), output, source=texts)
