"""A saved folder in, scores out."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, Unpack

import numpy as np
import safetensors.numpy

from samesense.arrays import Floats, Ints
from samesense.data.examples import Examples, read_examples
from samesense.data.labels import Label, Labels
from samesense.data.leakage import note_overlap
from samesense.data.pairs import Pairs, pair_codes, split_codes
from samesense.data.sampling import EVALUATION_NEGATIVES, fixed_pairs
from samesense.errors import InputError, counted
from samesense.matching.alignment import Alignment, align
from samesense.matching.explanation import Explanation, by_word, check_words, described, leave_each_out
from samesense.matching.metrics import Metrics, measure, tie_breakers
from samesense.matching.rules import NEARLY_ONE, as_read, ruled
from samesense.runtime.pairs import run_pairs
from samesense.runtime.session import ALIGNMENT, Graph, has_cuda
from samesense.runtime.threads import usable_threads
from samesense.store import Files, open_folder, to_json, write_folder
from samesense.tables.formats import Source
from samesense.tables.inputs import pair_chunks, plain_texts, read_texts
from samesense.tables.table import LONGEST_TEXT, ReadOptions
from samesense.tasks import Calibration
from samesense.text.batching import Limits
from samesense.text.segmenter import Segmenter, Words
from samesense.text.segmenters import open_segmenter
from samesense.text.subwords import Subwords
from samesense.text.vocabulary import Corpus, Vocabulary

CONFIG, TEXT, GRAPH, TRAINED_ON = "config.json", "text.json", "model.onnx", "trained_on.safetensors"
TOKENIZER = "subwords.json"
_BULK = 1024  # pairs that are worth the trip to a GPU
Score = TypeVar("Score", float, Floats)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hit:
    index: int
    """The candidate's place in the list that was given, from 0."""
    text: str
    score: float


