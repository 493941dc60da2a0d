"""`samesense.Faq`."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import safetensors.numpy

from samesense.arrays import Floats, Ints
from samesense.encoders.choice import EncoderChoice, choose_encoder
from samesense.encoders.format1 import migrate_encoder
from samesense.encoders.protocol import Encoder
from samesense.errors import InputError
from samesense.faq.fusion import RERANKED, Confidence, evidence, shortlist
from samesense.faq.parts import ARRAYS, CONFIG, ENTRIES, Parts, answer_numbers
from samesense.faq.sheet import Entry, read_questions, read_sheet
from samesense.faq.signals import Bank
from samesense.faq.update import Changes, Origin
from samesense.log import show_notes
from samesense.matching.alignment import Alignment, align
from samesense.matching.matcher import Matcher, comparing_matcher
from samesense.matching.metrics import Metrics
from samesense.matching.rules import NEARLY_ONE
from samesense.replacing import locked
from samesense.runtime.threads import usable_threads
from samesense.search.features import Features, Featurizer
from samesense.store import Files, open_folder, write_folder
from samesense.tables.cells import as_id
from samesense.tables.formats import Source
from samesense.tables.inputs import plain_texts, read_texts
from samesense.tables.table import ReadOptions
from samesense.text.packing import fingerprints
from samesense.text.segmenter import Segmenter

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Suggestion:
    id: str
    question: str
    """The entry's phrasing that is closest to what was asked."""
    answer: str
    score: float


@dataclass(frozen=True)
class Reply:
    answer: str | None
    """None when the FAQ is unsure."""
    id: str | None
    score: float
    """Confidence in the best entry, from 0 to 1."""
    suggestions: list[Suggestion]
    """The nearest entries, best first, whether or not there is an answer."""


