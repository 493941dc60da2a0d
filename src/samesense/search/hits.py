"""What a ranking or a search returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hit:
    index: int
    """The candidate's place among those that were given, from 0."""
    text: str
    score: float
