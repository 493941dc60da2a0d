"""A sentence encoder as a matcher: its cosine, a little of the n-grams', and less for a look-alike."""

from collections.abc import Sequence

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.data.pairs import compacted
from samesense.encoders.sentence import SentenceEncoder
from samesense.matching.lookalikes.check import LookAlikeCheck
from samesense.search.collection import Collection
from samesense.search.features import Featurizer
from samesense.store import Files
from samesense.text.segmenter import Segmenter, Words

_LEXICAL_SHARE, _LOOK_ALIKE_PENALTY = 0.1, 0.1  # chosen on the dev pairs of experiments/few_pairs.py
_LEAST_LOOK_ALIKE = 0.5  # less similar texts are not checked


class EncoderScorer:
    whole_words = False

    def __init__(self, files: Files, segmenter: Segmenter, threads: int) -> None:
        self._segmenter = segmenter
        self._featurizer = Featurizer(segmenter.plain, SentenceEncoder(files, threads))
        self._lookalikes = LookAlikeCheck(segmenter)

    def outputs(self, texts: Sequence[Words], left: Ints, right: Ints) -> Floats:
        texts, left, right = compacted(texts, left, right)
        written = list(map(self._segmenter.joined, texts))
        words = [self._segmenter.plain.words(text) for text in written]
        # An IDF would come from the other pairs of the call.
        collection = Collection.of_words(words, self._featurizer.vectors(written), idf_power=0)
        lexical, dense = collection.similarities(left, right)
        similarity = _LEXICAL_SHARE * lexical + (1 - _LEXICAL_SHARE) * dense
        for row in np.flatnonzero(similarity >= _LEAST_LOOK_ALIKE).tolist():
            first, second = sorted((written[left[row]], written[right[row]]))
            if self._lookalikes.against(first, second, []):
                similarity[row] -= _LOOK_ALIKE_PENALTY
        return similarity[:, np.newaxis]

    def attention(self, left: Words, right: Words) -> None:
        return None
