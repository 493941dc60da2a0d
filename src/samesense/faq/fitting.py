"""An FAQ's texts to its `Bank`. This needs scikit-learn but not torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.resources import files

import numpy as np
from scipy.sparse import csr_array, vstack

from samesense.arrays import Bools, Ints
from samesense.errors import InputError
from samesense.faq.answering import Encode
from samesense.faq.content import Content
from samesense.faq.heads import has_heads, lexical_heads, within_entry_metric
from samesense.faq.signals import Bank, Shortlister, fuse, unit_rows
from samesense.search.features import Features
from samesense.search.grams import Sparse, Weighting, count_grams
from samesense.text.courtesies import without_courtesies
from samesense.text.packing import fingerprints
from samesense.text.segmenter import Segmenter, Words

_ANSWER_GRAMS, _ANSWER_ENCODED = 3000, 600  # characters of an answer that are searched
_COVERED = 0.7  # a stray this like one of the phrasings is on the FAQ's topic after all
_ROUNDS, _NEARER_SHARE, _TRAFFIC_WORTH = 4, 0.8, 4.0
_ASSIGNED = 5  # entries that a question is shared among
_MOST_TRIED, _DOUBT = 300, 50  # phrasings; the second shrinks what a few of them show
_BLOCK_CELLS = 1 << 22


@cache
def strays() -> list[str]:
    """Gibberish, small talk and off-topic questions, model-written, that an FAQ should decline."""
    return (files("samesense.faq") / "strays.txt").read_text("utf-8").splitlines()


def encoded_answers(content: Content) -> list[str] | None:
    """None where the answers are only the intents' names."""
    if all(entry.answer == entry.id for entry in content.entries):
        return None
    return [entry.answer[:_ANSWER_ENCODED] for entry in content.entries]


