"""An FAQ's faq.json."""

import json
from dataclasses import asdict, dataclass, field

from samesense.faq.columns import NamedColumns
from samesense.faq.confidence import Confidence
from samesense.store import own_version, to_json


@dataclass(frozen=True, kw_only=True)
class FaqConfig:
    samesense: str = field(default_factory=own_version)
    encoder: str | None
    tuned: float = 0.0
    """How far the encoder has been tuned on the sheet, from 0 to 1."""
    lead_of_grams: float | None = None
    """Over the encoder before it was tuned. Afterwards the sheet can no longer show it."""
    precision: float
    columns: NamedColumns | None
    """None in format 1, which did not keep them."""
    weights: dict[str, float] = field(default_factory=dict)
    confidence: Confidence | None = None
    """None in format 1, whose own stands in `format1`."""
    held_out: dict[str, float] = field(default_factory=dict)
    """Figures on checked questions, each answered by an FAQ that had not learned it."""
    conflicts: list[list[str]] = field(default_factory=list)
    confusable: list[list[str]] = field(default_factory=list)
    format1: dict[str, list[float] | float] | None = None

    def to_json(self) -> bytes:
        return to_json(asdict(self), 2)

    @classmethod
    def from_json(cls, content: bytes) -> "FaqConfig":
        saved = json.loads(content)
        if "columns" not in saved:
            return cls(**saved | {"columns": None, "confidence": None, "format1": saved["confidence"], "held_out": {}})
        return cls(**saved | {"confidence": Confidence(**saved["confidence"])})
