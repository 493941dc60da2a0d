"""The options that say how to read a table, added to each command that reads one."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated

from typer import Option

Command = Callable[..., None]
LABELLED = "left", "right", "label", "positive", "text", "group"
SHEET = "text", "group", "answer"
_COLUMNS = {
    "left": "The first text or the query: a name, or a number from 1.",
    "right": "The second text or the candidate.",
    "label": "The label or grade.",
    "text": "The text, in a file with one text a row.",
    "group": "The text's group or intent.",
    "answer": "The answer.",
}
_VALUES = {name: Option(metavar="COLUMN", help=meaning) for name, meaning in _COLUMNS.items()} | {
    "positive": Option(metavar="VALUE", help="The label that means a match."),
    "sheet": Option(metavar="NAME", help="A workbook's sheet, by name or number; or a JSON table's key."),
    "encoding": Option(metavar="NAME", help="The file's encoding, if the detected one is wrong."),
}
_Alternatives = Annotated[list[str] | None, Option(metavar="COLUMN", help="Further phrasings; may be repeated.")]
Truncate = Annotated[bool, Option("--truncate", help="Cut texts at 5,000 characters instead of refusing them.")]


def reads(*names: str) -> Callable[[Command], Command]:
    """Adds these options, `--sheet`, `--encoding` and `--truncate`. The command gets the given ones as `reading`."""
    added = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, _VALUES[name]])
        for name in (*names, "sheet", "encoding")
    ]
    if "answer" in names:
        added.append(Parameter("alternatives", Parameter.KEYWORD_ONLY, default=None, annotation=_Alternatives))
    added.append(Parameter("truncate", Parameter.KEYWORD_ONLY, default=False, annotation=Truncate))

    def extend(command: Command) -> Command:
        @wraps(command)
        def extended(**options: object) -> None:
            reading = {part.name: value for part in added if (value := options.pop(part.name)) is not part.default}
            command(**options, reading=reading)

        own = signature(command)
        parameters = [part for part in own.parameters.values() if part.name != "reading"] + added
        extended.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        extended.__annotations__ = {part.name: part.annotation for part in parameters}
        return extended

    return extend
