"""samesense's side of `against_matchzoo.py`, through the public API."""

from collections.abc import Sequence

from workload import LENGTH, MAPS, UNITS, WIDTH, Job, Row, Scorer, serve

import samesense

# The peer starts from random vectors and fits no baseline, so neither is done here.
SHARED = {"word_dim": WIDTH // 2, "character_dim": WIDTH // 2, "hidden": WIDTH, "skip_gram": False, "batch_size": 128}
ARC = {"maps": MAPS, "length": LENGTH}
NETS = {"esim": {"units": UNITS, "projection": WIDTH}, "arc1": ARC, "arc2": ARC}


def train(job: Job, rows: Sequence[Row], dev: Sequence[Row]) -> Scorer:
    settings = SHARED | NETS[job.net] | {"patience": job.epochs}
    return samesense.train(
        rows, dev=dev, net=job.net, settings=settings, epochs=job.epochs, threads=job.threads, baseline=False
    ).score


if __name__ == "__main__":
    serve(train)
