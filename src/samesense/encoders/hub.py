"""Hugging Face models, by name or from a folder. Only safetensors are read, and no code of a model's own is run.

A file is fetched when it is first asked for. Its absence from the cache proves nothing, since another library or a
broken download may have left a part of the model there: only the hub's list of files does.
"""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from safetensors import safe_open

from samesense.errors import InputError, is_out_of_memory, quote

_WEIGHTS, _WEIGHT_INDEX = "model.safetensors", "model.safetensors.index.json"
_SLOW_TOKENIZER_FILES = "vocab.txt", "vocab.json", "merges.txt", "sentencepiece.bpe.model", "spiece.model", "spm.model"
_SAFELY: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
_WAIT_SECONDS = 8
log = logging.getLogger(__name__)


class DownloadError(InputError):
    """A model cannot be had from the hub."""


class Pretrained:
    """A model's folder."""

    revision: str | None = None
    """The hub's commit; None for a folder, whose files may change."""

    def __init__(self, name: str, folder: Path, option: str) -> None:
        """`option` is what named the model, for messages."""
        self.name, self.folder, self.option = name, folder, option

    @staticmethod
    def fetch(name: str, option: str) -> "Pretrained":
        """`name` is a folder, or `owner/model` with an optional `@revision`."""
        if Path(name).is_dir():
            return Pretrained(Path(name).resolve().name, Path(name), option)
        repository = name.partition("@")[0]
        if repository.count("/") != 1 or name.startswith((".", "/", "~")) or Path(repository).parent.is_dir():
            raise InputError(f"{name}: there is no such folder; give {option} a folder, or a hub name like owner/model")
        return _FromHub(name, option)

    def file(self, name: str) -> Path | None:
        """None if the model has no such file."""
        path = self.folder / name
        return path if path.is_file() else None

    def settings(self, name: str) -> Any:
        """A JSON file's content; empty if the model has no such file."""
        path = self.file(name)
        with self.blamed():
            return json.loads(path.read_bytes()) if path else {}

    @cached_property
    def config(self) -> dict[str, Any]:
        config: dict[str, Any] = self.settings("config.json")
        if not config:
            raise self.unusable("it has no config.json")
        return config

    def weight_files(self) -> list[Path]:
        single = None if (self.folder / _WEIGHT_INDEX).is_file() else self.file(_WEIGHTS)
        if single:
            return [single]
        shards = sorted(set(self.settings(_WEIGHT_INDEX).get("weight_map", {}).values())) or [_WEIGHTS]
        paths = [self.file(shard) for shard in shards if Path(shard).name == shard]
        if len(paths) < len(shards) or None in paths:
            raise self.unusable("it lacks its safetensors weights")
        return [path for path in paths if path]

    def weight_shapes(self) -> list[list[int]]:
        shapes = []
        for path in self.weight_files():
            with self.blamed(), safe_open(path, "np") as file:
                shapes += [file.get_slice(name).get_shape() for name in file.keys()]  # noqa: SIM118
        return shapes

    def unusable(self, reason: str) -> InputError:
        return InputError(f"cannot use {quote(self.name)} ({reason}); choose another {self.option}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Blames a failure to make sense of the files on this model."""
        try:
            yield
        except (InputError, ImportError):
            raise
        except Exception as error:  # tokenizers and safetensors raise plain Exceptions
            if is_out_of_memory(error):
                raise
            reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).split("\n")[0]
            raise self.unusable(reason) from None

    def tokenizer(self) -> Any:
        """The `tokenizers` object, which neither pads nor cuts."""
        from tokenizers import Tokenizer, normalizers

        settings = self.settings("tokenizer_config.json")
        path = self.file("tokenizer.json")
        if path:
            with self.blamed():
                tokenizer = Tokenizer.from_file(str(path))
            if isinstance(tokenizer.normalizer, normalizers.BertNormalizer) and "do_lower_case" in settings:
                tokenizer.normalizer.lowercase = settings["do_lower_case"]  # transformers lets this file win
        else:
            for name in (*_SLOW_TOKENIZER_FILES, "special_tokens_map.json", "added_tokens.json"):
                self.file(name)
            with self._transformers() as transformers:
                tokenizer = transformers.AutoTokenizer.from_pretrained(self.folder, **_SAFELY).backend_tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    def torch_model(self, kind: str = "AutoModel", **options: object) -> Any:
        import torch  # noqa: F401  # an install without it fails now, not after the download

        self.weight_files()
        with self._transformers() as transformers:
            return getattr(transformers, kind).from_pretrained(
                self.folder, use_safetensors=True, attn_implementation="eager", dtype="float32", **_SAFELY | options
            )

    @contextmanager
    def _transformers(self) -> Iterator[Any]:
        """The library, quietened for as long as it is used."""
        import transformers

        verbosity = transformers.logging.get_verbosity()
        had_bars = transformers.logging.is_progress_bar_enabled()
        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        try:
            with self.blamed():
                yield transformers
        finally:
            transformers.logging.set_verbosity(verbosity)
            if had_bars:
                transformers.logging.enable_progress_bar()


