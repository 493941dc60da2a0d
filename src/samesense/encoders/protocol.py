"""What samesense asks of an encoder, and how it asks."""

from collections.abc import Callable, Sequence
from typing import Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from samesense.arrays import Floats
from samesense.errors import InputError
from samesense.log import progress

Role = Literal["query", "document"]
"""Questions that are compared with questions are all queries. Documents are what a query searches, such as answers."""
_CHUNK = 4096


@runtime_checkable
class Encoder(Protocol):
    """Any object with this method, such as a `SentenceTransformer`.

    If it also has `encode_query` or `encode_document`, these are called instead for texts in that role.
    """

    def encode(self, texts: list[str], /) -> ArrayLike:
        """A vector for each text."""


def unit_vectors(encoder: Encoder, texts: Sequence[str], role: Role, spelling: Callable[[str], str]) -> Floats:
    """`[N, D]` in float32, for at least one text. Each text goes through `spelling` first."""
    encode = getattr(encoder, f"encode_{role}", encoder.encode)

    def encode_chunk(start: int) -> Floats:
        chunk = list(map(spelling, texts[start : start + _CHUNK]))
        vectors = np.array(encode(chunk), np.float32)
        if vectors.ndim != 2 or len(vectors) != len(chunk) or not np.isfinite(vectors).all():
            raise InputError(f"the encoder gave {vectors.shape} for {len(chunk)} texts, not a finite vector for each")
        vectors /= np.sqrt(np.vecdot(vectors, vectors)).clip(min=1e-12)[:, None]
        return vectors

    if len(texts) <= _CHUNK:
        return encode_chunk(0)
    with progress("encoding", len(texts), "texts") as advance:
        first = encode_chunk(0)
        vectors = np.empty((len(texts), first.shape[1]), np.float32)
        for start in range(0, len(texts), _CHUNK):
            vectors[start : start + _CHUNK] = encode_chunk(start) if start else first
            advance(min(_CHUNK, len(texts) - start))
    return vectors
