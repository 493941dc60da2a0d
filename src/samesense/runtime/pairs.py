"""A net, run over pairs of encoded texts."""

from collections.abc import Callable
from math import ceil

from samesense.arrays import Floats, Ints, Named
from samesense.runtime.session import Graph
from samesense.runtime.threads import run_batches
from samesense.text.batching import Limits, like_length_batches
from samesense.text.vocabulary import Corpus

_BATCH_ROWS, _BATCH_TOKENS = 128, 1536  # small enough for a batch's activations to stay in one core's cache
_JOINED_TOKENS = 768  # the same for a transformer, which is wider
_GPU_BATCH_FACTOR = 32


def run_pairs(
    run: Callable[[Named], Floats], limits: Limits, corpus: Corpus, left: Ints, right: Ints, threads: int
) -> Floats:
    """A net's outputs `[N, outputs]` for at least one pair, in the pairs' order."""
    if len(left) == 1:
        return run(limits.arrays(corpus, left, right))
    rows = min(_BATCH_ROWS, max(16, ceil(len(left) / (4 * threads))))
    tokens = _JOINED_TOKENS if limits.joined else _BATCH_TOKENS
    if isinstance(run, Graph) and run.on_gpu:
        rows = _GPU_BATCH_FACTOR * _BATCH_ROWS
        tokens *= _GPU_BATCH_FACTOR
        threads = min(threads, 2)  # the second prepares the next batch
    lengths = limits.costs(*limits.lengths(corpus, left, right))
    batches = list(like_length_batches(*lengths, rows=rows, tokens=tokens))
    return run_batches(lambda batch: run(limits.arrays(corpus, left[batch], right[batch])), batches, threads)
