"""GloVe, word2vec and fastText files."""

import re
from collections.abc import Callable, Collection, Iterator
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import numpy as np

from samesense.arrays import Floats
from samesense.errors import InputError
from samesense.tables.decoding import open_bytes, peek

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


def read_vectors(file: Path, wanted: Collection[str], spare: int, fold: Callable[[str], str]) -> dict[str, Floats]:
    """The wanted words' vectors and the first `spare` others. Of spellings that fold alike, the first is kept."""
    found: dict[str, Floats] = {}
    try:
        for spelling, vector in _entries(file):
            word = fold(spelling)
            if word not in found and (word in wanted or spare > 0):
                found[word] = np.array(vector.split() if isinstance(vector, bytes) else vector, np.float32)
                spare -= word not in wanted
        if len({len(vector) for vector in found.values()}) != 1 or not np.isfinite(list(found.values())).all():
            raise ValueError("its rows are not all finite and of one width")
    except InputError:
        raise
    except (ValueError, AssertionError) as error:
        raise InputError(f"{file}: not a GloVe, word2vec or fastText file ({error}); check --vectors") from None
    return found


def _entries(file: Path) -> Iterator[tuple[str, bytes | Floats]]:
    with open_bytes(file) as stream:
        start = peek(stream, 4096)
        counts = re.match(rb"\d+ (\d+)\s*\n", start)
        if start.startswith(_FASTTEXT_MAGIC) or (counts and re.search(rb"[\x00-\x08]", start)):
            yield from _binary_entries(file, is_fasttext=not counts)
            return
        # gensim reads these too, but it converts every row, and fails on the words with spaces in large GloVe files.
        first = stream.readline()
        width = int(counts[1]) if counts else len(first.split()) - 1
        if width < 1:
            raise ValueError("its first line is not a word and its numbers")
        for line in filter(None, map(bytes.rstrip, chain([] if counts else [first], stream))):
            if line.count(b" ") + line.count(b"\t") <= width:
                word, numbers = line.replace(b"\t", b" ").split(b" ", 1)
                yield word.decode("utf-8-sig", "replace"), numbers


def _binary_entries(file: Path, *, is_fasttext: bool) -> Iterator[tuple[str, Floats]]:
    if find_spec("gensim") is None:
        raise InputError(f"{file}: binary vectors need gensim; run: pip install gensim")
    from gensim.models import KeyedVectors, fasttext

    path = str(file.resolve())  # gensim would take a relative name with a colon for a URL
    if is_fasttext:
        vectors = fasttext.load_facebook_vectors(path)
    else:
        vectors = KeyedVectors.load_word2vec_format(path, binary=True, unicode_errors="replace")
    yield from zip(vectors.index_to_key, vectors.vectors, strict=True)
