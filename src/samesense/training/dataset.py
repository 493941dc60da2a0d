"""Files to normalised texts and the training and dev examples over them."""

import hashlib
import logging
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from samesense.arrays import Bools, Floats
from samesense.data.examples import Examples, read_examples
from samesense.data.labels import Labels
from samesense.data.leakage import example_hashes, note_overlap
from samesense.data.pairs import Grouped, Pairs, compacted
from samesense.data.sampling import fixed_pairs
from samesense.data.split import folds, hold_out
from samesense.errors import InputError, counted, listing, quote
from samesense.matching.matcher import Matcher
from samesense.matching.metrics import Metrics, measure
from samesense.matching.rules import calibrated, fixed_scores
from samesense.tables.formats import Source
from samesense.tables.table import ReadOptions
from samesense.tasks import Calibration, Task
from samesense.text.packing import Packed, fingerprints
from samesense.text.segmenter import Segmenter
from samesense.training import audit

FEWEST_ROWS = 20
Split = tuple[Pairs | Grouped, Pairs | Grouped]
"""Training and dev examples."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    """Grades are rescaled to lie between 0 and 1."""

    labels: Labels
    columns: dict[str, str]
    segmenter: Segmenter
    words: Packed
    train: Pairs | Grouped
    dev: Pairs
    whole: Pairs | Grouped | None = None
    """All of the file's examples, if the dev pairs came out of them."""
    further_folds: tuple[tuple[Pairs | Grouped, Pairs], ...] = ()
    """In cross-fitting, the training and dev examples of the folds after this one."""
    spellings: list[str] = field(default_factory=list)
    """Each text as the file wrote it, if a teacher or a pretrained model is to read them."""
    taught: Pairs | None = None
    """Pairs with a teacher's targets, which training takes in place of `train`."""
    starts: dict[object, Any] = field(default_factory=dict)
    """Starting vectors that have been worked out, for the next net that wants the same."""

    @property
    def size(self) -> int:
        """The examples that the final model learns from."""
        return len(self.whole or self.train)

    def epoch_pairs(self, negatives: int) -> int:
        """About how many pairs one epoch trains on."""
        if self.taught or isinstance(self.train, Grouped):
            return len(self.taught) if self.taught else 4 * len(self.train)
        return int(self.train.targets.sum()) * (1 + negatives) if self.labels.kind.ranks else len(self.train)

    def folds(self) -> list["Dataset"]:
        return [self, *(self.with_examples(train, dev) for train, dev in self.further_folds)]

    def with_examples(self, train: Pairs | Grouped, dev: Pairs) -> "Dataset":
        return replace(self, train=train, dev=dev, further_folds=(), starts={})

    def word_counts(self) -> Counter[str]:
        """How many training texts hold each word."""
        return self.words.counts(self.train.distinct_texts())

    def read_by(self, segmenter: Segmenter) -> "Dataset":
        """The same examples in another segmenter's words."""
        words = Packed.of([segmenter.words(text) for text in self.spellings])
        return replace(self, segmenter=segmenter, words=words, starts={})

    def dev_metrics(self, outputs: Floats, calibration: Calibration) -> Metrics:
        """From a model's outputs for the dev pairs, by the rules of a saved model."""
        task = self.labels.kind
        scores = calibrated(task, calibration, outputs)
        fixed = fixed_scores(task, self.segmenter, *compacted(self.words, self.dev.left, self.dev.right))
        scores[fixed == 0], scores[fixed == 1] = 0, 1
        return measure(task, self.dev, scores, calibration.threshold, self.words)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(fingerprints(self.words).tobytes())
        for array in (*vars(self.train).values(), *vars(self.dev).values()):
            digest.update(array.tobytes())
        return digest.hexdigest()


