"""Which characters are Chinese, and how their traditional forms fold to simplified ones."""

from functools import cache

_HAN_RANGES = ((0x3007, 0x3007), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF))
HAN = "".join(f"{chr(first)}-{chr(last)}" for first, last in _HAN_RANGES)
"""The inside of a regular expression's character class."""

# OpenCC keeps these apart, as both forms exist in simplified text, but regions spell the same words with them.
_REGIONAL = {"著": "着", "帐": "账", "妳": "你", "覆": "复", "瞭": "了", "藉": "借", "乾": "干", "甚": "什"}
_REGIONAL["幺"] = "么"  # its table for Taiwan reads 么 as 幺, which would make 怎么 a word that no one writes


def is_han(word: str) -> bool:
    code = ord(word[0])
    return code >= 0x3007 and any(first <= code <= last for first, last in _HAN_RANGES)


@cache
def simplified_forms() -> dict[str, str]:
    """Each traditional character's simplified form.

    The fold goes by character, not by phrase: a phrase table would fold a character one way or another depending on
    its neighbours, and so on stray spaces.
    """
    from opencc import OpenCC

    originals = [chr(code) for first, last in _HAN_RANGES for code in range(first, last + 1)]
    text = "\n".join(originals)
    for variant in ("tw2s", "hk2s"):
        text = OpenCC(variant).convert(text)
    step = dict(zip(originals, text.translate(str.maketrans(_REGIONAL)).split("\n"), strict=True))
    forms = {}
    for original in originals:
        trail = [original]
        while (following := step.get(trail[-1], trail[-1])) not in trail:
            trail.append(following)
        # Follow a chain to its end; where it closes on itself, every member gets the same form.
        if (form := min(trail[trail.index(following) :])) != original:
            forms[original] = form
    return forms
