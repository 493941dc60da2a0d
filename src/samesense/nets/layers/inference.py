"""Where two texts meet: products of their positions, alignment, and ESIM's local inference."""

import torch
from torch import Tensor, nn

from samesense.nets.base import Tokens
from samesense.nets.layers.dense import unit_length
from samesense.nets.layers.masking import cell_mask, masked_softmax


def products(left: Tensor, right: Tensor) -> Tensor:
    """`[B, L, L']` dot products, in fp32: in bf16, each new pair of lengths would compile a kernel."""
    with torch.autocast(left.device.type, enabled=False):
        return left.float() @ right.float().transpose(1, 2)


def exact_matches(left: Tokens, right: Tokens) -> tuple[Tensor, Tensor]:
    """For each side, `[B, L, 1]`: whether the position's string occurs on the other."""
    same = ((left.keys.unsqueeze(2) == right.keys.unsqueeze(1)) & cell_mask(left.mask, right.mask)).float()
    return same.amax(2).unsqueeze(2), same.amax(1).unsqueeze(2)


class Alignment(nn.Module):
    """For each position, the other side's values weighted by the softmax of their dot products with it.

    A temperature, which scales the products, is learned from the value given. Cosines always have one.
    """

    def __init__(self, *, cosine: bool = False, temperature: float | None = None) -> None:
        super().__init__()
        self.cosine, temperature = cosine, temperature or (8.0 if cosine else None)
        self.temperature = nn.Parameter(torch.tensor([temperature]).log()) if temperature else None
        self.scores = nn.Identity()  # where the export picks up the graph's `alignment` output

    def forward(self, left: Tensor, right: Tensor, left_mask: Tensor, right_mask: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(left.device.type, enabled=False):  # as in `products`
            a, b = left.float(), right.float()
            scores = products(unit_length(a), unit_length(b)) if self.cosine else products(a, b)
            scores = self.scores(scores if self.temperature is None else scores * self.temperature.exp())
            aligned = masked_softmax(scores, right_mask) @ b, masked_softmax(scores.transpose(1, 2), left_mask) @ a
        return aligned[0].to(left.dtype), aligned[1].to(right.dtype)


class LocalInference(nn.Module):
    """Align each side with the other by dot products, and project `[a; ã; a − ã; a ⊙ ã]` through a ReLU.

    Chen et al. 2017, section 3.2.
    """

    def __init__(self, width: int, projected: int) -> None:
        super().__init__()
        self.align = Alignment()
        self.project = nn.Linear(4 * width, projected)
        self.width = width

    def forward(self, left: Tensor, right: Tensor, left_mask: Tensor, right_mask: Tensor) -> tuple[Tensor, Tensor]:
        left_aligned, right_aligned = self.align(left, right, left_mask, right_mask)
        # The difference is linear in a and ã, so its weights fold into theirs and save a quarter of the product.
        own, aligned, difference, product = (
            self.project.weight[:, n * self.width :][:, : self.width] for n in range(4)
        )
        weight = torch.cat([own + difference, aligned - difference, product], dim=1)

        def enhance(values: Tensor, other: Tensor) -> Tensor:
            joined = torch.cat([values, other, values * other], dim=-1)
            return nn.functional.linear(joined, weight, self.project.bias).relu()

        return enhance(left, left_aligned), enhance(right, right_aligned)
