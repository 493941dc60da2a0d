"""What a comparison finds."""

from dataclasses import dataclass

from samesense.tasks import TASKS


@dataclass(frozen=True)
class Result:
    """One net's figures, as means over its seeds. A net that failed has `error` and no figures."""

    net: str
    error: str | None = None
    seeds: int = 0
    metrics: dict[str, float | None] | None = None
    spread: dict[str, float | None] | None = None
    """Standard deviations over the seeds; None for a single seed."""
    dev: float | None = None
    """The metric that stopped training, on dev data. Choose by this, and the test figures stay honest."""
    parameters: int | None = None
    megabytes: float | None = None
    train_seconds: float | None = None
    pairs_a_second: float | None = None


@dataclass(frozen=True)
class Comparison:
    task: str
    results: list[Result]

    def table(self) -> list[list[str]]:
        """A header, then a row for each net."""
        task = TASKS[self.task]
        names = [name for name in task.metrics if name not in ("queries", "precision", "recall")]
        rows = [["net", *names, f"dev {task.watched}", "parameters", "MB", "training", "pairs/s"]]
        for found in self.results:
            if not (found.metrics and found.spread):
                rows.append([found.net, *[""] * (len(rows[0]) - 2), f"failed: {found.error}"])
                continue
            quality = [
                "undefined" if (mean := found.metrics[name]) is None
                else f"{mean:.3f}" + ("" if found.spread[name] is None else f" ± {found.spread[name]:.3f}")
                for name in names
            ]  # fmt: skip
            costs = f"{found.parameters:,}", f"{found.megabytes:.1f}", f"{found.train_seconds:,.0f} s"
            rows.append([found.net, *quality, f"{found.dev:.3f}", *costs, f"{found.pairs_a_second:,.0f}"])
        return rows
