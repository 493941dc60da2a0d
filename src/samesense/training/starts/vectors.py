"""The vocabulary and its starting vectors: from skip-gram on the training texts, a file, or a pretrained model."""

import logging
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.random import Generator

from samesense.arrays import Floats, Ints
from samesense.encoders.hub import Pretrained
from samesense.errors import InputError, counted
from samesense.nets.layers.embedding import SCALE
from samesense.nets.settings import VectorSettings
from samesense.text.scripts import is_han
from samesense.text.segmenter import Words
from samesense.text.vocabulary import Vocabulary
from samesense.training.dataset import Dataset
from samesense.training.plan import Plan
from samesense.training.starts.token_table import TokenTable
from samesense.training.starts.vector_files import read_vectors

_SKIP_GRAM_TOKENS = 1_500_000  # small corpora are read again until about so many tokens have been seen
_MOST_SKIP_GRAM_TEXTS = 300_000
_MOST_WORDS = 100_000  # every step pays for the whole table; rarer words still have their characters and their hash
_MEAN_WIDTH = 50
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    vocabulary: Vocabulary
    words: Floats
    characters: Floats
    spare_words: int


def common_entries(
    counts: Counter[str], settings: VectorSettings, given: Collection[str] = ()
) -> tuple[list[str], list[str]]:
    """The words and characters that get vectors of their own."""
    words = [word for word, count in counts.most_common()[:_MOST_WORDS] if count >= settings.min_count or word in given]
    characters = [c for c, n in Counter(chain.from_iterable(counts)).items() if n >= settings.min_count]
    return words, list(dict.fromkeys(chain(*words, characters))) if settings.character_dim else []


def starting_vectors(data: Dataset, settings: VectorSettings, plan: Plan) -> Start:
    deciding = "word_dim", "character_dim", "min_count", "skip_gram", "spare_words", "rescale_vectors", "positions"
    key = (*(getattr(settings, name) for name in deciding), plan.seed, plan.vectors, plan.pretrained)
    if key not in data.starts:
        data.starts[key] = _start(data, settings, plan)
    start: Start = data.starts[key]
    return start


def _start(data: Dataset, settings: VectorSettings, plan: Plan) -> Start:
    rng, counts, width = np.random.default_rng(plan.seed), data.word_counts(), settings.word_dim
    given: dict[str, Floats] = {}
    given_characters: dict[str, Floats] = {}
    if plan.vectors:
        given = _from_file(plan.vectors, counts, settings.spare_words, data.segmenter.fold)
        width = len(next(iter(given.values())))
    elif plan.pretrained:
        given, given_characters = _from_token_table(plan.pretrained, counts, settings)
    words, characters = common_entries(counts, settings, given)
    spare = [word for word in given if word not in counts]
    sample = _sample(data.words, data.train.distinct_texts(), rng) if settings.skip_gram and _has_gensim() else []
    with ThreadPoolExecutor(min(2, plan.threads)) as pool:
        learned = pool.submit(_skip_gram, [] if given else sample, width, plan.seed)
        letters = [] if given_characters else [tuple(map(sys.intern, "".join(text))) for text in sample]
        spelled = pool.submit(_skip_gram, letters, settings.character_dim, plan.seed)
    word_table = _table(words + spare, given or learned.result(), width, rng, rescale=settings.rescale_vectors)
    character_table = _table(
        characters, given_characters or spelled.result(), settings.character_dim, rng, rescale=settings.rescale_vectors
    )
    vocabulary = Vocabulary(words + spare, characters, whole_words=settings.positions == "words")
    return Start(vocabulary, word_table, character_table, len(spare))


def text_vectors(
    texts: Sequence[Words], known: Ints, file: str | PathLike[str] | None, fold: Callable[[str], str], seed: int
) -> Floats:
    """Each text's mean word vector at unit length, from a file or from skip-gram on the `known` texts."""
    rng, counts = np.random.default_rng(seed), Counter(chain.from_iterable(texts))
    if file:
        given = _from_file(Path(file), counts, 0, fold)
    else:
        given = _skip_gram(_sample(texts, known, rng) if _has_gensim() else [], _MEAN_WIDTH, seed)
    table = _table(list(counts), given, len(next(iter(given.values()))) if given else _MEAN_WIDTH, rng)
    rows = {word: row for row, word in enumerate(counts)}
    sums = np.stack([table[[rows[word] for word in text]].sum(axis=0) for text in texts])
    found: Floats = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9)
    return found


def _sample(words: Sequence[Words], texts: Ints, rng: Generator) -> list[Words]:
    return [words[at] for at in rng.permutation(texts)[:_MOST_SKIP_GRAM_TEXTS]]


def _from_file(file: Path, counts: Counter[str], spare: int, fold: Callable[[str], str]) -> dict[str, Floats]:
    given = read_vectors(file, counts, spare, fold)
    if not (covered := sum(word in given for word in counts)):
        raise InputError(f"{file}: has none of the training texts' words; use vectors for their language")
    log.info("%s: has vectors for %s of the %s", file, f"{covered:,}", counted(len(counts), "training word"))
    return given


def _from_token_table(
    model: Pretrained, counts: Counter[str], settings: VectorSettings
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Vectors for words and for characters. A Chinese character has a meaning to look up, and a letter has none."""
    table = TokenTable(model)
    chinese = sum(count for word, count in counts.items() if is_han(word)) > counts.total() / 2
    spare = [] if chinese else [word for word in table.whole_words() if word not in counts][: settings.spare_words]
    words = table.vectors([*counts, *spare], settings.word_dim)
    if (covered := sum(count for word, count in counts.items() if word in words) / counts.total()) < 0.5:
        raise InputError(f"{model.name} knows {covered:.0%} of the texts' words; choose a model for their language")
    characters = list(dict.fromkeys(chain(*counts))) if chinese and settings.character_dim else []
    # A Chinese word's tokens are only its characters again, so skip-gram has more to say about it.
    return {} if chinese else words, table.vectors(characters, settings.character_dim)


def _has_gensim() -> bool:
    if not (found := find_spec("gensim") is not None):
        log.warning("skip-gram needs gensim, so vectors start at random; to get it, run: pip install gensim")
    return found


def _table(entries: list[str], known: dict[str, Floats], width: int, rng: Generator, *, rescale: bool = True) -> Floats:
    """Known vectors, by default centred and brought to the nets' scale; random ones of their scale for the rest."""
    table = SCALE * rng.standard_normal((len(entries), width), np.float32)
    if len(rows := [row for row, entry in enumerate(entries) if entry in known]) > 1:
        vectors = np.stack([known[entries[row]] for row in rows])
        if rescale:
            vectors -= vectors.mean(axis=0)
            vectors *= SCALE / (vectors.std() or 1)
        else:
            table *= vectors.std() / SCALE
        table[rows] = vectors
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
