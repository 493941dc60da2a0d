"""The state of a training run after its last whole epoch, in one file beside the output folder."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Size, Tensor, nn
from torch.optim import Optimizer

from samesense.errors import InputError
from samesense.training.loop.distributed import Processes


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
        tensors = _distinct(nets)
        for at, state in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer.{at}.{key}": value for key, value in state.items() if value is not None}
        draft = self.path.with_name(self.path.name + ".partial")
        try:
            notes = {"run": self.run, "history": json.dumps(history)}
            safetensors.torch.save_file({name: tensor.cpu() for name, tensor in tensors.items()}, draft, notes)
            draft.chmod(0o600)  # it holds the weights, and only its own run reads it
            with draft.open("ab") as stream:
                os.fsync(stream.fileno())
            draft.replace(self.path)
        except (OSError, SafetensorError) as error:
            raise InputError(f"{self.path}: cannot be written ({error}); make room, then give --resume") from None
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
        own = _distinct(nets)
        if _shapes(own) != _shapes(tensors):
            raise InputError(f"{self.path}: does not fit this net or these --vectors; delete it to start anew")
        for name, tensor in own.items():
            tensor.copy_(tensors[name])
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        history: dict[str, Any] = json.loads(notes["history"])
        return history


def _distinct(nets: Mapping[str, nn.Module]) -> dict[str, Tensor]:
    """The nets' weights and buffers. A frozen weight stands once, since it is the same in all of them."""
    first, *_ = nets
    return {
        f"{title}.{name}": tensor.detach()
        for title, net in nets.items()
        for name, tensor in net.state_dict(keep_vars=True).items()
        if title == first or tensor.requires_grad or not isinstance(tensor, nn.Parameter)
    }


def _shapes(tensors: Mapping[str, Tensor]) -> dict[str, Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}
