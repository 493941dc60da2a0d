"""What makes each net the net that it is named for."""

from functools import cache

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional
from toys import FRUIT, fruit_pairs, start_of, tiny

from samesense.nets.base import Tokens
from samesense.nets.layers.hashing import letter_trigrams
from samesense.nets.layers.masking import masked_top
from samesense.nets.layers.recurrent import BiRNN
from samesense.nets.papers.abcnn import Block, attention, without_shared_words
from samesense.nets.papers.diin import DenseBlock
from samesense.nets.papers.matchpyramid import dynamic_pool
from samesense.nets.papers.rdn_mesim import Transition
from samesense.runtime.session import Graph
from samesense.tasks import TASKS
from samesense.text.segmenter import Segmenter
from samesense.training.dataset import load_dataset
from samesense.training.export import export
from samesense.training.loop.forward import run_net
from samesense.training.plan import make_plan
from samesense.training.starts.initial_net import build_net

pytestmark = pytest.mark.usefixtures("no_gradients")


@pytest.fixture
def no_gradients():
    with torch.no_grad():
        yield


@cache
def built(name, **changes):
    data = load_dataset(fruit_pairs(300), None, None, {}, Segmenter(), 0)
    return build_net(data, make_plan(name, tiny(name, **changes), threads=1, pretrained=start_of(name)))


def side(name, *texts, **changes):
    corpus = built(name, **changes).vocabulary.encode([tuple(text.split()) for text in texts])
    return Tokens.of(corpus.arrays(np.arange(len(texts)), None))


def output(name, left, right="some pear", **changes):
    return built(name, **changes).net.eval()(side(name, left, **changes), side(name, right, **changes)).item()


def inputs_of(module, run):
    seen = []
    with module.register_forward_pre_hook(lambda _, given: seen.append(given)):
        run()
    return seen


def same(value):
    return pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("name", ["wordembed", "dssm", "deepmatch"])
def test_bags_ignore_order(name):
    assert output(name, "buy fresh apple") == same(output(name, "apple buy fresh"))
    assert output(name, "buy fresh apple") != same(output(name, "buy fresh pear"))


@pytest.mark.parametrize("name", ["senna", "cdssm"])
def test_max_over_time_sees_which_windows_occur_and_not_where(name):
    first, second = (f"not not {a} not not {b} not not" for a, b in (("apple", "plum"), ("plum", "apple")))
    assert output(name, first) == same(output(name, second))
    assert output(name, "buy fresh apple") != same(output(name, "fresh buy apple"))


def test_senmlp_gives_each_position_its_own_weights():
    net, left = built("senmlp").net.eval(), side("senmlp", "buy apple")
    ((joined,),) = inputs_of(net.head, lambda: output("senmlp", "buy apple"))
    laid = joined.view(2, net.length, -1)[0]
    assert torch.equal(laid[:2], net.embed(left)[0])
    assert not laid[2:].any()


def test_urae_folds_a_balanced_tree_and_has_learned_to_unfold_it():
    net, tokens = built("urae").net.eval(), side("urae", "buy some fresh apple today")
    tree, vectors = net.tree, net.embed(tokens)

    def merge(a, b):
        parent = tree.merge(torch.cat([a, b])).tanh()
        return parent / parent.square().mean().sqrt() / 2

    a, b, c, d, e = tree.leaf(vectors)[0]
    torch.testing.assert_close(tree.fold(vectors, tokens.mask)[0][0], merge(merge(merge(a, b), merge(c, d)), e))
    untrained = built("urae", unfolding_steps=0).net.tree
    assert tree.unfolding_error(vectors, tokens.mask) < 0.7 * untrained.unfolding_error(vectors, tokens.mask)


def test_deepmatch_patches_gather_words_that_meet_in_matching_pairs():
    topics = [[f"{letter}{other}" for other in "abcd"] for letter in "stuvwxyz"]
    rng = np.random.default_rng(0)
    rows = [(*(" ".join(rng.choice(topics[n % 8], 3)) for _ in range(2)), 1) for n in range(400)]
    data = load_dataset(rows, None, TASKS["rank"], {}, Segmenter(), 0)
    made = build_net(data, make_plan("deepmatch", {"patches": 13, "patch_words": 4}))
    words = made.net.rows(Tokens.of(made.vocabulary.encode(topics).arrays(np.arange(8), None)).keys)
    patches = {frozenset(patch) for patch in made.net.patch_words.tolist()}
    assert sum(frozenset(topic) in patches for topic in words.tolist()) >= 6


