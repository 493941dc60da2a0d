"""MatchZoo-py's side of `bench.py`. It runs in an environment of its own."""

import collections
import collections.abc
import re
import sys
import tempfile
from collections.abc import Sequence
from typing import Any
from unittest.mock import Mock

import nltk
import numpy as np
import pandas as pd
import torch
from workload import LENGTH, MAPS, UNITS, WIDTH, Job, Row, Scorer, serve

# What a library from 2019 needs to run today, and to see Chinese characters as tokens.
collections.Iterable = collections.abc.Iterable
sys.modules["pytorch_transformers"] = Mock()
nltk.word_tokenize = re.compile(r"[a-zA-Z0-9]+|\S").findall

import matchzoo as mz  # noqa: E402


def unpack(self: Any) -> tuple[dict[str, Any], Any]:
    """`DataPack.unpack`, but for NumPy's later refusal of ragged lists."""
    frame = self.frame()
    labels = np.vstack(np.asarray(frame["label"])) if self.has_label else None
    columns = [name for name in frame.columns if name != "label"]
    return {name: frame[name].to_numpy() for name in columns}, labels


mz.DataPack.unpack = unpack

SIDES = ("left", "right")
HEAD = {"mlp_num_layers": 0, "mlp_num_units": WIDTH, "mlp_num_fan_out": WIDTH, "dropout_rate": 0.2}
FIXED = {f"{side}_length": LENGTH for side in SIDES}
TOWER = {"filters": [MAPS] * 2, "kernel_sizes": [3, 3], "pool_sizes": [2, 2]}
GRID = {"kernel_2d_count": [MAPS] * 2, "kernel_2d_size": [(3, 3)] * 2, "pool_2d_size": [(2, 2)] * 2}
DENSE = {"first_scale_down_ratio": 0.25, "nb_dense_blocks": 2, "layers_per_dense_block": 2, "growth_rate": 16}
NETS = {
    "esim": (mz.models.ESIM, {"hidden_size": 2 * UNITS}),
    "arc1": (mz.models.ArcI, FIXED | HEAD | {f"{side}_{key}": TOWER[key] for side in SIDES for key in TOWER}),
    "arc2": (mz.models.ArcII, FIXED | GRID | {"kernel_1d_count": MAPS, "dropout_rate": 0.2}),
    "dssm": (mz.models.DSSM, {"mlp_num_layers": 2, "mlp_num_units": 300, "mlp_num_fan_out": 128}),
    "cdssm": (mz.models.CDSSM, HEAD | {"filters": 128, "mlp_num_fan_out": 128, "dropout_rate": 0.0}),
    "mv-lstm": (mz.models.MVLSTM, HEAD | {"hidden_size": UNITS, "top_k": 10}),
    "matchpyramid": (
        mz.models.MatchPyramid,
        {"kernel_count": [8, 16], "kernel_size": [[5, 5], [3, 3]], "dpool_size": [4, 4]},
    ),
    "diin": (mz.models.DIIN, DENSE | {"embedding_output_dim": 31, "char_conv_filters": 32, "char_conv_kernel_size": 1}),
}
NGRAMS = {"dssm": (3, "aggregate", "vocab_size"), "cdssm": (3, "sum", "vocab_size")}
NGRAMS["diin"] = (1, "index", "char_embedding_input_dim")


def train(job: Job, rows: Sequence[Row], dev: Sequence[Row]) -> Scorer:
    torch.set_num_threads(job.threads)
    model_class, settings = NETS[job.net]
    task = mz.tasks.Classification(num_classes=2)
    task.metrics = ["acc"]
    # Only the nets that need a fixed length get one; the others are padded to each batch's longest text.
    length = LENGTH if job.net in ("arc1", "arc2", "diin", "mv-lstm") else None
    fixed = {f"fixed_length_{side}": length for side in SIDES if job.net != "dssm"}
    padding = model_class.get_default_padding_callback(**fixed)
    ngram_size, ngram_mode, ngram_count = NGRAMS.get(job.net, (None, None, None))
    cut = {f"truncated_length_{side}": length for side in SIDES}
    preprocessor = mz.preprocessors.BasicPreprocessor(**cut, ngram_size=ngram_size)

    def pack(items: Sequence[Sequence[Any]]) -> Any:
        return mz.pack(pd.DataFrame(items, columns=["text_left", "text_right", "label"][: len(items[0])]), task)

    def loader(packed: Any, stage: str) -> Any:
        data = mz.dataloader.Dataset(
            preprocessor.transform(packed, verbose=0), batch_size=128, shuffle=stage == "train", callbacks=callbacks
        )
        return mz.dataloader.DataLoader(data, device="cpu", stage=stage, callback=padding)

    preprocessor.fit(packed := pack(rows), verbose=0)
    model = model_class()
    callbacks = [mz.dataloader.callbacks.Ngram(preprocessor, mode=ngram_mode)] if ngram_size else None
    sizes = {ngram_count: preprocessor.context["ngram_vocab_size"]} if ngram_size else {}
    if "dssm" not in job.net:
        sizes |= {"embedding_input_dim": preprocessor.context["vocab_size"], "embedding_output_dim": WIDTH}
    for key, value in (sizes | settings | {"task": task}).items():
        model.params[key] = value
    model.guess_and_fill_missing_params(verbose=0)
    model.build()
    if job.net == "dssm":  # its trigram counts arrive as doubles
        model.register_forward_pre_hook(lambda _, given: {name: value.float() for name, value in given[0].items()})
    with tempfile.TemporaryDirectory() as folder:
        loaders = loader(packed, "train"), loader(pack(dev), "dev")
        optimizer = torch.optim.Adam(model.parameters())
        trainer = mz.trainers.Trainer(model, optimizer, *loaders, "cpu", epochs=job.epochs, save_dir=folder, verbose=0)
        trainer.run()
    return lambda pairs: trainer.predict(loader(pack(pairs), "test"))


if __name__ == "__main__":
    serve(train)
