"""Where a training run saves, and what `--resume` finds there."""

import logging
from pathlib import Path

from samesense.errors import InputError
from samesense.matching.matcher import Matcher, load
from samesense.store import MANIFEST, check_destination
from samesense.training.loop.checkpoint import Checkpoint
from samesense.training.loop.distributed import Processes

log = logging.getLogger(__name__)


class Destination:
    def __init__(self, folder: Path, processes: Processes, *, resume: bool, overwrite: bool) -> None:
        """Fails at once if the folder cannot be written."""
        self.folder, self.resume, self.overwrite = folder, resume, overwrite
        self._checkpoint = folder.resolve().with_name(folder.resolve().name + ".checkpoint")
        self._processes = processes
        processes.first(self._check)

    def _check(self) -> None:
        check_destination(self.folder, overwrite=self.overwrite or self.resume)
        if self._checkpoint.exists() and not (self.resume or self.overwrite):
            raise InputError(
                f"{self._checkpoint}: an unfinished run; carry on with --resume, or start anew with --overwrite"
            )

    def checkpoint(self, run: str) -> Checkpoint:
        return Checkpoint(self._checkpoint, run, self.resume, self._processes)

    def finished(self, run: str, threads: int | None) -> Matcher | None:
        """When resuming: the saved model, if this run has ended. Another run's model is not replaced unasked."""
        return self._processes.first(lambda: self._finished(run, threads))

    def _finished(self, run: str, threads: int | None) -> Matcher | None:
        if not self.resume or self.overwrite or not (self.folder / MANIFEST).exists():
            return None
        saved = load(self.folder, threads=threads)
        if saved.config["training"]["run"] != run:
            raise InputError(f"{self.folder}: is from other data or settings; repeat those, or add --overwrite")
        if self._checkpoint.exists() or not saved.config["training"]["finished"]:
            return None
        log.info("%s: this run had already finished", self.folder)
        return saved

    def save(self, matcher: Matcher) -> None:
        if not self._processes.rank:
            matcher.save(self.folder, overwrite=self.overwrite or self.resume)
            log.info("saved to %s", self.folder)
        if not matcher.config["training"]["finished"]:
            log.warning("stopped early; the same command with --resume carries on")
            raise KeyboardInterrupt
        self._processes.first(lambda: self._checkpoint.unlink(missing_ok=True))
