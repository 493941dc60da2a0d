"""A pretrained sentence encoder, from its saved files."""

import logging
from collections.abc import Sequence

import numpy as np

from samesense.arrays import Floats
from samesense.encoders.transformer import CONFIG, FileNames, Transformer
from samesense.errors import counted
from samesense.store import Files
from samesense.text.packing import stable_hash

NAMES = FileNames("encoder")
log = logging.getLogger(__name__)


class SentenceEncoder:
    """Meets the `Encoder` protocol."""

    def __init__(self, files: Files, threads: int) -> None:
        self.transformer = Transformer(files, NAMES, threads)
        self.files, self.config = self.transformer.files, self.transformer.config

    @classmethod
    def among(cls, files: Files, threads: int) -> "SentenceEncoder | None":
        """The encoder of a folder that may have none."""
        return cls(files, threads) if NAMES[CONFIG] in files else None

    def encode(self, texts: Sequence[str]) -> Floats:
        return self._encode(texts, "default")

    def encode_query(self, texts: Sequence[str]) -> Floats:
        return self._encode(texts, "query")

    def encode_document(self, texts: Sequence[str]) -> Floats:
        return self._encode(texts, "document")

    def knows(self, word: str) -> bool:
        """Whether the word, or what is left of it without a plural's ending, is one token."""
        return any(len(self.transformer.tokenizer.ids(form)) == 1 for form in {word, word.removesuffix("s")})

    def token_rows(self, texts: Sequence[str], role: str) -> list[list[int]]:
        """Each text as the model reads it, with its prompt and the special tokens."""
        ids, room = self.transformer.tokenizer.ids, self.config.room
        before, after = self.config.specials
        tokens = [ids(self._prompted(text, role)) for text in texts]
        cut = sum(len(row) > room for row in tokens)
        if cut:
            most = self.config.most_tokens
            log.warning("the encoder reads the first %d tokens of a text; cut %s", most, counted(cut, "text"))
        return [[*before, *row[:room], *after] or [0] for row in tokens]

    def _prompted(self, text: str, role: str) -> str:
        prompted = self.config.prompts.get(role, "") + text
        return prompted.lower() if self.config.lower_case else prompted

    def _encode(self, texts: Sequence[str], role: str) -> Floats:
        rows = self.token_rows(texts, role)
        vectors = self.transformer.run(rows)[:, : self.config.dimensions]
        tokenizer = self.transformer.tokenizer
        specials = sum(map(len, self.config.specials))
        for at, row in enumerate(rows):
            if tokenizer.unknown in row:
                unknown = tokenizer.unknown_strings(self._prompted(texts[at], role))[: row.count(tokenizer.unknown)]
                vectors[at] = _with_unknowns_apart(vectors[at], unknown, len(row) - specials)
        return vectors


def _with_unknowns_apart(vector: Floats, unknown: list[str], tokens: int) -> Floats:
    """The tokenizer makes all unknown strings alike. Their share of the vector becomes a direction of their own."""
    if not unknown:
        return vector
    share = len(unknown) / max(len(unknown), tokens)
    directions = [np.random.RandomState(stable_hash(text) % 2**32).standard_normal(len(vector)) for text in unknown]
    own = np.sum(directions, axis=0)
    mixed: Floats = (1 - share) ** 0.5 * vector / np.linalg.norm(vector) + share**0.5 * own / np.linalg.norm(own)
    return mixed
