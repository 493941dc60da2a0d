"""Greetings and thanks around a question, which say nothing about what is asked."""

import re

_BREAK = r"[\s,.!?:;~，。！？：；、～…-]"
_END_OF_WORD = r"(?![\w'’-])"
_OPENING = re.compile(
    rf"""(?:{_BREAK}*(?:
        (?: (?:hi+|hello+|hey+|hiya|greetings|good\ (?:morning|afternoon|evening|day))
            (?:\ (?:there|team|all|everyone|guys|folks|sir|madam|support))? (?!\ (?:world|kitty|fi|res)\b)
          | dear\ (?:sir|madam|team|support(?:\ team)?) | excuse\ me | sorry\ to\ (?:bother|trouble)\ you
          | (?:just\ )?(?:a\ )?quick\ question | i\ have\ a\ question(?=[,.:])
          | (?:(?:can|could)\ you\ )?(?:please\ )?(?:tell\ me|let\ me\ know)(?=\ (?:how|what|why|when|where|which)\b)
          | please\ help(?:\ me)?(?=[,.!:]) | please | pls | plz
        ){_END_OF_WORD}
      | (?:客服|老[师師]|小姐姐)?[你您][们們]?好[啊呀]?(?![像吗嗎]) | (?:早上|上午|中午|下午|晚上)好 | 哈[喽啰囉] | 嗨
      | [亲親](?=[,，!！\s]) | 在[吗嗎不](?=[,，?？!！\s]) | 不好意思 | 打[扰擾](?:一下|了|下)
      | (?:我)?(?:想|要)?(?:麻[烦煩]|[请請])?(?:[问問]|咨[询詢]|諮詢|[请請]教)(?:一下|下(?![单單载載午周个個月]))
      | (?:我)?(?:想)?[请請][问問] | 我想[问問](?![题題]) | 麻[烦煩][你您]?(?=[帮幫告,，])
    ))+{_BREAK}*""",
    re.VERBOSE | re.IGNORECASE,
)
_CLOSING = re.compile(
    rf"""(?:(?:
        (?<![\w'’-]) (?<!say\ ) (?:
            (?:many\ )?(?:thanks|thank\ you|thank\ u|thx)(?:\ (?:a\ lot|so\ much|very\ much))?
            (?:\ (?:in\ advance|for\ your\ help))? | cheers | (?:best|kind)\ regards
          | please(?:\ help(?:\ me)?)? | pls | plz
        )
      | (?:非常|十分|万分)?(?:[谢謝][谢謝]|多[谢謝]|感[谢謝])[你您]?[们們]?[啦了啊哈]? | (?:辛苦|麻[烦煩])[你您]?[了啦]
    ){_BREAK}*)+$""",
    re.VERBOSE | re.IGNORECASE,
)
_MAY_CLOSE = re.compile(r"th[ax]|cheers|regards|pl[esz]|[谢謝苦烦煩]", re.IGNORECASE)
_TAIL = 60  # characters in which a closing is looked for


def without_courtesies(text: str) -> str:
    """A text that is nothing else stays as it is."""
    opening = _OPENING.match(text)
    core = text[opening.end() :] if opening else text
    tail = max(0, len(core) - _TAIL)
    closing = _CLOSING.search(core, tail) if _MAY_CLOSE.search(core, tail) else None
    if closing:
        core = core[: closing.start()].rstrip(" \t\r\n,，、")
    return core if any(map(str.isalnum, core)) else text
