import os
from random import Random
from threading import Event

import numpy as np
import pytest

from samesense.runtime.threads import _helper_pool
from samesense.search import collection as indexing
from samesense.search import grams
from samesense.search.collection import Collection, dense_product
from samesense.search.features import Features
from samesense.search.grams import count_grams


@pytest.mark.parametrize(
    ("words", "word_grams", "character_grams"),
    [(("ab",), 1, 6), (("ab", "c"), 3, 12), (("发票", "丢"), 3, 5), ((), 0, 0)],
)
def test_the_n_grams_of_a_text(words, word_grams, character_grams):
    counts = count_grams([("before",), words, ("after",)])[1:2]
    assert np.bincount(counts.indices >= counts.shape[1] // 2, minlength=2).tolist() == [word_grams, character_grams]
    assert (counts != count_grams([words])).nnz == 0


def test_blocks_change_nothing(monkeypatch):
    texts = [(f"word{n % 7}", "发票", str(n)) for n in range(30)]
    whole = Collection.of(Features.of(texts, None)).grams
    monkeypatch.setattr(grams, "_BLOCK_WORDS", 14)
    monkeypatch.setattr(grams, "BLOCK_GRAMS", 50)
    for index in (Collection.of(Features.of(texts, None)), Collection.of_words(texts, None, 1)):
        assert index.grams.toarray().tolist() == whole.toarray().tolist()


def test_unknown_n_grams_lower_a_cosine():
    index = Collection.of(Features.of([("tax", "refund"), ("invoice",)], None))
    asked = index.weighting.apply(count_grams([("tax", "refund"), ("tax", "refund", "zebra"), ("zebra",)]))
    same, diluted, unrelated = index.lexical(asked)[:, 0]
    assert (same, unrelated) == pytest.approx((1, 0), abs=1e-6)
    assert 0.4 < diluted < 0.8
    assert index.lexical(asked[1:2])[0, 0] == pytest.approx(diluted)


@pytest.mark.parametrize("exact_up_to", [10, 10_000])
@pytest.mark.parametrize("signal", ["lexical", "dense"])
def test_neighbours_find_planted_twins(monkeypatch, exact_up_to, signal):
    monkeypatch.setattr(indexing, "EXACT_UP_TO", exact_up_to)
    rng, normal = Random(0), np.random.default_rng(0).normal
    texts = [tuple("".join(rng.choices("abcdefgh", k=5)) for _ in range(8)) for _ in range(1000)]
    vectors = np.tile(normal(size=(500, 16)), (2, 1)) + normal(0, 0.05, (1000, 16)) if signal == "dense" else None
    if signal == "lexical":
        texts[500:] = [text[:-1] for text in texts[:500]]
    else:
        vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    left, right = Collection.of(Features.of([*texts], vectors)).neighbours(3)
    assert (left < right).all()
    assert np.count_nonzero(right - left == 500) >= 495


@pytest.mark.parametrize(("questions", "threads"), [(1, 1), (1, 3), (2, 2), (5, 2)])
def test_a_dense_product_is_the_same_however_it_is_shared(questions, threads):
    vectors = np.random.default_rng(0).random((12_345, 4), np.float32)
    assert np.allclose(dense_product(vectors[:questions], vectors, threads), vectors[:questions] @ vectors.T)


def test_one_question_does_not_wait_for_helpers_that_are_busy():
    vectors, done = np.ones((12_345, 4), np.float32), Event()
    jobs = [_helper_pool(os.getpid()).submit(done.wait, 10) for _ in range(os.cpu_count())]
    assert dense_product(vectors[:1], vectors, 2).shape == (1, 12_345)
    done.set()
    assert all(job.result() for job in jobs)
