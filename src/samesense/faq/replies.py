"""What an FAQ returns."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Suggestion:
    id: str
    question: str
    """The entry's phrasing that is closest to what was asked."""
    answer: str
    score: float
    """The confidence that this is the right entry. Entries compete for it."""
    relevance: float = 0.0
    """How alike the entry and the question are, from 0 to 1, whatever the other entries."""
    fields: dict[str, str] = field(default_factory=dict)
    """The sheet's other columns."""
    differs: str | None = None
    """Why the entry only looks like the question, such as "opposite: create / delete"."""


@dataclass(frozen=True)
class Reply:
    answer: str | None
    """None when the FAQ is unsure."""
    id: str | None
    score: float
    """Confidence in the best entry, from 0 to 1."""
    suggestions: list[Suggestion]
    """The nearest entries, best first, whether or not there is an answer."""
    choices: list[Suggestion] = field(default_factory=list)
    """Where there is no answer only because a few entries fit equally well: those, for the asker to choose among."""
    fields: dict[str, str] = field(default_factory=dict)
    """The answering entry's other columns."""
