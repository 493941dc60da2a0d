"""How Hu et al.'s nets start in each task, and folders that were saved before a net gained a setting."""

import json
from random import Random

import numpy as np
import pytest
import torch
from toys import task_pairs, tiny

import samesense
from samesense.matching.config import CONFIG
from samesense.matching.scorers import GRAPH
from samesense.nets.base import Sizes, Tokens
from samesense.nets.catalogue import CATALOGUE
from samesense.runtime.session import Graph
from samesense.tasks import TASKS
from samesense.training.dataset import load_dataset
from samesense.training.loop.forward import run_net
from samesense.training.plan import make_plan
from samesense.training.starts.initial_net import build_net

WORDS = 1000


def untrained(name, *, symmetric=False, **changes):
    net_class = CATALOGUE[name]
    settings = net_class.settings_class.parse({"character_dim": 0, **changes})
    torch.manual_seed(0)
    return net_class(settings, Sizes(words=WORDS, usual_length=32, outputs=1, symmetric=symmetric)).eval()


def tokens(texts):
    ids = torch.tensor(texts)
    return Tokens(ids, ids.unsqueeze(-1), ids, ids > 0)


@torch.no_grad()
def share_preferring_the_same_words(net):
    """How often a text's own words, in another order, score above those of another text."""
    rng = Random(0)
    texts = [rng.sample(range(2, WORDS), 8) for _ in range(200)]
    shuffled = [rng.sample(text, len(text)) for text in texts]
    own, other = (net(tokens(texts), tokens(right)) for right in (shuffled, shuffled[::-1]))
    return (own > other).float().mean()


@pytest.mark.parametrize("name", ["wordembed", "senmlp", "arc1", "arc2"])
@pytest.mark.parametrize("symmetric", [False, True])
def test_only_the_distance_start_knows_that_shared_words_matter(name, symmetric):
    assert share_preferring_the_same_words(untrained(name, symmetric=symmetric)) > 0.95
    assert 0.35 < share_preferring_the_same_words(untrained(name, symmetric=symmetric, start="random")) < 0.65


@pytest.mark.parametrize("name", ["arc1", "senna"])
@pytest.mark.parametrize("symmetric", [False, True])
def test_the_start_and_not_the_task_decides_whether_towers_share_weights(name, symmetric):
    assert len(untrained(name, symmetric=symmetric).towers) == 1
    assert len(untrained(name, symmetric=symmetric, start="random").towers) == 2


def test_arc2s_kernel_scale_leaves_the_start_and_shortens_the_step():
    starts, steps = [], []
    for scale in (1.0, 0.1):
        net = untrained("arc2", maps=16, kernel_scale=scale)
        stored = net.layers[0].filters.weight
        starts.append(scale * stored.detach().clone())
        net(tokens([list(range(2, 32))]), tokens([list(range(20, 50))])).sum().backward()
        torch.optim.Adam([stored], lr=0.01).step()
        steps.append((scale * stored - starts[-1]).abs().max().item())
    torch.testing.assert_close(*starts)
    assert steps == pytest.approx([0.01, 0.001], rel=0.01)


def test_arc2s_random_start_has_plain_kernels_unless_told_otherwise():
    def scale(**given):
        return CATALOGUE["arc2"].settings_class.parse(given).suited_to(1000, pretrained=False).kernel_scale

    assert [scale(), scale(start="random"), scale(start="random", kernel_scale=0.5)] == [0.1, 1, 0.5]


def test_the_distance_start_learns_classes():
    pairs, dev = task_pairs("classify", 600), task_pairs("classify", 200, seed=1)
    matcher = samesense.train(pairs, dev=dev, net="arc1", settings=tiny("arc1"), epochs=8, baseline=False, threads=1)
    assert matcher.evaluate(task_pairs("classify", 200, seed=2))["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("name", "task", "absent"),
    [
        ("arc1", "rank", {"start": "random"}),
        ("arc1", "paraphrase", {"start": "distance"}),
        ("arc2", "rank", {"start": "random", "kernel_scale": 1.0}),
        ("arc2", "paraphrase", {"start": "distance", "kernel_scale": 1.0}),
        ("senna", "classify", {"start": "random"}),
        ("abcnn", "rank", {"counts": False, "shared_words": "keep"}),
        ("re2", "rank", {"alignment": "identity"}),
    ],
)
@torch.no_grad()
def test_a_folder_without_a_newer_setting_is_rebuilt_as_it_was(name, task, absent):
    pairs = task_pairs(task, 200)
    trained = samesense.train(pairs, net=name, task=task, settings=tiny(name, **absent), epochs=1, baseline=False)
    settings = {key: value for key, value in trained.config["settings"].items() if key not in absent}
    older = samesense.Matcher({**trained.files, CONFIG: json.dumps(trained.config | {"settings": settings}).encode()})

    built = build_net(load_dataset(pairs, None, TASKS[task], {}, older.segmenter, 0), make_plan(init=older, threads=1))

    assert built.settings.model_dump().items() >= absent.items()
    arrays = built.net.limits.arrays(built.corpus, np.arange(20), np.arange(20, 40))
    assert run_net(built.net.eval(), arrays).numpy() == pytest.approx(Graph(older.files[GRAPH])(arrays), abs=1e-4)
