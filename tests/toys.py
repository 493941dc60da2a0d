"""Small data and tiny models that the tests share."""

from functools import cache
from random import Random

import samesense
from samesense.example.help_desk import questions
from samesense.nets.catalogue import CATALOGUE

FRUIT = ["apple", "pear", "plum", "mango", "苹果", "香蕉"]
FILLER = ["please", "today", "maybe", "buy", "some", "fresh", "今天", "我们", "想要", "not", "5"]
_TINY = {"word_dim": 12, "character_dim": 4, "hidden": 24, "maps": 16, "units": 12, "projection": 12, "buckets": 2048}
_TINY |= {"skip_gram": False, "learning_rate": 0.01, "dropout": 0.05, "token_dropout": 0.02, "bf16": False}


def tiny(net, **changes):
    return {key: value for key, value in _TINY.items() if key in CATALOGUE[net].settings_class.model_fields} | changes


def sentence(rng, *words):
    words = [*words, *rng.choices(FILLER, k=rng.randint(1, 4))]
    return " , ".join(rng.sample(words, len(words)))


def fruit_pairs(count, seed=0):
    """Two texts match when they name the same fruit."""
    rng = Random(seed)
    pairs = []
    for row in range(count):
        first, second = rng.sample(FRUIT, 2)
        pairs.append((sentence(rng, first), sentence(rng, first if row % 2 else second), row % 2))
    return pairs


def task_pairs(task, count, seed=0):
    pairs = fruit_pairs(count, seed)
    if task == "grade":
        return [(a, b, 1 + 3 * label + row % 3 / 2) for row, (a, b, label) in enumerate(pairs)]
    if task == "classify":
        rejected = [(a, f"{b} never", "refused") for a, b, _ in pairs[::3]]
        return [(a, b, "same" if label else "other") for a, b, label in pairs] + rejected
    return [(a, b) for a, b, label in pairs if label] if task == "rank" else pairs


@cache
def tiny_matcher(net="lexical", task="paraphrase"):
    data, dev = task_pairs(task, 1200), task_pairs(task, 200, seed=1)
    epochs = 20 if net.startswith("arc") or task == "classify" else 4
    return samesense.train(
        data, dev=dev, net=net, settings=tiny(net), epochs=epochs, baseline=False, threads=1, quiet=True
    )


def write_tsv(path, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")
    return path


SHEET = [
    {"question": "How do I reset my password?", "answer": "Use the link on the login page."},
    {"question": "When is the filing deadline?", "answer": "On 31 March."},
    {"question": "Where is my tax refund?", "answer": "Refunds take ten days."},
    {"question": "怎么开发票", "answer": "在发票页面申请。"},
    {"question": "Can I pay by credit card?", "answer": "Yes, with a fee."},
]


def intents(count=12):
    """Phrasings of the example's first intents: most to build from, and the rest to ask."""
    rows = [(row["text"], row["intent"]) for row in questions()[: 30 * count]]
    return [row for at, row in enumerate(rows) if at % 5 != 2], rows[2::5]
