"""Fits src/samesense/faq/recipe.json on the dev traffic of the public FAQs.

Each sheet is built without an encoder, with the frozen one and with the tuned one. `--cache` keeps the built FAQs.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random

import numpy as np
from faq_sets import SETS, FaqSet
from scipy import optimize, special

from samesense import Faq
from samesense.faq import recipe
from samesense.faq.answering import Asked, Rules
from samesense.faq.build import Builder, Draft, signal_weights
from samesense.faq.held_out import best_evidence
from samesense.faq.jobs import rebuilder

LEXICAL = ["lexical*poor", "lexical*rich", "lexical*chinese", "lexical_head*rich", "lexical_answer*poor"]
DENSE = ["centroid*poor", "centroid*rich", "nearest*rich", "metric*rich", "answer*poor"]
LEXICAL += ["lexical_head*very_rich"]
DENSE += ["nearest*very_rich", "metric*very_rich"]
SHEET = ["offset", "offset*rich", "offset*chinese"]
UNANSWERABLE_SHARE = 0.2
OFF_TOPIC_SHARE = 0.25  # of the unanswerable questions, where a set has no real ones
REAL_TRAFFIC = {"sofmattress": 3, "curekart": 3, "covid": 2, "stackfaq": 2}  # count for so many sets
PRECISIONS = [0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.999]
CAUTION = 0.25  # the share of wrong answers stays so far below the allowed one
SMALL_SHEETS = [("stackfaq", 8), ("banking77-1", 6), ("clinc150-1", 9), ("ths-1", 8), ("sofmattress", 4)]


@dataclass
class Case:
    name: str
    builder: Builder
    faq: Faq
    asked: Asked
    wanted: np.ndarray
    """Each question's answer number, or -1."""
    shares: np.ndarray
    """Of the traffic. They add up to what the set counts for."""

    @cached_property
    def _first_draft(self) -> Draft:
        return self.builder.draft(self.faq._saved.content)

    def draft(self) -> Draft:
        """By the recipe as it now stands."""
        first = self._first_draft
        weights, confidence = (
            signal_weights(first.traits, first.featured),
            recipe.starting_confidence(first.traits, 0.9),
        )
        return replace(first, weights=weights, confidence=confidence)


def small(given: FaqSet, entries: int) -> FaqSet:
    kept = set(Random(0).sample(sorted({entry for _, entry in given.phrasings}), entries))
    dev = [(text, entry if entry in kept else "") for text, entry in given.dev + (given.log or [])[:3000]]
    dev = [row for row in dev if row[1]][:300] + [row for row in dev if not row[1]][:300]
    return replace(given, phrasings=[row for row in given.phrasings if row[1] in kept], dev=dev)


def off_topic(data: Path, *, chinese: bool) -> list[str]:
    if chinese:
        lines = (data / "lccc/toy_train.txt").read_text("utf-8").splitlines()
        return [line.split("\t")[0] for line in lines[:150]]
    return [text for text, _ in json.loads((data / "clinc150/data_full.json").read_bytes())["oos_val"]]


def cases(kind: str, data: Path, cache: Path) -> Iterator[Case]:
    sets = {name: read(data).with_gaps() for name, read in SETS.items()}
    if kind != "tuned":  # sheets so small are not tuned on
        sets |= {f"{name}, {entries} entries": small(SETS[name](data), entries) for name, entries in SMALL_SHEETS}
    for name, given in sets.items():
        folder = cache / f"{kind} {name}"
        if not folder.exists():
            Faq.build(given.sheet(), encoder=None if kind == "none" else "auto", tune=kind == "tuned", quiet=True).save(
                folder
            )
        faq = Faq.load(folder)
        is_real = name in ("sofmattress", "curekart")
        extra = [] if is_real else off_topic(data, chinese=name.startswith(("ths", "help-desk-zh")))
        answerer = faq._saved.answerer
        numbers = answerer.content.answers_by_id
        wanted = np.array([numbers.get(entry, -1) for _, entry in given.dev] + [-1] * len(extra))
        is_extra = np.arange(len(wanted)) >= len(given.dev)
        shares = np.zeros(len(wanted))
        near = UNANSWERABLE_SHARE * (1 - OFF_TOPIC_SHARE * bool(extra))
        for rows, share in (
            (wanted >= 0, 1 - UNANSWERABLE_SHARE),
            ((wanted < 0) & ~is_extra, near),
            (is_extra, UNANSWERABLE_SHARE - near),
        ):
            shares[rows] = share / max(1, rows.sum())
        asked = answerer.prepared([text for text, _ in given.dev] + extra)
        yield Case(name, rebuilder(faq._saved, faq.files), faq, asked, wanted, shares * REAL_TRAFFIC.get(name, 1))


def design(terms: list[str], values: dict, factors: dict, shape: tuple) -> np.ndarray:
    named = [term.partition("*") for term in terms]
    columns = [
        np.broadcast_to(1.0 if name == "offset" else values.get(name, 0.0), shape) * factors[by]
        for name, _, by in named
    ]
    return np.stack(columns, axis=-1)


