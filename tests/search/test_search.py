from random import Random

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from samesense import InputError
from samesense.pretrained import ENGLISH, MULTILINGUAL, default_encoder, encoder_files
from samesense.search import grams
from samesense.search import index as indexing
from samesense.search.encoder import Encoder
from samesense.search.grams import count_grams
from samesense.search.index import Features, Index, dense_product
from samesense.text.segmenter import Segmenter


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
    whole = Index.of(Features.of(texts, None)).grams
    monkeypatch.setattr(grams, "_BLOCK_WORDS", 14)
    monkeypatch.setattr(grams, "BLOCK_GRAMS", 50)
    for index in (Index.of(Features.of(texts, None)), Index.of_words(texts, None, 1)):
        assert index.grams.toarray().tolist() == whole.toarray().tolist()


def test_unknown_n_grams_lower_a_cosine():
    index = Index.of(Features.of([("tax", "refund"), ("invoice",)], None))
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
    left, right = Index.of(Features.of([*texts], vectors)).neighbours(3)
    assert (left < right).all()
    assert np.count_nonzero(right - left == 500) >= 495


@pytest.fixture(scope="module")
def encode(encoder):
    return Encoder(encoder_files(encoder, [])[1], Segmenter(), 1).encode


def test_the_encoder_agrees_with_transformers(encoder, encode):
    texts = ["where is my refund", "发票", "how do i issue an invoice for a client, please?"]
    model, tokenizer = AutoModel.from_pretrained(encoder), AutoTokenizer.from_pretrained(encoder)
    with torch.no_grad():
        means = torch.cat([model(**tokenizer(text, return_tensors="pt")).last_hidden_state.mean(1) for text in texts])
    assert encode(texts) == pytest.approx(torch.nn.functional.normalize(means).numpy(), abs=1e-5)
    assert encode(["發 票"])[0] == pytest.approx(encode(["发票"])[0], abs=1e-6)


def test_texts_that_differ_only_as_unknown_tokens_are_no_match(encode):
    fox, again, octopus = encode(["🦊", "🦊", "🐙"])
    assert fox @ again == pytest.approx(1)
    assert fox @ octopus < 0.4


def test_the_encoder_says_what_it_cut(encode, caplog):
    encode(["tax " * 100, "tax"])
    assert "first 64 tokens of a text; cut 1 text" in caplog.text


def test_a_mistyped_folder_is_not_tried_on_the_hub(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        encoder_files(tmp_path / "missing", [])
    with pytest.raises(InputError, match=r"cannot use .* choose another --encoder"):
        encoder_files(tmp_path, [])


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["How do I pay?", "Where is my café receipt?"], ENGLISH),
        (["How do I pay?", "怎么开发票"], MULTILINGUAL),
        (["¿Dónde está mi reembolso?", "No puedo pagar"], MULTILINGUAL),
    ],
)
def test_the_default_encoder_follows_the_language(texts, expected):
    assert default_encoder(texts) == expected


@pytest.mark.parametrize(("questions", "threads"), [(1, 1), (1, 3), (2, 2), (5, 2)])
def test_a_dense_product_is_the_same_however_it_is_shared(questions, threads):
    vectors = np.random.default_rng(0).random((12_345, 4), np.float32)
    assert np.allclose(dense_product(vectors[:questions], vectors, threads), vectors[:questions] @ vectors.T)
