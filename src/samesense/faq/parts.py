"""The parts of an FAQ that an update leaves as they are: its segmenter, its encoder and its matcher."""

from collections.abc import Callable
from dataclasses import dataclass

from samesense.encoders.protocol import Encoder
from samesense.encoders.sentence import SentenceEncoder
from samesense.faq.content import Content
from samesense.faq.ranking import Reranking
from samesense.matching.matcher import Matcher
from samesense.matching.spelling import Lexicon, Speller
from samesense.runtime.threads import usable_threads
from samesense.search.features import Featurizer
from samesense.store import Files
from samesense.text.courtesies import without_courtesies

CONFIG, ENTRIES, ARRAYS = "faq.json", "entries.json", "bank.safetensors"
LEXICON, TRAFFIC = "lexicon.json", "traffic.safetensors"
_MATCHER_PREFIX = "matcher."


@dataclass(frozen=True)
class Parts:
    featurizer: Featurizer
    matcher: Matcher | None

    @classmethod
    def among(cls, files: Files, threads: int | None, own_encoder: Encoder | None) -> "Parts":
        own = {name.removeprefix(_MATCHER_PREFIX): files[name] for name in files if name.startswith(_MATCHER_PREFIX)}
        featurizer = Featurizer.among(files, usable_threads(threads), own_encoder)
        return cls(featurizer, Matcher(own, threads) if own else None)

    def files(self) -> dict[str, bytes]:
        own = self.matcher.files if self.matcher else {}
        return self.featurizer.files() | {_MATCHER_PREFIX + name: content for name, content in own.items()}

    def reranking(self, content: Content) -> Reranking | None:
        return Reranking(self.matcher.normalized_scores, content.phrasings) if self.matcher else None

    def preparing(self, lexicon: Lexicon) -> Callable[[str], str]:
        """What a question goes through first."""
        encoder = self.featurizer.encoder
        speller = Speller(lexicon, encoder.knows if isinstance(encoder, SentenceEncoder) else None)
        return lambda text: speller(without_courtesies(text))