class Faq:
    """Get one from `Faq.build` or `Faq.load`. It never changes, so threads and processes may share it."""

    def __init__(self, files: Files, threads: int | None = None, encoder: Encoder | None = None) -> None:
        self.files, self._threads = files, threads
        self.config: dict[str, Any] = json.loads(files[CONFIG])
        """The encoder, the signals' weights, the cut-off, and the entries that building found doubtful."""
        self._content = json.loads(files[ENTRIES])
        self.entries = [Entry(**entry) for entry in self._content["entries"]]
        self._arrays = safetensors.numpy.load(files[ARRAYS])
        self._parts = Parts.among(files, threads, encoder)
        self._bank = Bank.from_arrays(self._arrays, usable_threads(threads))
        self._confidence = Confidence(**self.config["confidence"])
        self._phrasings = [text for entry in self.entries for text in entry.phrasings]
        self._answers = answer_numbers(self.entries)
        self._origin: Origin | None = None
        self._is_update = False

    def __repr__(self) -> str:
        return f"<Faq: {len(self.entries):,} entries>"

    def __reduce__(self) -> tuple[type["Faq"], tuple[Files, int | None]]:
        return Faq, (self.files, self._threads)

    @property
    def matcher(self) -> Matcher | None:
        return self._parts.matcher

    @classmethod
    def build(
        cls,
        sheet: Source,
        *,
        encoder: EncoderChoice = "auto",
        matcher: Matcher | str | PathLike[str] | None = None,
        unanswerable: Source = (),
        precision: float = 0.9,
        float32: bool = False,
        threads: int | None = None,
        quiet: bool = False,
        **options: Unpack[ReadOptions],
    ) -> "Faq":
        """`encoder` is a hub name or a folder; "auto" picks one by language, and None or "none" downloads nothing."""
        from samesense.faq.build import build_files

        with show_notes(logging.WARNING if quiet else logging.INFO):
            given = read_sheet(sheet, options)
            entries = given.entries
            declined = _read_unanswerable(unanswerable, options)
            reranker = comparing_matcher(matcher, threads)
            phrasings = [text for entry in entries for text in entry.phrasings]
            chosen = choose_encoder(encoder, phrasings, threads=usable_threads(threads), float32=float32)
            parts = Parts(Featurizer(reranker.segmenter.plain if reranker else Segmenter(), chosen), reranker)
            return cls(
                build_files(entries, declined, precision, parts, {}, given.columns),
                threads,
                parts.featurizer.own_encoder,
            )

    @classmethod
    def load(cls, folder: str | PathLike[str], *, threads: int | None = None) -> "Faq":
        """This needs no network, no torch and no scikit-learn."""
        with open_folder(Path(folder), "faq") as (manifest, files):
            migrate_encoder(files, json.loads(files[CONFIG])["encoder"])
            faq = cls(files, threads)
        faq._origin = Origin(Path(folder).resolve(), manifest)
        return faq

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """An update is refused if its folder has changed since it was loaded: it would undo that change."""
        path = Path(folder)
        origin = self._origin if self._origin and self._origin.folder == path.resolve() else None
        with locked(path):
            if origin and self._is_update and overwrite:
                origin.refuse_if_changed()
            manifest = write_folder(path, "faq", self.files, overwrite=overwrite)
        if origin:
            origin.manifest = manifest

    def updated(
        self,
        sheet: Source,
        *,
        keep: bool = False,
        force: bool = False,
        unanswerable: Source | None = None,
        precision: float | None = None,
        quiet: bool = False,
        **options: Unpack[ReadOptions],
    ) -> "Faq":
        """A new FAQ that holds the sheet's entries; with `keep`, also those that the sheet lacks.

        Only new texts are encoded. Removing most of the entries, as a partial sheet would, takes `force`.
        """
        from samesense.faq.build import build_files

        with show_notes(logging.WARNING if quiet else logging.INFO):
            given = read_sheet(sheet, options, self.config.get("columns"), self.entries)
            changes = Changes.of(self.entries, given, keep=keep)
            if len(changes.removed) > len(changes.old) / 2 and not force:
                raise InputError(
                    f"{given.name}: lacks {len(changes.removed):,} of the FAQ's {len(changes.old):,} entries; "
                    "give --keep to add it to them, or --force to remove them"
                )
            log.info("%s", changes.summary())
            declined = (
                self._content["unanswerable"] if unanswerable is None else _read_unanswerable(unanswerable, options)
            )
            known: dict[str, Floats] = {}
            if self._parts.featurizer.encoder:
                texts = [*self._phrasings, *self._content["unanswerable"], *self._content["strays"]]
                known = dict(zip(texts, [*self._arrays["vectors"], *self._arrays["other_vectors"]], strict=True))
            precision = self.config["precision"] if precision is None else precision
            columns = self.config.get("columns", {}) | given.columns
            files = build_files(list(changes.new.values()), declined, precision, self._parts, known, columns)
        faq = Faq(files, self._threads, self._parts.featurizer.own_encoder)
        faq._origin, faq._is_update = self._origin, True
        return faq

    def ask(self, question: str, top: int = 3, *, truncate: bool = False) -> Reply:
        return self.ask_many([question], top, truncate=truncate)[0]

    def ask_many(self, questions: Sequence[str], top: int = 3, *, truncate: bool = False) -> list[Reply]:
        """One reply for each question, in order."""
        if top < 1:
            raise InputError(f"top is {top}; give 1 or more")
        if isinstance(questions, str):
            raise InputError("ask_many takes a list of questions; for one, use ask")
        texts = plain_texts(questions, "the question", {"truncate": truncate})
        if not texts:
            return []
        parts, weights = self._parts, self.config["weights"]
        words = [parts.featurizer.segmenter.words(text) for text in texts]

        def rerank(asked: Ints, phrasings: Ints) -> Floats:
            return parts.rerank([texts[at] for at in asked], [self._phrasings[at] for at in phrasings])

        features = Features.of(words, parts.featurizer.vectors(texts))
        found = shortlist(self._bank, features, weights, max(top, RERANKED), rerank if weights.get("matcher") else None)
        order, grounds = evidence(found, weights, self._answers)
        phrasings, scores = np.take_along_axis(found.phrasings, order, axis=1), self._confidence.apply(grounds)
        return [
            self._reply(self._equal_phrasings(texts[at], fingerprint), phrasings[at], scores[at], top)
            if words[at]
            else Reply(None, None, 0.0, [])
            for at, fingerprint in enumerate(fingerprints(words))
        ]

    def _equal_phrasings(self, question: str, fingerprint: int) -> list[int]:
        """The index's fingerprints may be of format 1, whose rules made some different texts alike."""
        words = self._parts.featurizer.segmenter.plain.words
        alike = np.flatnonzero(self._arrays["fingerprints"] == fingerprint).tolist()
        return [at for at in alike if words(self._phrasings[at]) == words(question)]

    def _reply(self, equal: list[int], phrasings: Ints, scores: Floats, top: int) -> Reply:
        """A question that the sheet holds gets its answer, or none if the sheet gives it several."""
        owners = self._bank.owners
        share = 1 / len({self._answers[owners[at]] for at in equal}) if equal else 0
        ranked = {owners[at]: (at, share) for at in equal}
        for at, score in zip(phrasings.tolist(), scores.tolist(), strict=True):
            ranked.setdefault(owners[at], (at, min(score, share or 1, NEARLY_ONE)))
        suggestions = [
            Suggestion(self.entries[owner].id, self._phrasings[at], self.entries[owner].answer, score)
            for owner, (at, score) in list(ranked.items())[:top]
        ]
        best = suggestions[0]
        is_sure = share == 1 if equal else best.score > self._confidence.cutoff
        return (
            Reply(best.answer, best.id, best.score, suggestions)
            if is_sure
            else Reply(None, None, best.score, suggestions)
        )

    def align(self, left: str, right: str) -> Alignment:
        """As `Matcher.align`; without a matcher, by equal strings."""
        words = self._parts.featurizer.segmenter.words
        return self.matcher.align(left, right) if self.matcher else align(words(left), words(right))

    def evaluate(self, questions: Source, **options: Unpack[ReadOptions]) -> Metrics:
        """Each row is a question and its right entry: an id, an answer or one of its phrasings; blank for none."""
        from sklearn.metrics import roc_auc_score

        answer_of: dict[str, str | None] = {text: entry.answer for entry in self.entries for text in entry.phrasings}
        answer_of |= (
            {as_id(e.answer): e.answer for e in self.entries} | {e.id: e.answer for e in self.entries} | {"": None}
        )
        texts, wanted = zip(*read_questions(questions, options, answer_of), strict=True)
        replies = self.ask_many(texts, top=3)
        right = [answer_of[name] for name in wanted]
        places = [[s.answer == answer for s in reply.suggestions] for reply, answer in zip(replies, right, strict=True)]
        answerable = [hits for hits, answer in zip(places, right, strict=True) if answer is not None]
        answered = [hits[0] for hits, reply in zip(places, replies, strict=True) if reply.answer is not None]
        has_both = 0 < len(answerable) < len(texts)
        auc = roc_auc_score([a is not None for a in right], [reply.score for reply in replies]) if has_both else None
        return {
            "rows": len(texts),
            "top1": _mean([any(hits[:1]) for hits in answerable]),
            "top3": _mean([any(hits) for hits in answerable]),
            "answered": len(answered) / len(texts),
            "precision": _mean(answered),
            "no_answer_auc": auc and float(auc),
        }


def _mean(hits: Sequence[bool]) -> float | None:
    return sum(hits) / len(hits) if hits else None


def _read_unanswerable(source: Source, options: ReadOptions) -> list[str]:
    return read_texts(source, {"encoding": options.get("encoding"), "truncate": options.get("truncate", False)})
