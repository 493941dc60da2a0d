"""A Hugging Face sentence encoder to the files that `search.encoder` runs."""

import json
import logging
from typing import Any

import numpy as np
from torch import Tensor, nn

from samesense.search.encoder import GRAPH, TOKENIZER
from samesense.store import Files
from samesense.training.export import checked_graph
from samesense.training.hub import Pretrained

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
    pretrained = Pretrained.fetch(name, "--encoder")
    folder = pretrained.folder
    log.info("encoder: %s", pretrained.name)

    def settings(file: str) -> Any:
        return json.loads((folder / file).read_bytes()) if (folder / file).exists() else {}

    with pretrained.opened():
        if any(module["type"].endswith("Dense") for module in settings("modules.json")):
            raise ValueError("it ends in a dense layer, which samesense does not run")
        pooling = settings("1_Pooling/config.json")
        modes = {key.partition("_mode_")[2] for key in pooling if "_mode_" in key and pooling[key]}
        modes = modes or {str(pooling.get("pooling_mode", "mean"))}
        first_token = modes <= {"cls", "cls_token"}
        if not first_token and not modes <= {"mean", "mean_tokens"}:
            raise ValueError("it pools by neither the mean nor the first token")
    model, (tokenizer, most_tokens) = pretrained.model(), pretrained.tokenizer()
    longest = settings("sentence_bert_config.json").get("max_seq_length") or most_tokens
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