def fit_weights(terms: list[str], all_cases: list[Case]) -> dict[str, float]:
    """A softmax over each answerable question's shortlist."""
    parts = []
    for case in all_cases:
        draft = case.draft()
        shortlist = case.builder.ranker(draft).shortlist(case.asked.texts, case.asked.features, 1, None)
        is_right = case.faq._saved.answerer.answers[shortlist.entries] == case.wanted[:, None]
        factors = draft.traits.factors
        rows = is_right.any(axis=1)
        parts.append(
            (design(terms, shortlist.signals, factors, is_right.shape)[rows], is_right[rows], case.shares[rows])
        )

    def loss(weights):
        total, gradient = 1e-4 * weights @ weights, 2e-4 * weights
        for values, is_right, shares in parts:
            chances = special.softmax(values @ weights, axis=1) + 1e-12
            found = (chances * is_right).sum(axis=1, keepdims=True)
            total -= shares @ np.log(found[:, 0])
            gradient = gradient + np.einsum("q,qk,qks->s", shares, chances - chances * is_right / found, values)
        return total, gradient

    weights = optimize.minimize(loss, np.ones(len(terms)), jac=True, bounds=[(0, None)] * len(terms)).x
    return dict(zip(terms, weights.round(2).tolist(), strict=True))


def fit_logistic(terms: list[str], values: np.ndarray, outcomes: np.ndarray, shares: np.ndarray) -> dict[str, float]:
    def loss(slopes):
        logits = values @ slopes
        total = shares @ np.logaddexp(0, np.where(outcomes, -logits, logits)) + 1e-4 * slopes @ slopes
        return total, (shares * (special.expit(logits) - outcomes)) @ values + 2e-4 * slopes

    bounds = [(None, None) if term.startswith("offset") or "*" in term else (0, None) for term in terms]
    slopes = optimize.minimize(loss, np.zeros(len(terms)), jac=True, bounds=bounds).x
    return dict(zip(terms, slopes.round(2).tolist(), strict=True))


def fit_confidence(closeness: list[str], all_cases: list[Case]) -> dict:
    terms = {"answerable": [*SHEET, *closeness, "nearest*rich"], "right": [*SHEET, *closeness, "lead"]}
    values, is_right = {part: [] for part in terms}, []
    for case in all_cases:
        draft = case.draft()
        answerer = case.builder.answerer(draft)
        rankings = [ranking for _, ranking in answerer.rankings(case.asked, Rules())]
        is_right.append(
            answerer.answers[np.concatenate([ranking.entries[:, 0] for ranking in rankings])] == case.wanted
        )
        for part in terms:
            values[part].append(design(terms[part], best_evidence(rankings), draft.traits.factors, case.wanted.shape))
    has_answer = np.concatenate([case.wanted >= 0 for case in all_cases])
    shares = np.concatenate([case.shares for case in all_cases])
    return {
        "answerable": fit_logistic(terms["answerable"], np.vstack(values["answerable"]), has_answer, shares),
        "right": fit_logistic(
            terms["right"], np.vstack(values["right"]), np.concatenate(is_right), shares * has_answer
        ),
    }


def fit_cutoffs(all_cases: list[Case]) -> list[list[float]]:
    outcomes = []
    for case in all_cases:
        answerer = case.builder.answerer(case.draft())
        numbers = answerer.content.answers_by_id
        replies = answerer.replies(case.asked, Rules(top=1, min_score=0))
        scores = np.array([reply.score if reply.id else 0 for reply in replies])
        outcomes.append((scores, np.array([numbers.get(reply.id, -2) for reply in replies]) == case.wanted))

    scores, is_right = map(np.concatenate, zip(*outcomes, strict=True))
    shares = np.concatenate([case.shares for case in all_cases])

    def pooled_precision(cutoff: float) -> float:
        is_answered = scores >= cutoff
        return shares @ (is_answered & is_right) / (shares @ is_answered or 1)

    cutoffs = np.arange(1, 1000) / 1000
    reached = np.array(list(map(pooled_precision, cutoffs)))
    curve = []
    for precision in PRECISIONS:
        lowest = cutoffs[reached >= precision + CAUTION * (1 - precision)].min(initial=0.999)
        curve.append([precision, round(max(precision - 0.4, float(lowest)), 3)])
    cutoff = dict(curve)[0.9]
    for case, (scores, is_right) in zip(all_cases, outcomes, strict=True):
        answered = case.shares * (scores >= cutoff)
        answerable = case.wanted >= 0
        print(
            f"  {case.name:<26} top-1 {is_right[answerable].mean():.3f}"
            f"  precision {answered @ is_right / (answered.sum() or 1):.3f}"
            f"  rightly answered {(is_right & (scores >= cutoff))[answerable].mean():.3f}",
            flush=True,
        )
    return curve


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for the built FAQs")
    parser.add_argument("--kinds", nargs="+", default=["none", "frozen", "tuned"])
    given = parser.parse_args()
    recipes = recipe.recipes()  # changed in place, so that each step builds on the one before
    for kind in given.kinds:
        print(kind, flush=True)
        all_cases = list(cases(kind, given.data, given.cache))
        has_encoder = kind != "none"
        recipes[kind]["weights"] = fit_weights(LEXICAL + DENSE * has_encoder, all_cases)
        recipes[kind] |= fit_confidence(["nearest", "lexical", *["centroid"] * has_encoder], all_cases)
        recipes[kind]["cutoffs"] = fit_cutoffs(all_cases)
        Path(recipe.__file__).with_suffix(".json").write_text(json.dumps(recipes, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
