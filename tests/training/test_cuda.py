from unittest.mock import Mock

import numpy as np
import pytest
import torch
from toys import fruit_pairs, start_of, tiny, tiny_matcher

import samesense
from samesense.nets.catalogue import CATALOGUE
from samesense.nets.layers.masking import masked_top
from samesense.runtime.session import has_cuda
from samesense.training.plan import make_plan


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", CATALOGUE)
def test_a_net_trains_on_the_gpu_and_scores_on_the_cpu(name, tmp_path):
    options = {"net": name, "settings": tiny(name, bf16=True), "pretrained": start_of(name), "baseline": False}
    samesense.train(
        fruit_pairs(1200), dev=fruit_pairs(200, seed=1), device="cuda", out=tmp_path / "m", epochs=20, **options
    )
    assert samesense.load(tmp_path / "m").evaluate(fruit_pairs(300, seed=2))["auc"] > 0.9


@pytest.mark.skipif(not has_cuda(), reason="needs onnxruntime-gpu")
def test_bulk_scores_on_the_gpu_equal_those_on_the_cpu():
    matcher, pairs = tiny_matcher("swift"), [pair[:2] for pair in fruit_pairs(3000, seed=2)]
    on_cpu = np.concatenate([matcher.score(pairs[at : at + 500]) for at in range(0, 3000, 500)])
    assert matcher.score(pairs) == pytest.approx(on_cpu, abs=1e-5)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_is_refused_where_there_is_none():
    with pytest.raises(samesense.InputError, match="--device cpu"):
        samesense.train(fruit_pairs(100), device="cuda")


def test_a_card_that_this_torch_cannot_use_is_passed_over(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", Mock(side_effect=RuntimeError("no kernel image is available")))
    assert make_plan(device="auto").device.type == "cpu"
    assert "no kernel image" in caplog.text
    with pytest.raises(samesense.InputError, match="no kernel image"):
        make_plan(device="cuda")


def test_masks_do_not_overflow_float16():
    values, mask = torch.randn(2, 3, 4).half(), torch.tensor([[True, True, False], [True, False, False]])
    assert masked_top(values, mask, 3).float() == pytest.approx(masked_top(values.float(), mask, 3))
