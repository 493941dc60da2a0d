"""A Hugging Face sentence encoder to the files that `search.encoder` runs. No code of the model's own is run."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from samesense.errors import InputError, quote
from samesense.search.encoder import GRAPH, TOKENIZER
from samesense.store import Files
from samesense.training.export import checked_graph

_WANTED = ["*.json", "*.txt", "*.model", "model.safetensors"]
_MOST_TOKENS = 512
log = logging.getLogger(__name__)


class _Pooled(nn.Module):
    def __init__(self, model: nn.Module, *, first_token: bool) -> None:
        super().__init__()
        self.model, self.first_token = model, first_token

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        hidden: Tensor = self.model(input_ids=ids, attention_mask=mask).last_hidden_state
        return hidden[:, 0] if self.first_token else (hidden * mask.unsqueeze(-1)).sum(1)


def export_encoder(name: str) -> Files:
    """`name` is a folder, or a name on the Hugging Face hub."""
    folder = _fetch(name)
    import transformers

    def settings(file: str) -> Any:
        return json.loads((folder / file).read_bytes()) if (folder / file).exists() else {}

    transformers.logging.disable_progress_bar()
    try:
        if any(module["type"].endswith("Dense") for module in settings("modules.json")):
            raise ValueError("it ends in a dense layer, which samesense does not run")
        pooling = settings("1_Pooling/config.json")
        modes = {key.partition("_mode_")[2] for key in pooling if "_mode_" in key and pooling[key]}
        modes = modes or {str(pooling.get("pooling_mode", "mean"))}
        first_token = modes <= {"cls", "cls_token"}
        if not first_token and not modes <= {"mean", "mean_tokens"}:
            raise ValueError("it pools by neither the mean nor the first token")
        safely: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
        model = transformers.AutoModel.from_pretrained(
            folder, use_safetensors=True, attn_implementation="eager", dtype=torch.float32, **safely
        )
        wrapped = transformers.AutoTokenizer.from_pretrained(folder, **safely)
        tokenizer = wrapped.backend_tokenizer
    except (OSError, ValueError, AttributeError) as error:
        reason = str(error).split("\n")[0]
        raise InputError(f"cannot use the encoder {quote(name)} ({reason}); choose another --encoder") from None
    longest = settings("sentence_bert_config.json").get("max_seq_length") or wrapped.model_max_length
    tokenizer.no_padding()
    tokenizer.enable_truncation(min(longest, _MOST_TOKENS, model.config.max_position_embeddings))

    def example(*lengths: int) -> dict[str, Any]:
        mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
        return {
            "ids": np.random.default_rng(0).integers(5, tokenizer.get_vocab_size(), size=mask.shape) * mask,
            "mask": mask,
        }

    axes = {name: {0: "batch", 1: "length"} for name in ("ids", "mask")}
    graph = checked_graph(_Pooled(model, first_token=first_token), [example(5, 3), example(9), example(2, 12, 7)], axes)
    return {GRAPH: graph, TOKENIZER: tokenizer.to_str().encode()}


def _fetch(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    if name.count("/") != 1 or name.startswith((".", "/", "~")) or Path(name).parent.is_dir():
        raise InputError(
            f"{name}: there is no such folder; give --encoder a folder, a hub name like owner/model, or none"
        )
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        if isinstance(try_to_load_from_cache(name, "model.safetensors"), str):
            log.info("encoder: %s", name)
        else:
            log.warning("downloading the encoder %s from huggingface.co; --encoder none downloads nothing", name)
        return Path(snapshot_download(name, allow_patterns=_WANTED))
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot download the encoder {name} ({type(error).__name__}); check the name and the network, "
            "or give --encoder a folder or none"
        ) from None
