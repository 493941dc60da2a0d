"""samesense's side of `bench.py`, through the public API."""

from collections.abc import Sequence

from workload import LENGTH, MAPS, UNITS, WIDTH, Job, Row, Scorer, serve

import samesense

# The peer starts from random vectors and fits no baseline, so neither is done here.
SHARED = {"word_dim": WIDTH // 2, "character_dim": WIDTH // 2, "hidden": WIDTH, "skip_gram": False}
ARC = {"maps": MAPS, "length": LENGTH}
NETS = {
    "esim": SHARED | {"units": UNITS, "projection": WIDTH},
    "arc1": SHARED | ARC,
    "arc2": SHARED | ARC,
    "dssm": {"towers": "separate"},
    "cdssm": {"towers": "separate"},
    "mv-lstm": SHARED | {"units": UNITS, "interaction": "cosine"},
    "matchpyramid": SHARED | {"similarity": "dot"},
    "diin": SHARED | {"word_dim": 31, "character_dim": 32, "units": 64},
}


def train(job: Job, rows: Sequence[Row], dev: Sequence[Row]) -> Scorer:
    settings = NETS[job.net] | {"patience": job.epochs}
    return samesense.train(
        rows, dev=dev, net=job.net, settings=settings, epochs=job.epochs, threads=job.threads, baseline=False
    ).score


if __name__ == "__main__":
    serve(train)
