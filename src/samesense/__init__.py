"""Learn which short texts match, in Chinese and English."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from samesense.errors import InputError, missing_package

if TYPE_CHECKING:
    from samesense.comparison.api import compare
    from samesense.duplicates.api import Groups, dedupe
    from samesense.encoders.protocol import Encoder
    from samesense.faq.model import Faq
    from samesense.faq.replies import Reply, Suggestion
    from samesense.linking.api import match
    from samesense.matching.matcher import Matcher, load
    from samesense.pulling import from_pretrained
    from samesense.search.hits import Hit
    from samesense.search.index import Index
    from samesense.training.api import train
    from samesense.training.augment.hard_negatives import hard_negatives

__all__ = [
    "Encoder",
    "Faq",
    "Groups",
    "Hit",
    "Index",
    "InputError",
    "Matcher",
    "Reply",
    "Suggestion",
    "compare",
    "dedupe",
    "from_pretrained",
    "hard_negatives",
    "load",
    "match",
    "train",
]

# Imported on first use, so that a program that only scores never pays for torch.
_HOMES = {
    "Faq": "faq.model",
    "Groups": "duplicates.api",
    "Hit": "search.hits",
    "Index": "search.index",
    "Encoder": "encoders.protocol",
    "from_pretrained": "pulling",
    "Matcher": "matching.matcher",
    "Reply": "faq.replies",
    "Suggestion": "faq.replies",
    "compare": "comparison.api",
    "hard_negatives": "training.augment.hard_negatives",
    "dedupe": "duplicates.api",
    "match": "linking.api",
    "load": "matching.matcher",
    "train": "training.api",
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
