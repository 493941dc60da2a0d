"""A page of sections: one file that loads nothing and runs no script."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files

from jinja2 import Template
from matplotlib.figure import Figure

from samesense.matching.metrics import Metrics, shown
from samesense.report import figures


@dataclass(frozen=True)
class Section:
    title: str
    note: str = ""
    figure: Figure | None = None
    rows: Sequence[Sequence[object]] = ()
    """A table, header first."""
    shades: Sequence[Sequence[float]] = field(default_factory=list)
    wide: bool = False
    stacks: bool = False
    """On a narrow screen, a row's cells stand one below another."""

    @property
    def image(self) -> str | None:
        return b64encode(figures.saved(self.figure, "svg")).decode() if self.figure else None


def figures_section(metrics: Metrics) -> Section:
    return Section("Figures", rows=[list(metrics), list(map(shown, metrics.values()))], wide=True, stacks=True)


def page(title: str, sections: Sequence[Section], notes: Sequence[str] = ()) -> bytes:
    template = Template(files(__package__).joinpath("page.html").read_text("utf-8"), autoescape=True)
    return str(template.render(title=title, sections=sections, notes=notes)).encode("utf-8", "backslashreplace")
