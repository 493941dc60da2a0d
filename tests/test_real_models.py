"""The default encoders and rerankers, downloaded. Each test is skipped where its model cannot be had."""

import csv
from functools import cache
from itertools import pairwise
from random import Random

import numpy as np
import pytest
from toys import CASES

import samesense
from samesense import Faq, InputError
from samesense.encoders.choice import ENGLISH, MULTILINGUAL, choose_encoder
from samesense.encoders.hub import Pretrained
from samesense.example.help_desk import labelled_pairs, questions

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
TEXTS = [row["text"] for row in questions()[::23]] + ["著作权归谁", "e-mail on 5G, -$50", "long " * 600]


@cache
def downloaded(name):
    try:
        Pretrained.fetch(name, "--encoder")
    except InputError as error:
        pytest.skip(str(error))
    return name


def near_opposites(*, chinese):
    with (CASES / "near-opposites.tsv").open(encoding="utf-8") as stream:
        return [row for row in csv.DictReader(stream, delimiter="\t") if row["known"].isascii() != chinese]


@pytest.mark.parametrize("name", [ENGLISH, MULTILINGUAL])
def test_vectors_are_those_of_sentence_transformers(name):
    from sentence_transformers import SentenceTransformer

    texts = [text for text in TEXTS if name == MULTILINGUAL or text.isascii()]
    theirs = SentenceTransformer(downloaded(name), device="cpu").encode(texts, normalize_embeddings=True)
    for float32, least in ((True, 0.99999), (False, 0.98)):
        ours = choose_encoder(name, [], threads=1, float32=float32).encode(texts)
        assert (np.vecdot(ours, theirs) / np.linalg.norm(ours, axis=1)).min() > least


def test_reranker_scores_are_those_of_sentence_transformers_and_ignore_their_neighbours():
    import torch
    from sentence_transformers import CrossEncoder

    texts = [text for text in TEXTS if text.isascii()]
    pairs = list(pairwise(texts))
    theirs = CrossEncoder(downloaded(RERANKER), device="cpu").predict(pairs, activation_fn=torch.nn.Sigmoid())
    assert samesense.from_pretrained(RERANKER, float32=True).score(pairs) == pytest.approx(theirs, abs=1e-4)
    int8 = samesense.from_pretrained(RERANKER)
    assert int8.score(pairs) == pytest.approx(theirs, abs=0.05)
    assert [int8.score([pair])[0] for pair in pairs] == pytest.approx(int8.score(pairs), abs=1e-5)


def test_a_pretrained_model_reads_simplified_chinese_as_it_is_written():
    (hits,) = samesense.Index(["版权属于谁"], encoder=downloaded(MULTILINGUAL)).search(["著作权归谁"])
    assert hits[0].score > 0.75


@pytest.mark.parametrize("chinese", [False, True])
def test_look_alikes_are_kept_apart_and_rewordings_are_not(chinese):
    name, rows = downloaded(MULTILINGUAL if chinese else ENGLISH), near_opposites(chinese=chinese)
    groups = samesense.dedupe([row[side] for row in rows for side in ("known", "asked")], encoder=name).group
    faq = Faq.build([{"question": row["known"], "answer": row["known"]} for row in rows], encoder=name, tune=False)
    is_same = np.array([row["same"] == "1" for row in rows])
    is_answered = np.array([faq.ask(row["asked"]).answer == row["known"] for row in rows])
    for is_matched in (groups[::2] == groups[1::2], is_answered):
        assert is_matched[~is_same].mean() < 0.1
        assert is_matched[is_same].mean() >= 0.7


def test_a_shops_faq_declines_what_only_looks_like_its_entries():
    unanswerable = ["How do I recover my deleted account?"]
    faq = Faq.build(CASES / "results/shop.csv", encoder=downloaded(ENGLISH), unanswerable=unanswerable)
    declined = [
        "How do I create an account?",
        "What does error 5077 mean?",
        "How do I turn on email notifications?",
        "can I get my deleted account back",
        "what's your name",
    ]
    assert [reply.answer for reply in faq.ask_many(declined)] == [None] * len(declined)
    assert faq.ask(declined[0]).suggestions[0].id == "1"
    assert faq.ask("Hi, how can I delete my acount? Thanks!").fields["category"] == "account"
    assert "4" in [near.id for near in faq.ask("do you use DHL", top=2).suggestions]


def test_a_greeting_or_a_wrong_homophone_costs_a_chinese_question_nothing():
    sheet = [{"question": text, "answer": text} for text in ("怎么申请退税", "发票丢了怎么办", "如何修改登录密码")]
    faq = Faq.build(sheet, encoder=downloaded(MULTILINGUAL))
    assert faq.ask("你好，请问发票丢了该怎么办？谢谢！").score == pytest.approx(
        faq.ask("发票丢了该怎么办").score, abs=0.02
    )
    assert faq.ask("怎么申请退睡").answer == "怎么申请退税"


def test_a_pulled_encoder_is_a_matcher_like_any_other(run, tmp_path):
    downloaded(ENGLISH)
    assert "general one" in run("pull", "en", "--out", tmp_path / "en").err
    matcher = samesense.load(tmp_path / "en")
    pairs = [
        ("I lost my invoice", "my invoice is lost"),
        ("I lost my invoice", "opening hours"),
        ("A!", "a"),
        ("a", ""),
    ]
    scores = matcher.score(pairs)
    assert (matcher.predict(pairs), list(scores[2:])) == ([1, 0, 1, 0], [1, 0])
    assert [matcher.score([pair[::-1]])[0] for pair in pairs] == pytest.approx(scores, abs=1e-5)
    assert max(matcher.explain(*pairs[0]).left, key=lambda word: word.effect).text == "invoice"


def test_the_default_knows_words_that_its_few_pairs_lack():
    downloaded(ENGLISH)
    train, _, test = ([pair for pair in pairs if (pair[0] + pair[1]).isascii()] for pairs in labelled_pairs())
    rows = Random(0).sample(train, 100)
    matcher = samesense.train(rows)
    assert matcher.config["pretrained"] == ENGLISH
    assert matcher.evaluate(test)["auc"] > samesense.train(rows, preset="fast").evaluate(test)["auc"] + 0.05
    same, other = matcher.score(
        [("my parcel never arrived", other) for other in ("the package is missing", "reset PIN")]
    )
    assert same > other


def test_dedupe_sees_through_typos_and_wrong_homophones():
    english = ["How do I change my billing address?", "How do I chnage my billing adress?", "How do I charge my card?"]
    assert samesense.dedupe(english, encoder=downloaded(ENGLISH)).group.tolist() == [1, 1, 2]
    assert samesense.dedupe(["怎么申请退税", "怎么申请退睡"], encoder=downloaded(MULTILINGUAL)).group.tolist() == [1, 1]
