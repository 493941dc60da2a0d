"""The error that bad input raises, and the wording that messages share."""

import json
from collections.abc import Iterable


class InputError(ValueError):
    """A file, option or folder cannot be used. The message names the cause and the way out."""


def quote(value: object) -> str:
    """A user's value as it stands in a message: in quotes, short, and with control characters spelled out."""
    text = str(value)
    return json.dumps(text if len(text) <= 40 else text[:39] + "…", ensure_ascii=False)


def listing(values: Iterable[object], most: int = 8) -> str:
    """The first few values, and a count of the rest."""
    names = [str(value) for value in values]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def missing_package(error: ModuleNotFoundError) -> str:
    """What to tell a user of the torch-free install who asks for more than it holds."""
    module = (error.name or "").split(".")[0]
    if module in ("torch", "transformers", "matplotlib", "jinja2", "noto_cjk_sans_otc"):
        return f"this job needs {module} and the rest of the full install; in samesense's folder, run: pip install ."
    package = {"sklearn": "scikit-learn", "yaml": "pyyaml"}.get(module, module.replace("_", "-"))
    return f"this job needs {package}; run: pip install {package}"


def is_out_of_memory(error: BaseException) -> bool:
    """torch and ONNX Runtime say so only in their message."""
    signs = "can't allocate memory", "out of memory", "bad_alloc", "failed to allocate", "cannot allocate memory"
    signs_of_a_cap = "can't start new thread", "failed to map segment", "could not create a primitive"
    return isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in (*signs, *signs_of_a_cap))
