import numpy as np
import pytest
from toys import LetterEncoder, tiny_matcher

from samesense import Index, InputError
from samesense.example.help_desk import questions
from samesense.search import collection

TEXTS = ["How do I reset my password?", "", "Where is my tax refund?", "怎么开发票"]


@pytest.mark.parametrize("with_encoder", [False, True])
def test_an_index_adds_searches_saves_and_loads(with_encoder, request, tmp_path):
    index = Index(TEXTS[:2], encoder=request.getfixturevalue("encoder") if with_encoder else None)
    assert index.search(["my password"])[0][0].index == 0
    index.add(TEXTS[2:])
    hits = index.search(["tax refund", "", "發票"], top=2)
    assert [[hit.text for hit in found[:1]] for found in hits] == [[TEXTS[2]], [], [TEXTS[3]]]
    assert all(hit.text for found in index.search(["tax refund"], top=9) for hit in found)
    index.save(tmp_path / "index")
    assert Index.load(tmp_path / "index").search(["tax refund", "", "發票"], top=2) == hits


def test_a_matcher_reranks_the_shortlist():
    index, query = (
        Index(["please buy some fresh plum today", "apple"], encoder=None),
        "please buy some fresh apple today",
    )
    assert index.search([query])[0][0].index == 0
    best = index.search([query], matcher=tiny_matcher("esim"))[0][0]
    assert (best.index, best.score) == (1, pytest.approx(tiny_matcher("esim").score([(query, "apple")])[0], abs=1e-5))


@pytest.mark.parametrize("encoder", [None, LetterEncoder()])
def test_approximate_search_finds_what_exact_search_does(monkeypatch, encoder):
    texts = [row["text"] for row in questions()]
    index, asked = Index(texts[::2], encoder=encoder), texts[1::10]
    exact = index.search(asked, top=1)
    monkeypatch.setattr(collection, "EXACT_SEARCH_UP_TO", 10)
    assert np.mean([a == b for a, b in zip(index.search(asked, top=1), exact, strict=True)]) > 0.95
    assert index.search(asked[:1], top=1) == exact[:1]


def test_an_encoder_object_gets_its_roles_and_must_be_given_again(tmp_path):
    class Prompted(LetterEncoder):
        def encode_document(self, texts):
            documents.extend(texts)
            return self.encode(texts)

    documents = []
    index = Index(["abc", "xyz"], encoder=Prompted())
    assert (index.search(["cab"])[0][0].text, documents) == ("abc", ["abc", "xyz"])
    index.save(tmp_path / "index")
    assert Index.load(tmp_path / "index", encoder=Prompted()).search(["cab"]) == index.search(["cab"])
    with pytest.raises(InputError, match="encoder= that object"):
        Index.load(tmp_path / "index")
    with pytest.raises(InputError, match="other vectors"):
        Index.load(tmp_path / "index", encoder=LetterEncoder(width=7))