def test_letter_trigrams_mark_both_ends_and_tell_long_words_apart():
    texts = "good", "food", "go", "internationalisation", "internationalization"
    good, food, go, british, american = (set(row.tolist()) - {0} for row in letter_trigrams(side("dssm", *texts))[:, 0])
    assert (len(good), len(good & food), len(good & go)) == (4, 2, 1)
    assert british != american


@pytest.mark.parametrize("name", ["dssm", "cdssm", "lstm-dssm"])
def test_the_dssm_family_scores_by_cosine_and_knows_an_unseen_word_by_its_letters(name):
    assert output(name, "apple", "apple") == pytest.approx(output(name, "not plum", "not plum"), abs=1e-5)
    assert output(name, "mangoes", "mango") > output(name, "mangoes", "today")


def test_separate_towers_read_one_side_each():
    net = built("dssm", towers="separate").net
    left, right = (inputs_of(tower, lambda: output("dssm", "apple", towers="separate")) for tower in net.towers)
    assert [given[1].shape[1] for given in left + right] == [1, 2]
    assert len(built("dssm").net.towers) == 1


def test_lstm_dssm_takes_the_state_after_each_texts_last_word():
    net, tokens = built("lstm-dssm").net.eval(), side("lstm-dssm", "buy apple", "buy some fresh pear")
    tower, rows = net.towers[0], net.rows(letter_trigrams(tokens))
    torch.testing.assert_close(tower(rows, tokens.mask)[0], tower.lstm(tower.embed(rows)[0, :2])[1][0][0])


def test_mv_lstm_keeps_the_k_strongest_of_its_tensor_layer():
    net, (a, b) = built("mv-lstm").net, torch.randn(2, 1, 4, 24)
    forms, linear = net.forms.weight.view(5, 24, 24), net.linear
    expected = torch.einsum("jd,cde,ie->icj", b[0], forms, a[0])
    expected = expected + linear(a)[0, :, :5, None] + linear(b)[0, :, 5:].T
    torch.testing.assert_close(net.interact(a, b)[0], expected.relu(), atol=1e-4, rtol=1e-4)
    ((kept,),) = inputs_of(net.head, lambda: output("mv-lstm", "buy some fresh apple not today"))
    assert torch.equal(kept.view(10, 5), kept.view(10, 5).sort(0, descending=True).values)
    scattered = torch.tensor([[False, True, False, True]])
    assert masked_top(torch.tensor([[[9.0], [1], [8], [2]]]), scattered, 3).flatten().tolist() == [2, 1, 0]


def test_abcnn_attends_by_distance_where_its_variant_says():
    a, b, c = torch.randn(3, 1, 4, 6)
    masks = [torch.ones(1, 4, dtype=torch.bool)] * 2
    torch.testing.assert_close(attention(a, b, *masks), 1 / (1 + torch.cdist(a, b)), atol=0.08, rtol=0)
    for variant, in_input, in_pooling in ((1, True, False), (2, False, True), (3, True, True)):
        block = Block(6, 5, 4, variant)
        assert (block.to_features is not None) == in_input
        assert not torch.allclose(block([a, b], masks)[0][0], block([a, c], masks)[0][0])
        if in_input:
            block.to_features.zero_()
        assert torch.allclose(block([a, b], masks)[0][0], block([a, c], masks)[0][0]) != in_pooling


def test_abcnn_counts_lengths_and_shared_words_and_bigrams():
    counts = built("abcnn").net.counts
    left, right = side("abcnn", "buy some fresh 🦊", "5 " * 9), side("abcnn", "🦊 buy some", "pear " * 7)
    length, unshared, words, bigrams, weighted = counts(left, right)[0].view(2, 5).T
    assert (4 * length).expm1().tolist() == same([4, 3])
    assert (3 * unshared).expm1().tolist() == same([1, 0])
    assert (words.tolist(), bigrams.tolist()) == (same([3 / 4, 1]), same([1 / 4, 1 / 3]))
    assert weighted[0] > words[0]  # the shared fox is the rarest word


