"""Which pretrained encoder a job uses. torch is imported only once there is one to export."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from os import PathLike

from samesense.errors import InputError
from samesense.store import Files, read_folder, write_folder
from samesense.training.hub import Pretrained

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ENGLISH_WORDS = re.compile(r"\b(?:the|to|of|is|are|i|my|you|does|how|what|can|for|it|and|with|when|why|not)\b")
_FOREIGN_WORDS = re.compile(
    r"\b(?:el|la|los|las|que|por|para|una|mi|le|les|des|est|je|pas|un|der|das|und|ich|ist|nicht|wie|mein|meine|il|che"
    r"|di|não|uma|como|meu|het|een|ik|mijn|saya|yang|apa|nie|jak|och|jag|bir|nasıl)\b"
)

log = logging.getLogger(__name__)


def default_encoder(texts: Sequence[str]) -> str:
    """The English encoder for English texts, and the five times larger multilingual one for any others."""
    sample = [text.lower() for text in texts[:: max(1, len(texts) // 2000)]]
    other_script = sum(any(letter > "\u024f" and letter.isalpha() for letter in text) for text in sample)
    joined = " ".join(sample)
    english, foreign = (len(common.findall(joined)) for common in (_ENGLISH_WORDS, _FOREIGN_WORDS))
    is_english = other_script <= 0.01 * len(sample) and english >= max(10 * foreign, 0.05 * len(joined.split()))
    return ENGLISH if is_english else MULTILINGUAL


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
        return read_folder(folder)[1]
    files = _exported(model)
    with suppress(InputError):
        write_folder(folder, "encoder", files, overwrite=True)
    return files
