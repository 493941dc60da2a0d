"""Several short texts in each row of a transformer's batch. Padded to the longest, half of a batch would be waste."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from samesense.export.bert import first_position, is_bert

_LEAST_ROOM = 64  # tokens in a row
_UNSEEN = -1e4  # added to the attention scores between two texts


def token_states(model: Any, ids: Tensor, mask: Tensor) -> Tensor:
    """`[B, L, D]` from a model of transformers', as if each text were alone. At padding, the values mean nothing."""
    config = vars(model.config) | {"model_type": model.config.model_type}
    if not is_bert(config):  # others count positions in ways of their own
        padded: Tensor = model(input_ids=ids, attention_mask=mask)[0]
        return padded
    texts, width = ids.shape
    room = max(width, _LEAST_ROOM)
    starts, rows = _first_fit(mask.sum(1).tolist(), room)
    steps = torch.arange(width, device=ids.device).expand(texts, -1)
    places = (ids.new_tensor(starts)[:, None] + steps) * mask

    def packed(values: Tensor) -> Tensor:
        return ids.new_zeros(rows * room).index_put_((places[mask],), values[mask]).view(rows, room)

    owners = packed(1 + torch.arange(texts, device=ids.device)[:, None].expand(-1, width))
    apart = (owners[:, None, :, None] != owners[:, None, None, :]) * _UNSEEN
    states: Tensor = model(
        input_ids=packed(ids), position_ids=packed(steps) + first_position(config), attention_mask=apart
    )[0]
    return states.flatten(0, 1).index_select(0, places.flatten()).view(texts, width, -1)


def _first_fit(lengths: Sequence[int], room: int) -> tuple[list[int], int]:
    """Where each text starts, counted through all rows, and the number of rows. The longest texts go first."""
    starts, used = [0] * len(lengths), [0]
    for text in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        row = next((row for row, taken in enumerate(used) if taken + lengths[text] <= room), len(used))
        if row == len(used):
            used.append(0)
        starts[text] = row * room + used[row]
        used[row] += lengths[text]
    return starts, len(used)
