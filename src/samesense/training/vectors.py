"""The vocabulary and its starting vectors: from skip-gram on the training texts, or from a file."""

import logging
import re
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.random import Generator

from samesense.arrays import Floats
from samesense.data.formats import open_bytes, peek
from samesense.errors import InputError, counted
from samesense.nets.layers.embedding import SCALE
from samesense.nets.settings import VectorSettings
from samesense.text.segmenter import Words
from samesense.text.vocabulary import Vocabulary

_SKIP_GRAM_TOKENS = 1_500_000  # small corpora are read again until about so many tokens have been seen
_MOST_SKIP_GRAM_TEXTS = 300_000
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    vocabulary: Vocabulary
    words: Floats
    characters: Floats
    spare_words: int


def starting_vectors(
    texts: Sequence[Words], settings: VectorSettings, file: Path | None, fold: Callable[[str], str], seed: int
) -> Start:
    rng = np.random.default_rng(seed)
    counts = Counter(chain.from_iterable(map(dict.fromkeys, texts)))
    given = _read_vectors(file, counts, settings.spare_words, fold) if file else {}
    words = [word for word, count in counts.most_common() if count >= settings.min_count or word in given]
    spare = [word for word in given if word not in counts]
    characters = list(dict.fromkeys(chain.from_iterable(words)))
    characters += [c for c, n in Counter(chain.from_iterable(counts)).items() if n >= settings.min_count]
    characters = list(dict.fromkeys(characters)) if settings.character_dim else []
    learn = settings.skip_gram and _has_gensim()
    sample = [texts[at] for at in rng.permutation(len(texts))[:_MOST_SKIP_GRAM_TEXTS]] if learn else []
    if file:
        covered = sum(word in given for word in counts)
        if not covered:
            raise InputError(f"{file}: has none of the training texts' words; use vectors for their language")
        log.info("%s: has vectors for %s of the %s", file, f"{covered:,}", counted(len(counts), "training word"))
        word_table = _table(words + spare, given, len(next(iter(given.values()))), rng)
    else:
        word_table = _table(words, _skip_gram(sample, settings.word_dim, seed), settings.word_dim, rng)
    spelled = _skip_gram([tuple("".join(text)) for text in sample], settings.character_dim, seed)
    character_table = _table(characters, spelled, settings.character_dim, rng)
    return Start(Vocabulary(words + spare, characters), word_table, character_table, len(spare))


def _has_gensim() -> bool:
    if not (found := find_spec("gensim") is not None):
        log.warning("skip-gram needs gensim, so vectors start at random; to get it, run: pip install gensim")
    return found


def _table(entries: list[str], known: dict[str, Floats], width: int, rng: Generator) -> Floats:
    """Known vectors, centred and brought to the nets' scale; random ones for the rest."""
    table = SCALE * rng.standard_normal((len(entries), width), np.float32)
    if len(rows := [row for row, entry in enumerate(entries) if entry in known]) > 1:
        vectors = np.stack([known[entries[row]] for row in rows])
        vectors -= vectors.mean(axis=0)
        table[rows] = vectors * (SCALE / (vectors.std() or 1))
    return table


def _skip_gram(texts: Sequence[Words], width: int, seed: int) -> dict[str, Floats]:
    tokens = sum(map(len, texts))
    if not width or len(set(chain.from_iterable(texts))) < 2:
        return {}
    from gensim.models import Word2Vec

    # With one worker and a hash that ignores PYTHONHASHSEED, the same texts give the same vectors.
    vectors = Word2Vec(
        texts,
        vector_size=width,
        sg=1,
        hs=1,
        negative=0,
        min_count=1,
        epochs=min(20, max(1, _SKIP_GRAM_TOKENS // tokens)),
        workers=1,
        seed=seed,
        hashfxn=lambda text: zlib.crc32(text.encode("utf-8", "surrogatepass")),
    ).wv
    return dict(zip(vectors.index_to_key, vectors.vectors, strict=True))


def _read_vectors(file: Path, wanted: Collection[str], spare: int, fold: Callable[[str], str]) -> dict[str, Floats]:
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
