"""`samesense.train`."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack

from samesense.data.terms import read_dictionary, read_synonyms
from samesense.errors import InputError
from samesense.log import show_notes
from samesense.matching.matcher import Matcher, as_matcher
from samesense.nets.base import Net
from samesense.tables.formats import Source
from samesense.tables.table import ReadOptions
from samesense.tasks import Task, find_task
from samesense.text.segmenter import DROPPED, Segmenter
from samesense.text.segmenters import WrittenSegmenter
from samesense.training.augment.hard_negatives import Band, check_band
from samesense.training.dataset import Dataset, load_dataset
from samesense.training.destination import Destination
from samesense.training.job import Extras, Job
from samesense.training.loop.distributed import launched
from samesense.training.plan import Folder, Plan, is_pulled_encoder, make_plan
from samesense.training.presets import choose_preset

log = logging.getLogger(__name__)


def train(
    pairs: Source,
    *,
    out: Folder | None = None,
    dev: Source | None = None,
    preset: str | None = None,
    encoder: Folder | None = None,
    net: str | type[Net] | None = None,
    task: str | None = None,
    settings: Mapping[str, object] | None = None,
    epochs: int | None = None,
    seed: int = 0,
    vectors: Folder | None = None,
    pretrained: Folder | None = None,
    teacher: Matcher | Folder | None = None,
    init: Matcher | Folder | None = None,
    hard_negatives: Band | None = None,
    dictionary: Folder | Iterable[str] = (),
    synonyms: Folder | Iterable[Sequence[str]] = (),
    baseline: bool = True,
    resume: bool = False,
    overwrite: bool = False,
    device: str = "auto",
    threads: int | None = None,
    quiet: bool = False,
    **options: Unpack[ReadOptions],
) -> Matcher:
    """Train a matcher. Ctrl-C saves the best model so far and is raised again; without `out`, that model is returned.

    Args:
        pairs: A path, a DataFrame, a Dataset, or a list of tuples or dicts: labelled pairs, matching pairs, triples,
            or texts with their groups.
        out: The folder to save the model in. A checkpoint beside it lets a broken run carry on.
        dev: Data that decides when to stop, the mix and the calibration. By default, parts of `pairs` in turn.
        preset: "fast" is `swift` alone, and downloads nothing. "balanced", the default, mixes it with a tuned sentence
            encoder. "best" adds a cross-encoder, and takes the time that this needs.
        encoder: The preset's sentence encoder: a Hugging Face name or a folder. By default the language decides.
        net: One net in place of a preset: a name from `samesense nets`, or a `Net` class.
        task: paraphrase, classify, grade or rank. By default the data's shape decides.
        settings: The net's settings, as `samesense nets NAME` lists them. In a preset they are `swift`'s, but for keys
            like "encoder.learning_rate".
        epochs: The most epochs; by default 50, 3 for an encoder and 4 for a transformer.
        seed: Seeds the split and the training.
        vectors: A GloVe, word2vec or fastText file to start the word vectors from.
        pretrained: A Hugging Face name or folder: the model that `transformer` fine-tunes, or whose token table
            starts a small net's vectors.
        teacher: A matcher, or its folder, whose scores the net learns from as well.
        init: A matcher, or its folder, to train further. A pulled encoder becomes the preset's encoder.
        hard_negatives: For a ranking, the band of cosines, like `(0.7, 0.8)`, in which to mine wrong candidates.
        dictionary: Chinese words to keep whole, or a file of them.
        synonyms: Sets of terms that mean the same, or a file of them.
        baseline: With `net` or `init`, whether to fit `lexical` too, for the closing table.
        resume: Carry on the unfinished run in `out`.
        overwrite: Replace the model in `out`.
        device: auto, cpu or cuda.
        threads: Cores to use; by default all that are available.
        quiet: Print warnings only.
        options: How to read the tables: `left`, `right`, `label`, `text`, `group`, `positive`, `sheet`, `encoding`
            and `truncate`.
    """
    if resume and out is None:
        raise InputError("resume needs the out folder of the run to carry on")
    if hard_negatives is not None:
        check_band(hard_negatives)
    sources = _Sources(pairs, dev, find_task(task) if task else None, options, dictionary, synonyms)
    processes = launched()
    destination = None if out is None else Destination(Path(out), processes, resume=resume, overwrite=overwrite)
    level = logging.ERROR if processes.rank else logging.WARNING if quiet else logging.INFO
    with show_notes(level), destination.reserved() if destination else nullcontext():
        start = as_matcher(init, threads)
        chosen = choose_preset(
            preset, has_net=net is not None, encoder=encoder, pretrained=pretrained, init=start,
            has_teacher=teacher is not None, settings=settings or {},
        )  # fmt: skip
        planner = partial(make_plan, seed=seed, threads=threads, device=device, processes=processes)
        if chosen:
            plan = chosen.small_plan(planner, start, epochs=epochs, vectors=vectors, pretrained=pretrained)
        else:
            plan = planner(net, settings, epochs=epochs, vectors=vectors, pretrained=pretrained, init=start)
        trained = None if start is None or is_pulled_encoder(start) else start
        extras = Extras(teacher=as_matcher(teacher, plan.threads), hard_negatives=hard_negatives, before=trained)
        job = Job(sources.load(plan, extras, cross_fit=bool(chosen)), plan, extras, destination, threads)
        if chosen:
            return job.run_preset(chosen, planner, has_baseline=baseline or not plan.init)
        return job.run_net(has_baseline=baseline)


@dataclass(frozen=True)
class _Sources:
    """What is read, and how."""

    pairs: Source
    dev: Source | None
    task: Task | None
    options: ReadOptions
    dictionary: Folder | Iterable[str]
    synonyms: Folder | Iterable[Sequence[str]]

    def load(self, plan: Plan, extras: Extras, *, cross_fit: bool) -> Dataset:
        return load_dataset(
            self.pairs, self.dev, self.task, self.options, self._segmenter(plan, extras.before), plan.seed,
            init=extras.before,
            spellings=bool(extras.teacher or extras.before) or plan.reads_as_written,
            cross_fit=cross_fit and not (extras.teacher or extras.hard_negatives),  # each fold would need its own
        )  # fmt: skip

    def _segmenter(self, plan: Plan, before: Matcher | None) -> Segmenter:
        """That of the split and the baseline too. A pretrained tokenizer gets the texts as written later on."""
        terms, sets = read_dictionary(self.dictionary), read_synonyms(self.synonyms)
        if not before:
            dropped = DROPPED if plan.reads_as_written else plan.settings.dropped
            return Segmenter(dropped=dropped, dictionary=terms, synonyms=sets)
        if terms or sets:
            raise InputError("--init keeps the model's own dictionary and synonyms; leave those options out")
        return before.segmenter.plain if isinstance(before.segmenter, WrittenSegmenter) else before.segmenter
