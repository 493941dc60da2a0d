"""Streaming and training at the size of Hu et al.'s Weibo data, on generated questions. Linux only."""

import argparse
import logging
import resource
import tempfile
import time
from pathlib import Path

import synthetic
from processes import run_samesense


def scoring(folder: Path, given: argparse.Namespace) -> None:
    texts, model = synthetic.english(given.data), folder / "model"
    run_samesense(
        "train", synthetic.write_pairs(folder / "a.tsv", texts, 1000), "--net", "lexical", "--out", model, "--quiet"
    )
    header, body = synthetic.write_pairs(folder / "a.tsv", texts, 250_000).read_bytes().split(b"\n", 1)
    for rows in (1_000_000, 10_000_000):  # the copies lie further apart than anything is remembered
        with (folder / "a.tsv").open("wb") as stream:
            stream.writelines([header + b"\n", *[body] * (rows // 250_000)])
        seconds, gigabytes = run_samesense("score", model, "--input", folder / "a.tsv")
        print(f"score --input, {rows:,} rows: {seconds:.0f} s, {gigabytes:.2f} GB", flush=True)


def training(folder: Path, given: argparse.Namespace) -> None:
    """Stops some way into the first epoch."""
    path = synthetic.write_pairs(folder / "a.tsv", synthetic.chinese(given.data), given.pairs, labelled=False)
    started, times = time.perf_counter(), []
    import samesense
    from samesense.training.loop.trainer import Trainer

    def timed_step(trainer: Trainer, horizon: float, step: object = Trainer._step) -> None:
        step(trainer, horizon)
        if trainer.plan.net != given.net:  # the baseline
            return
        times.append(time.perf_counter())
        if times[-1] > times[0] + given.seconds:
            pairs = (len(times) - 1) * (trainer.settings.batch_size // 11 * 11)
            print(
                f"train, {given.pairs:,} pairs, ten negatives each: first step after {times[0] - started:.0f} s, then "
                f"{pairs / (times[-1] - times[0]):,.0f} pairs/s; "
                f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"
            )
            raise SystemExit

    Trainer._step = timed_step
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    logging.getLogger("gensim").setLevel(logging.ERROR)
    samesense.train(path, net=given.net, settings={"negatives": 10})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["scoring", "training"])
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--pairs", type=int, default=4_500_000)
    parser.add_argument("--net", default="swift")
    parser.add_argument("--seconds", type=int, default=60, help="of the first epoch to watch")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        {"scoring": scoring, "training": training}[given.part](Path(name), given)
