"""Learn which short texts match, in Chinese and English."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from samesense.errors import InputError
    from samesense.matcher import Hit, Matcher, load
    from samesense.training.job import train

__all__ = ["Hit", "InputError", "Matcher", "load", "train"]

# Imported on first use, so that a program that only scores never pays for torch.
_HOMES = {"Hit": "matcher", "InputError": "errors", "Matcher": "matcher", "load": "matcher", "train": "training.job"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'samesense' has no attribute {name!r}")
    return getattr(import_module(f"samesense.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
