"""What stands behind a `Matcher`: a model that gives raw outputs for pairs of texts."""

import json
import logging
from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.errors import counted
from samesense.matching.config import MatcherConfig
from samesense.runtime.pairs import run_pairs
from samesense.runtime.session import ALIGNMENT, Graph, has_cuda
from samesense.store import Files, to_json
from samesense.tasks import Task
from samesense.text.batching import canonical_order
from samesense.text.segmenter import Segmenter, Words
from samesense.text.segmenters import open_segmenter
from samesense.text.subwords import HubTokenizer, Subwords, alike_as_unknowns
from samesense.text.vocabulary import Corpus, Vocabulary

TEXT, GRAPH = "text.json", "model.onnx"
FORMAT_1_TOKENIZER = "subwords.json"
_GPU_PAIRS = 1024  # fewer are not worth the trip
log = logging.getLogger(__name__)


class Scorer(Protocol):
    whole_words: bool
    """Whether a Chinese word is one position of `attention`."""

    def outputs(self, texts: Sequence[Words], left: Ints, right: Ints) -> Floats:
        """`[N, outputs]` before calibration, for at least one pair. Minus infinity is a pair that it cannot judge.

        Each row depends on its pair alone, and in a symmetric task not on the pair's order.
        """

    def attention(self, left: Words, right: Words) -> Floats | None:
        """Scores `[L, L']` between the texts' positions, if the model has any."""


def text_file(segmenter: Segmenter, vocabulary: Vocabulary | None = None) -> dict[str, bytes]:
    return {TEXT: to_json({"segmenter": segmenter.state, "vocabulary": vocabulary and vocabulary.state})}


def open_scorer(config: MatcherConfig, files: Files, threads: int) -> tuple[Segmenter, Scorer]:
    """The scorer, and the segmenter whose words it takes."""
    text = json.loads(files[TEXT])
    segmenter = open_segmenter(text["segmenter"])
    if config.scorer == "cross-encoder":
        from samesense.matching.cross_encoder import CrossEncoderScorer

        return segmenter, CrossEncoderScorer(config, files, segmenter, threads)
    if config.scorer == "encoder":
        from samesense.matching.encoder_scorer import EncoderScorer

        return segmenter, EncoderScorer(files, segmenter, threads)
    if config.scorer == "tuned encoder":
        from samesense.matching.tuned_encoder import TunedEncoderScorer

        return segmenter, TunedEncoderScorer(config, files, segmenter, threads)
    if config.scorer == "mix":
        from samesense.matching.mix import MixScorer

        return segmenter, MixScorer(config, files, threads)
    vocabulary: Vocabulary | Subwords
    if FORMAT_1_TOKENIZER in files:
        vocabulary = Subwords(HubTokenizer(files[FORMAT_1_TOKENIZER]), segmenter.joined)
    else:
        vocabulary = Vocabulary(**text["vocabulary"])
    return segmenter, NetScorer(config, files[GRAPH], vocabulary, threads)


def model_order(task: Task, corpus: Corpus, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """The sides as the net gets them, which in a symmetric task does not depend on how they were given."""
    return canonical_order(corpus.words, corpus.lengths, left, right) if task.symmetric else (left, right)


class NetScorer:
    """A net's exported graph."""

    def __init__(self, config: MatcherConfig, graph: bytes, vocabulary: Vocabulary | Subwords, threads: int) -> None:
        self.vocabulary, self.whole_words = vocabulary, vocabulary.whole_words
        self._config, self._model, self._threads = config, graph, threads
        self._graph = Graph(graph)

    @cached_property
    def _bulk_graph(self) -> Graph:
        return Graph(self._model, cuda=True) if has_cuda() else self._graph

    def outputs(self, texts: Sequence[Words], left: Ints, right: Ints) -> Floats:
        task, limits = self._config.labels.kind, self._config.limits
        corpus = self.vocabulary.encode(texts)
        left, right = model_order(task, corpus, left, right)
        cut = limits.count_cut(corpus, left, right)
        if cut:
            read = limits.described(self.vocabulary.unit)
            log.warning("%s reads %s; cut %s", self._config.net, read, counted(cut, "text"))
        graph = self._bulk_graph if len(left) >= _GPU_PAIRS else self._graph
        outputs = run_pairs(graph, limits, corpus, left, right, self._threads)
        if corpus.unknown_hashes is not None and not task.has_classes:
            outputs[alike_as_unknowns(corpus.unknown_hashes, left, right)] = -np.inf
        return outputs

    def attention(self, left: Words, right: Words) -> Floats | None:
        if not self._graph.aligns:
            return None
        corpus = self.vocabulary.encode([left, right])
        first, second = model_order(self._config.labels.kind, corpus, np.array([0]), np.array([1]))
        scores: Floats = self._graph(self._config.limits.arrays(corpus, first, second), ALIGNMENT)[0]
        return scores.T if first[0] else scores
