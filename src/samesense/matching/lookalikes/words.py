"""The classes of words that the check knows. The lists are model-written."""

from collections import defaultdict
from functools import cache
from importlib.resources import files

from samesense.text.remembering import Remembered

Side = tuple[int, int]
"""A line of contrasts.txt, and one of its sides."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATORS = _words(
    "not n't no never cannot without unable neither nor nothing none cant dont wont didnt doesnt isnt arent wasnt "
    "werent hasnt havent hadnt couldnt wouldnt shouldnt aint"
)
NEGATING_PREFIXES = "un", "in", "im", "il", "ir", "dis", "de", "non"
TROUBLE = _words(
    "fail failure problem trouble issue error wrong miss lose forget declin reject refus broken stuck block delay "
    "wait pend stop lack 失败 错误 问题 异常 故障 忘记 忘 丢 丢失 拒绝 禁止 限制"
)
"""Stems that say "not" in another way."""
FUNCTION_WORDS = _words(
    "a an the this that these those i me my mine we us our you your it its they them their he she his her am is are "
    "was were be been being do does did done have has had having can could will would shall should may might must ca "
    "wo 's 're 've 'll 'd 'm how what why when where which who whom to of in on at by for with from into about as and "
    "or but if so then than there here any some just still yet even ever also really able get got please "
    "的 了 是 我 你 他 她 它 们 这 那 个 在 有 能 会 要 想 可 以 怎 么 样 如 何 什 为 啥 咋 哪 里 儿 请 问 "
    "下 就 都 也 还 又 才 和 与 或 及 跟 把 被 给 吗 呢 得 地 着 过 法 否"
)
ARTICLES = _words("a an the my your our his her their")
DIRECTIONS = _words("from to into 从 到 向 给")
SYMMETRIC_LINKS = _words("and or vs versus with between the a an , / & + 和 与 或 及 跟 同 还是 或者 以及 的 对比")
"""What may stand between two words that can change places freely."""
CLAUSE_LINKS = _words("but and while whereas though although 但 但是 可是 却 而 不过")
PASSIVE = _words("by 被 由")
PARTICLES = _words("on off in out up down")
_IRREGULAR = dict(
    pair.split(">")
    for pair in _words(
        "sent>send bought>buy sold>sell lost>lose forgot>forget forgotten>forget froze>freeze frozen>freeze "
        "withdrew>withdraw withdrawn>withdraw hid>hide hidden>hide began>begin begun>begin lent>lend won>win came>come "
        "went>go gone>go took>take taken>take made>make found>find gave>give given>give seen>see saw>see children>child"
    )
)
_UNSTEMMED = _words("personal individual internal international evening existing incoming outgoing maximize minimize")
"""Their stems are other words."""


def _stem(word: str) -> str:
    if not word.isascii() or word in _UNSTEMMED or word.endswith(("er", "ee")):  # a seller is not the act of selling
        return word
    from snowballstemmer import stemmer  # its objects keep state, so threads cannot share one

    return str(stemmer("english").stemWord(_IRREGULAR.get(word, word)))


stem = Remembered(_stem).__getitem__


@cache
def contrasts() -> dict[str, list[Side]]:
    """By term, with each English word as its stem."""
    sides: dict[str, list[Side]] = defaultdict(list)
    lines = (files(__package__) / "contrasts.txt").read_text("utf-8").splitlines()
    for number, line in enumerate(lines):
        for side, terms in enumerate([] if line.startswith("#") else line.split(" / ")):
            for term in terms.split(", "):
                sides[" ".join(map(stem, term.split()))].append((number, side))
    return dict(sides)
