"""A matcher's config.json."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from samesense.arrays import Bools, Floats
from samesense.data.labels import Labels
from samesense.store import Files, own_version, to_json
from samesense.tables.table import LONGEST_TEXT
from samesense.tasks import Calibration
from samesense.text.batching import Limits

CONFIG = "config.json"
ScorerKind = Literal["net", "cross-encoder", "encoder", "tuned encoder", "mix"]


@dataclass(frozen=True, kw_only=True)
class TrainingRecord:
    """The defaults are for a model that samesense did not train."""

    finished: bool = True
    best_epoch: int = 0
    watched: list[float] = field(default_factory=list)
    """The watched dev metric after each epoch."""
    run: str | None = None
    """Stands for the data, net, settings and seed."""
    dev: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """The closing table."""


@dataclass(frozen=True, kw_only=True)
class Stage:
    """One part of a mix, and how its outputs join the logits of the parts before it."""

    net: str
    earlier_weight: float = 0.0
    weight: float = 1.0
    offset: float = 0.0
    sure_below: float | None = None
    sure_above: float | None = None
    """A pair whose `lean` is beyond these is not passed on to the next part."""

    def logits(self, earlier: Floats | float, outputs: Floats) -> Floats:
        logits: Floats = self.earlier_weight * earlier + self.weight * outputs.astype(np.float64) + self.offset
        return logits

    def is_sure(self, logits: Floats) -> Bools:
        low = -np.inf if self.sure_below is None else self.sure_below
        high = np.inf if self.sure_above is None else self.sure_above
        leaning = lean(logits)
        return (leaning <= low) | (leaning >= high)


def lean(logits: Floats) -> Floats:
    """A pair's logit, or its best class's lead over the second."""
    if logits.shape[1] == 1:
        return logits[:, 0]
    second, best = np.partition(logits, -2, axis=1)[:, -2:].T
    lead: Floats = best - second
    return lead


@dataclass(frozen=True, kw_only=True)
class MatcherConfig:
    net: str
    scorer: ScorerKind = "net"
    settings: dict[str, Any] = field(default_factory=dict)
    """Those of the net's own settings class; in a mix, of its first part's."""
    seed: int = 0
    labels: Labels
    samesense: str = field(default_factory=own_version)
    columns: dict[str, str] = field(default_factory=dict)
    """The training file's header names, by role."""
    parameters: int
    pretrained: str | None = None
    sizes: dict[str, Any] = field(default_factory=dict)
    """The net's `Sizes`, from which `--init` builds it again."""
    limits: Limits = field(default_factory=Limits)
    stages: list[Stage] = field(default_factory=list)
    """A mix's parts, the cheapest first."""
    calibration: Calibration = field(default_factory=Calibration)
    training: TrainingRecord = field(default_factory=TrainingRecord)

    def to_json(self) -> bytes:
        return to_json(asdict(self), 2)

    @classmethod
    def among(cls, files: Files) -> "MatcherConfig":
        saved = json.loads(files[CONFIG])
        saved.pop("inputs", None)  # format 1 has these two, which nothing read
        saved["limits"].pop("shortest", None)
        saved["limits"].setdefault("cells", LONGEST_TEXT**2)  # and it reads any two texts whole
        saved["stages"] = [Stage(**stage) for stage in saved.get("stages", ())]
        parts = {"labels": Labels, "limits": Limits, "calibration": Calibration, "training": TrainingRecord}
        return cls(**saved | {name: kind(**saved[name]) for name, kind in parts.items()})
