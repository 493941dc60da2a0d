"""Learn which short texts match, in Chinese and English."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from samesense.errors import InputError, missing_package

if TYPE_CHECKING:
    from samesense.comparison.job import compare
    from samesense.duplicates import Groups, dedupe
    from samesense.faq.desk import Faq, Reply, Suggestion
    from samesense.matcher import Hit, Matcher, load
    from samesense.training.job import train
    from samesense.training.mining import hard_negatives

__all__ = [
    "Faq",
    "Groups",
    "Hit",
    "InputError",
    "Matcher",
    "Reply",
    "Suggestion",
    "compare",
    "dedupe",
    "hard_negatives",
    "load",
    "train",
]

# Imported on first use, so that a program that only scores never pays for torch.
_HOMES = {
    "Faq": "faq.desk",
    "Groups": "duplicates",
    "Hit": "matcher",
    "Matcher": "matcher",
    "Reply": "faq.desk",
    "Suggestion": "faq.desk",
    "compare": "comparison.job",
    "hard_negatives": "training.mining",
    "dedupe": "duplicates",
    "load": "matcher",
    "train": "training.job",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'samesense' has no attribute {name!r}")
    try:
        return getattr(import_module(f"samesense.{_HOMES[name]}"), name)
    except ModuleNotFoundError as error:
        error.add_note(missing_package(error))
        raise


def __dir__() -> list[str]:
    return __all__
