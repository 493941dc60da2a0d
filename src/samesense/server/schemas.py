"""Requests, replies and their limits."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, PositiveInt
from starlette.exceptions import HTTPException

from samesense.data.labels import Label
from samesense.search.hits import Hit
from samesense.tables.table import LONGEST_TEXT

MOST_BYTES, MOST_RERANK_BYTES = 1 << 20, 8 << 20
MOST_ITEMS = 1000
MOST_WAITING = 64
"""Requests that may be scoring or queued for it."""
MOST_WORK = 200_000_000
"""The sum, over a request's pairs, of the two lengths in characters multiplied."""
LONGEST_SECONDS = 60
LONGEST_ALIGNED = 300
"""In characters: a reply grows as the product of the two lengths."""

Text = Annotated[str, Field(max_length=LONGEST_TEXT)]
_Value = str | bool | int | float
ShortText = Annotated[str, Field(max_length=LONGEST_ALIGNED)]


def check_work(pairs: Iterable[tuple[str, str]]) -> None:
    work = sum(len(left) * len(right) for left, right in pairs)
    if work > MOST_WORK:
        raise HTTPException(
            422,
            f"over a request's pairs, the two texts' lengths multiplied may add up to {MOST_WORK:,}, not {work:,}; "
            "send fewer or shorter texts at a time",
        )


class OwnRequest(BaseModel):
    """A caller who sends an unknown field believes that it has an effect. Others' protocols keep their own rules."""

    model_config = ConfigDict(extra="forbid")


class ScoreRequest(OwnRequest):
    pairs: list[tuple[Text, Text]] = Field(max_length=MOST_ITEMS)


class ScoreReply(BaseModel):
    scores: list[float] | list[list[float]]
    predictions: list[Label | None] | None


class Scale(BaseModel):
    low: float
    high: float
    threshold: float | None
    labels: list[Label]


class RankRequest(OwnRequest):
    query: Text
    candidates: list[Text] = Field(max_length=MOST_ITEMS)
    top: PositiveInt | None = None


class RankReply(BaseModel):
    hits: list[Hit]


class AskRequest(OwnRequest):
    question: Text
    top: int = Field(3, ge=1, le=100)
    filter: dict[str, _Value | list[_Value]] | None = Field(None, max_length=100)
    min_score: float | None = Field(None, ge=0, le=1)


class FeedbackRequest(OwnRequest):
    question: Text = Field(min_length=1)
    helpful: bool
    id: Text | None = Field(None, description="The entry that helped, or that did not.")


class AlignRequest(OwnRequest):
    left: ShortText
    right: ShortText


class Health(BaseModel):
    status: str
    kind: str
    task: str | None
    entries: int | None
    version: str | None = Field(default=None, description="An FAQ's, which changes whenever the FAQ does.")
