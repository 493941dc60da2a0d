"""Labelled pairs from the bundled questions, and the new texts that the demo scores."""

import csv
from collections import defaultdict
from importlib.resources import files
from random import Random

Pair = tuple[str, str, str]
NOTICE = "The example is a fictional tax help desk. It is model-written and model-labelled, and is not tax advice."
NEW_PAIRS = [
    ("怎么开发票", "发票如何开具"),
    ("怎么开发票", "忘記密碼了怎麼登錄"),
    ("When will my refund arrive?", "how long does the tax refund take"),
    ("When will my refund arrive?", "How do I register for VAT?"),
]
QUERY = "I lost my invoice"
CANDIDATES = [
    "Can I pay in instalments?",
    "When is the filing deadline?",
    "What can I do about a lost invoice?",
    "Which expenses can I deduct?",
    "I forgot my password",
]
NEW_QUESTIONS = ["开错了的发票要怎么作废", "how long until I get my refund?", "Which team won the football last night?"]
_HELD_OUT = 2  # phrasings of each intent in each language, for dev and again for test


def questions() -> list[dict[str, str]]:
    return list(csv.DictReader((files(__package__) / "questions.csv").read_text("utf-8").splitlines()))


def labelled_pairs() -> tuple[list[Pair], list[Pair], list[Pair]]:
    """Training, dev and test pairs. No question stands in two of them, and half of the non-matches are near-misses."""
    rng = Random(0)
    phrasings: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for row in questions():
        phrasings[row["language"], row["topic"], row["intent"]].append(row["text"])
    for texts in phrasings.values():
        rng.shuffle(texts)

    def pairs(part: slice, rounds: int) -> list[Pair]:
        found = []
        for key, texts in phrasings.items():
            others = [other for other in phrasings if other != key and other[0] == key[0]]
            near = [other for other in others if other[1] == key[1]]
            for text in texts[part]:
                partners = [partner for partner in texts[part] if partner != text]
                for partner in rng.sample(partners, rounds):
                    stranger = rng.choice(phrasings[rng.choice(rng.choice([near, others]))][part])
                    found += [(text, partner, "match"), (text, stranger, "different")]
        return found

    return pairs(slice(2 * _HELD_OUT, None), 5), pairs(slice(_HELD_OUT), 1), pairs(slice(_HELD_OUT, 2 * _HELD_OUT), 1)
