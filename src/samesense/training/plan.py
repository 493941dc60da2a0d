"""What to train, checked before any data is read."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

import torch

from samesense.encoders.conversion import refuse_too_large
from samesense.encoders.hub import Pretrained
from samesense.errors import InputError, listing, quote
from samesense.matching.matcher import Matcher, as_matcher
from samesense.nets.base import Net
from samesense.nets.catalogue import DEFAULT, find_net
from samesense.nets.encoder import Encoder, EncoderSettings
from samesense.nets.settings import FEW_PAIRS, OF_TRAINING_ALONE, Settings, VectorSettings
from samesense.pulling import pulled_encoder
from samesense.runtime.threads import usable_threads
from samesense.training.loop.distributed import Processes

Folder = str | PathLike[str]
log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Plan:
    net: str
    net_class: type[Net]
    settings: Settings
    epochs: int
    seed: int
    threads: int
    device: torch.device
    processes: Processes
    vectors: Path | None
    pretrained: Pretrained | None
    init: Matcher | None
    pulled: Matcher | None
    """The sentence encoder that a new `encoder` net starts from."""
    reads_as_written: bool
    """Whether the net gets a text's own spelling and punctuation, not its normalised words."""
    is_repeat: bool = False
    """Whether the same net has been fitted before in this run, which has said what there is to say of its start."""
    settings_prefix: str = ""
    """What stands before a key in --set, for messages."""
    is_announced: bool = True
    notes_epochs: bool = True
    keeps_checkpoints: bool = True
    """A fit of bounded length does without: a resumed run does it again."""

    def identity(self) -> list[object]:
        """All that decides the model, except the number of epochs."""
        starts = self.vectors and self.vectors.name, self.pretrained and self.pretrained.name
        # A setting that is given its usual value is no longer adapted to the data, so that makes another model.
        adaptable = self.settings.adapted(FEW_PAIRS + 1, pretrained=bool(self.pretrained)).keys()
        pinned = sorted(adaptable & self.settings.model_fields_set)
        return [
            self.net,
            self.settings.model_dump(),
            self.seed,
            *starts,
            *(start and start.fingerprint() for start in (self.init, self.pulled)),
            *pinned,
        ]


def make_plan(
    net: str | type[Net] | None = None,
    settings: Mapping[str, object] | None = None,
    *,
    epochs: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    processes: Processes | None = None,
    vectors: Folder | None = None,
    pretrained: Folder | None = None,
    init: Matcher | Folder | None = None,
) -> Plan:
    if epochs is not None and epochs < 1:
        raise InputError(f"--epochs is {epochs}; give 1 or more")
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed is {seed}; give a number from 0 to {2**32 - 1}")
    if sum(given is not None for given in (vectors, pretrained, init)) > 1:
        raise InputError("--vectors, --pretrained and --init each say where the net starts; give one of them")
    start, processes = as_matcher(init, threads), processes or Processes()
    name, net_class = find_net(net or (start.saved.net if start else DEFAULT))
    pulled = None
    if start and start.saved.stages:
        start = _part(start, name)
    elif start and is_pulled_encoder(start) and net_class is Encoder:
        start, pulled = None, start
    has_vectors = issubclass(net_class.settings_class, VectorSettings)
    if start:
        chosen = _further_settings(name, net_class, settings or {}, start)
    else:
        chosen = net_class.settings_class.parse(settings or {})
    if net_class.vocabulary == "subwords" and not (pretrained or start or pulled):
        raise InputError(f"{name} fine-tunes a pretrained model; name one with --pretrained")
    if not has_vectors and (vectors or (pretrained and net_class.vocabulary != "subwords")):
        option = "--vectors" if vectors else "--pretrained"
        raise InputError(f"{name} uses no word vectors; leave out {option}, or choose another --net")
    fetched = None if pretrained is None else _fetched(pretrained, net_class)
    if fetched and isinstance(chosen, EncoderSettings):
        pulled = pulled_encoder(fetched, float32=chosen.float32, threads=threads)
    return Plan(
        net=name,
        net_class=net_class,
        settings=chosen,
        epochs=epochs or net_class.most_epochs,
        seed=seed,
        threads=processes.own_threads() if threads is None else usable_threads(threads),
        device=_device(device, processes),
        processes=processes,
        vectors=None if vectors is None else Path(vectors),
        pretrained=fetched,
        init=start,
        pulled=pulled,
        reads_as_written=net_class.vocabulary == "subwords" and net_class is not Encoder,
    )


def is_pulled_encoder(matcher: Matcher) -> bool:
    return matcher.saved.scorer == "encoder"


def _part(mix: Matcher, net: str) -> Matcher:
    parts = mix.parts()
    if net not in parts:
        raise InputError(f"--init holds the nets {listing(parts)}, not {net}; leave out --net, or use --teacher")
    return parts[net]


def _fetched(name: Folder, net_class: type[Net]) -> Pretrained:
    pretrained = Pretrained.fetch(fspath(name), "--pretrained")
    if net_class.vocabulary == "subwords":  # the export would fail only after all the training
        refuse_too_large(pretrained)
    return pretrained


def _further_settings(name: str, net_class: type[Net], changes: Mapping[str, object], start: Matcher) -> Settings:
    if name != start.saved.net:
        raise InputError(f"--init holds the net {start.saved.net}, not {name}; leave out --net, or use --teacher")
    before = net_class.settings_class.of_saved(start.saved.settings, symmetric=start.kind.symmetric)
    after = net_class.settings_class.parse({**before.model_dump(), **changes})
    for key in changes.keys() - OF_TRAINING_ALONE:
        if getattr(before, key) != getattr(after, key):
            raise InputError(f"{key} is part of the model that --init holds, and cannot change; leave it out")
    return after


def _device(name: str, processes: Processes) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"there is no device {quote(name)}; choose among auto, cpu, cuda")
    if name == "cpu":
        return torch.device("cpu")
    if torch.cuda.is_available():
        card = torch.device("cuda", processes.local_rank % torch.cuda.device_count())
        problem = _why_unusable(card)
        if not problem:
            return card
        if name == "auto":
            log.warning("%s; training on the CPU", problem)
    else:
        problem = "torch finds no CUDA device"
    if name == "cuda":
        raise InputError(f"{problem}; install a CUDA build that suits the card, or give --device cpu")
    return torch.device("cpu")


def _why_unusable(card: torch.device) -> str | None:
    """torch calls a card available even if its build has no kernels for it."""
    try:
        torch.ones(1, device=card).add_(1).item()
    except RuntimeError as error:
        return f"this build of torch cannot use the GPU ({str(error).splitlines()[0]})"
    return None
