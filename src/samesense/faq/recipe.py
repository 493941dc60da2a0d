"""The weights, the confidence and the cut-off that an FAQ starts with.

recipe.json holds them as fitted on the dev traffic of public FAQs, by benchmarks/faq_recipe.py. A sheet's own
phrasings are too unlike real questions to fit them on. Each number moves smoothly with the sheet, so one more row
changes little.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from samesense.faq.confidence import Confidence


@dataclass(frozen=True)
class Traits:
    """What decides a sheet's recipe. Each is from 0 to 1."""

    rich: float
    """0 with one phrasing an entry, a half with four, and near 1 with very many."""
    chinese: float
    """The share of its phrasings that are Chinese."""
    tuned: float | None
    """How far the encoder was tuned; None without an encoder."""
    unsuited: float
    """Above 0 where the encoder does clearly worse on the sheet than n-grams do, as in a language that it lacks."""

    @property
    def factors(self) -> dict[str, float]:
        """A number of the recipe may be scaled by one of these, which its name gives after an asterisk."""
        very_rich = self.rich**6  # a half with about 80 phrasings an entry
        return {"": 1.0, "rich": self.rich, "very_rich": very_rich, "poor": 1 - self.rich, "chinese": self.chinese}

    @property
    def shares(self) -> dict[str, float]:
        return {"none": 1.0} if self.tuned is None else {"frozen": 1 - self.tuned, "tuned": self.tuned}


@cache
def recipes() -> Any:
    return json.loads((files(__package__) / "recipe.json").read_bytes())


def starting_weights(traits: Traits) -> dict[str, float]:
    shares = {kind: share * (1 - traits.unsuited) for kind, share in traits.shares.items()}
    return _numbers("weights", traits, shares | {"none": shares.get("none", 0) + traits.unsuited})


def starting_confidence(traits: Traits, precision: float) -> Confidence:
    curves = {kind: recipes()[kind]["cutoffs"] for kind in traits.shares}
    cutoff = sum(share * np.interp(precision, *np.transpose(curves[kind])) for kind, share in traits.shares.items())
    answerable, right = (_numbers(part, traits, traits.shares) for part in ("answerable", "right"))
    return Confidence(answerable, right, round(float(cutoff), 4))


def _numbers(part: str, traits: Traits, shares: Mapping[str, float]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for kind, share in shares.items():
        given: Mapping[str, float] = recipes()[kind][part]
        for term, value in given.items():
            name, _, factor = term.partition("*")
            totals[name] = totals.get(name, 0.0) + share * traits.factors[factor] * value
    return {name: round(total, 4) for name, total in totals.items()}
