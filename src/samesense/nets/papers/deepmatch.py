import warnings

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from samesense.arrays import Ints
from samesense.data.pairs import Grouped, Pairs
from samesense.data.sampling import fixed_pairs
from samesense.nets.base import Net, Sizes, Tokens, text_batches
from samesense.nets.layers.dense import Dropout, mlp
from samesense.nets.layers.hashing import Rows
from samesense.nets.settings import Settings, Share
from samesense.tasks import PARAPHRASE
from samesense.text.vocabulary import Corpus

_TOPIC_PAIRS = 10_000
_LEVELS = (1, 3, 9)  # topics at each size, in proportion


class DeepMatchSettings(Settings):
    words: PositiveInt = 4000
    """the commonest words or Chinese characters, which the topics are made of; the rest are hashed"""
    patches: PositiveInt = 250
    """topics in all, over three sizes"""
    patch_words: PositiveInt = 64
    """words in a patch"""
    decisions: PositiveInt = 4
    """local decisions on each patch; patches × decisions is the first layer's width"""
    rank: PositiveInt = 2
    """rank of each decision's bilinear form"""
    hidden: PositiveInt = 200
    """width of the second hidden layer; the third has half"""
    dropout: Share = 0.1
    """share of units dropped in training"""
    learning_rate: PositiveFloat = 2e-3


class DeepMatch(Net):
    """DeepMatch: local decisions on topic patches of the two bags of words, then an MLP (Lu and Li 2013).

    Built from a description, and not checked against its paper. Topics come from non-negative factorisation of joined
    matching pairs, not from LDA; a patch has the same words on both sides; the upper layers are fully connected.
    Words outside the topics' vocabulary are hashed into a few more patches.
    """

    settings_class = DeepMatchSettings
    patch_words: Tensor

    def __init__(self, settings: DeepMatchSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.rows, self.rank, self.topics = Rows(settings.words), settings.rank, settings.patches
        patches = self.topics + -(-Rows.SHARED // settings.patch_words)
        places = torch.arange(patches * settings.patch_words).view(patches, -1)
        # The patches that follow the topics cover the rows which rare words share.
        self.register_buffer("patch_words", (places - self.topics * settings.patch_words) % (self.rows.count - 1) + 1)
        start = torch.randn(patches, settings.patch_words, settings.decisions * settings.rank) * 0.5
        # Equal factors make each decision start as a count of the words that the texts share.
        self.factors = nn.ParameterList([start, start.clone()][: 1 if sizes.symmetric else 2])
        self.bias = nn.Parameter(torch.zeros(patches * settings.decisions))
        self.head = nn.Sequential(
            Dropout(settings.dropout),
            nn.Linear(patches * settings.decisions, settings.hidden),
            nn.ReLU(),
            *mlp(settings.hidden, -(-settings.hidden // 2), sizes.outputs, settings.dropout),
        )

    def prepare(self, corpus: Corpus, examples: Pairs | Grouped) -> None:
        from scipy.sparse import csr_array
        from sklearn.decomposition import NMF
        from sklearn.feature_extraction.text import TfidfTransformer

        self.rows.fit(side.keys * side.mask for side in text_batches(corpus, examples.distinct_texts()))
        pairs = fixed_pairs(examples, PARAPHRASE)
        rng = np.random.default_rng(0)
        pairs = pairs[rng.permutation(np.flatnonzero(pairs.targets >= pairs.targets.mean()))[:_TOPIC_PAIRS]]

        def bags(texts: Ints) -> Tensor:
            blocks = np.array_split(texts, len(texts) // 256 + 1)
            return torch.cat([self._bag(Tokens.of(corpus.arrays(block, None))) for block in blocks])

        own = Rows.SHARED + 1
        joined = TfidfTransformer().fit_transform(csr_array((bags(pairs.left) + bags(pairs.right))[:, own:].numpy()))
        bounds = np.cumsum([0, *_LEVELS]) * self.topics // sum(_LEVELS)
        for first, count in zip(bounds, np.diff(bounds), strict=False):
            if count:
                with warnings.catch_warnings(action="ignore"):  # rough topics will do
                    topics = NMF(count, init="random", max_iter=15, random_state=0).fit(joined).components_
                top = (-topics).argsort(axis=1, kind="stable")[:, : self.patch_words.shape[1]]
                self.patch_words[first : first + count, : top.shape[1]] = torch.from_numpy(top) + own

    def forward(self, left: Tokens, right: Tokens) -> Tensor:
        projected = [
            nn.functional.embedding(self.patch_words, self._bag(side).t().contiguous()).transpose(1, 2) @ factor
            for side, factor in ((left, self.factors[0]), (right, self.factors[-1]))
        ]  # 2 × [patches, B, decisions × rank]
        products = (projected[0] * projected[1]).transpose(0, 1).reshape(left.keys.shape[0], -1, self.rank)
        outputs: Tensor = self.head((products.sum(2) + self.bias).tanh())
        return outputs

    def _bag(self, side: Tokens) -> Tensor:
        empty = torch.zeros(side.keys.shape[0], self.rows.count, device=side.keys.device)
        return empty.scatter(1, self.rows(side.keys * side.mask), side.mask.float())
