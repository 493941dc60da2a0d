"""The state of a training run after its last whole epoch, in one file beside the output folder."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.optim import Optimizer

from samesense.errors import InputError
from samesense.training.processes import Processes


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str
    """Stands for the data, net, settings and seed: a checkpoint only resumes the run that wrote it."""
    resume: bool
    processes: Processes

    def save(self, nets: Mapping[str, nn.Module], optimizer: Optimizer, history: Mapping[str, Any]) -> None:
        self.processes.first(lambda: self._write(nets, optimizer, history))

    def _write(self, nets: Mapping[str, nn.Module], optimizer: Optimizer, history: Mapping[str, Any]) -> None:
        tensors = nn.ModuleDict(nets).state_dict()
        for at, state in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer.{at}.{key}": value for key, value in state.items() if value is not None}
        draft = self.path.with_name(self.path.name + ".partial")
        try:
            with draft.open("wb") as stream:
                stream.write(
                    safetensors.torch.save(
                        {name: tensor.cpu() for name, tensor in tensors.items()},
                        {"run": self.run, "history": json.dumps(history)},
                    )
                )
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(self.path)
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot be written ({error.strerror}); make room, then give --resume"
            ) from None
        finally:
            draft.unlink(missing_ok=True)

    def _read(self) -> tuple[dict[str, str], dict[str, Tensor]] | None:
        if not self.resume or not self.path.exists():
            return None
        try:
            with safe_open(self.path, "pt") as file:
                notes, tensors = file.metadata() or {}, {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        except SafetensorError:
            raise InputError(f"{self.path}: is damaged; delete it and train again") from None
        if notes.get("run") != self.run:
            raise InputError(f"{self.path}: is from other data or settings; repeat those, or delete it to start anew")
        return notes, tensors

    def restore(self, nets: Mapping[str, nn.Module], optimizer: Optimizer) -> dict[str, Any] | None:
        """The saved history, or None if there is nothing to resume."""
        if not (saved := self.processes.first(self._read)):
            return None
        notes, tensors = saved
        state: dict[int, dict[str, Any]] = {}
        for name in [name for name in tensors if name.startswith("optimizer.")]:
            _, at, key = name.split(".")
            state.setdefault(int(at), {})[key] = tensors.pop(name)
        try:
            nn.ModuleDict(nets).load_state_dict(tensors)
        except RuntimeError:
            raise InputError(
                f"{self.path}: does not fit this net or these --vectors; delete it to start anew"
            ) from None
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        history: dict[str, Any] = json.loads(notes["history"])
        return history
