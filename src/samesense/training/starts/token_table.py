"""Starting vectors from a pretrained model's token table."""

from collections.abc import Sequence

import numpy as np

from samesense.arrays import Floats
from samesense.encoders.hub import Pretrained
from samesense.text.scripts import is_han
from samesense.text.subwords import HubTokenizer


class TokenTable:
    def __init__(self, model: Pretrained) -> None:
        self._tokenizer = model.tokenizer()
        self._subwords = HubTokenizer(self._tokenizer.to_str().encode())
        self._table: Floats = model.torch_model().get_input_embeddings().weight.detach().numpy()

    def whole_words(self) -> list[str]:
        """The spaced words that are one token, in the table's order, which tends to put common ones first."""
        tokens = sorted(self._tokenizer.get_vocab().items(), key=lambda item: item[1])
        words = dict.fromkeys(token.lstrip("▁Ġ").lower() for token, _ in tokens)
        return [word for word in words if word.isalpha() and not is_han(word) and len(self._ids(word)) == 1]

    def vectors(self, entries: Sequence[str], width: int) -> dict[str, Floats]:
        """Each entry's mean token vector, on the entries' first principal axes. Unknown entries are left out."""
        tokens = {entry: ids for entry in entries if (ids := self._ids(entry)) and self._subwords.unknown not in ids}
        if len(tokens) < 2:
            return {}
        means = np.stack([self._table[ids].mean(axis=0) for ids in tokens.values()])
        means -= means.mean(axis=0)
        axes = np.linalg.eigh(means.T @ means)[1][:, ::-1][:, :width]
        return dict(zip(tokens, np.pad(means @ axes, ((0, 0), (0, width - axes.shape[1]))), strict=True))

    def _ids(self, entry: str) -> list[int]:
        # After a space, as most words stand in a sentence; byte-level tokenizers tell the difference.
        return self._subwords.ids(("" if is_han(entry) else " ") + entry.encode("utf-8", "replace").decode())