@dataclass(frozen=True)
class Judged:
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
    """A trained model. Get one from `samesense.train` or `samesense.load`; threads and processes may share it."""

    def __init__(self, files: Files, threads: int | None = None) -> None:
        self.files, self._asked_threads, self._threads = files, threads, usable_threads(threads)
        self.config: dict[str, Any] = json.loads(files[CONFIG])
        """The net, its settings, the task and the figures from training."""
        self._labels = Labels(**self.config["labels"])
        self._calibration = Calibration(**self.config["calibration"])
        limits = self.config["limits"]
        self._limits = Limits(limits["longest"], limits["joined"], limits.get("cells", LONGEST_TEXT**2))
        text = json.loads(files[TEXT])
        self.segmenter = open_segmenter(text["segmenter"])
        self.vocabulary = (
            Subwords(files[TOKENIZER], self.segmenter.joined)
            if TOKENIZER in files
            else Vocabulary(**text["vocabulary"])
        )
        self._graph = Graph(files[GRAPH])

    def __repr__(self) -> str:
        return f"<Matcher: {self.config['net']} for {self.task}>"

    def __reduce__(self) -> tuple[type["Matcher"], tuple[Files, int | None]]:
        return Matcher, (self.files, self._asked_threads)

    @cached_property
    def _bulk_graph(self) -> Graph:
        return Graph(self.files[GRAPH], cuda=True) if has_cuda() else self._graph

    @property
    def task(self) -> str:
        return self._labels.task

    @property
    def labels(self) -> list[Label]:
        """The classes in the order of `score`'s columns; for yes/no labels, no and then yes."""
        return list(self._labels.names)

    @property
    def threshold(self) -> float:
        """The lowest paraphrase score that `predict` calls a match."""
        return self._calibration.threshold

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        write_folder(Path(folder), "matcher", self.files, overwrite=overwrite)

    def fingerprint(self) -> str:
        return hashlib.sha256(self.files[GRAPH]).hexdigest()

    def trained_on(self) -> Ints:
        """Hashes of the training examples."""
        return safetensors.numpy.load(self.files[TRAINED_ON])["hashes"]

    def score(self, pairs: Source, **options: Unpack[ReadOptions]) -> Floats:
        """One score for each pair, in order; for `classify`, a row of probabilities in the order of `labels`."""
        found = []
        for sides, unclear in pair_chunks(pairs, options, self.config["columns"], outputs=len(self.labels) + 1):
            found.append(self.score_texts(*sides))
            if unclear:
                found[-1][list(unclear)] = np.nan
        return np.concatenate(found) if found else self._lowest(0)

    def predict(self, pairs: Source, **options: Unpack[ReadOptions]) -> list[Label | None]:
        """The user's own label for each pair; for `grade`, the grade."""
        if self.task == "rank":
            raise InputError("a ranking model has no labels to predict; use score or rank")
        return self.decide(self.score(pairs, **options))

    def decide(self, scores: Floats) -> list[Label | None]:
        """The predictions that go with scores: None for a row with no score, or in `classify` with a blank text."""
        names = self._labels.names
        if self.task == "classify":
            return [names[at] if top > 0 else None for at, top in zip(scores.argmax(1), scores.max(1), strict=True)]
        if self.task == "paraphrase":
            return [None if isnan(score) else names[score >= self.threshold] for score in scores.tolist()]
        return list(scores.tolist())

    def rank(self, query: str, candidates: Source, top: int | None = None, **options: Unpack[ReadOptions]) -> list[Hit]:
        """The candidates that best match the query, best first."""
        comparing_matcher(self, None)
        if top is not None and top < 1:
            raise InputError(f"top is {top}; give 1 or more")
        texts = read_texts(candidates, options)
        words, ids = self.segmenter.distinct(plain_texts([query], "the query", options) + texts)
        scores = self.score_encoded(self.vocabulary.encode(words), np.full(len(texts), ids[0]), ids[1:])
        contenders = np.flatnonzero(scores >= np.sort(scores)[-top:][:1]) if top else np.arange(len(texts))
        order = contenders[np.lexsort((tie_breakers(words, ids[1:][contenders]), -scores[contenders]))]
        return [Hit(at, texts[at], float(scores[at])) for at in order[:top].tolist()]

    def evaluate(self, pairs: Source, **options: Unpack[ReadOptions]) -> Metrics:
        """The task's metrics on labelled data, and the number of `rows` behind them."""
        return self.judge(self.read(pairs, options)).metrics

    def read(self, pairs: Source, options: ReadOptions) -> Examples:
        columns = self.config["columns"]
        return read_examples(pairs, options, labels=self._labels, remembered=columns, keep_blank_texts=True)

    def judge(self, examples: Examples) -> Judged:
        words, ids = self.segmenter.distinct(examples.texts)
        given = examples.index(ids)
        note_overlap(examples, given, words, self.trained_on())
        judged = fixed_pairs(given, self.task)
        if judged is not given:
            drawn = (
                f"{EVALUATION_NEGATIVES} random wrong candidates a query" if self.task == "rank" else "sampled pairs"
            )
            log.info("%s: holds %s, so the figures are for %s", examples.name, examples.shape, drawn)
        scores = self.score_encoded(self.vocabulary.encode(words), judged.left, judged.right)
        metrics = {"rows": len(examples.numbers), **measure(self.task, judged, scores, self.threshold, words)}
        return Judged(examples, words, ids, judged, scores, metrics)

    def align(self, left: str, right: str) -> Alignment:
        """Which positions go together: by the net's attention if it has any, and otherwise by equal strings."""
        return self._align([self.segmenter.words(text) for text in plain_texts([left, right], "the text", {})])

    def explain(self, left: str, right: str) -> Explanation:
        """Each word's effect on the score, found by leaving it out, and the word that it aligns with."""
        a, b = (self.segmenter.words(text) for text in plain_texts([left, right], "the text", {}))
        check_words(a, b)
        scores = leave_each_out(a, b, lambda texts, *sides: self.score_encoded(self.vocabulary.encode(texts), *sides))
        prediction = self.decide(scores[:1])[0] if self.task in ("paraphrase", "classify") else None
        scores = scores[:, scores[0].argmax()] if self.task == "classify" else scores
        effects = (scores[0] - scores[1:]).tolist()
        alignment = self._align([a, b])
        weights = by_word(a, b, alignment, whole_words=self.vocabulary.whole_words)
        sides = described(a, b, effects[: len(a)], weights), described(b, a, effects[len(a) :], weights.T)
        return Explanation(float(scores[0]), prediction, *sides, weights.tolist(), alignment.source)

    def _align(self, words: list[Words]) -> Alignment:
        if not self._graph.aligns or not all(words):
            return align(words[0], words[1], whole_words=self.vocabulary.whole_words)
        corpus = self.vocabulary.encode(words)
        sides = as_read(self.task, corpus, np.array([0]), np.array([1]))
        scores = self._graph(self._limits.arrays(corpus, *sides), ALIGNMENT)[0]
        return align(words[0], words[1], scores.T if sides[0][0] else scores, whole_words=self.vocabulary.whole_words)

    def score_texts(self, left: Sequence[str], right: Sequence[str]) -> Floats:
        words, ids = self.segmenter.distinct([*left, *right])
        return self.score_encoded(self.vocabulary.encode(words), ids[: len(left)], ids[len(left) :])

    def score_encoded(self, corpus: Corpus, left: Ints, right: Ints) -> Floats:
        """Every score passes through here, so the rules on blank, equal and swapped texts hold for every net."""
        scores = self._lowest(len(left))
        lowest, highest = ruled(self.task, corpus, left, right)
        scores[highest] = self._labels.high
        open_rows = ~(lowest | highest)
        left, right = as_read(self.task, corpus, left[open_rows], right[open_rows])
        if not len(left):
            return scores
        cut = self._limits.count_cut(corpus, left, right)
        if cut:
            read = self._limits.described(self.vocabulary.unit)
            log.warning("%s reads %s; cut %s", self.config["net"], read, counted(cut, "text"))
        copies: Ints | slice = slice(None)
        if len(left) > 1:  # copies of a pair are scored once, so they tie exactly
            codes, copies = np.unique(pair_codes(left, right), return_inverse=True)
            left, right = split_codes(codes)
        graph = self._bulk_graph if len(left) >= _BULK else self._graph
        shares = self._calibration.apply(run_pairs(graph, self._limits, corpus, left, right, self._threads))
        if self.task == "paraphrase":
            shares = np.minimum(shares, NEARLY_ONE)
        scores[open_rows] = self._labels.low + (self._labels.high - self._labels.low) * shares[copies]
        return scores

    def shares(self, scores: Score) -> Score:
        """Scores between 0 and 1, whatever the scale of the grades."""
        return (scores - self._labels.low) / (self._labels.high - self._labels.low)

    def _lowest(self, rows: int) -> Floats:
        return np.full((rows, len(self.labels)) if self.task == "classify" else rows, self._labels.low)


