"""The fast ARC nets against the paper's formulas, written out at the full fixed length."""

import pytest
import torch
from torch.nn.functional import conv2d, max_pool1d, max_pool2d, pad

from samesense.nets.base import Sizes, Tokens
from samesense.nets.papers.arc1 import Arc1
from samesense.nets.papers.arc2 import Arc2

LENGTHS = [(1, 1), (2, 5), (7, 4), (12, 22), (21, 3), (22, 22)]


def build(net, length, maps=6, start="random"):
    settings = net.settings_class(word_dim=5, character_dim=0, maps=maps, hidden=7, length=length, start=start)
    sizes = Sizes(words=50, spare_words=0, characters=0, usual_length=0, outputs=1, symmetric=False)
    torch.manual_seed(length)
    built = net(settings, sizes).double().eval()
    with torch.no_grad():
        for name, weight in built.named_parameters():
            if name.endswith("bias"):
                weight.uniform_(0.3, 1)  # so that a window left ungated would show
            elif "embed" not in name:
                weight *= 0.5
    return built


def text(length):
    ids = torch.randint(2, 52, (1, length))
    return Tokens(ids, ids.unsqueeze(-1), ids, ids > 0)


def padded_windows(vectors, length):
    vectors = pad(vectors, (0, 0, 0, length - len(vectors)))
    return [vectors[at : at + 3].flatten() for at in range(length - 2)]


def literal_tower(tower, vectors, length):
    for layer in tower.layers:
        maps = torch.stack([window.any() * layer.filters(window).relu() for window in padded_windows(vectors, length)])
        vectors = max_pool1d(maps.T, 2).T
        length = len(vectors)
    return vectors


def other_half_first(values, axis):
    return torch.cat(values.chunk(2, axis)[::-1], axis)


def literal_pair_filters(paired):
    if paired.right:
        return torch.cat([paired.left.weight, paired.right.weight], dim=1), paired.left.bias
    weight, bias = paired.left.weight, paired.left.bias
    return torch.cat([weight, other_half_first(weight, 0)], dim=1), bias + other_half_first(bias, 0)


def literal_grid_filters(layer):
    weight, bias = layer.scale * layer.filters.weight, layer.filters.bias
    if layer.mirrored:
        return torch.cat([weight, other_half_first(weight, 1).mT]), bias.repeat(2)
    return weight, bias


def literal_grids(net, left, right, length):
    weight, bias = literal_pair_filters(net.paired)
    pairs = [[torch.cat([x, y]) for y in padded_windows(right, length)] for x in padded_windows(left, length)]
    cells = [[pair.any() * (weight @ pair + bias).relu() for pair in row] for row in pairs]
    grids = [max_pool2d(torch.stack([torch.stack(row) for row in cells]).permute(2, 0, 1), 2)]
    for layer in net.layers:
        gate = conv2d(grids[-1].abs(), torch.ones(1, len(grids[-1]), 3, 3, dtype=torch.double)) > 0
        grids.append(max_pool2d(gate * conv2d(grids[-1], *literal_grid_filters(layer)).relu(), 2))
    return grids


@pytest.mark.parametrize("length", [22, 25, 31])
@pytest.mark.parametrize("start", ["random", "distance"])
@torch.no_grad()
def test_arc1_equals_its_literal_form(length, start):
    net = build(Arc1, length, start=start)
    for sizes in [*LENGTHS, (length, length - 1)]:
        sides = [text(size) for size in sizes]
        towers = [literal_tower(net.towers[at], net.embed(sides[at])[0], length) for at in (0, -1)]
        torch.testing.assert_close(net(*sides)[0], net.head(torch.cat(towers).flatten()[None])[0])


@pytest.mark.parametrize("length", [22, 25, 31, 40])
@pytest.mark.parametrize("with_gradients", [False, True])
@pytest.mark.parametrize("start", ["random", "distance"])
def test_factorised_arc2_equals_its_literal_form(length, with_gradients, start):
    net = build(Arc2, length, start=start)
    for sizes in [*LENGTHS, (length, length - 1)]:
        left, right = (text(size) for size in sizes)
        with torch.no_grad():
            grid = literal_grids(net, net.embed(left)[0], net.embed(right)[0], length)[-1]
        with torch.set_grad_enabled(with_gradients):
            torch.testing.assert_close(net(left, right), net.head(grid.flatten()[None]))


@torch.no_grad()
def test_arc2_can_compute_what_arc1_does():
    """Hu et al., section 3.3: filters that see one side only give maps that vary along one axis, like a tower's.

    The texts fill the fixed length, because the two nets' gates differ where only one side is padding.
    """
    length, maps = 30, 4
    one, two = build(Arc1, length, maps), build(Arc2, length, 2 * maps)
    two.embed.load_state_dict(one.embed.state_dict())
    for weight in [*two.paired.parameters(), *two.layers[0].parameters()]:
        weight.zero_()
    for side, (tower, first) in enumerate(zip(one.towers, [two.paired.left, two.paired.right], strict=True)):
        own = slice(side * maps, (side + 1) * maps)
        first.weight[own], two.paired.left.bias[own] = tower.layers[0].filters.weight, tower.layers[0].filters.bias
        kernel = tower.layers[1].filters.weight.view(maps, 3, maps).transpose(1, 2)
        second = two.layers[0].filters
        (second.weight[own, own, 0, :] if side else second.weight[own, own, :, 0]).copy_(kernel / two.layers[0].scale)
        second.bias[own] = tower.layers[1].filters.bias
    left, right = text(length), text(length)
    grid, *_ = two.layers[0](*two.paired(two.embed(left), two.embed(right), left.mask, right.mask))
    size = one.towers[0].size
    along_left, along_right = grid[0, :maps, :size, :size], grid[0, maps:, :size, :size]
    torch.testing.assert_close(along_left, along_left[:, :, :1].expand_as(along_left))
    torch.testing.assert_close(along_right, along_right[:, :1].expand_as(along_right))
    features = torch.cat([along_left[:, :, 0].T, along_right[:, 0].T]).flatten()
    assert features.std() > 0.01
    torch.testing.assert_close(one.head(features[None]), one(left, right))


@torch.no_grad()
def test_with_shared_weights_swapping_the_texts_mirrors_arc2s_grid():
    net, texts = build(Arc2, 30, start="distance"), [text(30), text(9)]
    grids = []
    for left, right in (texts, texts[::-1]):
        grids.append(net.layers[0](*net.paired(net.embed(left), net.embed(right), left.mask, right.mask))[0])
    torch.testing.assert_close(grids[0], grids[1].roll(3, 1).mT)
    assert not torch.allclose(grids[0][:, :3], grids[0][:, 3:])