def test_abcnn_can_convolve_only_the_words_that_the_other_text_lacks():
    tokens = side("abcnn", "buy some fresh apple", "not pear")
    is_shared = torch.tensor([[True, False, True, False], [False, True, False, False]])
    for kept, expected in zip(without_shared_words(tokens, is_shared), side("abcnn", "some apple", "not"), strict=True):
        assert torch.equal(kept[:, :2], expected)
        assert not kept[:, 2:].any()
    dropping = {"shared_words": "drop", "counts": False}
    plain = output("abcnn", "apple", "pear", **dropping)
    assert output("abcnn", "buy apple today", "today buy pear", **dropping) == same(plain)
    assert output("abcnn", "buy apple", "today pear", **dropping) != same(plain)


def test_diin_feeds_elementwise_products_to_densely_connected_convolutions():
    net, (a, b) = built("diin").net, torch.randn(2, 2, 3, 12)
    torch.testing.assert_close(net.interact(a, b), net.scale_down(a.unsqueeze(2) * b.unsqueeze(1)))
    block, grid = DenseBlock(3, 2, 4), torch.randn(1, 3, 4, 4)
    ((joined,),) = inputs_of(block.transition, lambda: block(grid, torch.ones(1, 1, 4, 4)))
    assert torch.equal(joined[:, :3], grid)
    torch.testing.assert_close(joined[:, 7:], block.layers[1](joined[:, :7]).relu())


def test_drcn_passes_every_layers_input_on_and_pays_for_its_bottlenecks():
    net, given = built("drcn").net, list(torch.randn(2, 1, 3, 17))
    masks = [torch.ones(1, 3, dtype=torch.bool)] * 2
    (left, right), scale = net.layers[0](given, masks), net.layers[0].align.temperature.exp()
    assert torch.equal(left[..., 48:], given[0])
    cosines = functional.cosine_similarity(left[0, :, None, :24], right[0, None, :, :24], dim=-1)
    torch.testing.assert_close(left[0, :, 24:48], (scale * cosines).softmax(1) @ right[0, :, :24])
    net.train()(side("drcn", "buy apple"), side("drcn", "pear"))
    assert [error > 0 for error in net.penalties] == [True] * 4
    net.penalties.clear()


def test_matchpyramid_convolves_the_similarity_matrix_and_pools_to_each_texts_length():
    net = built("matchpyramid", similarity="cosine").net
    ((image,),) = inputs_of(net.first, lambda: output("matchpyramid", "pear buy", similarity="cosine"))
    assert (image[0, 0] > 1.999).tolist() == [[False, True], [False, False]]
    values, lengths = torch.randn(3, 21, 2), torch.tensor([21, 3, 12])
    pooled = dynamic_pool(values, torch.arange(21) < lengths[:, None], 8)
    for row, length in enumerate(lengths):
        torch.testing.assert_close(pooled[row], functional.adaptive_max_pool1d(values[row, :length].T, 8).T)


@pytest.mark.parametrize(("similarity", "channels"), [("indicator", 1), ("indicator+dot", 2)])
def test_matchpyramids_indicator_marks_equal_words_even_unseen_ones(similarity, channels):
    net = built("matchpyramid", similarity=similarity).net
    ((image,),) = inputs_of(net.first, lambda: output("matchpyramid", "pear 🦊 🐙", "🦊 pear", similarity=similarity))
    assert image.shape[1] == channels
    assert image[0, 0].tolist() == [[0, 2], [2, 0], [0, 0]]


def test_re2_can_weigh_by_projections_what_it_averages_unprojected():
    align, (a, b) = built("re2", alignment="projected").net.blocks[0].align, torch.randn(2, 1, 4, 40)
    mask = torch.ones(1, 4, dtype=torch.bool)
    scores = functional.gelu(align.project(a)) @ functional.gelu(align.project(b)).mT / 24**0.5
    torch.testing.assert_close(align(a, b, mask, mask), (scores.softmax(2) @ b, scores.mT.softmax(2) @ a))


def test_re2_gives_each_block_the_embeddings_and_the_sum_of_the_last_two():
    net, outputs = built("re2", blocks=3).net.eval(), []
    hooks = [block.register_forward_hook(lambda _, __, found: outputs.append(found[0])) for block in net.blocks]
    ((sides, _),) = inputs_of(net.blocks[2], lambda: output("re2", "buy apple", blocks=3))
    for hook in hooks:
        hook.remove()
    embedded = net.embed(side("re2", "buy apple", blocks=3))
    torch.testing.assert_close(sides[0], torch.cat([embedded, (outputs[0] + outputs[1]) / 2**0.5], dim=-1))


