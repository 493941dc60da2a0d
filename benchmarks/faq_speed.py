"""An FAQ's build time, memory and latency by size, beside sentence-transformers with the same encoder."""

import argparse
import tempfile
from pathlib import Path

from faq_accuracy import banking77
from processes import run_samesense
from synthetic import english, sheet, write_sheet
from workload import milliseconds

from samesense import Faq
from samesense.pretrained import ENGLISH


def latencies(folder: Path, asked: list[str]) -> tuple[float, float]:
    import torch
    from safetensors.torch import load_file
    from sentence_transformers import SentenceTransformer, util

    ours = milliseconds(Faq.load(folder).ask, asked)
    peer, corpus = SentenceTransformer(ENGLISH, device="cpu"), load_file(folder / "bank.safetensors")["vectors"]

    def search(question: str) -> object:
        vector = peer.encode(question, convert_to_tensor=True, normalize_embeddings=True)
        return util.semantic_search(vector, corpus, top_k=3, score_function=util.dot_score)

    with torch.inference_mode():
        return ours, milliseconds(search, asked)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--entries", type=int, nargs="*", default=[1000, 10_000, 100_000])
    given = parser.parse_args()
    train, test = banking77(given.data)
    sheets = {"BANKING77": [(text, f"About {intent}") for text, intent in train]}
    sheets |= {f"{n:,} entries": sheet(english(given.data), n) for n in given.entries}
    with tempfile.TemporaryDirectory() as scratch:
        built = {}
        for number, (title, rows) in enumerate(sheets.items()):  # before torch is imported: children inherit its memory
            file, folder = write_sheet(Path(scratch, "sheet.csv"), rows), Path(scratch, str(number))
            build = run_samesense("faq", "build", file, "--out", folder, "--encoder", ENGLISH)
            built[title] = folder, build, run_samesense("faq", "ask", folder, "where is my card")
        print("| FAQ | Build | Its memory | `faq ask` | Its memory | One question | sentence-transformers | Ratio |")
        print("|---|--:|--:|--:|--:|--:|--:|--:|")
        for title, (folder, build, ask) in built.items():
            ours, theirs = latencies(folder, [text for text, _ in test[::10]])
            print(
                f"| {title} | {build[0]:.0f} s | {build[1]:.1f} GB | {ask[0]:.1f} s | {ask[1]:.1f} GB "
                f"| {ours:.1f} ms | {theirs:.1f} ms | {theirs / ours:.1f}× |"
            )


if __name__ == "__main__":
    main()
