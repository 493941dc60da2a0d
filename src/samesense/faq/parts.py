"""The parts of an FAQ that an update leaves as they are: its segmenter, its encoder and its matcher."""

import json
from collections.abc import Sequence

import numpy as np

from samesense.arrays import Floats, Ints
from samesense.faq.sheet import Entry
from samesense.matching.matcher import Matcher
from samesense.runtime.threads import usable_threads
from samesense.search.encoder import GRAPH, Encoder
from samesense.store import Files
from samesense.text.segmenters import open_segmenter

CONFIG, ENTRIES, ARRAYS, SEGMENTER = "faq.json", "entries.json", "bank.safetensors", "segmenter.json"
MATCHER_PREFIX = "matcher."


class Parts:
    def __init__(self, files: Files, encoder_name: str | None, threads: int | None) -> None:
        self.files = {name: content for name, content in files.items() if name not in (CONFIG, ENTRIES, ARRAYS)}
        self.encoder_name = encoder_name
        self.segmenter = open_segmenter(json.loads(files[SEGMENTER]))
        self.encoder = Encoder(files, self.segmenter, usable_threads(threads)) if GRAPH in files else None
        own = {name.removeprefix(MATCHER_PREFIX): files[name] for name in files if name.startswith(MATCHER_PREFIX)}
        self.matcher = Matcher(own, threads) if own else None

    def rerank(self, questions: Sequence[str], phrasings: Sequence[str]) -> Floats:
        assert self.matcher
        return self.matcher.shares(self.matcher.score_texts(questions, phrasings))


def answer_numbers(entries: Sequence[Entry]) -> Ints:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(entry.answer, len(numbers)) for entry in entries])
