"""Which pretrained encoder a job uses. torch is imported only once there is one to export."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from os import PathLike

from samesense.errors import InputError
from samesense.search.encoder import default_encoder
from samesense.store import Files, read_folder, write_folder
from samesense.training.hub import Pretrained

log = logging.getLogger(__name__)


def encoder_files(choice: str | PathLike[str] | None, texts: Sequence[str]) -> tuple[str | None, Files]:
    """The encoder's name and its files. `choice` is a hub name, a folder, "auto", or None or "none"."""
    if choice is None or str(choice).lower() == "none":
        return None, {}
    model = Pretrained.fetch(default_encoder(texts) if choice == "auto" else str(choice), "--encoder")
    log.info("encoder: %s", model.name)
    return model.name, _cached(model) if model.revision else _exported(model)


def _exported(model: Pretrained) -> Files:
    from samesense.training.encoders import export_encoder

    return export_encoder(model)


def _cached(model: Pretrained) -> Files:
    """An export takes longer than most jobs, so it is kept with Hugging Face's other files, if it can be."""
    from huggingface_hub import cached_assets_path

    try:
        folder = cached_assets_path("samesense", model.name, f"{model.revision}-{version('samesense')}")
    except (OSError, ValueError):
        return _exported(model)
    with suppress(InputError):
        return read_folder(folder)
    files = _exported(model)
    with suppress(InputError):
        write_folder(folder, files, overwrite=True)
    return files
