"""sentence-transformers' side of `bench.py`, with each backend that it has for a CPU. It has its own environment."""

import json
import sys
import tempfile
from contextlib import redirect_stdout
from functools import partial

import torch
from sentence_transformers import CrossEncoder, export_dynamic_quantized_onnx_model
from workload import pairs_a_second

name, pairs, threads = json.load(sys.stdin)
torch.set_num_threads(threads)
with redirect_stdout(sys.stderr), tempfile.TemporaryDirectory() as folder:
    (default := CrossEncoder(name)).save_pretrained(folder)
    speeds = {"torch": pairs_a_second(default.predict, pairs)}
    (onnx := CrossEncoder(folder, backend="onnx")).save_pretrained(folder)
    export_dynamic_quantized_onnx_model(onnx, "avx512_vnni", folder)
    int8 = {"file_name": "onnx/model_qint8_avx512_vnni.onnx"}
    others = {
        "torch bf16": partial(CrossEncoder, name, model_kwargs={"dtype": torch.bfloat16}),
        "ONNX": lambda: onnx,
        "ONNX int8": partial(CrossEncoder, folder, backend="onnx", model_kwargs=int8),
        "OpenVINO": partial(CrossEncoder, folder, backend="openvino"),
    }
    speeds |= {backend: pairs_a_second(load().predict, pairs) for backend, load in others.items()}
    scores = default.predict(pairs).tolist()
print(json.dumps({"speeds": speeds, "scores": scores}))