def load(folder: str | PathLike[str], *, threads: int | None = None) -> Matcher:
    """Open a saved model. This needs no network, no torch and no scikit-learn."""
    with open_folder(Path(folder), "matcher") as (_, files):
        return Matcher(files, threads)


def read_config(folder: Path) -> dict[str, Any]:
    with open_folder(folder, "matcher") as (_, files):
        config: dict[str, Any] = json.loads(files[CONFIG])
        return config


def text_files(segmenter: Segmenter, vocabulary: Vocabulary | Subwords) -> dict[str, bytes]:
    if isinstance(vocabulary, Subwords):
        return {TEXT: to_json({"segmenter": segmenter.state}), TOKENIZER: vocabulary.tokenizer}
    return {TEXT: to_json({"segmenter": segmenter.state, "vocabulary": vocabulary.state})}


def as_matcher(given: Matcher | str | PathLike[str] | None, threads: int | None) -> Matcher | None:
    return given if given is None or isinstance(given, Matcher) else load(given, threads=threads)


def comparing_matcher(given: Matcher | str | PathLike[str] | None, threads: int | None) -> Matcher | None:
    """The matcher that a job was given, if it has the one score a pair that the job needs."""
    matcher = as_matcher(given, threads)
    if matcher and matcher.task == "classify":
        raise InputError("a classify model has no one score to compare by; train with yes/no labels or grades")
    return matcher
