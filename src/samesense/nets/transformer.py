from collections.abc import Mapping
from typing import Any, Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.layers.dense import FastDropout, replace_dropout
from samesense.nets.settings import Settings, Share
from samesense.text.batching import Limits


class PretrainedSettings(Settings):
    length: PositiveInt = 128
    """tokens at which each text is cut, if the model reads so many"""
    float32: bool = False
    """save the weights in float32, which scores several times more slowly on a CPU than int8"""
    frozen: Share = 0.0
    """share of the layers, from the bottom, that stay as they are"""
    learning_rate: PositiveFloat = 5e-5
    batch_size: PositiveInt = 32
    ranking_loss: Literal["hinge", "softmax"] = "softmax"


class TransformerSettings(PretrainedSettings):
    tune_vectors: bool = False
    """let training change the token table, which slows each step"""
    warm_up: PositiveInt = 60
    averaging: NonNegativeFloat = 0.5
    dropped: str = ""


def blank_model(kind: str, described: Mapping[str, Any], *, most_layers: int) -> Any:
    """A model of transformers', whose weights have yet to be loaded: drawing a large token table takes seconds."""
    import transformers
    from transformers.initialization import no_init_weights

    config = transformers.AutoConfig.for_model(**described)
    if 0 < most_layers < config.num_hidden_layers:
        config.num_hidden_layers = most_layers
    with no_init_weights():
        model = getattr(transformers, kind).from_config(
            config, attn_implementation="eager", dtype=torch.float32, trust_remote_code=False
        )
    for name, weight in model.named_parameters():
        if name.endswith(".bias"):  # a saved graph lacks those that change nothing
            weight.data.zero_()
    return model


def freeze_lower_layers(model: Any, share: float) -> None:
    """With all that lies below them. In a model whose layers share their weights, only the token table."""
    count = model.config.num_hidden_layers
    for layers in model.modules():
        if isinstance(layers, torch.nn.ModuleList) and len(layers) == count:
            model.requires_grad_(False)
            layers[int(share * count) :].requires_grad_(True)
            break
    model.get_input_embeddings().requires_grad_(False)


class Transformer(Net):
    """A pretrained model, named with --pretrained, fine-tuned as a cross-encoder: it reads both texts as one.

    It reads the texts with their own spelling, spacing and punctuation, but with case and width folded. A model that
    already has a head of the right size, such as a reranker, starts from that head.
    """

    settings_class = TransformerSettings
    most_epochs = 4
    vocabulary = "subwords"

    def __init__(self, settings: TransformerSettings, sizes: Sizes) -> None:
        from transformers import AutoConfig, AutoModelForSequenceClassification

        super().__init__(settings, sizes)
        config = AutoConfig.for_model(**sizes.pretrained["config"])
        config.num_labels = sizes.outputs
        self.model = AutoModelForSequenceClassification.from_config(
            config, attn_implementation="eager", dtype=torch.float32, trust_remote_code=False
        )
        replace_dropout(self.model, FastDropout)
        if settings.frozen:
            freeze_lower_layers(self.model.base_model, settings.frozen)
            if pooler := getattr(self.model.base_model, "pooler", None):  # it is part of the head
                pooler.requires_grad_(True)
        self.model.get_input_embeddings().requires_grad_(settings.tune_vectors)
        self.specials: list[list[int]] = sizes.pretrained["specials"]
        """The tokens before, between and after the texts."""
        self.types: list[int] = sizes.pretrained["types"] if getattr(config, "type_vocab_size", 0) > 1 else []
        """The segment of each of the five stretches, for a model that has segments."""
        self.padding = config.pad_token_id or 0
        room = getattr(config, "max_position_embeddings", 512) - sum(map(len, self.specials)) - 2
        self.limits = Limits(longest=min(settings.length, room // 2), joined=True)
        if config.model_type in ("bert", "roberta", "xlm-roberta"):
            # The head reads the first position alone, so the last layer need not finish the others.
            last = self.model.base_model.encoder.layer[-1].attention.output
            last.register_forward_pre_hook(lambda _, given: tuple(states[:, :1] for states in given))

    def join(self, left: Tokens, right: Tokens) -> dict[str, Tensor]:
        """`[CLS] left [SEP] right [SEP]`, or the model's own form of it, with all padding moved to the end."""
        ones = torch.ones_like(left.ids[:, :1])
        specials = [ones * ones.new_tensor(tokens) for tokens in self.specials]
        before, between, after = ((tokens, torch.ones_like(tokens)) for tokens in specials)
        parts = [before, (left.ids, left.mask.long()), between, (right.ids, right.mask.long()), after]
        ids, real = (torch.cat(column, dim=1) for column in zip(*parts, strict=True))
        # Padding fills the places after the real tokens, in its own order, so that no two tokens share a place.
        places = torch.where(real > 0, real.cumsum(1), real.sum(1, keepdim=True) + (1 - real).cumsum(1)) - 1
        joined = {"input_ids": torch.where(real > 0, ids, self.padding), "attention_mask": real}
        if self.types:
            types = [torch.zeros_like(part) + kind for (part, _), kind in zip(parts, self.types, strict=True)]
            joined["token_type_ids"] = torch.cat(types, dim=1)
        longest = real.sum(1).max()
        return {name: torch.zeros_like(ids).scatter(1, places, given)[:, :longest] for name, given in joined.items()}

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        outputs: Tensor = self.model(**self.join(left, right)).logits
        return outputs