class _FromHub(Pretrained):
    def __init__(self, name: str, option: str) -> None:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        self.name, self.option = name, option
        self._repository, _, branch = name.partition("@")
        self._is_announced = False
        self._files: set[str] | None = None
        with self._explained():
            config = try_to_load_from_cache(self._repository, "config.json", revision=branch or None)
            if not isinstance(config, str):
                commit, self._files = self._ask_hub(branch or None)
                if "config.json" not in self._files:
                    raise self.unusable("it has no config.json")
                config = hf_hub_download(self._repository, "config.json", revision=branch or None)
                if Path(config).parent.name != commit:  # it has changed this very moment
                    self._files = None
        self.folder = Path(config).parent
        self.revision = self.folder.name

    def file(self, name: str) -> Path | None:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        with self._explained():
            cached = try_to_load_from_cache(self._repository, name, revision=self.revision)
            if cached is not None:  # a path, or the cache's mark for a file that the hub lacks
                return Path(cached) if isinstance(cached, str) else None
            if name not in self._listed_files():
                return None
            self._announce()
            return Path(hf_hub_download(self._repository, name, revision=self.revision))

    def _listed_files(self) -> set[str]:
        if self._files is None:
            with suppress(OSError, ValueError):
                self._files = set(json.loads(self._listing(str(self.revision)).read_bytes()))
        if self._files is None:
            _, self._files = self._ask_hub(self.revision)
        return self._files

    def _ask_hub(self, revision: str | None) -> tuple[str, set[str]]:
        """The commit and its files. The list is kept, so that later runs need no network."""
        from huggingface_hub import HfApi

        self._announce()
        described = HfApi().model_info(self._repository, revision=revision, timeout=_WAIT_SECONDS)
        commit, files = str(described.sha), {file.rfilename for file in described.siblings or ()}
        with suppress(OSError, ValueError):
            self._listing(commit).write_text(json.dumps(sorted(files)), "ascii")
        return commit, files

    def _listing(self, commit: str) -> Path:
        from huggingface_hub import cached_assets_path

        return cached_assets_path("samesense", self._repository, "files") / f"{Path(commit).name}.json"

    @property
    def _without(self) -> str:
        return "; --encoder none downloads nothing" if self.option == "--encoder" else ""

    def _announce(self) -> None:
        from huggingface_hub import constants

        if not self._is_announced and not constants.HF_HUB_OFFLINE:
            host = urlsplit(constants.ENDPOINT).hostname
            log.warning("downloading %s from %s%s", self.name, host, self._without)
        self._is_announced = True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from huggingface_hub import errors

        try:
            yield
        except InputError:
            raise
        except Exception as error:  # a broken connection raises its HTTP library's own errors
            causes = error, error.__cause__
            if any(isinstance(cause, errors.GatedRepoError) for cause in causes):
                advice = "it is gated: accept its terms on its page, and set HF_TOKEN"
            elif isinstance(error, errors.RevisionNotFoundError):
                advice = "it has no such revision: check what follows the @"
            elif isinstance(error, OSError) and error.errno:
                advice = f"check Hugging Face's cache folder and the network ({error.strerror})"
            else:
                advice = "check the name and the network, then run the command again"
            raise DownloadError(
                f"cannot download {self.name} ({type(error).__name__}); {advice}. Where huggingface.co is out of "
                f"reach, set HF_ENDPOINT to a mirror, or give {self.option} a folder{self._without}"
            ) from None
