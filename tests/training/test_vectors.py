import gzip

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors, fasttext
from toys import fruit_pairs, tiny

import samesense
from samesense import InputError
from samesense.data.labels import Labels
from samesense.data.pairs import Pairs
from samesense.nets.settings import VectorSettings
from samesense.text.packing import Packed
from samesense.text.segmenter import Segmenter
from samesense.training.dataset import Dataset
from samesense.training.plan import make_plan
from samesense.training.starts.vectors import starting_vectors

WORDS = ["Apple", "pear", "apple", "quince", "苹果"]
TABLE = np.array([[1, 0, 2], [0, 1, 0], [9, 9, 9], [1, 0, 2], [3, 3, 0]], np.float32)
GLOVE = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, TABLE, strict=True))
TEXTS = [("apple", "plum"), ("pear", "plum", "rare")]


def start_from(path):
    return start_for(TEXTS, VectorSettings(skip_gram=False), vectors=path)


def start_for(texts, settings, **start):
    pairs = Pairs(np.arange(len(texts)), np.arange(len(texts)), np.ones(len(texts)))
    data = Dataset(Labels("paraphrase"), {}, Segmenter(), Packed.of(texts), pairs, pairs)
    return starting_vectors(data, settings, make_plan(**start))


@pytest.mark.parametrize("form", ["glove", "gzip", "spaced word", "word2vec text", "word2vec binary"])
def test_vector_files(tmp_path, form):
    path = tmp_path / "vectors"
    if form.startswith("word2vec"):
        vectors = KeyedVectors(3)
        vectors.add_vectors(WORDS, TABLE)
        vectors.save_word2vec_format(str(path), binary=form.endswith("binary"))
    else:
        content = (GLOVE + (". . . 1 2 3\n" if form == "spaced word" else "")).encode()
        path.write_bytes(gzip.compress(content) if form == "gzip" else content)
    start = start_from(path)
    assert (start.vocabulary.state["words"], start.spare_words) == (["plum", "apple", "pear", "quince", "苹果"], 2)
    centred = TABLE[[0, 1, 3, 4]] - TABLE[[0, 1, 3, 4]].mean(axis=0)
    assert start.words[1:] == pytest.approx(0.5 * centred / centred.std())


def test_fasttext_binary(tmp_path):
    fasttext.save_facebook_model(FastText(TEXTS, vector_size=4, min_count=1, bucket=10), str(tmp_path / "cc.bin"))
    assert start_from(tmp_path / "cc.bin").words.shape == (4, 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a GloVe"),
        ("an essay, not vectors\n", "not a GloVe"),
        ("apple 1 2\npear 1\n", "one width"),
        ("猫 1 2\n", "none of"),
    ],
)
def test_bad_vector_files(tmp_path, content, message):
    (tmp_path / "vectors").write_text(content, "utf-8")
    with pytest.raises(InputError, match=message):
        start_from(tmp_path / "vectors")


def test_skip_gram_puts_words_with_like_neighbours_together():
    texts = [("eat", fruit, "now") for fruit in ("apple", "pear")] + [("drive", car, "home") for car in ("van", "bus")]
    start = start_for(texts * 2000, VectorSettings(word_dim=8, character_dim=4))
    vector = dict(zip(start.vocabulary.state["words"], start.words, strict=True))
    assert vector["apple"] @ vector["pear"] > max(0, vector["apple"] @ vector["van"])


def test_a_word_known_only_from_the_file_works_like_its_twin_after_the_file_is_gone(tmp_path):
    (tmp_path / "glove.txt").write_text(GLOVE, "utf-8")
    settings = tiny("esim", tune_vectors=False, character_dim=0)
    matcher = samesense.train(fruit_pairs(100), net="esim", vectors=tmp_path / "glove.txt", settings=settings, epochs=1)
    (tmp_path / "glove.txt").unlink()
    apple, quince, unknown = matcher.score([("buy fresh pear", word) for word in ("apple", "quince", "kiwi")])
    assert apple == pytest.approx(quince, abs=1e-7)
    assert apple != pytest.approx(unknown, abs=1e-7)
