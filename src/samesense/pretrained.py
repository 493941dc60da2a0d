"""Which pretrained encoder a job uses. torch is imported only once there is one to export."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from samesense.search.encoder import default_encoder
from samesense.store import Files


def encoder_files(choice: str | PathLike[str] | None, texts: Sequence[str]) -> tuple[str | None, Files]:
    """The encoder's name and its files. `choice` is a hub name, a folder, "auto", or None or "none"."""
    if choice is None or str(choice).lower() == "none":
        return None, {}
    from samesense.training.encoders import export_encoder

    name = default_encoder(texts) if choice == "auto" else str(choice)
    return Path(name).resolve().name if Path(name).is_dir() else name, export_encoder(name)
