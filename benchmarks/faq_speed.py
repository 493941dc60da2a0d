"""An FAQ's time and memory by the size of its sheet, and by the size of a log."""

import argparse
import tempfile
from pathlib import Path

import synthetic
from faq_sets import SETS
from processes import cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--entries", type=int, nargs="*", default=[1000, 10_000, 100_000])
    parser.add_argument("--log", type=int, default=1_000_000, help="questions in the log")
    given = parser.parse_args()
    chinese = SETS["ths"](given.data).phrasings
    sheets = {"600 Chinese entries": [(text, f"答案 {at}") for at, (text, _) in enumerate(chinese[:600])]}
    sheets |= {f"{n:,} English entries": synthetic.sheet(synthetic.english(given.data), n) for n in given.entries}
    with tempfile.TemporaryDirectory() as scratch:
        print("| FAQ | `faq build` | Folder | `faq ask` |\n|---|--:|--:|--:|")
        for number, (title, rows) in enumerate(sheets.items()):
            file, folder = synthetic.write_sheet(Path(scratch, "sheet.csv"), rows), Path(scratch, str(number))
            build, ask = cost("faq", "build", file, "--out", folder), cost("faq", "ask", folder, f"{rows[0][0]} 1")
            size = sum(path.stat().st_size for path in folder.iterdir()) / 2**20
            print(f"| {title} | {build} | {size:.0f} MB | {ask} |", flush=True)
        log, folder = Path(scratch, "log.txt"), Path(scratch, "1")
        log.write_text("\n".join(synthetic.questions(given.data, given.log)), "utf-8")
        print("faq review:", cost("faq", "review", folder, log, "--output", Path(scratch, "review.csv")))
        print("faq learn:", cost("faq", "learn", folder, log))


if __name__ == "__main__":
    main()