@dataclass(frozen=True)
class Featured:
    """A `Content`'s texts as features."""

    entry_ids: Ints
    words: list[Words]
    phrasings: Features
    strays: Features
    declined: Features | None
    answers: Features | None

    @classmethod
    def of(cls, content: Content, segmenter: Segmenter, encode: Encode, encode_answers: Encode) -> "Featured":
        def read(texts: Sequence[str]) -> tuple[list[Words], Features]:
            cores = list(map(without_courtesies, texts))
            words = [segmenter.words(text) for text in cores]
            return words, Features.of(words, encode(cores))

        words, phrasings = read(content.phrasings)
        if not phrasings.counts.nnz:
            raise InputError("every question of the FAQ is blank; name their column with --text")
        answers, starts = None, encoded_answers(content)
        if starts:
            counts = count_grams([segmenter.words(entry.answer[:_ANSWER_GRAMS]) for entry in content.entries])
            answers = Features(counts, encode_answers(starts))
        declined = read(content.declined)[1] if content.declined else None
        return cls(content.entry_ids, words, phrasings, read(strays())[1], declined, answers)

    @cached_property
    def weighting(self) -> Weighting:
        """By the phrasings alone."""
        return Weighting.fit([self.phrasings.counts], 1)

    def lead_of_grams(self) -> float:
        """How much more often a phrasing's nearest other one is of its entry by n-grams than by the encoder."""
        vectors = self.phrasings.vectors
        tried = np.flatnonzero(np.bincount(self.entry_ids)[self.entry_ids] > 1)
        if vectors is None or not len(tried):
            return 0.0
        tried = tried[:: -(-len(tried) // _MOST_TRIED)]
        grams = self.weighting.apply(self.phrasings.counts)
        hits = []
        for cosines in ((grams @ grams[tried].T).toarray().T, vectors[tried] @ vectors.T):
            cosines[np.arange(len(tried)), tried] = -1
            hits.append(np.count_nonzero(self.entry_ids[cosines.argmax(axis=1)] == self.entry_ids[tried]))
        return float(hits[0] - hits[1]) / (len(tried) + _DOUBT)

    def off_topic_strays(self) -> Bools:
        """An FAQ may well have an entry for "hello"."""
        weighting = self.weighting
        grams = weighting.apply(self.phrasings.counts) @ weighting.apply(self.strays.counts).T
        closest = grams.max(axis=0).toarray().ravel()
        if self.phrasings.vectors is not None and self.strays.vectors is not None:
            cosines = self.phrasings.vectors @ self.strays.vectors.T
            background = np.clip(cosines.mean(), 0, 0.95)
            closest = np.maximum(closest, (cosines.max(axis=0) - background) / (1 - background))
        is_off_topic: Bools = closest < _COVERED
        return is_off_topic


def fit_bank(featured: Featured, traffic: Features | None, weights: dict[str, float]) -> Bank:
    """`weights` are those by which unchecked `traffic` is assigned to entries."""
    entry_ids, phrasings, answers = featured.entry_ids, featured.phrasings, featured.answers
    entries = int(entry_ids[-1]) + 1
    kept_strays = featured.strays[featured.off_topic_strays()]
    others = Features.joined([kept_strays, featured.declined]) if featured.declined else kept_strays
    has_encoder = phrasings.vectors is not None
    also = [part.counts for part in (answers, traffic, None if has_encoder else others) if part]
    weighting = featured.weighting.widened(also)
    grams = weighting.apply(phrasings.counts)
    sums = _membership(entry_ids) @ grams

    nothing = csr_array((entries, len(weighting.slots)), dtype=np.float32)
    head, bias = lexical_heads(grams, entry_ids) if has_heads(entry_ids) else (nothing, np.zeros(entries, np.float32))
    parts = [_unit_sparse(sums), head, _answer_grams(answers, weighting) if answers else nothing, nothing]
    if not has_encoder:
        parts.append(weighting.apply(others.counts))
    starts = np.flatnonzero(np.diff(entry_ids, prepend=-1))
    bank = Bank(
        entry_ids=entry_ids,
        fingerprints=fingerprints(featured.words),
        slots=weighting.slots,
        idf=weighting.idf,
        lexical=_postings(parts),
        head_bias=bias,
        strays=np.array([len(kept_strays)]),
        phrasing_grams=None if has_encoder else _postings([grams]),
        vectors=phrasings.vectors,
        other_vectors=others.vectors,
        answer_vectors=answers.vectors if answers else None,
        metric=None if phrasings.vectors is None else within_entry_metric(phrasings.vectors, entry_ids, starts),
    )
    if traffic:
        traffic_grams = weighting.apply(traffic.counts)
        for _ in range(_ROUNDS):
            shares = _traffic_shares(bank, traffic, weights)
            parts[3] = _unit_sparse(sums + shares @ traffic_grams) - parts[0]
            vectors = None
            if phrasings.vectors is not None:
                vectors = unit_rows(np.add.reduceat(phrasings.vectors, starts) + shares @ traffic.vectors)
            bank = replace(bank, lexical=_postings(parts), traffic_vectors=vectors)
    return bank


def _traffic_shares(bank: Bank, traffic: Features, weights: dict[str, float]) -> Sparse:
    """`[entries, questions]`: how much each unchecked question counts towards each entry's centroid.

    The farthest questions count for nothing, and all count less for an entry that has checked phrasings to go by.
    """
    shortlister, step = Shortlister(bank, weights), max(1, _BLOCK_CELLS // bank.lexical.shape[1])
    lists = [shortlister.shortlist(traffic[start : start + step], _ASSIGNED) for start in range(0, len(traffic), step)]
    entries = np.vstack([shortlist.entries for shortlist in lists])
    scores = np.vstack([fuse(shortlist.signals, weights) for shortlist in lists])
    is_declined = np.concatenate([s.declined[:, 0] > s.signals["nearest"].max(axis=1) for s in lists])
    best = scores.max(axis=1)
    chances = np.exp(scores - best[:, None])
    chances /= chances.sum(axis=1, keepdims=True)
    chances *= ((best >= np.quantile(best, 1 - _NEARER_SHARE)) & ~is_declined)[:, None]

    totals = np.bincount(entries.ravel(), chances.ravel(), bank.entries)
    worth = np.minimum(totals, _TRAFFIC_WORTH) / np.diff(bank.bounds)  # in phrasings
    chances *= (worth / totals.clip(min=1e-9))[entries]
    cells = entries.ravel(), np.arange(len(traffic)).repeat(entries.shape[1])
    return csr_array((chances.ravel().astype(np.float32), cells), (bank.entries, len(traffic)))


def _answer_grams(answers: Features, weighting: Weighting) -> Sparse:
    """Weighted by how rare each n-gram is among the answers, in the columns of the FAQ's own weighting."""
    own = Weighting.fit([answers.counts], 1)
    grams = own.apply(answers.counts)
    columns = weighting.slots.searchsorted(own.slots).astype(np.int32)[grams.indices]
    return csr_array((grams.data, columns, grams.indptr), (len(answers), len(weighting.slots)))


def _membership(entry_ids: Ints) -> Sparse:
    """`[entries, phrasings]`"""
    return csr_array((np.ones(len(entry_ids), np.float32), (entry_ids, np.arange(len(entry_ids)))))


def _unit_sparse(rows: Sparse) -> Sparse:
    lengths = np.sqrt(rows.power(2).sum(axis=1)).clip(min=1e-12)
    return csr_array((rows.data / lengths.repeat(np.diff(rows.indptr)), rows.indices, rows.indptr), rows.shape)


def _postings(parts: Sequence[Sparse]) -> Sparse:
    postings = vstack(parts, format="csr").T.tocsr()
    index = np.int32 if postings.nnz < 2**31 else np.int64
    return csr_array(
        (postings.data.astype(np.float32), postings.indices.astype(index), postings.indptr.astype(index)),
        postings.shape,
    )
