from collections.abc import Callable
from math import log

import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from samesense.nets.base import Net, Sizes, Tokens
from samesense.nets.layers.dense import replace_dropout, unit_length
from samesense.nets.layers.masking import masked_mean, masked_softmax, sink_padding
from samesense.nets.layers.packing import token_states
from samesense.nets.settings import Share
from samesense.nets.transformer import PretrainedSettings, blank_model, freeze_lower_layers
from samesense.text.batching import Limits

_FEATURES = 5
_WORST_SHARPNESS = 10.0
_STARTING_GAIN = 1.5  # the logit's spread, before any training


class EncoderSettings(PretrainedSettings):
    head_learning_rate: PositiveFloat = 0.01
    """step size of the head that compares the two texts"""
    layers: NonNegativeInt = 0
    """layers that are kept, from the bottom; 0 keeps all"""
    frozen: Share = 0.5
    learning_rate: PositiveFloat = 1.5e-4
    warm_up: PositiveInt = 8
    decay: bool = True
    clip: NonNegativeFloat = 1.0
    averaging: NonNegativeFloat = 0.0


class TokenComparison(nn.Module):
    """From both texts' token states to the outputs."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int, sizes: Sizes) -> None:
        super().__init__()
        self.symmetric = sizes.symmetric
        self.pools_first = sizes.pretrained["pooling"] == "first"
        self.importance = nn.Parameter(torch.zeros(width, 1))
        self.register_buffer("mean", torch.zeros(_FEATURES))
        self.register_buffer("spread", torch.ones(_FEATURES))
        self.watched = nn.Identity()  # where `Encoder.settle` reads the features
        self.linear = nn.Linear(_FEATURES, sizes.outputs)
        with torch.no_grad():
            self.linear.bias.zero_()
            self.linear.weight.fill_(_STARTING_GAIN / 2 / (_FEATURES - 1) * (sizes.outputs == 1))
            self.linear.weight[:, 0] *= _FEATURES - 1

    def forward(self, left: Tensor, left_mask: Tensor, right: Tensor, right_mask: Tensor) -> Tensor:
        a, b = self._vector(left, left_mask), self._vector(right, right_mask)
        cosines = unit_length(left) @ unit_length(right).transpose(1, 2)  # [B, L, L']
        of_left = self._coverage(left, left_mask, sink_padding(cosines.transpose(1, 2), right_mask).amax(1))
        of_right = self._coverage(right, right_mask, sink_padding(cosines, left_mask).amax(1))
        if self.symmetric:
            of_left, of_right = torch.minimum(of_left, of_right), torch.maximum(of_left, of_right)
        features = self.watched(torch.cat([(a * b).sum(1, keepdim=True), of_left, of_right], dim=1))
        outputs: Tensor = self.linear((features - self.mean) / self.spread)
        return outputs

    def _vector(self, states: Tensor, mask: Tensor) -> Tensor:
        return unit_length(states[:, 0] if self.pools_first else masked_mean(states, mask))

    def _coverage(self, states: Tensor, mask: Tensor, best: Tensor) -> Tensor:
        """`[B, 2]`: the mean of the tokens' `best` cosines with the other text, and about the worst of them."""
        importance = 0.1 * (states @ self.importance)[..., 0]
        weights = masked_softmax(torch.stack([importance, importance - _WORST_SHARPNESS * best], dim=1), mask)
        return (weights * best.unsqueeze(1)).sum(-1)


class Encoder(Net):
    """A pretrained sentence encoder, tuned to compare two texts by their vectors and token by token.

    Each text is encoded alone. The score comes from the cosine of the two vectors, and from how well each token
    finds a partner in the other text. It takes all of its epochs, with a falling step size.
    """

    settings_class = EncoderSettings
    most_epochs = 3
    stops_early = False
    sampled_pairs = 40
    vocabulary = "subwords"

    def __init__(self, settings: EncoderSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.model = blank_model("AutoModel", sizes.pretrained["config"], most_layers=settings.layers)
        self.model.pooler = None
        freeze_lower_layers(self.model, settings.frozen)
        replace_dropout(self.model, _NoDropout)  # it did not help, and without it threads can share a batch
        self.head = TokenComparison(self.model.config.hidden_size, sizes)
        self.specials: list[list[int]] = sizes.pretrained["specials"]
        """The tokens before a text, with the model's prompt, and those after it."""
        self.limits = Limits(longest=min(settings.length, sizes.pretrained["room"]))
        self._head_rate = settings.head_learning_rate

    def own_rates(self) -> dict[Tensor, float]:
        return dict.fromkeys(self.head.parameters(), self._head_rate)

    def settle(self, sample: Callable[[], tuple[Tensor, float]]) -> None:
        """Encoders differ widely in their cosines' range, so the features are standardised."""
        seen: list[Tensor] = []
        with self.head.watched.register_forward_hook(lambda _, __, features: seen.append(features)):
            outputs, share = sample()
        self.head.mean[:] = seen[0].mean(0)
        self.head.spread[:] = seen[0].std(0, correction=0).clamp(min=0.01)
        if outputs.shape[1] == 1 and 0 < share < 1:
            self.head.linear.bias.fill_(log(share / (1 - share)))

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        longest = max(left.ids.shape[1], right.ids.shape[1])
        ids, masks = zip(self._framed(left, longest), self._framed(right, longest), strict=True)
        states = token_states(self.model, torch.cat(ids), torch.cat(masks)).float().chunk(2)
        with torch.autocast(left.ids.device.type, enabled=False):  # cosines need more digits than bfloat16 has
            outputs: Tensor = self.head(states[0], masks[0], states[1], masks[1])
        return outputs

    def _framed(self, side: Tokens, longest: int) -> tuple[Tensor, Tensor]:
        """Between the special tokens, and then padded."""
        before, after = self.specials
        width = len(before) + longest + len(after)
        ids = side.ids.new_full((len(side.ids), width), self.model.config.pad_token_id or 0)
        ids[:, : len(before)] = ids.new_tensor(before)
        text = ids[:, len(before) :][:, : side.ids.shape[1]]
        text[:] = torch.where(side.mask, side.ids, text)
        ends = len(before) + side.mask.sum(1, keepdim=True)
        ids.scatter_(1, ends + torch.arange(len(after), device=ids.device), ids.new_tensor(after).expand(len(ids), -1))
        return ids, torch.arange(width, device=ids.device) < ends + len(after)


class _NoDropout(nn.Identity):
    p = 0.0
