"""The commands that use a saved model."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import samesense
from samesense.cli import options as o
from samesense.cli.printing import print_json, print_metrics, print_table, print_text
from samesense.cli.reading import LABELLED, reads
from samesense.errors import InputError
from samesense.log import collected_notes

if TYPE_CHECKING:
    from samesense.tables.table import ReadOptions


@reads(*LABELLED)
def evaluate(
    model: o.Model,
    pairs: Annotated[str, Argument(metavar="PAIRS", help="Labelled data that training never saw.")],
    as_json: o.Json = False,
    report: o.Report = None,
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Measure a model on labelled data."""
    from samesense.tables.writing import file_writer

    write = report and file_writer(report, ["html", "htm"], [pairs])
    matcher = samesense.load(model, threads=threads)
    with collected_notes() as notes:
        evaluation = matcher.evaluation(matcher.read(pairs, reading))
    (print_json if as_json else print_metrics)(evaluation.metrics)
    if write:
        from samesense.report.pages import evaluation_page

        write(evaluation_page(matcher, evaluation, notes))


@reads("left", "right")
def score(
    model: o.Model,
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT TEXT]", help="One pair.")] = None,
    source: Annotated[str | None, Option("--input", metavar="PAIRS", help="A table of pairs; - for stdin.")] = None,
    output: o.Output = None,
    as_json: o.Json = False,
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Score one pair, or every pair in a file."""
    from samesense.cli.result_rows import result_columns, scored_rows
    from samesense.tables.writing import write_rows

    if len(texts or []) != (2 if source is None else 0):
        raise InputError("give two texts, each in quotes, or a file of pairs with --input")
    if (output and source is None) or (as_json and source is not None):
        raise InputError("--output goes with --input, and --json with two texts; for a file as JSON, name it .jsonl")
    matcher = samesense.load(model, threads=threads)
    if source is not None:
        write_rows(scored_rows(matcher, source, reading), output, source=source)
        return
    columns = result_columns(matcher, matcher.score([texts], truncate=reading.get("truncate", False)))
    result = {name: cells[0] for name, cells in columns.items()}
    if as_json:
        print_json(result)
    elif matcher.kind.has_classes:
        print_table([(name, "" if cell is None else cell) for name, cell in result.items()])
    else:
        print(result["score"])


@reads("text")
def rank(
    model: o.Model,
    query: Annotated[str, Argument(metavar="QUERY", help="The text to find matches for.")],
    candidates: Annotated[str, Option(metavar="FILE", help="A text on each line, or a table; - for stdin.")],
    top: Annotated[int | None, Option(metavar="K", help="How many to show; by default all.")] = None,
    as_json: o.Json = False,
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Order candidates by how well they match a query."""
    hits = samesense.load(model, threads=threads).rank(query, candidates, top, **reading)
    if as_json:
        print_json([asdict(hit) for hit in hits])
    else:
        print_table([(f"{hit.score:.4f}", hit.text) for hit in hits])


def explain(
    model: o.Model,
    texts: Annotated[tuple[str, str], Argument(metavar="TEXT TEXT", help="One pair.")],
    output: Annotated[Path | None, Option(metavar="FILE.png", help="Also draw a heat map: .png, .svg or .pdf.")] = None,
    as_json: o.Json = False,
    threads: o.Threads = None,
) -> None:
    """Show which words aligned, and which drove the score."""
    from samesense.tables.writing import file_writer

    write = output and file_writer(output, ["png", "svg", "pdf"])
    found = samesense.load(model, threads=threads).explain(*texts)
    if as_json:
        print_json(asdict(found))
    else:
        print_text(
            f"score {found.score:.4f}" + ("" if found.prediction is None else f", prediction {found.prediction}")
        )
        print(f"A word's effect is what the score loses without it. Words are aligned by {found.source}.\n")
        reach = max(1e-9, *(abs(word.effect) for word in found.left + found.right))
        rows: list[tuple[str, ...]] = []
        for side, words in (("left", found.left), ("right", found.right)):
            rows += [("",) * 4] * bool(rows) + [(side, "aligns with", "effect", "")]
            for word in words:
                bar = ("+" if word.effect > 0 else "-") * round(20 * abs(word.effect) / reach)
                rows.append((word.text, word.aligned or "", f"{word.effect:+.3f}", bar))
        print_table(rows)
    if output and write:
        from samesense.report.figures import heat_map, saved

        write(saved(heat_map(found), output.suffix.lower()[1:]))


def pull(
    name: Annotated[str, Argument(metavar="NAME", help="en, multilingual, or an encoder's or reranker's name.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to save the matcher in.")],
    float32: o.Float32 = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the model in DIR.")] = False,
) -> None:
    """Save a pretrained model as a matcher, with no training."""
    from samesense.store import check_destination

    check_destination(out, overwrite=overwrite)
    samesense.from_pretrained(name, float32=float32).save(out, overwrite=overwrite)


def serve(
    folder: Annotated[Path, Argument(metavar="DIR", help="A saved model or FAQ.")],
    host: Annotated[str, Option(metavar="H", help="Any but loopback needs a key in SAMESENSE_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="P", help="0 picks a free one.")] = 8000,
    log: Annotated[Path | None, Option(metavar="FILE", help="Keep an FAQ's questions and outcomes here.")] = None,
    field: Annotated[list[str] | None, Option(metavar="COLUMN", help="A column that replies may show.")] = None,
    allow_origin: Annotated[list[str] | None, Option(metavar="SITE", help="A site whose pages may call.")] = None,
    threads: o.Threads = None,
) -> None:
    """Serve a model or an FAQ over HTTP, with a page to try it on."""
    from samesense.server import listener, routes

    api_key = listener.checked_key(host)
    app = routes.create_app(
        folder, api_key=api_key, threads=threads, log=log, fields=field or (), origins=allow_origin or ()
    )
    listener.serve(app, folder, host, port)
