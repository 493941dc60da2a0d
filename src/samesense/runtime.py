"""An ONNX graph, run over pairs of encoded texts. It knows no net."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from pathlib import Path

import numpy as np
import onnxruntime

from samesense.arrays import Floats, Ints, Named
from samesense.errors import InputError
from samesense.text.batching import Limits, like_length_batches
from samesense.text.vocabulary import Corpus

OUTPUTS, ALIGNMENT = "outputs", "alignment"
_BATCH_ROWS, _BATCH_TOKENS = 128, 1536  # small enough for a batch's activations to stay in one core's cache
_JOINED_TOKENS = 768  # the same for a transformer, which is wider
_CUDA, _GPU_BATCH_FACTOR = "CUDAExecutionProvider", 32


def has_cuda() -> bool:
    return _CUDA in onnxruntime.get_available_providers()


def usable_threads(asked: int | None) -> int:
    """By default, the cores that this process may use, within a container's quota."""
    if asked is not None:
        if asked < 1:
            raise InputError(f"--threads is {asked}; give 1 or more")
        return asked
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text("ascii").split()
        return min(cores, ceil(int(quota) / int(period)))
    except (OSError, ValueError):  # no cgroup, or a quota of "max"
        return cores


class Graph:
    def __init__(self, model: bytes, threads: int = 1, *, cuda: bool = False) -> None:
        """Small nets keep one thread: cores take a batch each, which beats sharing every operator among them."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")  # idle threads would starve the caller
        options.enable_mem_pattern = False  # it plans memory for each new shape, and few shapes come twice
        # One arena would hand each thread the memory that another core's cache holds, behind a lock.
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        # A graph loaded from bytes would look for external tensors in the current folder. Leave it nowhere to look.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
        # TF32 would move scores by far more than the 1e-5 that is promised.
        providers = [(_CUDA, {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"})] * cuda + ["CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(model, options, providers=providers)
        self.on_gpu = _CUDA in self._session.get_providers()
        self.inputs: list[str] = [given.name for given in self._session.get_inputs()]
        self.aligns = ALIGNMENT in (output.name for output in self._session.get_outputs())

    def __call__(self, arrays: Named, output: str = OUTPUTS) -> Floats:
        outputs: Floats = self._session.run([output], {name: arrays[name] for name in self.inputs})[0]
        return outputs


def run_pairs(
    run: Callable[[Named], Floats], limits: Limits, corpus: Corpus, left: Ints, right: Ints, threads: int
) -> Floats:
    """A net's outputs `[N, outputs]` for at least one pair, in the pairs' order."""
    if len(left) == 1:
        return run(limits.arrays(corpus, left, right))
    lengths = limits.costs(limits.lengths(corpus, left), limits.lengths(corpus, right))
    rows, tokens = (
        min(_BATCH_ROWS, max(16, ceil(len(left) / (4 * threads)))),
        _JOINED_TOKENS if limits.joined else _BATCH_TOKENS,
    )
    if isinstance(run, Graph) and run.on_gpu:  # a second thread prepares the next batch
        rows, tokens, threads = _GPU_BATCH_FACTOR * _BATCH_ROWS, _GPU_BATCH_FACTOR * tokens, min(threads, 2)
    batches = list(like_length_batches(*lengths, rows=rows, tokens=tokens))

    def run_batch(batch: Ints) -> Floats:
        return run(limits.arrays(corpus, left[batch], right[batch]))

    if threads == 1 or len(batches) == 1:
        found = list(map(run_batch, batches))
    else:
        with ThreadPoolExecutor(threads) as pool:
            found = list(pool.map(run_batch, batches))
    return np.concatenate(found)[np.concatenate(batches).argsort()]
