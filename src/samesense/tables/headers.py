"""What column names mean, in English and Chinese."""

import re
import unicodedata

_ROLES = {
    "left": "left query question anchor premise post prompt context q 问题 问句 提问 查询 标准问 标准问题 前提",
    "right": "right answer response reply candidate passage document doc hypothesis positive positives pos"
    " documents docs passages candidates sentence a"
    " 答案 回答 回复 候选 相似问 相似问题 假设 正例",
    "label": "label labels scores target gold goldlabel quality isduplicate duplicate match ismatch same similar"
    " similarity score grade rating relevance relatedness judgment judgement class y"
    " 标签 標籤 标注 是否相似 是否匹配 相似度 分数 得分",
    "text": "text texts utterance phrasing sentence question query title content 文本 句子 问题 问句 问法 内容",
    "answer": "answer answers answertext response reply solution a"
    " 答案 回答 回复 解答 答复 标准答案 标准回答 答案内容 回复内容 回答内容",
    "group": "group intent category cluster entry faq class label 意图 类别 分类 分组 标签",
}
ROLES = {role: frozenset(names.split()) for role, names in _ROLES.items()}
_KNOWN = frozenset().union(*ROLES.values())
_TEXT_NAMES = ROLES["text"] | ROLES["left"] - {"left"} | ROLES["right"] - {"right", "positive"}
_TRADITIONAL = str.maketrans("問題詢標準選復覆設負籤簽註數內圖類別組號編", "问题询标准选复复设负签签注数内图类别组号编")
_STEMS = "sentence|sent|text|question|query|string|title|utterance|q|s|t|句子|问题|问句|文本|语句"
_NUMBERED = re.compile(rf"(?:{_STEMS})(?:[12一二]|(?<=..)[ab]|left|right)|[12](?:{_STEMS})")
_NOTE = re.compile(r"(?<=\S)\s*[(（\[【][^()（）\[\]【】]{2,}[)）\]】][\s*]*$")
NEGATIVES = re.compile(r"(?:hard)?neg(?:ative)?s?\d*|负例\d*")
_ID = re.compile(r"(?i:(?:^|[\W_])[a-z]?(?:id|idx|index|uuid)\d?$|^unnamed|^(?:row|no\.?|#)$)|[a-z]I[Dd]$|序号|编号")


def without_note(name: str) -> str:
    """A template's "question (required)" is "question"."""
    return _NOTE.sub("", name).strip() or name


def header_key(name: str) -> str:
    folded = unicodedata.normalize("NFKC", without_note(name[:200])).casefold().translate(_TRADITIONAL)
    return re.sub(r"[\W_]", "", folded)


def is_id(name: str) -> bool:
    return len(name) <= 200 and len(name.split()) <= 2 and bool(_ID.search(name.strip()))


def is_row_counter(name: str) -> bool:
    """An id that changes when rows move."""
    return bool(re.fullmatch(r"row|no|index|idx|unnamed\d*|序号|", header_key(name)))


def side_of(name: str) -> str | None:
    """ "left" for names like `sentence1` or `text_a`, "right" for their partners."""
    if not _NUMBERED.fullmatch(key := header_key(name)):
        return None
    return "left" if re.search("^1|[1一a]$|left$", key) else "right"


def names_text(name: str) -> bool:
    key = header_key(name)
    is_word = len(key) > 1 and name.strip()[-1].isalnum()
    return is_word and not _TEXT_NAMES.isdisjoint({key, key.removesuffix("s")})


def is_known(name: str) -> bool:
    key = header_key(name)
    return key in _KNOWN or bool(NEGATIVES.fullmatch(key)) or side_of(name) is not None or is_id(name)
