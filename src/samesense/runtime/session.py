"""An ONNX graph, ready to run. It knows no net."""

import os
from functools import cache
from typing import Any

import numpy as np

from samesense.arrays import Floats, Named

OUTPUTS, ALIGNMENT = "outputs", "alignment"
_CUDA = "CUDAExecutionProvider"
# TF32 would move scores by far more than the 1e-5 that is promised.
_CUDA_OPTIONS = {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"}
_SESSION_SETTINGS = {
    # Idle threads would starve the caller.
    "session.force_spinning_stop": "1",
    # A graph loaded from bytes would look for external tensors in the current folder. Leave it nowhere to look.
    "session.model_external_initializers_file_folder_path": os.devnull,
}


@cache
def _onnxruntime() -> Any:
    """Imported with its telemetry off: that would write a device id under the home folder, and look up a host."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for Windows, and for a program that imported it first
    return onnxruntime


def has_cuda() -> bool:
    return _CUDA in _onnxruntime().get_available_providers()


class Graph:
    def __init__(self, model: bytes, threads: int = 1, *, cuda: bool = False, unsigned_weights: bool = False) -> None:
        """By default one thread: cores take a batch each, which beats sharing every operator among them.

        `unsigned_weights` is slower, and for a CPU on which `saturates` is true.
        """
        onnxruntime = _onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # it plans memory for each new shape, and few shapes come twice
        # One arena would hand each thread the memory that another core's cache holds, behind a lock.
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        for key, value in _SESSION_SETTINGS.items():
            options.add_session_config_entry(key, value)
        options.add_session_config_entry("session.x64quantprecision", str(int(unsigned_weights)))
        providers: list[object] = ["CPUExecutionProvider"]
        if cuda:
            onnxruntime.preload_dlls()  # CUDA and cuDNN, from the packages that pip installed
            providers.insert(0, (_CUDA, _CUDA_OPTIONS))
        # The fused residual and layer norm is several times slower than its two parts.
        slow_fusions = ["SkipLayerNormFusion"]
        self._session = onnxruntime.InferenceSession(model, options, providers, disabled_optimizers=slow_fusions)
        self.on_gpu = _CUDA in self._session.get_providers()
        self.inputs: list[str] = [given.name for given in self._session.get_inputs()]
        self.aligns = ALIGNMENT in (output.name for output in self._session.get_outputs())

    def __call__(self, arrays: Named, output: str = OUTPUTS) -> Floats:
        outputs: Floats = self._session.run([output], {name: arrays[name] for name in self.inputs})[0]
        return outputs


@cache
def saturates(probe: bytes) -> bool:
    """Without VNNI, x86 adds pairs of unsigned-by-signed products in 16 bits, which the largest overflow.

    The probe's two outputs are equal sums: of many small products, and of two of the largest.
    """
    small, large = Graph(probe)({"row": np.full((1, 64), 255, np.uint8)})[0]
    return bool(small != large)
