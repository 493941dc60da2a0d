import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from samesense.text.batching import like_length_batches
from samesense.text.packing import stable_hash
from samesense.text.vocabulary import Vocabulary


def test_a_position_is_a_chinese_character_or_a_spaced_word():
    corpus = Vocabulary(["发票", "ab"], ["发", "a", "b"]).encode([("发票", "ab", "ax"), (), ("ab",)])
    arrays = corpus.arrays(np.arange(3), longest=None)
    assert arrays["ids"].tolist() == [[2, 2, 3, 1], [0, 0, 0, 0], [3, 0, 0, 0]]
    assert arrays["pieces"][0].tolist() == [[2, 0], [1, 0], [3, 4], [3, 1]]
    assert arrays["keys"][0].tolist() == [stable_hash(text) for text in ("发", "票", "ab", "ax")]
    assert arrays["mask"].sum(1).tolist() == [4, 0, 1]
    assert corpus.arrays(np.array([0]), longest=2)["ids"].tolist() == [[2, 2]]


def test_a_chinese_word_can_be_one_position():
    corpus = Vocabulary(["发票", "ab"], ["发", "票"], whole_words=True).encode([("发票", "ab")])
    arrays = corpus.arrays(np.arange(1), longest=None)
    assert arrays["ids"].tolist() == [[2, 3]]
    assert arrays["pieces"][0, 0].tolist() == [2, 3]


def test_keys_never_change_because_saved_models_depend_on_them():
    assert stable_hash("发") == 1788163995210754171


@given(st.lists(st.tuples(st.integers(1, 300), st.integers(1, 300)), min_size=1, max_size=200))
def test_batches_hold_each_row_once_within_their_budget(lengths):
    left, right = np.array(lengths).T
    batches = list(like_length_batches(left, right, rows=8, tokens=500))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or (len(batch) <= 8 and len(batch) * (left[batch].max() + right[batch].max()) <= 500)


def test_packed_texts_equal_the_plain_ones_across_blocks(monkeypatch):
    from samesense.text import packing, vocabulary
    from samesense.text.segmenter import Segmenter

    texts = ["b a", "", "怎么开发票 a a", "B  a", "c", "发票", "", "怎么开发票 A a"]
    plain, ids = Segmenter().distinct(texts)
    reader, every = vocabulary.Vocabulary(["a", "发票"], ["a", "票"]), np.arange(len(plain))
    expected = reader.encode(plain).arrays(every, None)
    monkeypatch.setattr(packing, "_BLOCK", 3)
    monkeypatch.setattr(vocabulary, "_BLOCK", 2)
    packed, packed_ids = packing.Packed.distinct(Segmenter(), texts)
    assert (list(packed), packed_ids.tolist()) == (plain, ids.tolist())
    assert packing.fingerprints(packed).tolist() == packing.fingerprints(plain).tolist()
    assert packed.counts(every)["a"] == 2
    np.testing.assert_equal(reader.encode(packed).arrays(every, None), expected)


def test_unknown_chinese_words_share_their_characters_rows():
    words = [a + b for a in "甲乙丙丁" for b in "甲乙丙丁"]
    corpus = Vocabulary(["甲乙"], []).encode([(word,) for word in words])
    assert len(corpus.table) == 1 + 4 + 2
    keys = corpus.arrays(np.arange(len(words)), None)["keys"]
    assert keys.tolist() == [list(map(stable_hash, word)) for word in words]
