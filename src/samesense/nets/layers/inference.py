"""ESIM's local inference (Chen et al. 2017, section 3.2)."""

import torch
from torch import Tensor, nn

from samesense.nets.layers.masking import masked_softmax


class Alignment(nn.Module):
    """For each position, the other side's values weighted by the softmax of their dot products with it."""

    def __init__(self) -> None:
        super().__init__()
        self.scores = nn.Identity()  # where the export picks up the graph's `alignment` output

    def forward(self, left: Tensor, right: Tensor, left_mask: Tensor, right_mask: Tensor) -> tuple[Tensor, Tensor]:
        # In bf16, these small products would compile a kernel for each new pair of lengths.
        with torch.autocast(left.device.type, enabled=False):
            a, b = left.float(), right.float()
            scores = self.scores(a @ b.transpose(1, 2))  # [B, L, L']
            aligned = masked_softmax(scores, right_mask) @ b, masked_softmax(scores.transpose(1, 2), left_mask) @ a
        return aligned[0].to(left.dtype), aligned[1].to(right.dtype)


class LocalInference(nn.Module):
    """Align each side with the other by dot products, and project `[a; ã; a − ã; a ⊙ ã]` through a ReLU."""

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
