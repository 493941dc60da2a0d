"""`samesense.train`."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Unpack

from samesense.data.formats import Source
from samesense.data.table import ReadOptions
from samesense.data.terms import read_dictionary, read_synonyms
from samesense.errors import InputError
from samesense.matcher import CONFIG, Matcher
from samesense.nets.catalogue import BASELINE, DEFAULT, find_net
from samesense.notes import show_notes
from samesense.runtime import usable_threads
from samesense.store import check_destination, to_json
from samesense.tasks import find_task
from samesense.text.segmenter import Segmenter
from samesense.training.checkpoint import checkpoint_path
from samesense.training.dataset import load_dataset
from samesense.training.fitting import Plan, fit_net
from samesense.training.summary import TRIVIAL, summarise, trivial_metrics

MOST_EPOCHS = 50
log = logging.getLogger(__name__)


def train(
    pairs: Source,
    *,
    out: str | PathLike[str] | None = None,
    dev: Source | None = None,
    net: str | None = None,
    task: str | None = None,
    settings: Mapping[str, object] | None = None,
    epochs: int | None = None,
    seed: int = 0,
    vectors: str | PathLike[str] | None = None,
    dictionary: str | PathLike[str] | Iterable[str] = (),
    synonyms: str | PathLike[str] | Iterable[Sequence[str]] = (),
    baseline: bool = True,
    resume: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    quiet: bool = False,
    **options: Unpack[ReadOptions],
) -> Matcher:
    """Train a matcher on a path, a DataFrame, a Dataset or a list of tuples.

    With `out`, the model is saved there, and a checkpoint beside it lets `resume=True` carry on a broken run. Ctrl-C
    saves the best model so far and is raised again; without `out`, that model is returned.
    """
    net = net or DEFAULT
    chosen = find_net(net).settings_class.parse(settings or {})
    _check_numbers(epochs, seed)
    task = task and find_task(task).name
    folder = None if out is None else Path(out)
    if resume and folder is None:
        raise InputError("resume needs the out folder of the run to carry on")
    checkpoint = folder and checkpoint_path(folder)
    overwrite = overwrite or bool(resume and checkpoint and checkpoint.exists())
    if folder and checkpoint:
        check_destination(folder, overwrite=overwrite)
        if checkpoint.exists() and not overwrite:
            raise InputError(f"{checkpoint}: an unfinished run; carry on with --resume, or start anew with --overwrite")
    cores = usable_threads(threads)
    with show_notes(logging.WARNING if quiet else logging.INFO):
        segmenter = Segmenter(
            dropped=chosen.dropped, dictionary=read_dictionary(dictionary), synonyms=read_synonyms(synonyms)
        )
        data = load_dataset(pairs, dev, task, options, segmenter, seed)
        figures = {TRIVIAL[data.labels.task]: trivial_metrics(data)}
        if baseline and net != BASELINE:
            log.info("fitting the %s baseline", BASELINE)
            plan = Plan(
                net=BASELINE, settings=find_net(BASELINE).settings_class(), epochs=MOST_EPOCHS, seed=seed, threads=cores
            )
            with show_notes(logging.WARNING):
                simple = fit_net(data, plan)
            if simple.history.interrupted:
                raise KeyboardInterrupt
            figures[BASELINE] = simple.dev
        plan = Plan(
            net=net,
            settings=chosen,
            epochs=epochs or MOST_EPOCHS,
            seed=seed,
            threads=cores,
            vectors=None if vectors is None else Path(vectors),
            checkpoint=checkpoint,
            resume=resume,
        )
        fitted = fit_net(data, plan)
        figures[net], history = fitted.dev, fitted.history
        log.info("kept epoch %d of %d\n", history.best_epoch, len(history.dev))
        log.info("%s", summarise(net, data.labels.task, figures, len(data.dev)))
        record = {"best_epoch": history.best_epoch, "watched": history.dev, "dev": figures}
        matcher = Matcher({CONFIG: to_json(fitted.config | {"training": record}, 2), **fitted.parts}, threads)
        if folder and checkpoint:
            matcher.save(folder, overwrite=overwrite)
            log.info("saved to %s", folder)
            if history.interrupted:
                log.warning("stopped early; the same command with --resume carries on")
                raise KeyboardInterrupt
            checkpoint.unlink(missing_ok=True)
    return matcher


def _check_numbers(epochs: int | None, seed: int) -> None:
    if epochs is not None and epochs < 1:
        raise InputError(f"--epochs is {epochs}; give 1 or more")
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed is {seed}; give a number from 0 to {2**32 - 1}")
