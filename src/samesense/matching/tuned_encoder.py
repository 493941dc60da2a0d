"""The `encoder` net once it is trained: each text is encoded alone, and a small head compares the tokens' states."""

import logging
from collections.abc import Sequence

import numpy as np

from samesense.arrays import Floats, Ints, Named, slices_within
from samesense.encoders.sentence import NAMES
from samesense.encoders.transformer import Transformer
from samesense.errors import counted
from samesense.matching.config import MatcherConfig
from samesense.runtime.session import Graph
from samesense.runtime.threads import run_batches
from samesense.store import Files
from samesense.text.batching import canonical_order, like_length_batches
from samesense.text.segmenter import Segmenter, Words
from samesense.text.subwords import Subwords, alike_as_unknowns

HEAD = "head.onnx"
_HELD_TOKENS = 1 << 16  # whose states are in memory at a time
_HEAD_ROWS, _HEAD_TOKENS = 64, 512
log = logging.getLogger(__name__)


class TunedEncoderScorer:
    whole_words = False

    def __init__(self, config: MatcherConfig, files: Files, segmenter: Segmenter, threads: int) -> None:
        self.transformer = Transformer(files, NAMES, threads)
        self.subwords = Subwords(self.transformer.tokenizer, segmenter.joined)
        self._head = Graph(files[HEAD])
        self._config, self._threads = config, threads

    def outputs(self, texts: Sequence[Words], left: Ints, right: Ints) -> Floats:
        task = self._config.labels.kind
        tokens = list(map(self.subwords.ids, texts))
        rows = self._rows(tokens)
        lengths = np.array([len(row) for row in rows])
        if task.symmetric:
            left, right = canonical_order(texts, lengths, left, right)
        blocks = slices_within(lengths[left] + lengths[right], _HELD_TOKENS)
        outputs = np.concatenate([self._compare(rows, lengths, left[block], right[block]) for block in blocks])
        if not task.has_classes:
            outputs[alike_as_unknowns(self.subwords.unknown_hashes(tokens), left, right)] = -np.inf
        return outputs

    def attention(self, left: Words, right: Words) -> None:
        return None

    def _rows(self, tokens: list[list[int]]) -> list[list[int]]:
        limits = self._config.limits
        assert limits.longest
        cut = sum(len(text) > limits.longest for text in tokens)
        if cut:
            log.warning("%s reads %s; cut %s", self._config.net, limits.described("tokens"), counted(cut, "text"))
        before, after = self.transformer.config.specials
        return [[*before, *text[: limits.longest], *after] or [0] for text in tokens]

    def _compare(self, rows: list[list[int]], lengths: Ints, left: Ints, right: Ints) -> Floats:
        used = list({*left.tolist(), *right.tolist()})
        states = dict(zip(used, self.transformer.token_states([rows[at] for at in used]), strict=True))

        def padded(side: str, texts: Ints) -> Named:
            mask = np.arange(lengths[texts].max()) < lengths[texts, None]
            values = np.zeros((*mask.shape, states[used[0]].shape[1]), np.float32)
            for row, text in zip(values, texts.tolist(), strict=True):
                row[: len(states[text])] = states[text]
            return {side: values, f"{side}_mask": mask}

        def run_head(batch: Ints) -> Floats:
            return self._head(padded("left", left[batch]) | padded("right", right[batch]))

        if len(left) == 1:
            return run_head(np.zeros(1, np.intp))
        batches = list(like_length_batches(lengths[left], lengths[right], rows=_HEAD_ROWS, tokens=_HEAD_TOKENS))
        return run_batches(run_head, batches, self._threads)
