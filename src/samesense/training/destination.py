"""Where a training run saves, and what `--resume` finds there."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, count, takewhile
from pathlib import Path

from samesense.errors import InputError
from samesense.matching.matcher import Matcher, load, read_config
from samesense.replacing import locked
from samesense.store import MANIFEST, check_destination, write_folder
from samesense.training.loop.checkpoint import Checkpoint
from samesense.training.loop.distributed import Processes

log = logging.getLogger(__name__)


class Destination:
    def __init__(self, folder: Path, processes: Processes, *, resume: bool, overwrite: bool) -> None:
        self.folder, self.resume, self.overwrite = folder, resume, overwrite
        self._checkpoint = self._beside("checkpoint")
        self._unused_checkpoints = chain([self._checkpoint], self._later_checkpoints())
        self._processes = processes

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Fails at once if the folder cannot be written, or if another run has it: the two would share a checkpoint."""
        with ExitStack() as held:

            def reserve() -> None:
                held.enter_context(locked(self.folder, wait=False))
                self._check()

            self._processes.first(reserve)
            yield

    def next_checkpoint(self, run: str) -> Checkpoint:
        """Each of a run's fits has its own."""
        return Checkpoint(next(self._unused_checkpoints), run, self.resume, self._processes)

    def finished(self, run: str, threads: int | None) -> Matcher | None:
        """When resuming: the saved model, if this run has ended. Another run's model is not replaced unasked."""
        return self._processes.first(lambda: self._finished(run, threads))

    def save(self, matcher: Matcher) -> None:
        """Raises KeyboardInterrupt again for a run that Ctrl-C cut short."""
        if matcher.saved.training.finished:
            self._processes.first(lambda: self._save_finished(matcher))
            return
        if not self._processes.rank:
            self._save_unfinished(matcher)
        log.warning("stopped early; the same command with --resume carries on")
        raise KeyboardInterrupt

    def _beside(self, suffix: str) -> Path:
        target = self.folder.resolve()
        return target.with_name(f"{target.name}.{suffix}")

    def _later_checkpoints(self) -> Iterator[Path]:
        return (self._beside(f"checkpoint.{number}") for number in count(2))

    def _remove_later_checkpoints(self) -> None:
        for path in list(takewhile(Path.is_file, self._later_checkpoints()))[::-1]:
            path.unlink()

    def _check(self) -> None:
        check_destination(self.folder, overwrite=self.overwrite or self.resume)
        if self._checkpoint.exists() and not (self.resume or self.overwrite):
            raise InputError(
                f"{self._checkpoint}: an unfinished run; carry on with --resume, or start anew with --overwrite"
            )
        if not (self.resume and self._checkpoint.exists()):
            self._remove_later_checkpoints()

    def _finished(self, run: str, threads: int | None) -> Matcher | None:
        if not self.resume or self.overwrite or not (self.folder / MANIFEST).exists():
            return None
        earlier = load(self.folder, threads=threads)
        if earlier.saved.training.run != run:
            raise InputError(f"{self.folder}: is from other data or settings; repeat those, or add --overwrite")
        if self._checkpoint.exists() or not earlier.saved.training.finished:
            return None
        log.info("%s: this run had already finished", self.folder)
        return earlier

    def _save_finished(self, matcher: Matcher) -> None:
        matcher.save(self.folder, overwrite=self.overwrite or self.resume)
        log.info("saved to %s", self.folder)
        self._remove_later_checkpoints()
        self._checkpoint.unlink(missing_ok=True)
        spare = self._beside("unfinished")
        if _unfinished_run(spare) == matcher.saved.training.run:
            with suppress(InputError, OSError):  # it stays if the user has put anything there
                check_destination(spare, overwrite=True)
                shutil.rmtree(spare)

    def _save_unfinished(self, matcher: Matcher) -> None:
        """A half-trained model replaces nothing but an earlier state of its own run."""
        run = matcher.saved.training.run
        if not (self.folder / MANIFEST).exists() or _unfinished_run(self.folder) == run:
            matcher.save(self.folder, overwrite=True)
            log.warning("saved the unfinished model to %s", self.folder)
            return
        spares = (self._beside("unfinished" if number == 1 else f"unfinished-{number}") for number in count(1))
        spare = next(path for path in spares if not path.exists() or _unfinished_run(path) == run)
        write_folder(spare, "matcher", matcher.files, overwrite=True, access_of=self.folder)
        log.warning("left %s as it was, and saved the unfinished model to %s", self.folder, spare)


def _unfinished_run(folder: Path) -> str | None:
    """The run whose half-trained model the folder holds, if that is what it holds."""
    try:
        training = read_config(folder).training
    except InputError:
        return None
    return None if training.finished else training.run
