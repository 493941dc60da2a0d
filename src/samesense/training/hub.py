"""Hugging Face models, by name or from a folder. Only safetensors are read, and no code of a model's own is run."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from samesense.errors import InputError, quote

_WANTED = ["*.json", "*.txt", "*.model", "model.safetensors"]
_SAFELY: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pretrained:
    name: str
    """The hub's name, or the folder's last part."""
    folder: Path
    option: str
    """The option that named it, for messages."""
    revision: str | None = None
    """The hub's commit; None for a folder, whose files may change."""

    @classmethod
    def fetch(cls, name: str, option: str) -> "Pretrained":
        if Path(name).is_dir():
            return cls(Path(name).resolve().name, Path(name), option)
        if name.count("/") != 1 or name.startswith((".", "/", "~")) or Path(name).parent.is_dir():
            raise InputError(f"{name}: there is no such folder; give {option} a folder, or a hub name like owner/model")
        from huggingface_hub import snapshot_download, try_to_load_from_cache

        is_cached = isinstance(try_to_load_from_cache(name, "model.safetensors"), str)
        without = "; --encoder none downloads nothing" if option == "--encoder" else ""
        if not is_cached:
            import_module("torch")  # an install without it fails now, not after the download
            log.warning("downloading %s from huggingface.co%s", name, without)
        try:
            folder = Path(snapshot_download(name, allow_patterns=_WANTED, local_files_only=is_cached))
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot download {name} ({type(error).__name__}); check the name and the network, "
                f"or give {option} a folder{without}"
            ) from None
        return cls(name, folder, option, revision=folder.name)

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """Gives `transformers`, quietened, and blames any failure on this model."""
        import transformers

        verbosity = transformers.logging.get_verbosity()
        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        try:
            yield transformers
        except (OSError, ValueError, AttributeError, KeyError) as error:
            reason = str(error).split("\n")[0]
            raise InputError(f"cannot use {quote(self.name)} ({reason}); choose another {self.option}") from None
        finally:
            transformers.logging.set_verbosity(verbosity)

    def model(self, kind: str = "AutoModel", **options: object) -> Any:
        with self.opened() as transformers:
            return getattr(transformers, kind).from_pretrained(
                self.folder, use_safetensors=True, attn_implementation="eager", dtype="float32", **_SAFELY | options
            )

    def tokenizer(self) -> tuple[Any, int]:
        """The `tokenizers` object, and the most tokens that the model is meant for."""
        with self.opened() as transformers:
            wrapped = transformers.AutoTokenizer.from_pretrained(self.folder, **_SAFELY)
            wrapped.backend_tokenizer.no_padding()
            return wrapped.backend_tokenizer, wrapped.model_max_length

    def pair_form(self) -> dict[str, Any]:
        """How the tokenizer joins two texts: the special tokens around them, and each stretch's segment."""
        pair = self.tokenizer()[0].encode("a", "a")
        stretches: list[list[int]] = [[] for _ in range(5)]
        types, at = [0] * 5, 0
        for token, kind, text in zip(pair.ids, pair.type_ids, pair.sequence_ids, strict=True):
            at = at + at % 2 if text is None else 2 * text + 1
            stretches[at].append(token)
            types[at] = kind
        if not stretches[0]:
            raise InputError(f"{self.name} is no BERT-like encoder; choose another {self.option}")
        return {"specials": stretches[::2], "types": types}
