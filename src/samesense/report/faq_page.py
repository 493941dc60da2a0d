"""The report on an FAQ."""

from collections.abc import Sequence
from pathlib import Path

from samesense.faq.evaluation import FaqEvaluation, Result
from samesense.report import figures
from samesense.report.html import Section, figures_section, page

_MISTAKES, _CONFUSIONS = 1000, 20


def faq_page(evaluation: FaqEvaluation, cutoff: float, notes: Sequence[str]) -> bytes:
    curve = figures.precision_and_share(evaluation.precision_curve(), cutoff)
    confusions = evaluation.confusions()[:_CONFUSIONS]
    advice = "Add phrasings that tell these apart, or merge them." if confusions else "There are none."
    mistakes = [result for result in evaluation.results if result.is_mistake]
    wrong = sorted((r for r in mistakes if r.outcome != "missed"), key=lambda result: -result.reply.score)
    sections = [
        figures_section(evaluation.metrics),
        Section("Precision against the share answered", "What each cut-off would give.", curve),
        Section("Entries most confused", advice, rows=[("expected", "came first", "times"), *confusions], stacks=True),
        _mistakes("Wrong answers", wrong),
        _mistakes("Declined, though the FAQ has an answer", [r for r in mistakes if r.outcome == "missed"]),
    ]
    return page(f"FAQ on {Path(evaluation.name).name}", sections, notes)


def _mistakes(title: str, results: Sequence[Result]) -> Section:
    rows = [
        (result.row, result.question, result.expected or "no answer", result.nearest, round(result.reply.score, 3))
        for result in results[:_MISTAKES]
    ]
    note = "" if results else "There are none."
    if len(results) > _MISTAKES:
        note = f"{_MISTAKES:,} of {len(results):,}; --output lists them all."
    return Section(
        title, note, rows=[("row", "question", "expected", "nearest", "score"), *rows], wide=True, stacks=True
    )
