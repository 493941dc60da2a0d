"""Each fast layer against its slow, obvious form."""

import onnx
import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from samesense.nets.base import Sizes, Tokens
from samesense.nets.layers.dense import Dropout, FastDropout
from samesense.nets.layers.embedding import Embedding
from samesense.nets.layers.inference import LocalInference
from samesense.nets.layers.masking import MaskedBatchNorm, masked_max, masked_mean, masked_top
from samesense.nets.layers.recurrent import BiRNN
from samesense.nets.papers.rdn_mesim import DenseBlock
from samesense.nets.settings import VectorSettings
from samesense.runtime.session import Graph
from samesense.training.export import checked_graph

LENGTHS = torch.tensor([5, 1, 7, 2])
MASK = torch.arange(7) < LENGTHS[:, None]


@pytest.fixture
def values():
    torch.manual_seed(0)
    return torch.randn(4, 7, 6, requires_grad=True)


@pytest.mark.parametrize("training", [True, False])
def test_bilstm_equals_an_lstm_on_packed_sequences(values, training):
    fast, literal = BiRNN(6, 3).train(training), nn.LSTM(6, 3, batch_first=True, bidirectional=True)
    reverse = {f"{name}_reverse": weight for name, weight in fast.backwards.state_dict().items()}
    literal.load_state_dict(fast.forwards.state_dict() | reverse)
    packed = pack_padded_sequence(values, LENGTHS, batch_first=True, enforce_sorted=False)
    expected, found = pad_packed_sequence(literal(packed)[0], batch_first=True)[0][MASK], fast(values, MASK)[MASK]
    torch.testing.assert_close(found, expected)
    direction = torch.randn_like(found)
    torch.testing.assert_close(*(torch.autograd.grad(outputs, values, direction) for outputs in (found, expected)))


@pytest.mark.parametrize("cell", [nn.LSTM, nn.GRU])
def test_an_exported_birnn_is_one_operator_with_the_same_states(values, cell):
    layer, arrays = BiRNN(6, 3, cell), {"values": values.detach().numpy(), "mask": MASK.numpy()}
    traced = {name: array[:2, :5] for name, array in arrays.items()}
    model = checked_graph(layer, [traced], {name: {0: "batch", 1: "length"} for name in arrays})
    assert [node.op_type for node in onnx.load_from_string(model).graph.node].count(cell.__name__) == 1
    assert Graph(model)(arrays) == pytest.approx(layer(values, MASK).detach().numpy(), abs=1e-6)


def test_batch_norm_counts_real_tokens_only(values):
    masked, plain = MaskedBatchNorm(6), nn.BatchNorm1d(6)
    noisy = values + 100 * ~MASK.unsqueeze(-1)
    torch.testing.assert_close(masked(noisy, MASK)[MASK], plain(values[MASK]))
    torch.testing.assert_close(masked.eval()(noisy, MASK)[MASK], plain.eval()(values[MASK]))


def test_pooling_ignores_padding(values):
    for row, length in enumerate(LENGTHS):
        real = values[row, :length]
        top = nn.functional.pad(real.sort(0, descending=True).values[:3], (0, 0, 0, max(0, 3 - length)))
        torch.testing.assert_close(masked_mean(values, MASK)[row], real.mean(0))
        torch.testing.assert_close(masked_max(values, MASK)[row], real.amax(0))
        torch.testing.assert_close(masked_top(values, MASK, 3)[row], top)


def test_local_inference_equals_the_papers_formula(values):
    layer, other, other_mask = LocalInference(6, 4), torch.randn(4, 7, 6), MASK.flip(0)
    found = layer(values, other, MASK, other_mask)
    for row in range(4):
        sides = values[row][MASK[row]], other[row][other_mask[row]]
        for side, (a, b) in enumerate([sides, sides[::-1]]):
            aligned = (a @ b.T).softmax(1) @ b
            expected = layer.project(torch.cat([a, aligned, a - aligned, a * aligned], dim=1)).relu()
            torch.testing.assert_close(found[side][row, : len(a)], expected)


def test_dense_block_joins_its_input_the_unit_vectors_and_their_attention(values):
    block = DenseBlock(6, 3, "lstm")
    nn.init.ones_(block.norm.weight)
    unit = nn.functional.normalize(block.cell(values, MASK)[MASK], dim=1)
    joined = torch.cat([values[MASK], unit, 6 * block.attend(unit).softmax(1) * unit], dim=1)
    torch.testing.assert_close(block(values, MASK)[MASK], nn.BatchNorm1d(18)(joined))


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(300, 2, 300))
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert torch.equal(dropped[:, 0], dropped[:, 1])


@pytest.mark.parametrize("training", [True, False])
def test_embedding_joins_a_words_vector_to_its_characters_mean(training):
    sizes = Sizes(words=2, spare_words=1, characters=2, usual_length=5, outputs=1, symmetric=True)
    embed = Embedding(VectorSettings(word_dim=7, character_dim=1, dropout=0, token_dropout=0), sizes).train(training)
    embed.start(torch.tensor([[1.0], [2.0], [3.0]]).expand(3, 7), torch.tensor([[10.0], [20.0]]))
    ids, keys = (
        torch.tensor([[2, 3, 4, 1, 1, 1, 0]]),
        torch.tensor([[5, 6, 7, 2**40 + 9, 2**40 + 9, 2**40 + 9 + 2**17, 0]]),
    )
    pieces = torch.tensor([[[2, 0], [2, 3], [3, 0], [2, 0], [2, 0], [2, 0], [0, 0]]])
    found = embed(Tokens(ids, pieces, keys, ids > 0))[0]
    assert found[[0, 1, 2, 6]].tolist() == [[1] * 7 + [10], [2] * 7 + [15], [3] * 7 + [20], [0] * 8]
    assert torch.equal(found[3], found[4])
    assert not torch.equal(found[3], found[5])


def test_fast_dropout_drops_single_units_and_keeps_the_mean():
    layer, values = FastDropout(0.1), torch.ones(20, 100, 100)
    dropped = layer(values)
    assert ((dropped == 0).float().mean(), dropped.mean()) == pytest.approx((0.1, 1), abs=0.005)
    assert dropped.any(1).all()
    assert layer.eval()(values) is values
