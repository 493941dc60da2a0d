"""Which punctuation is a sign with a meaning, and which capitals are more than ordinary case.

`-$50`, `O-`, `[]` and `-D` say something that `$50`, `O`, `{}` and `-d` do not. Such a sign is marked by writing it
at full width, a form that no folded text has, so that it is never dropped as punctuation.
"""

import re

import regex

from samesense.text.scripts import HAN

MINUS = "−"
_MARKED = {code: code + 0xFEE0 for code in map(ord, ",.!?;:'\"`~()[]{}_")} | {ord("-"): ord(MINUS)}

_SIGN = regex.compile(
    r"""
    # Minus, options and ranges. The hyphen of "covid-19" or "e-mail" is punctuation.
      (?<!{letter}|-) - (?=\p{{Sc}}?\.?\d)
    | (?<!{letter}|[\d-]) --? (?=[a-z])
    | (?<=\d\ ?) [-~] (?=\ ?\d)
    | (?<=\d|(?<!{letter})[a-z]{{1,3}}) (?<!{not_a_grade}) --? (?!{letter}|[\d-])
    | ~ (?=[\d\p{{Sc}}]) | (?<!\S) ~ (?=[a-z])
    # Feet and inches, unless they close a quotation.
    | (?<=\d) (?<! (?<!{letter}|\d) " [^"]{{1,200}}) " | (?<=\d) (?<! (?<!{letter}|\d) ' [^']{{1,200}}) ' (?!s\b)
    # Brackets that hold no prose: a loss in accounts, an interval, a call.
    | \( [-\p{{Sc}}\d.,%\ ]{{0,40}} \) | (?<=[a-z\d]) \( \w{{1,20}} \) | [\[\]{{}}_]
    # Operators, hidden files and editor commands.
    | (?<![\w!?.]) !+ (?=[a-z(]) | [-:~?](?==) | -(?=>) | (?<=<)- | :: | \?\.(?=[a-z])
    | (?<![^\s(]) \.\.? (?=[a-z*]) | (?<=\ ) \.\. (?!\S) | (?<!\S) :[a-z]+!?
    # Faces.
    | [:;=] ['-]? (?: [()]+ | [dp] ) (?!{letter}|\d) (?<!\([^()]{{0,200}}[^\s()][:;]\))
    # Punctuation that is talked about.
    | (?<=["'`「]) {stop}{{1,3}} (?=["'`」])
    | (?<=\b(?:the|between|of)\ ) {stop}{{1,3}} (?=\ )
    | (?<!\S) {stop}{{1,3}} (?=\ (?:means?|operator|symbol|sign|character)\b | \ ?(?:是什么|什么意思|符号|表示))
    """.format(
        letter=rf"[\p{{L}}--[{HAN}]]",
        stop="[-,.!?;:~()]",
        not_a_grade=r"\b(?:hi|hey|so|no|yes|ok|me|it|you|and|but|now|too)",
    ),
    regex.VERBOSE | regex.VERSION1 | regex.IGNORECASE,
)
_CANDIDATE = re.compile(rf"""[-~()\[\]{{}}_:;=",.!?'](?<![A-Za-z]'(?=[A-Za-z]))(?<!\w[,.!?](?=[ {HAN}]|$))""")
"""Where `_SIGN` is worth trying: not at an apostrophe, nor at the end of a clause."""
_ADDRESS = re.compile(r"""(?<![!-~])([("'`]*+)(?=[!-~]*?[/\\@=])([!-~]*[^\s,.!?;:)"'`\x80-\U0010ffff])""")
_MAY_HOLD_AN_ADDRESS = re.compile(r"[/\\@=]")
_PUNCTUATION = re.compile(r"""(?<!\d)[,.:]|[,.:](?!\d)|[-?;'"`~()\[\]{}_]|!(?!=)""")
"""All that may be dropped, which leaves out what stands inside a number."""

_MEANINGFUL_CASE = re.compile(
    r"""(
      (?<![A-Za-z]) (?: [KMGT]i?b | kB | [KMG]Bps | m(?:W|Wh|V|A|Hz|J|N|M|Pa|Ω) ) (?![A-Za-z])  # bits; milli
    | (?<![A-Za-z\d-]) - [A-Za-z]{1,3} (?![A-Za-z])                                            # options
    | (?<!\d) [%\\] [A-Z] (?![A-Za-z])                                                         # format codes
    | (?: (?<=[A-Za-z]\.[A-Za-z]{2}) | (?<=\.com|\.org|\.net|\.COM|\.ORG|\.NET) | (?<![^\s~.]) ) / [!-~]+  # paths
    )""",
    re.VERBOSE,
)
_MAY_NEED_CASE = re.compile(r"[-%\\/kKMGTm](?:(?<=[-%\\/])|(?<=[KMGT])i?b|[A-ZΩ])")


def is_ordinary(string: str) -> bool:
    """Whether a string between spaces has no sign, whatever stands around it."""
    return string.isprintable() and not _CANDIDATE.search(string) and not _MAY_HOLD_AN_ADDRESS.search(string)


def mark_signs(text: str) -> str:
    if _MAY_HOLD_AN_ADDRESS.search(text):  # an address, a path or an assignment keeps everything inside it
        text = _ADDRESS.sub(lambda address: address[1] + _marked(address[2]), text)
    pieces = []
    done = 0
    for candidate in _CANDIDATE.finditer(text):
        sign = _SIGN.match(text, candidate.start()) if candidate.start() >= done else None
        if sign:
            pieces += [text[done : sign.start()], _marked(sign[0])]
            done = sign.end()
    return "".join([*pieces, text[done:]]) if pieces else text


def _marked(signs: str) -> str:
    return _PUNCTUATION.sub(lambda sign: sign[0].translate(_MARKED), signs)


def fold_case(text: str) -> str:
    """Lower case, except in a unit, an option or a path, where case changes the meaning."""
    if not _MAY_NEED_CASE.search(text):
        return text.lower()
    parts = _MEANINGFUL_CASE.split(text)
    parts[::2] = [part.lower() for part in parts[::2]]
    return "".join(parts)
