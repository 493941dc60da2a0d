"""Figures, drawn without pyplot so that no window opens and no global state changes."""

import io
from functools import cache
from typing import TYPE_CHECKING, Any

import noto_cjk_sans_otc
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, get_font
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from samesense.arrays import Floats
from samesense.matching.explanation import Explanation, Word
from samesense.matching.metrics import calibration_bins

if TYPE_CHECKING:
    from samesense.comparison.results import Result

_BLUE, _RED, _GREY = "#2563eb", "#dc2626", "#9ca3af"
_CELL = 0.34  # inches
_FONT = str(noto_cjk_sans_otc.FONT_PATH)


def saved(figure: Figure, kind: str) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format=kind, dpi=min(150, 4000 / max(figure.get_size_inches())), bbox_inches="tight")
    return stream.getvalue()


def _axes(x: str, y: str, size: tuple[float, float] = (4.4, 3.8)) -> tuple[Figure, Axes]:
    figure = Figure(size)
    axes = figure.add_subplot(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    return figure, axes


def precision_recall(targets: Floats, scores: Floats, threshold: float | None) -> Figure:
    from sklearn.metrics import precision_recall_curve

    figure, axes = _axes("recall", "precision")
    precision, recall, cuts = precision_recall_curve(targets, scores)
    axes.plot(recall[:-1], precision[:-1], color=_BLUE, drawstyle="steps-post")
    axes.axhline(float(targets.mean()), color=_GREY, linestyle="--", label="chance")
    if threshold is not None and (at := cuts.searchsorted(threshold)) < len(cuts):
        axes.plot(recall[at], precision[at], "o", color=_RED, label=f"threshold {threshold:g}")
    axes.set(xlim=(0, 1.01), ylim=(0, 1.02))
    axes.legend(frameon=False, loc="lower left")
    return figure


def precision_and_share(curve: list[tuple[float, float, float]], cutoff: float) -> Figure:
    """From falling cut-offs, each with the share answered and the precision."""
    figure, axes = _axes("share answered", "precision")
    axes.plot([share for _, share, _ in curve], [precision for _, _, precision in curve], color=_BLUE)
    answered = [point for point in curve if point[0] >= cutoff]
    if answered:
        axes.plot(*answered[-1][1:], "o", color=_RED, label=f"cut-off {cutoff:.2f}")
        axes.legend(frameon=False, loc="lower left")
    axes.set(xlim=(0, 1.01), ylim=(0, 1.02))
    return figure


def calibration(outcomes: Floats, scores: Floats, x: str, y: str) -> Figure:
    """Both lie between 0 and 1. A dot's area shows how many pairs its bin holds."""
    figure, axes = _axes(x, y)
    counts = np.bincount(bins := calibration_bins(scores))
    means = [np.bincount(bins, values)[counts > 0] / counts[counts > 0] for values in (scores, outcomes)]
    axes.plot([0, 1], [0, 1], color=_GREY, linestyle="--")
    axes.plot(*means, color=_BLUE, linewidth=1)
    axes.scatter(
        means[0], means[1], s=8 + 500 * counts[counts > 0] / counts.sum(), color=_BLUE, zorder=3, clip_on=False
    )
    axes.set(xlim=(0, 1), ylim=(0, 1))
    return figure


def quality_and_speed(results: "list[Result]", metric: str) -> Figure:
    figure, axes = _axes("pairs scored a second", metric, (8, 4.6))
    for result in results:
        if result.metrics and result.spread and result.pairs_a_second and (value := result.metrics[metric]) is not None:
            axes.errorbar(result.pairs_a_second, value, result.spread[metric], fmt="o", color=_BLUE, capsize=3)
            axes.annotate(
                _legible(result.net),
                (result.pairs_a_second, value),
                (6, 4),
                textcoords="offset points",
                **_lettering(9),
            )
    axes.set_xscale("log", base=2)
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
    axes.margins(0.12)
    return figure


def heat_map(explanation: Explanation) -> Figure:
    """The alignment, with each word's effect as a bar beside its row or above its column."""
    left, right, bar = explanation.left, explanation.right, 3
    figure = Figure((_CELL * (len(right) + bar) + 1, _CELL * (len(left) + bar) + 1))
    ratios = {"width_ratios": (len(right), bar), "height_ratios": (bar, len(left)), "wspace": 0.03, "hspace": 0.03}
    (above, corner), (grid, beside) = figure.subplots(2, 2, sharex="col", sharey="row", gridspec_kw=ratios)
    grid.imshow(explanation.weights, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    grid.set_yticks(range(len(left)), [_legible(word.text) for word in left], **_lettering(12))
    slanted = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    grid.set_xticks(range(len(right)), [_legible(word.text) for word in right], **_lettering(12), **slanted)
    reach = 1.1 * max(1e-3, *(abs(word.effect) for word in left + right))

    def bars(words: list[Word]) -> tuple[range, list[float], list[str]]:
        return range(len(words)), [w.effect for w in words], [_BLUE if w.effect > 0 else _RED for w in words]

    for draw, words in ((above.bar, right), (beside.barh, left)):
        places, effects, colours = bars(words)
        draw(places, effects, color=colours)
    above.set(ylim=(-reach, reach), ylabel="effect")
    beside.set(xlim=(-reach, reach), xlabel="effect")
    for axes, line, along in ((above, above.axhline, "x"), (beside, beside.axvline, "y")):
        line(0, color=_GREY, linewidth=0.8)
        axes.spines[:].set_visible(False)
        axes.tick_params(labelsize=8)
        axes.tick_params(along, length=0)
    corner.set_axis_off()
    verdict = "" if explanation.prediction is None else f", prediction {_legible(str(explanation.prediction))}"
    above.set_title(f"score {explanation.score:.3f}{verdict}; aligned by {explanation.source}", **_lettering(11))
    return figure


def _lettering(size: int) -> dict[str, Any]:
    """A user's text: in a font that has Chinese, and never read as mathematics between dollar signs."""
    return {"fontproperties": FontProperties(fname=_FONT, size=size), "parse_math": False}


def _legible(text: str) -> str:
    """A character that the font lacks, such as an emoji, is shown by its number."""
    shown = "".join(c if ord(c) in _glyphs() else f"U+{ord(c):X}" for c in text[:30])
    return shown + "…" * (len(text) > 30)


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(get_font(_FONT).get_charmap())
