"""A saved transformer, run by ONNX Runtime: rows of token numbers in, a row of outputs for each."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesense.arrays import Floats, Ints
from samesense.runtime.session import Graph, has_cuda, saturates
from samesense.runtime.threads import map_batches, run_batches
from samesense.store import Files
from samesense.text.subwords import HubTokenizer, Tokenizer, XlmrTokenizer

_BATCH_TOKENS = 384  # a batch's activations stay in one core's cache
_SHARED_WORK = 128 * 384**2  # tokens times the squared width; on less, waking another core costs more than it saves
_GPU_BATCH_TOKENS = 32_768
_GPU_ROWS = 1024  # fewer are not worth the trip


@dataclass(frozen=True)
class FileNames:
    """A transformer's files in a folder. An encoder's stem is "encoder", and a cross-encoder's "model"."""

    stem: str

    def __getitem__(self, part: str) -> str:
        return f"{self.stem}.{part}"

    def among(self, files: Files) -> dict[str, bytes]:
        return {name: content for name, content in files.items() if name.startswith(f"{self.stem}.")}


GRAPH, PROBE, CONFIG = "onnx", "probe.onnx", "json"
TABLE, TABLE_SCALES = "tokens.npy", "scales.npy"
HUB_TOKENIZER, XLMR_TOKENIZER = "tokenizer.json", "sentencepiece"


@dataclass(frozen=True, kw_only=True)
class TransformerConfig:
    name: str | None
    int8: bool
    most_tokens: int
    """Of one input, with the special tokens."""
    specials: list[list[int]]
    """The tokens before and after a text; for a pair, before, between and after."""
    types: list[int] = field(default_factory=list)
    """For a model that has segments, that of each of a pair's five stretches."""
    prompts: dict[str, str] = field(default_factory=dict)
    """What an encoder puts before a text in each role."""
    lower_case: bool = False
    dimensions: int | None = None
    """Where an encoder's vectors are cut."""

    @property
    def room(self) -> int:
        return self.most_tokens - sum(map(len, self.specials))


def array_file(array: NDArray[Any]) -> bytes:
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    return b"".join([header.getvalue(), np.ascontiguousarray(array).data])


def _array_in_place(content: bytes) -> NDArray[Any]:
    """`np.load` would copy it, and a token table is most of a multilingual model."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape)


def open_tokenizer(files: Files, names: FileNames) -> Tokenizer:
    if names[XLMR_TOKENIZER] in files:
        return XlmrTokenizer(files[names[XLMR_TOKENIZER]])
    return HubTokenizer(files[names[HUB_TOKENIZER]])


class Transformer:
    """A batch holds rows of exactly one length. Padding could change the last bits, which int8 would magnify."""

    def __init__(self, files: Files, names: FileNames, threads: int) -> None:
        self.files, self.names, self._threads = names.among(files), names, threads
        self.config = TransformerConfig(**json.loads(files[names[CONFIG]]))
        self._table = _array_in_place(files[names[TABLE]])
        self._scales = _array_in_place(files[names[TABLE_SCALES]])[:, None] if self.config.int8 else None

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return open_tokenizer(self.files, self.names)

    @property
    def tokenizer_files(self) -> Files:
        names = self.names[HUB_TOKENIZER], self.names[XLMR_TOKENIZER]
        return {name: self.files[name] for name in names if name in self.files}

    @property
    def table_size(self) -> int:
        return int(self._table.size)

    def token_vectors(self, ids: Ints | slice) -> Floats:
        vectors: Floats = self._table[ids] if self._scales is None else self._table[ids] * self._scales[ids]
        return vectors

    def run(self, rows: Sequence[list[int]], first_segments: Sequence[int] | None = None) -> Floats:
        """`first_segments` holds, for pairs in a model that has segments, where each row's second one starts."""
        return run_batches(*self._batched(rows, first_segments), self._threads)

    def token_states(self, rows: Sequence[list[int]]) -> list[Floats]:
        """For a graph that gives them: `[L, D]` for each row."""
        run_batch, batches = self._batched(rows, None)
        states: dict[int, Floats] = {}
        for batch, flat in zip(batches, map_batches(run_batch, batches, self._threads), strict=True):
            states.update(zip(batch.tolist(), flat.reshape(len(batch), -1, flat.shape[-1]), strict=True))
        return [states[at] for at in range(len(rows))]

    def _batched(
        self, rows: Sequence[list[int]], first_segments: Sequence[int] | None
    ) -> tuple[Callable[[Ints], Floats], list[Ints]]:
        lengths = np.fromiter(map(len, rows), np.intp, len(rows))
        if len(rows) >= _GPU_ROWS and self._gpu_graph:
            graph, batches = self._gpu_graph, list(_equal_length_batches(lengths, _GPU_BATCH_TOKENS))
        else:
            batches = list(_equal_length_batches(lengths, _BATCH_TOKENS))
            is_worth_sharing = len(batches) == 1 and lengths.sum() * self._table.shape[1] ** 2 >= _SHARED_WORK
            graph = self._shared_graph if is_worth_sharing else self._graph

        def run_batch(batch: Ints) -> Floats:
            ids = np.array([rows[at] for at in batch.tolist()])
            types = np.zeros_like(ids)
            if first_segments is not None:
                types += np.arange(ids.shape[1]) >= np.array([first_segments[at] for at in batch.tolist()])[:, None]
            # Format 1's graphs take a mask.
            return graph({"tokens": self.token_vectors(ids), "types": types, "mask": np.ones_like(ids)})

        return run_batch, batches

    @cached_property
    def _graph(self) -> Graph:
        """For many batches, each on a core of its own."""
        return self._open(threads=1)

    @cached_property
    def _shared_graph(self) -> Graph:
        """For a single large batch, which the cores share."""
        return self._open(self._threads) if self._threads > 1 else self._graph

    @cached_property
    def _gpu_graph(self) -> Graph | None:
        """The int8 operators run on CPUs only."""
        return Graph(self.files[self.names[GRAPH]], cuda=True) if has_cuda() and not self.config.int8 else None

    def _open(self, threads: int) -> Graph:
        unsigned = self.config.int8 and saturates(self.files[self.names[PROBE]])
        return Graph(self.files[self.names[GRAPH]], threads, unsigned_weights=unsigned)


def _equal_length_batches(lengths: Ints, tokens: int) -> Iterator[Ints]:
    """The longest first, so that the cores finish together."""
    if len(lengths) == 1:
        yield np.zeros(1, np.intp)
        return
    order = np.argsort(-lengths, kind="stable")
    for equal in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        rows = max(1, tokens // int(lengths[equal[0]]))
        yield from np.array_split(equal, -(-len(equal) // rows))
