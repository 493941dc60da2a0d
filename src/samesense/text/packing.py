"""Normalised texts in four bytes a word, for training files of millions of rows."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain, count
from typing import Any

import numpy as np

from samesense.arrays import Ints, runs
from samesense.text.segmenter import Segmenter, Words

_BLOCK = 1 << 18  # texts


def stable_hash(text: str) -> int:
    """A positive 62-bit number that is the same in every process and on every machine."""
    return (int.from_bytes(blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()) >> 2) or 1


def fingerprints(texts: Iterable[Words]) -> Ints:
    """A `stable_hash` for each normalised text."""
    if isinstance(texts, Packed) and texts.hashes is not None:
        return texts.hashes
    return np.array([stable_hash(" ".join(text)) for text in texts], np.int64)


@dataclass(frozen=True)
class Packed(Sequence[Words]):
    lexicon: list[str]
    words: Ints
    """Places in the lexicon."""
    starts: Ints
    lengths: Ints
    hashes: Ints | None = None

    @classmethod
    def of(cls, texts: Sequence[Words]) -> "Packed":
        if isinstance(texts, Packed):
            return texts
        places: dict[str, int] = defaultdict(count().__next__)
        words = np.fromiter(map(places.__getitem__, chain.from_iterable(texts)), np.int32)
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        return cls(list(places), words, lengths.cumsum() - lengths, lengths)

    @classmethod
    def distinct(cls, segmenter: Segmenter, texts: Sequence[str]) -> tuple["Packed", Ints]:
        """As `Segmenter.distinct`, which would hold every text as a tuple."""
        places: dict[str, int] = defaultdict(count().__next__)
        words, lengths, hashes, rows = array("i"), array("i"), array("q"), []
        for start in range(0, len(texts), _BLOCK):
            block, ids = segmenter.distinct(texts[start : start + _BLOCK])
            rows.append((ids + len(lengths)).astype(np.int32))
            words.extend(map(places.__getitem__, chain.from_iterable(block)))
            lengths.extend(map(len, block))
            hashes.frombytes(fingerprints(block).tobytes())
        _, first, merged = np.unique(hashes, return_index=True, return_inverse=True)
        kept, sizes = np.sort(first), np.asarray(lengths)
        packed = cls(
            list(places), np.asarray(words), (sizes.cumsum() - sizes)[kept], sizes[kept], np.asarray(hashes)[kept]
        )
        return packed, first.argsort().argsort().astype(np.int32)[merged][np.concatenate(rows)]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, at: Any) -> Any:
        start = self.starts[at]
        return tuple(map(self.lexicon.__getitem__, self.words[start : start + self.lengths[at]].tolist()))

    def __iter__(self) -> Iterator[Words]:
        return map(self.__getitem__, range(len(self)))

    def counts(self, texts: Ints) -> Counter[str]:
        """How many of these texts hold each word."""
        counts = np.zeros(len(self.lexicon), np.int64)
        for block in np.array_split(texts, len(texts) // _BLOCK + 1):
            lengths = self.lengths[block]
            cells = np.sort(np.arange(len(block)).repeat(lengths) << 32 | self.words[runs(self.starts[block], lengths)])
            counts += np.bincount(cells[np.diff(cells, prepend=-1) > 0] & 0xFFFFFFFF, minlength=len(counts))
        return Counter({self.lexicon[at]: int(counts[at]) for at in np.flatnonzero(counts)})
