"""The `samesense` program."""

import io
import sys
from typing import Annotated

import typer

from samesense.cli import faq, scoring, training
from samesense.errors import InputError, missing_package
from samesense.log import for_terminal, show_notes

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    training.train,
    scoring.evaluate,
    scoring.score,
    scoring.rank,
    scoring.explain,
    training.compare,
    faq.dedupe,
    scoring.serve,
    training.nets,
    training.demo,
):
    app.command()(command)
app.add_typer(faq_app := typer.Typer(no_args_is_help=True), name="faq", help="Build, ask, evaluate or update an FAQ.")
for faq_command in (faq.build, faq.ask, faq.evaluate, faq.update):
    faq_app.command()(faq_command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("samesense", version("samesense"))
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Learn which short texts match, in Chinese and English."""


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with show_notes(always=True):
            app(arguments, prog_name="samesense")
    except (InputError, ModuleNotFoundError) as error:
        message = str(error) if isinstance(error, InputError) else missing_package(error)
        print(f"error: {for_terminal(message)}", file=sys.stderr)
        sys.exit(2)
