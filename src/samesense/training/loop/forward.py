"""A net's outputs for named arrays, on its device and in its precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from samesense.arrays import Named
from samesense.nets.base import Net, Tokens, TwoBranched
from samesense.nets.settings import Settings


def _sides(arrays: Named, device: torch.device) -> tuple[Tokens, Tokens]:
    inputs = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
    return Tokens.side("left", inputs), Tokens.side("right", inputs)


def run_branches(net: Net, arrays: Named, *, bf16: bool = False) -> list[Tensor]:
    """The outputs that each get a loss: two for a net with two branches, and otherwise one."""
    device = next(net.parameters()).device
    sides = _sides(arrays, device)
    # Threads share autocast's cache of weights, so with it the rounding would depend on their timing.
    with torch.autocast(device.type, torch.bfloat16, enabled=bf16, cache_enabled=False):
        branches = net.branches(*sides) if isinstance(net, TwoBranched) else [net(*sides)]
    return [outputs.float() for outputs in branches]


def run_net(net: Net, arrays: Named) -> Tensor:
    outputs: Tensor = net(*_sides(arrays, torch.device("cpu")))
    return outputs


def uses_bf16(settings: Settings, device: torch.device) -> bool:
    """Only where it is native: emulated, it is slower than fp32."""
    if device.type == "cuda":
        return settings.bf16 and torch.cuda.is_bf16_supported(including_emulation=False)
    return settings.bf16 and has_native_bf16()


def has_native_bf16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def own_torch_state(threads: int, device: torch.device) -> Iterator[None]:
    """The caller's random state, thread count and gradient mode are back as they were afterwards."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(before)
