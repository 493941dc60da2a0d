"""Arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Option

if TYPE_CHECKING:
    from samesense.data.table import ReadOptions


def _reading(text: str, metavar: str | None = "COLUMN", *names: str) -> Any:
    return Option(*names, help=text, metavar=metavar, show_default=False)


Model = Annotated[Path, Argument(metavar="DIR", help="A saved model.")]
Left = Annotated[str | None, _reading("The first text or the query: a name, or a number from 1.")]
Right = Annotated[str | None, _reading("The second text or the candidate.")]
Label = Annotated[str | None, _reading("The label or grade.")]
Text = Annotated[str | None, _reading("The text, in a file with one text a row.")]
Group = Annotated[str | None, _reading("The text's group or intent.")]
Answer = Annotated[str | None, _reading("The answer.")]
Positive = Annotated[str | None, _reading("The label that means a match.", "VALUE")]
Encoding = Annotated[str | None, _reading("The file's encoding, if the detected one is wrong.", "NAME")]
Truncate = Annotated[bool, _reading("Cut texts at 5,000 characters instead of refusing them.", None, "--truncate")]
Threads = Annotated[int | None, Option(metavar="N", help="Cores to use; by default all that are available.")]
Output = Annotated[Path | None, Option(metavar="FILE", help=".csv, .tsv, .xlsx, .json, .jsonl or .parquet.")]
Pairs = Annotated[str, Argument(metavar="PAIRS", help="A table of pairs, or of texts and their groups.")]
Dev = Annotated[str | None, Option(metavar="FILE", help="Dev data; by default part of PAIRS is held out.")]
Task = Annotated[str | None, Option(metavar="NAME", help="paraphrase, classify, grade or rank.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="See `samesense nets NAME`.")]
Epochs = Annotated[int | None, Option(metavar="N", help="The most epochs; by default 50, and 4 for a transformer.")]
Vectors = Annotated[Path | None, Option(metavar="FILE", help="GloVe, word2vec or fastText vectors.")]
Pretrained = Annotated[str | None, Option(metavar="NAME", help="A Hugging Face model's name or folder to start from.")]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu or cuda.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Also write one self-contained page.")]
Quiet = Annotated[bool, Option("--quiet", help="Print warnings only.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def given(**options: object) -> "ReadOptions":
    return cast("ReadOptions", {name: value for name, value in options.items() if value not in (None, False)})
