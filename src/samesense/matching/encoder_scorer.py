"""A sentence encoder as a matcher: the similarity that `dedupe` and `match` use, from the pair alone."""

from collections.abc import Sequence

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.data.pairs import compacted
from samesense.encoders.sentence import SentenceEncoder
from samesense.search.collection import Collection, fused
from samesense.search.features import Featurizer
from samesense.store import Files
from samesense.text.segmenter import Segmenter, Words


class EncoderScorer:
    whole_words = False

    def __init__(self, files: Files, segmenter: Segmenter, threads: int) -> None:
        self._segmenter = segmenter
        self._featurizer = Featurizer(segmenter.plain, SentenceEncoder(files, threads))

    def outputs(self, texts: Sequence[Words], left: Ints, right: Ints) -> Floats:
        texts, left, right = compacted(texts, left, right)
        written = list(map(self._segmenter.joined, texts))
        words = [self._segmenter.plain.words(text) for text in written]
        # An IDF would come from the other pairs of the call.
        collection = Collection.of_words(words, self._featurizer.vectors(written), idf_power=0)
        return fused(collection.similarities(left, right))[:, np.newaxis]

    def attention(self, left: Words, right: Words) -> None:
        return None
