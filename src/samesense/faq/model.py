"""`samesense.Faq`. What builds or learns is imported when it is called, so that asking starts quickly."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np

from samesense.arrays import Floats
from samesense.encoders.choice import EncoderChoice
from samesense.encoders.format1 import migrate_encoder
from samesense.encoders.protocol import Encoder
from samesense.encoders.sentence import SentenceEncoder
from samesense.errors import InputError
from samesense.faq.answering import Rules
from samesense.faq.content import Checked, Content
from samesense.faq.entry import Entry
from samesense.faq.evaluation import FaqEvaluation, evaluate, refuse_worse
from samesense.faq.feedback import entry_names, read_feedback, read_log
from samesense.faq.filters import FieldIndex, Filter
from samesense.faq.parts import CONFIG, ENTRIES, TRAFFIC
from samesense.faq.replies import Reply
from samesense.faq.review import ToReview, pick_questions
from samesense.faq.saved import SavedFaq
from samesense.faq.sheet import Sheet, read_sheet, sheet_rows
from samesense.faq.update import Changes, Origin
from samesense.log import job_notes
from samesense.matching.alignment import Alignment, align
from samesense.matching.matcher import Matcher, comparing_matcher
from samesense.matching.metrics import Metrics
from samesense.replacing import locked
from samesense.runtime.threads import usable_threads
from samesense.search.collection import Collection, fused
from samesense.store import Files, open_folder, write_folder
from samesense.tables.formats import Source
from samesense.tables.inputs import CHUNK_ROWS, plain_texts, read_texts
from samesense.tables.table import ReadOptions, read_table

log = logging.getLogger(__name__)


class Faq:
    """Get one from `Faq.build` or `Faq.load`. It never changes, so threads and processes may share it."""

    def __init__(self, files: Files, threads: int | None = None, encoder: Encoder | None = None) -> None:
        self.files, self._threads, self._own_encoder = files, threads, encoder
        self.config: dict[str, Any] = json.loads(files[CONFIG])
        """The encoder, the signals' weights, the cut-off, and the entries that building found doubtful."""
        self._saved = SavedFaq.of(files, threads, encoder)
        self._origin: Origin | None = None
        self._is_update = False

    def __repr__(self) -> str:
        return f"<Faq: {len(self.entries):,} entries>"

    def __reduce__(self) -> tuple[type["Faq"], tuple[Files, int | None, Encoder | None]]:
        return Faq, (self.files, self._threads, self._own_encoder)

    @property
    def entries(self) -> list[Entry]:
        """Each with the sheet's phrasings and the checked ones."""
        return self._saved.content.entries

    @property
    def checked(self) -> list[Checked]:
        """The verdicts that it has learned."""
        return self._saved.content.checked

    @property
    def matcher(self) -> Matcher | None:
        """The one that reranks, if the FAQ was built with one."""
        return self._saved.parts.matcher

    @property
    def cutoff(self) -> float:
        """The lowest score that gets an answer."""
        return self._saved.answerer.ranker.cutoff

    @cached_property
    def fields(self) -> FieldIndex:
        """The sheet's other columns."""
        return FieldIndex(self.entries)

    @cached_property
    def version(self) -> str:
        """A short name that changes whenever the FAQ does."""
        changing = (content for name, content in sorted(self.files.items()) if name in (CONFIG, ENTRIES, TRAFFIC))
        return hashlib.sha256(b"".join(changing)).hexdigest()[:12]

    @classmethod
    def build(
        cls,
        source: Source,
        *,
        encoder: EncoderChoice = "auto",
        matcher: Matcher | str | PathLike[str] | None = None,
        unanswerable: Source = (),
        precision: float = 0.9,
        tune: bool = True,
        float32: bool = False,
        threads: int | None = None,
        quiet: bool = False,
        **options: Unpack[ReadOptions],
    ) -> "Faq":
        """Make an FAQ from a sheet.

        Args:
            source: Questions with their answers or intents: a path, a DataFrame, or a list of dicts or tuples.
            encoder: A hub name, a folder or an object with `encode`. "auto" goes by the language; None or "none"
                uses n-grams alone and downloads nothing.
            matcher: A matcher, or its folder, that reranks the best entries.
            unanswerable: Questions that should get no answer, nor should their rewordings.
            precision: The share of given answers that should be right.
            tune: Tune the encoder on the sheet, for at most a minute, if torch is installed.
            float32: Keep the encoder in float32, not in int8.
            threads: Cores to use; by default all that are available.
            quiet: Print warnings only.
            options: How to read the sheet: `text`, `answer`, `group`, `alternatives`, `sheet`, `encoding`, `truncate`.
        """
        from samesense.faq.jobs import Making, build

        with job_notes(quiet=quiet):
            sheet = read_sheet(source, options)
            content = Content(sheet.entries, _read_unanswerable(unanswerable, options))
            making = Making(
                encoder=encoder,
                matcher=comparing_matcher(matcher, threads),
                precision=precision,
                tune=tune,
                float32=float32,
                threads=usable_threads(threads),
            )
            is_own = encoder is not None and not isinstance(encoder, str | PathLike | SentenceEncoder)
            return cls(build(content, sheet.columns, making), threads, cast(Encoder, encoder) if is_own else None)

    @classmethod
    def load(cls, folder: str | PathLike[str], *, encoder: Encoder | None = None, threads: int | None = None) -> "Faq":
        """This needs no network, no torch and no scikit-learn. `encoder` is for one built with an encoder object."""
        with open_folder(Path(folder), "faq") as (manifest, files):
            migrate_encoder(files, json.loads(files[CONFIG])["encoder"])
            faq = cls(files, threads, encoder)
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

    def ask(
        self,
        question: str,
        top: int = 3,
        *,
        filter: Filter | None = None,
        min_score: float | None = None,
        truncate: bool = False,
    ) -> Reply:
        """Answer a question, or decline.

        Args:
            question: Up to 5,000 characters.
            top: How many entries to suggest.
            filter: Only entries with these values in the sheet's other columns, like `{"product": "router"}`.
            min_score: This call's own cut-off, from 0 to 1.
            truncate: Cut a longer question, instead of refusing it.
        """
        return self.ask_many([question], top, filter=filter, min_score=min_score, truncate=truncate)[0]

    def ask_many(
        self,
        questions: Sequence[str],
        top: int = 3,
        *,
        filter: Filter | None = None,
        min_score: float | None = None,
        truncate: bool = False,
    ) -> list[Reply]:
        """One reply for each question, in order. The other parameters are those of `ask`."""
        if top < 1:
            raise InputError(f"top is {top}; give 1 or more")
        if min_score is not None and not 0 <= min_score <= 1:
            raise InputError(f"--min-score is {min_score}; give a number from 0 to 1")
        if isinstance(questions, str):
            raise InputError("ask_many takes a list of questions; for one, use ask")
        texts = plain_texts(questions, "the question", {"truncate": truncate})
        rules = Rules(top, self.fields.allowed(filter) if filter else None, min_score)
        if rules.allowed is not None and not rules.allowed.any():
            return [Reply(None, None, 0.0, []) for _ in texts]
        answerer = self._saved.answerer
        chunks = (texts[start : start + CHUNK_ROWS] for start in range(0, len(texts), CHUNK_ROWS))
        return [reply for chunk in chunks for reply in answerer.replies(answerer.prepared(chunk), rules)]

    def similarities(self, query: str, documents: Sequence[str]) -> Floats:
        """How alike any texts are to a query, from 0 to 1, by the FAQ's encoder and by n-grams."""
        featurizer = self._saved.parts.featurizer
        if not documents:
            return np.empty(0)
        collection = Collection.of(featurizer.features(documents, "document"))
        asked = collection.read(featurizer.features([query]))
        cosines = asked.similarities(np.zeros(len(documents), int), np.arange(len(documents)), collection)
        return np.where(np.diff(collection.grams.indptr) > 0, fused(cosines).clip(0, 1), 0)

    def align(self, left: str, right: str) -> Alignment:
        """As `Matcher.align`; without a matcher, by equal strings."""
        words = self._saved.parts.featurizer.segmenter.words
        return self.matcher.align(left, right) if self.matcher else align(words(left), words(right))

    def evaluate(self, questions: Source, **options: Unpack[ReadOptions]) -> Metrics:
        """Each row is a question and its right entry: an id, an answer or one of its phrasings; blank for none."""
        return self.evaluation(questions, **options).metrics

    def evaluation(self, questions: Source, **options: Unpack[ReadOptions]) -> FaqEvaluation:
        """The `metrics` of `evaluate`, with each question's result."""
        return evaluate(self._saved.answerer, read_table(questions, options), options, entry_names(self.entries))

    def changes(self, source: Source, *, keep: bool = False, **options: Unpack[ReadOptions]) -> Changes:
        """What `updated` would do with this sheet."""
        return Changes.of(self._saved.content, self._read(source, options), keep=keep)

    def updated(
        self,
        source: Source,
        *,
        keep: bool = False,
        force: bool = False,
        unanswerable: Source | None = None,
        precision: float | None = None,
        check: Source | None = None,
        quiet: bool = False,
        **options: Unpack[ReadOptions],
    ) -> "Faq":
        """A new FAQ that holds a sheet's entries, and what this one has learned. Only new texts are encoded.

        Args:
            source: The sheet. Columns that were named before need not be named again.
            keep: Only add: keep the entries and phrasings that the sheet lacks.
            force: Allow removing most of the entries, as a partial sheet would.
            unanswerable: Replaces the questions that should get no answer.
            precision: Replaces the wanted precision.
            check: Questions with their right entry. An update that does worse on them is refused.
            quiet: Print warnings only.
            options: How to read the sheet, as for `build`.
        """
        from samesense.faq.jobs import rebuild, rebuilder

        with job_notes(quiet=quiet):
            sheet = self._read(source, options)
            changes = Changes.of(self._saved.content, sheet, keep=keep)
            changes.refuse_emptying(sheet.name, force=force)
            log.info("%s", changes.summary())
            content = changes.after
            if unanswerable is not None:
                content = replace(content, unanswerable=_read_unanswerable(unanswerable, options))
            faq = self._successor(rebuild(rebuilder(self._saved, self.files, precision, sheet.columns), content))
            if check is not None:
                refuse_worse(self._saved.answerer, faq._saved.answerer, read_table(check, {}))
            return faq

    def review(
        self, log: Source, count: int = 50, *, skip: Sequence[str] = (), **options: Unpack[ReadOptions]
    ) -> list[ToReview]:
        """The `count` questions of a log whose verdicts would teach the most, apart from those in `skip`."""
        from samesense.faq.jobs import rebuilder

        encode = rebuilder(self._saved, self.files).vectors.questions
        return pick_questions(self._saved.answerer, read_log(log, options), count, list(skip), encode)

    def learned(self, source: Source, *, quiet: bool = False, **options: Unpack[ReadOptions]) -> "Faq":
        """A new FAQ that has learned from a log, from a sheet of verdicts, or from questions with their entry."""
        from samesense.faq.jobs import learn, rebuilder

        with job_notes(quiet=quiet):
            feedback = read_feedback(source, options, self.entries)
            return self._successor(learn(self._saved, rebuilder(self._saved, self.files), feedback))

    def export(self) -> Iterator[list[str]]:
        """The sheet, with the checked phrasings: a header, then a row for each phrasing."""
        return sheet_rows(self.entries, self._saved.config.columns or {})

    def _read(self, source: Source, options: ReadOptions) -> Sheet:
        return read_sheet(source, options, self._saved.config.columns, self.entries)

    def _successor(self, files: Files) -> "Faq":
        faq = Faq(files, self._threads, self._own_encoder)
        faq._origin, faq._is_update = self._origin, True
        return faq


def _read_unanswerable(source: Source, options: ReadOptions) -> list[str]:
    texts = read_texts(source, {"encoding": options.get("encoding"), "truncate": options.get("truncate", False)})
    return [text for text in texts if text.strip()]
