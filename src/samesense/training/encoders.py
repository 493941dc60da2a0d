"""A Hugging Face sentence encoder to the files that `search.encoder` runs."""

import json
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn

from samesense.search.encoder import GRAPH, TOKEN_TABLE, TOKENIZER
from samesense.store import Files
from samesense.training.export import checked_graph
from samesense.training.hub import Pretrained

_MOST_TOKENS = 512


class _Pooled(nn.Module):
    def __init__(self, model: nn.Module, *, first_token: bool) -> None:
        super().__init__()
        self.model, self.first_token = model, first_token

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        hidden: Tensor = self.model(inputs_embeds=tokens, attention_mask=mask).last_hidden_state
        return hidden[:, 0] if self.first_token else (hidden * mask.unsqueeze(-1)).sum(1)


def export_encoder(pretrained: Pretrained) -> Files:
    folder = pretrained.folder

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

    with pretrained.opened(), torch.no_grad():
        embed, ids = model.get_input_embeddings(), torch.arange(5, 9)[None]
        table = embed(torch.arange(embed.num_embeddings))
        if not torch.allclose(model(input_ids=ids)[0], model(inputs_embeds=table[ids])[0], atol=1e-4):
            raise ValueError("it reads more of a token than its vector")

    def example(*lengths: int) -> dict[str, Any]:
        mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
        return {"tokens": table.numpy()[np.random.default_rng(0).integers(len(table), size=mask.shape)], "mask": mask}

    axes = {name: {0: "batch", 1: "length"} for name in ("tokens", "mask")}
    graph = checked_graph(_Pooled(model, first_token=first_token), [example(5, 3), example(9), example(2, 12, 7)], axes)
    return {
        GRAPH: graph,
        TOKEN_TABLE: safetensors.numpy.save({"tokens": table.numpy()}),
        TOKENIZER: tokenizer.to_str().encode(),
    }
