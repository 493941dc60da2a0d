"""A transformer that reads both texts as one: a pulled reranker, or the `transformer` net once it is trained."""

import logging
from collections.abc import Sequence
from math import inf

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.encoders.transformer import FileNames, Transformer
from samesense.errors import counted
from samesense.matching.config import MatcherConfig
from samesense.store import Files
from samesense.text.batching import canonical_order
from samesense.text.segmenter import Segmenter, Words
from samesense.text.subwords import Subwords, alike_as_unknowns

NAMES = FileNames("model")
log = logging.getLogger(__name__)


class CrossEncoderScorer:
    whole_words = False

    def __init__(self, config: MatcherConfig, files: Files, segmenter: Segmenter, threads: int) -> None:
        self.transformer = Transformer(files, NAMES, threads)
        self.subwords = Subwords(self.transformer.tokenizer, segmenter.joined)
        self._config = config

    def outputs(self, texts: Sequence[Words], left: Ints, right: Ints) -> Floats:
        task, form = self._config.labels.kind, self.transformer.config
        tokens = list(map(self.subwords.ids, texts))
        if task.symmetric:
            left, right = canonical_order(texts, np.array([len(text) for text in tokens]), left, right)
        before, between, after = form.specials
        longest = self._config.limits.longest or form.room
        rows, first_segments, cut = [], [], 0
        for a, b in zip(map(tokens.__getitem__, left.tolist()), map(tokens.__getitem__, right.tolist()), strict=True):
            a_length, b_length = _fitted_lengths(min(len(a), longest), min(len(b), longest), len(a) > len(b), form.room)
            cut += (a_length < len(a)) + (b_length < len(b))
            rows.append([*before, *a[:a_length], *between, *b[:b_length], *after])
            first_segments.append(len(before) + a_length + len(between))
        if cut:
            self._note_cuts(cut)
        outputs = self.transformer.run(rows, first_segments if any(form.types) else None)
        if not task.has_classes:
            outputs[alike_as_unknowns(self.subwords.unknown_hashes(tokens), left, right)] = -inf
        return outputs

    def attention(self, left: Words, right: Words) -> None:
        return None

    def _note_cuts(self, cut: int) -> None:
        limits = self._config.limits
        read = (
            limits.described("tokens") if limits.longest else f"{self.transformer.config.most_tokens} tokens of a pair"
        )
        log.warning("%s reads %s; cut %s", self._config.net, read, counted(cut, "text"))


def _fitted_lengths(a: int, b: int, first_is_longer: bool, room: int) -> tuple[int, int]:
    """The longer text is cut first, as Hugging Face's tokenizers do."""
    if a + b <= room:
        return a, b
    shorter = min(a, b, room // 2)
    return (room - shorter, shorter) if first_is_longer else (shorter, room - shorter)
