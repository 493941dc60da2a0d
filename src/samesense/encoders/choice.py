"""Which encoder a job uses."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from os import PathLike

from samesense.encoders.hub import Pretrained
from samesense.encoders.protocol import Encoder
from samesense.encoders.sentence import SentenceEncoder
from samesense.errors import InputError
from samesense.store import FORMAT, Files, own_version, read_folder, write_folder

EncoderChoice = str | PathLike[str] | Encoder | None
"""A hub name, a folder or an `Encoder`; "en" or "multilingual"; "auto" to go by the language; None or "none"."""
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ENGLISH_WORDS = re.compile(r"\b(?:the|to|of|is|are|i|my|you|does|how|what|can|for|it|and|with|when|why|not)\b")
_FOREIGN_WORDS = re.compile(
    r"\b(?:el|la|los|las|que|por|para|una|mi|le|les|des|est|je|pas|un|der|das|und|ich|ist|nicht|wie|mein|meine|il|che"
    r"|di|não|uma|como|meu|het|een|ik|mijn|saya|yang|apa|nie|jak|och|jag|bir|nasıl)\b"
)

_OTHER_SCRIPT = re.compile(r"(?![\x00-\u024f])[^\W\d_]{2}|[\u3400-\u9fff]")
"""A word of it. A single Greek letter is a symbol in English."""
DEFAULTS = {"en": ENGLISH, "multilingual": MULTILINGUAL}
log = logging.getLogger(__name__)


def default_encoder(texts: Sequence[str]) -> str:
    """The English encoder for English texts, and the five times larger multilingual one for any others."""
    sample = [text.lower() for text in texts[:: max(1, len(texts) // 2000)]]
    in_other_script = sum(bool(_OTHER_SCRIPT.search(text)) for text in sample)
    joined = " ".join(sample)
    english = len(_ENGLISH_WORDS.findall(joined))
    foreign = len(_FOREIGN_WORDS.findall(joined))
    is_english = in_other_script <= 0.01 * len(sample) and english >= max(10 * foreign, 0.05 * len(joined.split()))
    return ENGLISH if is_english else MULTILINGUAL


def find_model(name: str | PathLike[str], texts: Sequence[str], option: str) -> Pretrained:
    """The texts decide what "auto" is."""
    if isinstance(name, str):
        name = default_encoder(texts) if name == "auto" else DEFAULTS.get(name, name)
    return Pretrained.fetch(str(name), option)


def choose_encoder(
    choice: EncoderChoice, texts: Sequence[str], *, threads: int, float32: bool = False
) -> Encoder | None:
    if choice is None or (isinstance(choice, str) and choice.lower() == "none"):
        return None
    if not isinstance(choice, str | PathLike):
        if not isinstance(choice, Encoder):
            raise InputError(f"the encoder is a {type(choice).__name__}; give a name, or an object with encode(texts)")
        return choice
    model = find_model(choice, texts, "--encoder")
    log.info("encoder: %s", model.name)
    return SentenceEncoder(converted(model, float32=float32), threads)


def converted(model: Pretrained, *, float32: bool) -> Files:
    """Converting takes longer than most jobs, so a hub model's files are kept with Hugging Face's, if they can be."""
    folder = None
    if model.revision:
        from huggingface_hub import cached_assets_path

        form = f"{own_version()}-{FORMAT}-{'float32' if float32 else 'int8'}"
        with suppress(OSError, ValueError):
            folder = cached_assets_path("samesense", model.name, f"{model.revision}-{form}")
    if folder:
        with suppress(InputError):
            return read_folder(folder)[1]
    from samesense.encoders.conversion import encoder_files

    files = encoder_files(model, float32=float32)
    if folder:
        with suppress(InputError):
            write_folder(folder, "encoder", files, overwrite=True)
    return files
