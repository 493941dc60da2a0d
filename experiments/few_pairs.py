"""Few pairs or none: the presets beside sentence-transformers, fine-tuned on the same rows from the same encoder."""

import argparse
import json
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache
from itertools import product
from math import ceil
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from pair_sets import SETS, PairSet, Row
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.losses import CoSENTLoss
from sentence_transformers.util import batch_to_device
from sklearn.metrics import roc_auc_score
from transformers import get_linear_schedule_with_warmup

import samesense
from samesense.encoders.choice import ENGLISH, MULTILINGUAL
from samesense.training.loop.forward import has_native_bf16

DRAWS = {200: 3, 1000: 3, 4000: 1}
CHINESE = "bq", "afqmc", "ths_finance"
UNTRAINED, TRAINED = ("cosine", "pulled"), ("balanced", "peer")
ORDER = "cosine", "pulled", "fast", "peer", "balanced"
_PEER_EPOCHS, _PEER_BATCH, _PEER_RATE = 3, 16, 4e-5
Figures = dict[str, float]


def cosine_figures(model: SentenceTransformer, judged: list[Row]) -> Figures:
    left, right, labels = zip(*judged, strict=True)
    cosines = model.similarity_pairwise(model.encode(list(left)), model.encode(list(right)))
    return {"auc": roc_auc_score(labels, cosines.numpy())}


def fine_tuned(name: str, rows: list[Row], seed: int) -> SentenceTransformer:
    """With CoSENT, the library's loss for scored pairs, and its trainer's optimiser, schedule and clipping."""
    torch.manual_seed(seed)
    model = SentenceTransformer(name).train()
    model[0].auto_model.get_input_embeddings().requires_grad_(False)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    loss, optimizer = CoSENTLoss(model), torch.optim.AdamW(weights, _PEER_RATE, weight_decay=0, fused=True)
    steps = _PEER_EPOCHS * ceil(len(rows) / _PEER_BATCH)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)

    def embeddings(texts: list[str]) -> tuple[torch.Tensor, ...]:
        """In three groups of like length, which gives the same gradient with less padding."""
        order, vectors = torch.tensor([len(text) for text in texts]).argsort(), []
        for group in order.chunk(3):
            arrays = model.preprocess([texts[at] for at in group])
            vectors.append(model(batch_to_device(arrays, model.device))["sentence_embedding"].float())
        return torch.cat(vectors)[order.argsort()].chunk(2)

    for _ in range(_PEER_EPOCHS):
        for batch in torch.randperm(len(rows)).split(_PEER_BATCH):
            left, right, labels = zip(*(rows[at] for at in batch), strict=True)
            targets = torch.tensor(labels, dtype=torch.float32, device=model.device)
            with torch.autocast(model.device.type, torch.bfloat16, model.device.type == "cuda" or has_native_bf16()):
                sides = embeddings([*left, *right])
            loss.compute_loss_from_embeddings(list(sides), targets).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
    return model.eval()


@cache
def pair_set(name: str, data: Path) -> PairSet:
    return SETS[name](data)


def measure(name: str, size: int, seed: int, system: str, given: argparse.Namespace) -> dict[str, Figures]:
    """By system: a `balanced` model's first part is the model that `fast` gives."""
    torch.set_num_threads(given.threads)
    pairs, encoder = pair_set(name, given.data), MULTILINGUAL if name in CHINESE else ENGLISH
    rows = pairs.draw(size, seed)
    judged = pairs.dev_without(rows) if given.dev else pairs.test
    if system == "cosine":
        return {system: cosine_figures(SentenceTransformer(encoder), judged)}
    if system == "peer":
        return {system: cosine_figures(fine_tuned(encoder, rows, seed), judged)}
    if system == "pulled":
        return {system: samesense.from_pretrained(encoder, threads=given.threads, quiet=True).evaluate(judged)}
    matcher = samesense.train(rows, seed=seed, threads=given.threads, quiet=True)
    fast, *_ = matcher.parts().values()
    return {"fast": fast.evaluate(judged), system: matcher.evaluate(judged) | {"net": matcher.config["net"]}}


def run_missing(given: argparse.Namespace) -> list[dict]:
    """Each set's first draws come first, so that a broken run already covers all sets."""
    lines = given.record.read_text("utf-8").splitlines() if given.record.exists() else []
    runs = [json.loads(line) for line in lines]
    done = {(run["set"], run["rows"], run["seed"], run["system"]) for run in runs}
    draws = [(0, 0), *((size, seed) for seed in range(given.draws) for size in given.rows if seed < DRAWS[size])]
    with ProcessPoolExecutor(given.processes, get_context("spawn")) as pool:
        jobs = {}
        for (size, seed), name in product(draws, given.sets):
            for system in TRAINED if size else UNTRAINED:
                if system in given.systems and (name, size, seed, system) not in done:
                    job = {"set": name, "rows": size, "seed": seed, "system": system}
                    jobs[pool.submit(measure, name, size, seed, system, given)] = job
        for finished in as_completed(jobs):
            new = [figures | jobs[finished] | {"system": system} for system, figures in finished.result().items()]
            runs += new
            with given.record.open("a", encoding="utf-8") as stream:
                stream.writelines(json.dumps(run) + "\n" for run in new)
    return runs


def print_table(runs: list[dict], sets: list[str]) -> None:
    by_row = defaultdict(list)
    for run in runs:
        by_row[run["rows"], ORDER.index(run["system"]), run["system"]].append(run)
    print("| Rows | System |", " | ".join(sets), "| Mean | Calibration error |")
    for (size, _, system), own in sorted(by_row.items()):
        own = [run for run in own if run["set"] in sets]
        aucs = [fmean([run["auc"] for run in own if run["set"] == name] or [np.nan]) for name in sets]
        cells = [f"{value:.3f}" for value in (*aucs, fmean(aucs), fmean(run.get("ece", np.nan) for run in own))]
        print(f"| {size:,} | {system} |", " | ".join(cells).replace("nan", ""), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--record", type=Path, default=Path("few-pairs.jsonl"), help="finished runs, not run again")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--systems", nargs="+", choices=UNTRAINED + TRAINED, default=UNTRAINED + TRAINED)
    parser.add_argument("--rows", nargs="*", type=int, choices=DRAWS, default=list(DRAWS))
    parser.add_argument("--draws", type=int, default=max(DRAWS.values()), help="the most draws of each size")
    parser.add_argument("--dev", action="store_true", help="judge on dev pairs, to choose settings")
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--threads", type=int, default=1, help="of each process")
    arguments = parser.parse_args()
    print_table(run_missing(arguments), arguments.sets)
