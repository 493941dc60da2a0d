"""Which characters are Chinese, and how traditional ones fold to simplified ones."""

import re
from collections.abc import Mapping
from functools import cache

_HAN_RANGES = ((0x3007, 0x3007), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF))
HAN = "".join(f"{chr(first)}-{chr(last)}" for first, last in _HAN_RANGES)
"""The inside of a regular expression's character class."""
_HAN_RUN = re.compile(f"[{HAN}]+")

_TWO_SCRIPTS = dict(
    zip(
        "乾吒夥帐後徵拚捱摺於榘菸著薹藉袷覆醣麴瞭甚幺",
        "干咤伙账后征拼挨折于矩烟着苔借夹复糖曲了什么",
        strict=True,
    )
)
"""Traditional forms that simplified text also writes, with another meaning: 看著 is 看着, but 著作 stays."""
_ONLY_IN_WORDS = "甚幺帐覆"  # standing alone, these keep their own meaning in traditional text too
_AMBIGUOUS = re.compile(f"[{''.join(_TWO_SCRIPTS)}]")
_FOLD_AMBIGUOUS = str.maketrans(_TWO_SCRIPTS)
_REGIONAL_SPELLING = re.compile("(?<=[回答反])覆|覆(?=[核查])|藉(?=[口助由此])|(?<=[凭])藉|(?<=[饼])乾|甚(?=么)")
"""Regions' own spellings of a word, which the dictionary holds beside the usual one."""
_LISTED_IN_BOTH_FORMS = "於後夥著"  # the dictionary has 对於 beside 对于, so being in it proves nothing
_AUTHORSHIP = re.compile("著(?=[作名称者述录书])|(?<=[显名巨专原土编论卓昭译遗])著")
_CORRECTIONS = {"妳": "你", "么": "么", "麼": "么", "麽": "么", "馀": "余", "暱": "昵"}
"""Where OpenCC's table of single characters stops short, or reads 么 as 幺."""
_ACCOUNT = re.compile("(?<![蚊营幔纱])帐(?![篷蓬幕帘])")


def is_han(word: str) -> bool:
    code = ord(word[0])
    return code >= 0x3007 and any(first <= code <= last for first, last in _HAN_RANGES)


@cache
def simplified_forms() -> dict[str, str]:
    """The simplified form of each character that only traditional text writes."""
    from opencc import OpenCC

    originals = [chr(code) for first, last in _HAN_RANGES for code in range(first, last + 1)]
    text = "\n".join(originals)
    for variant in ("tw2s", "hk2s"):
        text = OpenCC(variant).convert(text)
    step = dict(zip(originals, text.split("\n"), strict=True))
    step |= {character: character for character in _TWO_SCRIPTS} | _CORRECTIONS
    forms = {}
    for original in originals:
        chain = [original]
        following = step[original]
        while following not in chain:
            chain.append(following)
            following = step.get(following, following)
        # Where a chain closes on itself, every member gets the same form.
        form = min(chain[chain.index(following) :])
        if form != original:
            forms[original] = form
    return forms


def one_spelling_of_account(text: str) -> str:
    """帐号 and 账号 are one word, and people write both."""
    return _ACCOUNT.sub("账", text) if "帐" in text else text


class Simplifier:
    """Traditional Chinese to simplified. Simplified text stays as it is written."""

    def __init__(self, forms: Mapping[str, str]) -> None:
        self._forms = str.maketrans(dict(forms))

    def __call__(self, text: str) -> str:
        folded = text.translate(self._forms)
        if not _AMBIGUOUS.search(folded):
            return folded
        is_traditional = folded != text
        if is_traditional:
            folded = one_spelling_of_account(folded)
        folded = _REGIONAL_SPELLING.sub(lambda found: _TWO_SCRIPTS[found[0]], folded)
        return _HAN_RUN.sub(lambda run: _settle_ambiguous(run[0], is_traditional=is_traditional), folded)


def _settle_ambiguous(run: str, *, is_traditional: bool) -> str:
    """A character stays where it is part of a word as written. Otherwise it folds if that makes a word, or if the
    rest of the text is traditional. In doubt it stays: 於 alone may be the surname."""
    folded = run.translate(_FOLD_AMBIGUOUS)
    if folded == run:
        return run
    as_written, as_folded = _word_lengths(run), _word_lengths(folded)
    settled = list(run)
    for found in _AMBIGUOUS.finditer(run):
        character, at = found[0], found.start()
        if character in _LISTED_IN_BOTH_FORMS:
            belongs = bool(_AUTHORSHIP.match(run, at))
        else:
            belongs = as_written[at] > 1
        makes_a_word = max(as_written[at], as_folded[at]) > 1
        if not belongs and (makes_a_word or (is_traditional and character not in _ONLY_IN_WORDS)):
            settled[at] = folded[at]
    return "".join(settled)


def _word_lengths(run: str) -> list[int]:
    """For each character, the length of the dictionary word that it stands in."""
    import rjieba

    return [len(word) for word in rjieba.cut(run, hmm=False) for _ in word]
