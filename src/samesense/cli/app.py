"""The `samesense` program."""

import errno
import io
import os
import sys
from typing import Annotated

import typer

from samesense.cli import faq, lists, scoring, training
from samesense.errors import InputError, is_out_of_memory, missing_package
from samesense.log import for_terminal, show_notes

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    training.train,
    scoring.pull,
    scoring.evaluate,
    scoring.score,
    scoring.rank,
    scoring.explain,
    training.compare,
    lists.dedupe,
    lists.match,
    scoring.serve,
    training.nets,
    training.demo,
):
    app.command()(command)
app.add_typer(faq_app := typer.Typer(no_args_is_help=True), name="faq", help="Build, ask, review or update an FAQ.")
for faq_command in (faq.build, faq.ask, faq.evaluate, faq.update, faq.review, faq.learn, faq.export):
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
        try:
            with show_notes(always=True):
                app(arguments, prog_name="samesense")
        finally:
            _flush_results()
    except Exception as error:
        message = _explained(error)
        if message is None:
            raise
        print(f"error: {for_terminal(message)}", file=sys.stderr)
        sys.exit(2)


def _flush_results() -> None:
    """A full disk shows here, or else as the interpreter exits, where nothing could explain it."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise


def _explained(error: Exception) -> str | None:
    """The message for a failure that the user can mend; None for a fault of the program's."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        return missing_package(error)
    if is_out_of_memory(error):
        return "ran out of memory; give it more, or try a smaller file, a smaller model or fewer --threads"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"cannot write ({error.strerror}); make room for the output and in the temporary folder"
    return None
