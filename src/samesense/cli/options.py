"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Model = Annotated[Path, Argument(metavar="DIR", help="A saved model.")]
Threads = Annotated[int | None, Option(metavar="N", help="Cores to use; by default all that are available.")]
Output = Annotated[Path | None, Option(metavar="FILE", help=".csv, .tsv, .xlsx, .json, .jsonl or .parquet.")]
Pairs = Annotated[str, Argument(metavar="PAIRS", help="A table of pairs, or of texts and their groups.")]
Dev = Annotated[str | None, Option(metavar="FILE", help="Dev data; by default part of PAIRS is held out.")]
Task = Annotated[str | None, Option(metavar="NAME", help="paraphrase, classify, grade or rank.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="See `samesense nets NAME`.")]
Epochs = Annotated[
    int | None, Option(metavar="N", help="The most epochs; by default 50, and 3 or 4 for a pretrained model.")
]
Vectors = Annotated[Path | None, Option(metavar="FILE", help="GloVe, word2vec or fastText vectors.")]
Pretrained = Annotated[str | None, Option(metavar="NAME", help="A Hugging Face model's name or folder to start from.")]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu or cuda.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Also write one self-contained page.")]
Float32 = Annotated[bool, Option("--float32", help="Keep a pretrained model in float32: slower than int8, and larger.")]
Quiet = Annotated[bool, Option("--quiet", help="Print warnings only.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Encoder = Annotated[str, Option(metavar="NAME|none", help="A Hugging Face name or a folder; auto picks by language.")]