def load_dataset(
    source: Source,
    dev_source: Source | None,
    task: Task | None,
    options: ReadOptions,
    segmenter: Segmenter,
    seed: int,
    *,
    init: Matcher | None = None,
    spellings: bool = False,
    cross_fit: bool = False,
) -> Dataset:
    """With `init`, the data has to fit that model's labels, and held-out pairs that it has seen do not count."""
    if init and task not in (None, init.kind):
        raise InputError(f"the task of the --init model is {init.task}, not {task and task.name}; leave out --task")
    known: dict[str, Any] = {"labels": init.saved.labels, "remembered": init.saved.columns} if init else {}
    examples = read_examples(source, options, task=task, **known)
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
    texts = examples.texts + dev_examples.texts if dev_examples else examples.texts
    words, ids = Packed.distinct(segmenter, texts)
    seen = init.trained_on() if init else np.empty(0, np.int64)
    train = _rescaled(examples.index(ids[: len(examples.texts)]), labels)
    audit.note_conflicts(examples, train)
    if task is None and not init:
        audit.suggest_ranking(examples, train)
    try:
        if dev_examples:
            dev = _rescaled(dev_examples.index(ids[len(examples.texts) :]), labels)
            note_overlap(dev_examples, dev, words, np.concatenate([seen, example_hashes(train, words, labels.kind)]))
            splits = [(train, dev)]
        else:
            old = np.isin(example_hashes(train, words, labels.kind), seen) if init else np.zeros(len(train), bool)
            splits = _splits(train, old, labels.kind, np.random.default_rng(seed), cross_fit=cross_fit)
        first, *further = [(kept, fixed_pairs(dev, labels.kind)) for kept, dev in splits]
        if not np.ptp(first[1].targets):
            raise InputError("the dev pairs all have one label, so they cannot guide training; give a --dev with more")
    except InputError as error:
        raise InputError(f"{(dev_examples or examples).name}: {error}") from None
    spelled = replace(examples, texts=texts).spellings(ids) if spellings else []
    whole = None if dev_examples else train
    return Dataset(labels, examples.columns, segmenter, words, *first, whole, tuple(further), spelled)


def _splits(examples: Pairs | Grouped, old: Bools, task: Task, rng: Generator, *, cross_fit: bool) -> list[Split]:
    """`old` marks what the model being trained further has seen."""
    unit = "pair" if isinstance(examples, Pairs) else "text"
    parts = folds(examples, task, rng) if cross_fit and not old.any() else None
    if parts:
        log.info("dev: each %s is held out once, in %d folds", unit, len(parts))
        return [(examples[~part], examples[part]) for part in parts]
    train, dev = _hold_out_new(examples, old, task, rng) if old.any() else hold_out(examples, task, rng)
    unused = len(examples) - len(train) - len(dev)
    log.info("dev: held out %s%s", counted(len(dev), unit), f", and {unused:,} more that touch them" if unused else "")
    return [(train, dev)]


def _hold_out_new(examples: Pairs | Grouped, old: Bools, task: Task, rng: Generator) -> Split:
    """Dev data from the examples that the model being trained further has not seen."""
    if np.count_nonzero(~old) < FEWEST_ROWS:
        raise InputError("the --init model was trained on nearly all of these, so none can judge it; give --dev")
    kept, dev = hold_out(examples[~old], task, rng)
    if isinstance(examples, Grouped):
        return examples[~np.isin(examples.texts, dev.distinct_texts())], dev
    held = np.setdiff1d(dev.distinct_texts(), kept.distinct_texts())
    return examples[~np.isin(examples.left, held) & ~np.isin(examples.right, held)], dev


def _describe(examples: Examples) -> str:
    labels = examples.labels
    if labels.kind.has_grades:
        return f", from {labels.low:g} to {labels.high:g}"
    if labels.kind.has_classes:
        return f", into {listing(map(quote, labels.names))}"
    return f", where {quote(labels.names[1])} is a match" if examples.shape == "labelled pairs" else ""


def _rescaled(examples: Pairs | Grouped, labels: Labels) -> Pairs | Grouped:
    if isinstance(examples, Grouped) or not labels.kind.has_grades:
        return examples
    return replace(examples, targets=((examples.targets - labels.low) / (labels.high - labels.low)).clip(0, 1))
