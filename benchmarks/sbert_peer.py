"""sentence-transformers' side of `pretrained.py`, with each backend for a CPU. It has an environment of its own."""

import json
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer, export_dynamic_quantized_onnx_model
from workload import milliseconds, pairs_a_second

BATCH_SIZES = 8, 32, 128


def backends(kind: type, name: str, folder: Path) -> dict:
    int8 = "onnx/model_qint8_avx512_vnni.onnx"
    if not (folder / int8).exists():
        kind(name).save_pretrained(str(folder))
        kind(str(folder), backend="openvino").save_pretrained(str(folder))
        onnx = kind(str(folder), backend="onnx")
        onnx.save_pretrained(str(folder))
        export_dynamic_quantized_onnx_model(onnx, "avx512_vnni", str(folder))
    return {
        "torch": partial(kind, name),
        "torch bf16": partial(kind, name, model_kwargs={"dtype": torch.bfloat16}),
        "ONNX int8": partial(kind, str(folder), backend="onnx", model_kwargs={"file_name": int8}),
        "OpenVINO": partial(kind, str(folder), backend="openvino"),
    }


def cosines(model: SentenceTransformer, pairs: list, **options: object) -> object:
    vectors = model.encode([text for pair in pairs for text in pair], **options)
    return model.similarity_pairwise(vectors[::2], vectors[1::2])


def measure(job: dict) -> dict:
    """For each workload, the best speed, and the setting that gave it. "many" runs with the best one for "short"."""
    kind = CrossEncoder if job["is_reranker"] else SentenceTransformer
    loaders = backends(kind, job["model"], Path(job["exports"]) / job["model"].replace("/", "--"))
    work, tried = job["work"], {"one": [], "short": [], "long": []}

    def caller(backend: str):
        model = loaders[backend]()
        if job["is_reranker"]:
            return model.predict
        return partial(cosines, model) if job.get("has_pairs") else model.encode

    for backend in loaders if work else ():
        call = caller(backend)
        call(work["short"][:64])
        tried["one"].append((1000 / milliseconds(call, [[item] for item in work["one"]]), backend, 1))
        for title in work.keys() & {"short", "long"}:
            for size in BATCH_SIZES:
                tried[title].append((pairs_a_second(partial(call, batch_size=size), work[title], 1), backend, size))
    best = {title: max(runs) for title, runs in tried.items() if runs}
    best["as installed"] = next((run for run in tried["short"] if run[1:] == ("torch", 32)), None)
    if "many" in work:
        _, backend, size = best["short"]
        best["many"] = pairs_a_second(partial(caller(backend), batch_size=size), work["many"], 1), backend, size
    return best


if __name__ == "__main__":
    given = json.load(sys.stdin)
    torch.set_num_threads(given["threads"])
    with redirect_stdout(sys.stderr):
        found = measure(given)
    print(json.dumps(found))
