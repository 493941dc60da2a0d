"""Files to normalised texts and the training and dev examples over them."""

import hashlib
import logging
from dataclasses import dataclass, replace

import numpy as np

from samesense.data.examples import Examples, read_examples
from samesense.data.formats import Source
from samesense.data.labels import Labels
from samesense.data.pairs import Grouped, Pairs
from samesense.data.sampling import fixed_pairs
from samesense.data.table import ReadOptions
from samesense.errors import InputError, counted, listing, quote
from samesense.overlap import example_hashes, note_overlap
from samesense.store import to_json
from samesense.text.segmenter import Segmenter, Words
from samesense.training import audit
from samesense.training.split import hold_out

FEWEST_ROWS = 20
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    """Grades are rescaled to lie between 0 and 1."""

    labels: Labels
    columns: dict[str, str]
    segmenter: Segmenter
    words: list[Words]
    train: Pairs | Grouped
    dev: Pairs

    def fingerprint(self) -> str:
        digest = hashlib.sha256(to_json(self.words))
        for array in (*vars(self.train).values(), *vars(self.dev).values()):
            digest.update(array.tobytes())
        return digest.hexdigest()


def load_dataset(
    source: Source, dev_source: Source | None, task: str | None, options: ReadOptions, segmenter: Segmenter, seed: int
) -> Dataset:
    examples = read_examples(source, options, task=task)
    labels, rows = examples.labels, len(examples.numbers)
    if rows < FEWEST_ROWS:
        raise InputError(
            f"{examples.name}: has {counted(rows, 'usable row')}, and training needs {FEWEST_ROWS}; add more"
        )
    log.info("%s: %s of %s (%s)", examples.name, counted(rows, "row"), examples.shape, examples.layout)
    log.info("task: %s%s", labels.task, _describe(examples))
    dev_examples = None
    if dev_source is not None:
        dev_examples = read_examples(dev_source, options, labels=labels, remembered=examples.columns)
    words, ids = segmenter.distinct(examples.texts + (dev_examples.texts if dev_examples else []))
    train = _rescaled(examples.index(ids[: len(examples.texts)]), labels)
    audit.note_conflicts(examples, train)
    if task is None:
        audit.suggest_ranking(examples, train)
    try:
        if dev_examples:
            dev = _rescaled(dev_examples.index(ids[len(examples.texts) :]), labels)
            note_overlap(dev_examples, dev, words, example_hashes(train, words, labels.task))
        else:
            total = len(train)
            train, dev = hold_out(train, labels.task, np.random.default_rng(seed))
            unit, unused = "pair" if isinstance(train, Pairs) else "text", total - len(train) - len(dev)
            touching = f"; {unused:,} more touch them and stay out of training" if unused else ""
            log.info("dev: held out %s%s", counted(len(dev), unit), touching)
        judged = fixed_pairs(dev, labels.task)
        if not np.ptp(judged.targets):
            raise InputError("the dev pairs all have one label, so they cannot guide training; give a --dev with more")
    except InputError as error:
        raise InputError(f"{(dev_examples or examples).name}: {error}") from None
    return Dataset(labels, examples.columns, segmenter, words, train, judged)


def _describe(examples: Examples) -> str:
    labels = examples.labels
    if labels.task == "grade":
        return f", from {labels.low:g} to {labels.high:g}"
    if labels.task == "classify":
        return f", into {listing(map(quote, labels.names))}"
    return f", where {quote(labels.names[1])} is a match" if examples.shape == "labelled pairs" else ""


def _rescaled(examples: Pairs | Grouped, labels: Labels) -> Pairs | Grouped:
    if isinstance(examples, Grouped) or labels.task != "grade":
        return examples
    return replace(examples, targets=((examples.targets - labels.low) / (labels.high - labels.low)).clip(0, 1))