@pytest.mark.parametrize(
    ("position", "before"), [("encoding", "infer"), ("inference", "compose"), ("composition", "head")]
)
def test_rdn_stands_where_its_setting_says(position, before):
    net, order = built("rdn-mesim", position=position, blocks=3).net, []
    for name, module in [("rdn", net.rdn[-1]), *((name, getattr(net, name)) for name in ("infer", "compose", "head"))]:
        module.register_forward_pre_hook(lambda *_, name=name: order.append(name))
    output("rdn-mesim", "apple", position=position, blocks=3)
    assert order[len(order) - order[::-1].index("rdn")] == before
    assert sum(isinstance(layer, Transition) for layer in net.rdn) == 3


@pytest.mark.parametrize(("cell", "reach"), [("lstm", 5), ("gru", 5), ("cnn", 2)])
def test_rdns_cell_can_be_swapped(cell, reach):
    block = built("rdn-mesim", cell=cell).net.rdn[0].eval()
    values, mask = torch.randn(1, 5, 24), torch.ones(1, 5, dtype=torch.bool)
    changed = block(values + 5 * (torch.arange(5) == 0)[:, None], mask) != block(values, mask)
    assert changed.any(2).sum() == reach
    assert cell == "cnn" or (
        isinstance(block.cell, BiRNN) and isinstance(block.cell.forwards, nn.GRU) == (cell == "gru")
    )


VARIANTS = [("abcnn", {"variant": 1}), ("abcnn", {"variant": 2}), ("dssm", {"towers": "separate"})]
VARIANTS += [("abcnn", {"shared_words": "drop"}), ("abcnn", {"counts": False}), ("re2", {"alignment": "projected"})]
VARIANTS += [("matchpyramid", {"similarity": kind}) for kind in ("indicator", "dot")]
VARIANTS += [(name, {"start": "random"}) for name in ("arc1", "arc2")]
VARIANTS += [(name, {"positions": "words"}) for name in ("arc1", "arc2", "rdn-mesim")]
VARIANTS += [("mv-lstm", {"interaction": kind}) for kind in ("cosine", "bilinear")]
VARIANTS += [
    ("rdn-mesim", {"position": "inference", "cell": "gru"}),
    ("rdn-mesim", {"position": "composition", "cell": "cnn"}),
]


@pytest.mark.parametrize(("name", "changes"), VARIANTS)
def test_a_variant_exports_and_ignores_padding(name, changes):
    made = built(name, **changes)
    graph, texts = Graph(export(made.net.eval(), made.corpus, np.arange(50))), np.arange(20)
    together = run_net(made.net, made.net.limits.arrays(made.corpus, texts, texts + 20)).numpy()
    alone = [graph(made.net.limits.arrays(made.corpus, texts[[at]], texts[[at]] + 20))[0] for at in texts]
    assert np.array(alone) == pytest.approx(together, abs=1e-4)


def test_swifts_overlap_features():
    net = built("swift").net
    left, right = side("swift", "buy some fresh mangos 🦊"), side("swift", "🐙 buy some fresh mango")
    shared, _ = net.overlap(left, right, *map(net.embed.word_vectors, (left, right)))
    exact, stem, bigram, trigram = (shared.positions[0, :, :4] > 0).T.int().tolist()
    assert (exact, stem) == ([1, 1, 1, 0, 0], [1, 1, 1, 1, 0])
    assert (bigram, trigram) == ([1, 1, 0, 0, 0], [0, 1, 0, 0, 0])
    assert shared.positions[0, 4, 5] > shared.positions[0, 0, 5]  # an unseen word has the highest IDF


def test_swift_mixes_its_branches():
    net, sides = built("swift").net.eval(), (side("swift", "buy apple"), side("swift", "pear"))
    meaning, pattern = net.branches(*sides)
    net.mix.fill_(0.25)
    torch.testing.assert_close(net(*sides), 0.75 * meaning + 0.25 * pattern)


def test_the_transformer_joins_a_pair_as_its_own_tokenizer_does():
    from transformers import AutoTokenizer

    lefts, rights = [FRUIT[0], "buy some fresh 苹果 today"], ["not a pear 5", "plum"]
    joined = built("transformer").net.join(side("transformer", *lefts), side("transformer", *rights))
    expected = AutoTokenizer.from_pretrained(start_of("transformer"))(lefts, rights, padding=True, return_tensors="pt")
    for name, found in joined.items():
        assert torch.equal(found * expected["attention_mask"], expected[name])
    assert len(joined) == 3
