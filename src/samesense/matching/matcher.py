"""`samesense.Matcher`: the rules, the calibration and the metrics around a `Scorer`."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isnan
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, Unpack

import numpy as np
import safetensors.numpy

from samesense.arrays import Floats, Ints
from samesense.data.examples import Examples, read_examples
from samesense.data.labels import Label
from samesense.data.leakage import note_overlap
from samesense.data.pairs import Pairs, compacted, pair_codes, split_codes, unordered_codes
from samesense.data.sampling import EVALUATION_NEGATIVES, fixed_pairs
from samesense.errors import InputError
from samesense.matching.alignment import Alignment, align
from samesense.matching.config import CONFIG, MatcherConfig
from samesense.matching.explanation import Explanation, by_word, check_words, described, leave_each_out
from samesense.matching.metrics import Metrics, measure, tie_breakers
from samesense.matching.mix import part_files
from samesense.matching.rules import calibrated, fixed_scores
from samesense.matching.scorers import open_scorer
from samesense.runtime.threads import usable_threads
from samesense.search.hits import Hit
from samesense.store import Files, open_folder, write_folder
from samesense.tables.formats import Source
from samesense.tables.inputs import chunk_rows, pair_chunks, plain_texts, read_texts
from samesense.tables.table import ReadOptions
from samesense.tasks import Task
from samesense.text.segmenter import Words, without_spaces

TRAINED_ON = "trained_on.safetensors"
Score = TypeVar("Score", float, Floats)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """Labelled data with a model's scores."""

    examples: Examples
    words: Sequence[Words]
    ids: Ints
    """For each of the examples' texts, its place in `words`."""
    pairs: Pairs
    scores: Floats
    metrics: Metrics

    def spelled(self, pairs: Pairs) -> tuple[list[str], list[str]]:
        """Both sides, as the file first wrote each text."""
        spellings = self.examples.spellings(self.ids)
        return [spellings[at] for at in pairs.left], [spellings[at] for at in pairs.right]


