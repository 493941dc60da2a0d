"""`samesense faq`."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import samesense
from samesense.cli import options as o
from samesense.cli.printing import print_json, print_metrics, print_table, print_text
from samesense.cli.reading import SHEET, reads
from samesense.errors import InputError, quote
from samesense.log import collected_notes

if TYPE_CHECKING:
    from samesense.tables.table import ReadOptions

Folder = Annotated[Path, Argument(metavar="DIR", help="A saved FAQ.")]
Sheet = Annotated[str, Argument(metavar="FAQ", help="Questions with their answers or intents.")]
Unanswerable = Annotated[str | None, Option(metavar="FILE", help="Examples of questions that should get no answer.")]
_PRECISION = Option(metavar="SHARE", help="The share of given answers that should be right.")


@reads(*SHEET)
def build(
    source: Sheet,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to save the FAQ in.")],
    encoder: o.Encoder = "auto",
    matcher: Annotated[Path | None, Option(metavar="DIR", help="A trained model to rerank with.")] = None,
    unanswerable: Unanswerable = None,
    precision: Annotated[float, _PRECISION] = 0.9,
    tune: Annotated[bool, Option(help="Tune the encoder on the sheet, if torch is installed.")] = True,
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
        source,
        encoder=encoder,
        matcher=matcher,
        unanswerable=unanswerable or (),
        precision=precision,
        tune=tune,
        float32=float32,
        threads=threads,
        **reading,
    ).save(out, overwrite=overwrite)


@reads("text")
def ask(
    folder: Folder,
    question: Annotated[str | None, Argument(metavar="[QUESTION]")] = None,
    source: Annotated[str | None, Option("--input", metavar="FILE", help="Many questions; - for stdin.")] = None,
    output: o.Output = None,
    filters: Annotated[
        list[str] | None, Option("--filter", metavar="COLUMN=VALUE", help="Only such entries; may be repeated.")
    ] = None,
    min_score: Annotated[float | None, Option(metavar="S", help="This call's own cut-off, from 0 to 1.")] = None,
    top: Annotated[int, Option(metavar="K", help="How many entries to suggest.")] = 3,
    as_json: o.Json = False,
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Answer a question, or decline and suggest the nearest entries."""
    if (question is None) == (source is None):
        raise InputError("give one question, in quotes, or a file of them with --input")
    if (output and source is None) or (as_json and source is not None):
        raise InputError("--output goes with --input, and --json with one question; for a file as JSON, name it .jsonl")
    faq, wanted = samesense.Faq.load(folder, threads=threads), _filter(filters or [])
    if source is not None:
        from samesense.cli.result_rows import answered_rows
        from samesense.tables.writing import write_rows

        ask_many = partial(faq.ask_many, top=1, filter=wanted, min_score=min_score)
        write_rows(answered_rows(source, reading, ask_many), output, source=source)
        return
    reply = faq.ask(question or "", top, filter=wanted, min_score=min_score, truncate=reading.get("truncate", False))
    if as_json:
        print_json(asdict(reply))
        return
    print_text("No answer." if reply.answer is None else reply.answer)
    if reply.suggestions:
        print("\nThese fit equally well:" if reply.choices else "\nNearest entries:")
        print_table([(f"{near.score:.3f}", _described(near)) for near in reply.choices or reply.suggestions])


def _filter(pairs: list[str]) -> dict[str, list[str]]:
    """Values for one column are alternatives."""
    wanted: dict[str, list[str]] = {}
    for pair in pairs:
        column, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--filter is {quote(pair)}; give COLUMN=VALUE")
        wanted.setdefault(column, []).append(value)
    return wanted


def _described(near: "samesense.Suggestion") -> str:
    return f"{near.question}  ({near.differs})" if near.differs else near.question


