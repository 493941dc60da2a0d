"""Normalised words to numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from struct import Struct

import numpy as np

from samesense.arrays import Ints, Named, runs
from samesense.text.scripts import is_han
from samesense.text.segmenter import Words

PADDING, UNKNOWN, RESERVED = 0, 1, 2
MOST_PIECES = 12
_ROW = Struct(f"={3 + MOST_PIECES}q")  # a position's word id, key, count of pieces, and pieces


def stable_hash(text: str) -> int:
    """A positive 62-bit number that is the same in every process and on every machine."""
    return (int.from_bytes(blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()) >> 2) or 1


def fingerprints(texts: Iterable[Words]) -> Ints:
    """A `stable_hash` for each normalised text."""
    return np.array([stable_hash(" ".join(text)) for text in texts], np.int64)


@dataclass(frozen=True)
class Corpus:
    """Encoded texts. A position (a Chinese character or a spaced word) costs four bytes: its row in `table`."""

    words: Sequence[Words]
    table: Ints
    positions: Ints
    starts: Ints
    lengths: Ints
    blurred: Ints | None = None
    """For a text with a pretrained tokenizer's unknown token, a hash of its tokens; zero for the others."""

    def arrays(self, texts: Ints, shortest: int, longest: int | None) -> Named:
        """What a net receives for one side of a batch, padded on the right and cut at `longest`."""
        lengths = self.lengths[texts]
        steps = np.arange(max(shortest, min(int(lengths.max()), longest or len(self.positions))))
        mask = steps < lengths[:, None]
        rows = self.positions.take(self.starts[texts, None] + steps, mode="clip") * mask
        found = self.table.take(rows, axis=0)
        pieces = max(1, int(found[..., 2].max()))
        return {"ids": found[..., 0], "pieces": found[..., 3 : 3 + pieces], "keys": found[..., 1], "mask": mask}


class Vocabulary:
    unit = "words or Chinese characters"

    def __init__(self, words: Sequence[str], characters: Sequence[str]) -> None:
        self.state = {"words": list(words), "characters": list(characters)}
        """The arguments that rebuild this vocabulary."""
        self._words = {word: number for number, word in enumerate(words, RESERVED)}
        self._characters = {character: number for number, character in enumerate(characters, RESERVED)}
        self._rows = lru_cache(maxsize=1 << 16)(self._make_rows)

    def encode(self, texts: Sequence[Words]) -> Corpus:
        places: dict[str, int] = {}
        words = np.array([places.setdefault(word, len(places)) for text in texts for word in text], np.int32)
        rows = [bytes(_ROW.size), *map(self._rows, places)]  # row 0 is padding
        sizes = np.array([len(row) // _ROW.size for row in rows], np.int32)
        spans = sizes[1:][words]
        word_bounds = np.cumsum([0, *map(len, texts)])
        bounds = np.concatenate(([0], spans.cumsum()))[word_bounds]
        return Corpus(
            words=texts,
            table=np.frombuffer(b"".join(rows), np.int64).reshape(-1, 3 + MOST_PIECES),
            positions=np.append(runs(sizes.cumsum()[words], spans), 0).astype(np.int32),
            starts=bounds[:-1],
            lengths=bounds[1:] - bounds[:-1],
        )

    def _make_rows(self, word: str) -> bytes:
        number = self._words.get(word, UNKNOWN)
        rows = []
        for position in word if is_han(word) else [word]:
            pieces = [
                self._characters.get(character, UNKNOWN) if self._characters else ord(character) + RESERVED
                for character in position[:MOST_PIECES]
            ]
            padding = [PADDING] * (MOST_PIECES - len(pieces))
            rows.append(_ROW.pack(number, stable_hash(position), len(pieces), *pieces, *padding))
        return b"".join(rows)