class Matcher:
    """Scores pairs. Get one from `train`, `load` or `from_pretrained`; threads and processes may share it."""

    def __init__(self, files: Files, threads: int | None = None) -> None:
        self.files, self._threads = files, threads
        self.saved = MatcherConfig.among(files)
        self.config: dict[str, Any] = json.loads(files[CONFIG])
        """The net, its settings, the task and the figures from training. `saved` has the same as typed fields."""
        self.kind: Task = self.saved.labels.kind
        self.segmenter, self.scorer = open_scorer(self.saved, files, usable_threads(threads))

    def __repr__(self) -> str:
        return f"<Matcher: {self.saved.net} for {self.task}>"

    def __reduce__(self) -> tuple[type["Matcher"], tuple[Files, int | None]]:
        return Matcher, (self.files, self._threads)

    @property
    def task(self) -> str:
        """paraphrase, classify, grade or rank."""
        return self.kind.name

    @property
    def labels(self) -> list[Label]:
        """The classes in the order of `score`'s columns; for yes/no labels, no and then yes."""
        return list(self.saved.labels.names)

    @property
    def threshold(self) -> float:
        """The lowest paraphrase score that `predict` calls a match."""
        return self.saved.calibration.threshold

    def parts(self) -> dict[str, "Matcher"]:
        """The models that a mix is made of, by net and the cheapest first. Any other model is its own only part."""
        parts = {stage.net: Matcher(part_files(self.files, stage.net), self._threads) for stage in self.saved.stages}
        return parts or {self.saved.net: self}

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write a folder that `samesense.load` opens. One that holds a model is replaced only with `overwrite`."""
        write_folder(Path(folder), "matcher", self.files, overwrite=overwrite)

    def fingerprint(self) -> str:
        """Stands for the weights."""
        graphs = (content for name, content in sorted(self.files.items()) if name.endswith(".onnx"))
        return hashlib.sha256(b"".join(graphs)).hexdigest()

    def trained_on(self) -> Ints:
        """Hashes of the training examples."""
        if TRAINED_ON not in self.files:
            return np.empty(0, np.int64)
        return safetensors.numpy.load(self.files[TRAINED_ON])["hashes"]

    def score(self, pairs: Source, **options: Unpack[ReadOptions]) -> Floats:
        """One score for each pair, in order; for `classify`, a row of probabilities in the order of `labels`.

        `pairs` is a list of `(left, right)` or any table, and `options` say how to read it.
        """
        chunks = list(self._score_chunks(pairs, options)) or [self._lowest(0)]
        return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)

    def predict(self, pairs: Source, **options: Unpack[ReadOptions]) -> list[Label | None]:
        """The user's own label for each pair; for `grade`, the grade."""
        if self.kind.ranks:
            raise InputError("a ranking model has no labels to predict; use score or rank")
        return [label for scores in self._score_chunks(pairs, options) for label in self.decide(scores)]

    def decide(self, scores: Floats) -> list[Label | None]:
        """The predictions that go with scores: None for a row with no score, or in `classify` with a blank text."""
        names = self.saved.labels.names
        if self.kind.has_classes:
            return [names[at] if top > 0 else None for at, top in zip(scores.argmax(1), scores.max(1), strict=True)]
        if self.kind.is_equivalence:
            return [None if isnan(score) else names[score >= self.threshold] for score in scores.tolist()]
        return list(scores.tolist())

    def rank(self, query: str, candidates: Source, top: int | None = None, **options: Unpack[ReadOptions]) -> list[Hit]:
        """The `top` candidates that best match the query, best first; by default all."""
        comparing_matcher(self, None)
        if top is not None and top < 1:
            raise InputError(f"top is {top}; give 1 or more")
        texts = read_texts(candidates, options)
        words, ids = self.segmenter.distinct(plain_texts([query], "the query", options) + texts)
        scores = self.score_words(words, np.full(len(texts), ids[0]), ids[1:])
        contenders = np.flatnonzero(scores >= np.sort(scores)[-top:][:1]) if top else np.arange(len(texts))
        order = contenders[np.lexsort((tie_breakers(words, ids[1:][contenders]), -scores[contenders]))]
        return [Hit(at, texts[at], float(scores[at])) for at in order[:top].tolist()]

    def evaluate(self, pairs: Source, **options: Unpack[ReadOptions]) -> Metrics:
        """The task's metrics on labelled data, and the number of `rows` behind them."""
        return self.evaluation(self.read(pairs, options)).metrics

    def read(self, pairs: Source, options: ReadOptions) -> Examples:
        """Labelled data, by this model's labels and column names."""
        saved = self.saved
        return read_examples(pairs, options, labels=saved.labels, remembered=saved.columns, keep_blank_texts=True)

    def evaluation(self, examples: Examples) -> Evaluation:
        """The metrics, with the pairs and scores behind them."""
        words, ids = self.segmenter.distinct(examples.texts)
        given = examples.index(ids)
        note_overlap(examples, given, self.segmenter.identities(words), self.trained_on())
        pairs = fixed_pairs(given, self.kind)
        if pairs is not given:
            drawn = f"{EVALUATION_NEGATIVES} random wrong candidates a query" if self.kind.ranks else "sampled pairs"
            log.info("%s: holds %s, so the figures are for %s", examples.name, examples.shape, drawn)
        scores = self.score_words(words, pairs.left, pairs.right)
        metrics = {"rows": len(examples.numbers), **measure(self.kind, pairs, scores, self.threshold, words)}
        return Evaluation(examples, words, ids, pairs, scores, metrics)

    def align(self, left: str, right: str) -> Alignment:
        """Which positions go together: by the net's attention if it has any, and otherwise by equal strings."""
        return self._align(*map(without_spaces, self._words_of(left, right)))

    def explain(self, left: str, right: str) -> Explanation:
        """Each word's effect on the score, found by leaving it out, and the word that it aligns with."""
        spaced = self._words_of(left, right)
        a, b = map(without_spaces, spaced)
        check_words(a, b)
        scores = leave_each_out(spaced[0], spaced[1], self.score_words)
        prediction = self.decide(scores[:1])[0] if self.kind.predicts_labels else None
        if self.kind.has_classes:
            scores = scores[:, scores[0].argmax()]
        effects = (scores[0] - scores[1:]).tolist()
        alignment = self._align(a, b)
        weights = by_word(a, b, alignment, whole_words=self.scorer.whole_words)
        sides = described(a, b, effects[: len(a)], weights), described(b, a, effects[len(a) :], weights.T)
        return Explanation(float(scores[0]), prediction, *sides, weights.tolist(), alignment.source)

    def score_texts(self, left: Sequence[str], right: Sequence[str]) -> Floats:
        """As `score`, for texts that have been checked."""
        words, ids = self.segmenter.distinct([*left, *right])
        return self.score_words(words, ids[: len(left)], ids[len(left) :])

    def score_words(self, texts: Sequence[Words], left: Ints, right: Ints) -> Floats:
        """Every score passes through here, so the rules on blank, equal and swapped texts hold for every scorer."""
        copies: Ints | slice = slice(None)
        if len(left) > 1:  # copies of a pair are scored once, so they tie exactly
            codes = unordered_codes(left, right) if self.kind.symmetric else pair_codes(left, right)
            codes, copies = np.unique(codes, return_inverse=True)
            left, right = split_codes(codes)
        labels = self.saved.labels
        scores = self._lowest(len(left))
        step = chunk_rows(labels.outputs)
        for start in range(0, len(left), step):
            rows = slice(start, start + step)
            chunk = compacted(texts, left[rows], right[rows])
            scores[rows] += (labels.high - labels.low) * self._normalized_chunk(*chunk)
        return scores[copies]

    def normalized(self, scores: Score) -> Score:
        """Scores between 0 and 1, whatever the scale of the grades."""
        labels = self.saved.labels
        return (scores - labels.low) / (labels.high - labels.low)

    def normalized_scores(self, left: Sequence[str], right: Sequence[str]) -> Floats:
        """For a job that reranks or learns from this matcher."""
        return self.normalized(self.score_texts(left, right))

    def _normalized_chunk(self, texts: Sequence[Words], left: Ints, right: Ints) -> Floats:
        fixed = fixed_scores(self.kind, self.segmenter, texts, left, right)
        is_open = np.isnan(fixed)
        scores = np.zeros((len(left), len(self.labels))) if self.kind.has_classes else fixed
        if is_open.any():
            outputs = self.scorer.outputs(texts, left[is_open], right[is_open])
            scores[is_open] = calibrated(self.kind, self.saved.calibration, outputs)
        return scores

    def _score_chunks(self, pairs: Source, options: ReadOptions) -> Iterator[Floats]:
        for sides, unclear in pair_chunks(pairs, options, self.saved.columns, outputs=self.saved.labels.outputs):
            scores = self.score_texts(*sides)
            if unclear:
                scores[list(unclear)] = np.nan
            yield scores

    def _words_of(self, *texts: str) -> list[Words]:
        return [self.segmenter.words(text) for text in plain_texts(texts, "the text", {})]

    def _align(self, left: Words, right: Words) -> Alignment:
        attention = self.scorer.attention(left, right) if left and right else None
        return align(left, right, attention, whole_words=self.scorer.whole_words)

    def _lowest(self, rows: int) -> Floats:
        return np.full((rows, len(self.labels)) if self.kind.has_classes else rows, self.saved.labels.low, np.float64)


def load(folder: str | PathLike[str], *, threads: int | None = None) -> Matcher:
    """Open a saved model, to use so many `threads`. This needs no network, no torch and no scikit-learn."""
    with open_folder(Path(folder), "matcher") as (_, files):
        return Matcher(files, threads)


def read_config(folder: Path) -> MatcherConfig:
    with open_folder(folder, "matcher") as (_, files):
        return MatcherConfig.among(files)


def as_matcher(given: Matcher | str | PathLike[str] | None, threads: int | None) -> Matcher | None:
    return given if given is None or isinstance(given, Matcher) else load(given, threads=threads)


def comparing_matcher(given: Matcher | str | PathLike[str] | None, threads: int | None) -> Matcher | None:
    """The matcher that a job was given, if it has the one score a pair that the job needs."""
    matcher = as_matcher(given, threads)
    if matcher and matcher.kind.has_classes:
        raise InputError("a classify model has no one score to compare by; train with yes/no labels or grades")
    return matcher