@reads(*SHEET)
def evaluate(
    folder: Folder,
    questions: Annotated[str, Argument(metavar="FILE", help="Questions with their right entry; blank for none.")],
    output: o.Output = None,
    report: o.Report = None,
    as_json: o.Json = False,
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Measure an FAQ on new questions."""
    from samesense.tables.writing import check_output, file_writer, write_rows

    write_report = report and file_writer(report, ["html", "htm"], [questions])
    if output:
        check_output(output, [questions])
    faq = samesense.Faq.load(folder, threads=threads)
    with collected_notes() as notes:
        evaluation = faq.evaluation(questions, **reading)
    (print_json if as_json else print_metrics)(evaluation.metrics)
    if output:
        write_rows(evaluation.rows(), output)
    if write_report:
        from samesense.report.faq_page import faq_page

        write_report(faq_page(evaluation, faq.cutoff, notes))


@reads(*SHEET)
def update(
    folder: Folder,
    source: Sheet,
    keep: Annotated[
        bool, Option("--keep", help="Only add: keep the entries and phrasings that the sheet lacks.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Allow removing most of the entries.")] = False,
    unanswerable: Unanswerable = None,
    precision: Annotated[float | None, _PRECISION] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List what would change, and change nothing.")] = False,
    check: Annotated[
        str | None, Option(metavar="FILE", help="Refuse an update that does worse on these questions.")
    ] = None,
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Make a saved FAQ hold the sheet's entries, encoding only what is new."""

    def updated(faq: samesense.Faq) -> samesense.Faq:
        return faq.updated(
            source, keep=keep, force=force, unanswerable=unanswerable, precision=precision, check=check, **reading
        )

    if not dry_run:
        _change(folder, threads, updated)
        return
    faq = samesense.Faq.load(folder, threads=threads)
    changes = faq.changes(source, keep=keep, **reading)
    print_table(list(changes.listed()))
    print_text(changes.summary())
    changes.refuse_emptying(source, force=force)
    if check:
        updated(faq)


@reads("text")
def review(
    folder: Folder,
    log: Annotated[str, Argument(metavar="LOG", help="Real questions: a list, a table, or what `serve --log` wrote.")],
    count: Annotated[int, Option(metavar="N", help="How many questions to pick.")] = 50,
    output: Annotated[Path | None, Option(metavar="FILE", help="Write a sheet to fill in, and serve no page.")] = None,
    verdicts: Annotated[
        Path | None, Option(metavar="FILE", help="Where the page keeps verdicts; by default DIR.verdicts.csv.")
    ] = None,
    port: Annotated[int, Option(metavar="P", help="The page's; 0 picks a free one.")] = 0,
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Pick the questions whose verdicts would teach the most, for a person to check."""
    from samesense.faq.verdicts import VerdictSheet
    from samesense.replacing import locked
    from samesense.tables.writing import check_output

    faq = samesense.Faq.load(folder, threads=threads)
    path = output or verdicts or Path(f"{folder.resolve()}.verdicts.csv")
    check_output(path, [log])
    with locked(path, wait=False):
        sheet = VerdictSheet(path, faq)
        if output and sheet.rows:
            raise InputError(f"{path}: holds verdicts that would be lost; run `faq learn` on it, or name another file")
        if sheet.is_finished:
            sheet.add(faq.review(log, count, skip=[row["question"] for row in sheet.rows], **reading))
        if sheet.rows and not output:
            from samesense.server.listener import serve
            from samesense.server.review import review_app

            serve(review_app(faq, sheet), f"the review, kept in {path},", "127.0.0.1", port)


@reads(*SHEET)
def learn(
    folder: Folder,
    source: Annotated[str, Argument(metavar="FILE", help="A log, a sheet of verdicts, or questions with entries.")],
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Learn from real questions, checked or not."""
    _change(folder, threads, lambda faq: faq.learned(source, **reading))


def export(folder: Folder, output: o.Output = None) -> None:
    """Write the sheet back, with the checked phrasings."""
    from samesense.tables.writing import write_rows

    write_rows(samesense.Faq.load(folder).export(), output)


def _change(folder: Path, threads: int | None, change: Callable[["samesense.Faq"], "samesense.Faq"]) -> None:
    """Under the folder's lock, so that changes made at once all arrive."""
    from samesense.replacing import locked
    from samesense.store import check_destination, read_manifest

    read_manifest(folder)  # a mistyped folder gets no lock file
    with locked(folder):
        faq = samesense.Faq.load(folder, threads=threads)
        check_destination(folder, overwrite=True)
        change(faq).save(folder, overwrite=True)
