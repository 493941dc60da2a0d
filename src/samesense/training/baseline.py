"""The `lexical` net as the baseline of the closing table."""

from dataclasses import replace

import numpy as np

from samesense.nets.catalogue import BASELINE
from samesense.nets.lexical import LexicalSettings
from samesense.training.dataset import Dataset
from samesense.training.plan import Plan, make_plan

_MOST_PAIRS = 500_000


def baseline_plan(data: Dataset, beside: Plan) -> Plan:
    settings = {"dropped": data.segmenter.dropped}
    plan = make_plan(BASELINE, settings, seed=beside.seed, threads=beside.threads, processes=beside.processes)
    return replace(plan, is_announced=False, notes_epochs=False, keeps_checkpoints=False)


def thinned(data: Dataset) -> Dataset:
    most = _MOST_PAIRS // (1 + LexicalSettings().negatives if data.labels.kind.ranks else 1)
    if len(data.train) <= most:
        return data
    return replace(data, train=data.train[np.sort(np.random.default_rng(0).permutation(len(data.train))[:most])])
