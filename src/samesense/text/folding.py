"""One form for what can be typed in several: width, quotation marks, spacing and the Chinese script."""

import re
import unicodedata
from collections.abc import Mapping

from samesense.text.scripts import HAN, Simplifier

_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufe0e\ufe0f\ufeff"
PLAIN_MARKS = str.maketrans("‘’ʼ“”„‐‑–—−", "'''\"\"\"-----", _INVISIBLE)
_UNUSUAL_MARK = re.compile(f"[{''.join(map(chr, PLAIN_MARKS))}]")
_RAISED_OR_LOWERED = re.compile("([²³¹¼-¾\u1d2c-\u1dbf\u2070-\u209f\u2150-\u215f\u2460-\u24ff]+)")
"""Unicode's compatibility form would make 10² into 102, and 1½ into 11⁄2."""
_STRAY_SPACE = re.compile(rf"(?<=[{HAN}]) | (?=[{HAN}])")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class Folding:
    def __init__(self, simplified: Mapping[str, str]) -> None:
        self._simplify = Simplifier(simplified)

    def __call__(self, text: str) -> str:
        """The text with its own spelling, case and punctuation."""
        if not text.isprintable():
            text = _CONTROL.sub(" ", text)
        if text.isascii():
            return " ".join(text.split())
        text = _one_width(text)
        if _UNUSUAL_MARK.search(text):
            text = text.translate(PLAIN_MARKS)
        text = " ".join(text.split())
        return self._simplify(_STRAY_SPACE.sub("", text) if " " in text else text)


def _one_width(text: str) -> str:
    if not _RAISED_OR_LOWERED.search(text):
        return unicodedata.normalize("NFKC", text)
    parts = _RAISED_OR_LOWERED.split(text)
    parts[::2] = [unicodedata.normalize("NFKC", part) for part in parts[::2]]
    return "".join(parts)
