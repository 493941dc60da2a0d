"""Small data and tiny models that the tests share."""

import re
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

import samesense
from samesense.example.help_desk import questions
from samesense.nets.catalogue import CATALOGUE

CASES = Path(__file__).parent / "cases"
SAVED = Path(__file__).parent / "saved"
FRUIT = ["apple", "pear", "plum", "mango", "苹果", "香蕉"]
FILLER = ["please", "today", "maybe", "buy", "some", "fresh", "今天", "我们", "想要", "not", "5"]
_TINY = {"word_dim": 12, "character_dim": 4, "hidden": 24, "maps": 16, "units": 12, "projection": 12, "buckets": 2048}
_TINY |= {"skip_gram": False, "learning_rate": 0.01, "dropout": 0.05, "token_dropout": 0.02, "bf16": False}
_TINY |= {"trigrams": 100, "semantic": 16, "words": 30, "patches": 13, "patch_words": 16, "bottleneck": 16, "root": 48}
_TINY |= {"unfolding_steps": 150, "growth": 4}
SLOW_LEARNERS = {"arc1", "arc2", "senmlp", "urae", "diin", "transformer", "encoder"}
PRETRAINED = "transformer", "encoder"
_SCRATCH = TemporaryDirectory()


def tiny(net, **changes):
    return (
        {key: value for key, value in _TINY.items() if key in CATALOGUE[net].settings_class.model_fields}
        | ({"learning_rate": 0.002} if net in PRETRAINED else {})
        | changes
    )


def save_bert(folder, texts, **sizes):
    """A tiny BERT whose weights are random, so that only shared words make texts alike."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = re.findall(r"[a-z]+|\S", " ".join(texts).lower())
    vocabulary = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])
    BertTokenizer({word: at for at, word in enumerate(vocabulary)}).save_pretrained(folder)
    sizes = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16} | sizes
    torch.manual_seed(0)
    bert = BertModel(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=64, **sizes))
    with torch.no_grad():
        bert.embeddings.word_embeddings.weight[5:] *= 30
    bert.save_pretrained(folder)
    return folder


@cache
def fruit_bert():
    sizes = {
        "initializer_range": 0.1,
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "intermediate_size": 64,
        "hidden_dropout_prob": 0.0,
    }
    return save_bert(_SCRATCH.name, [*FRUIT, *FILLER, ", never kiwi"], attention_probs_dropout_prob=0.0, **sizes)


def start_of(net):
    return fruit_bert() if net in PRETRAINED else None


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
    epochs = 20 if net in SLOW_LEARNERS or task == "classify" else 4
    return samesense.train(
        data,
        dev=dev,
        net=net,
        settings=tiny(net),
        pretrained=start_of(net),
        epochs=epochs,
        baseline=False,
        threads=1,
        quiet=True,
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


NOT_EQUAL = [
    *(tuple(line.split("\t")) for line in (CASES / "results/not-equal.tsv").read_text("utf-8").splitlines()[1:]),
    ("it is -€7", "it is €7"),
    ("AB-血型能献血", "AB血型能献血"),
    ("H₂O is wet", "H2O is wet"),
    ("add 1½ cups", "add 11⁄2 cups"),
    ("use ls -R here", "use ls -r here"),
    ("参数-D是什么", "参数-d是什么"),
    ("open the .env file", "open the env file"),
    ("what does ; mean", "what does : mean"),
    ('type "?" here', 'type "!" here'),
    ("set a[0] here", "set a(0) here"),
    ("is __init__ run", "is init run"),
    ("wait 5~10 days", "wait 5 10 days"),
    ("format %M here", "format %m here"),
    ("see bit.ly/aB now", "see bit.ly/Ab now"),
    ("a 5 mA fuse", "a 5 MA fuse"),
    ("is x := 1 valid", "is x = 1 valid"),
    ("乾县在哪", "干县在哪"),
    ("die Maße", "die Masse"),
]
"""Pairs that differ by a sign, a capital or a character that carries meaning. Model-written."""


class LetterEncoder:
    """A user's own encoder: it counts letters."""

    def __init__(self, width=64):
        self.width = width

    def encode(self, texts):
        return [np.bincount([ord(letter) % self.width for letter in text], minlength=self.width) for text in texts]
