import shutil
import sys

import pytest
from huggingface_hub import constants

from samesense.pretrained import encoder_files
from samesense.training import encoders


@pytest.fixture
def exports(monkeypatch):
    made, export = [], encoders.export_encoder
    monkeypatch.setattr(encoders, "export_encoder", lambda model: made.append(model.name) or export(model))
    return made


@pytest.fixture
def downloaded(encoder, tmp_path, monkeypatch):
    """Puts the tiny encoder into a hub cache as owner/tiny, at a given commit."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "assets"))

    def put(commit):
        shutil.copytree(encoder, (repository := tmp_path / "hub" / "models--owner--tiny") / "snapshots" / commit)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(commit)

    put("a" * 40)
    return put


def test_a_hub_model_is_exported_once_for_each_commit(downloaded, exports, tmp_path):
    first = encoder_files("owner/tiny", [])
    assert (encoder_files("owner/tiny", []), len(exports)) == (first, 1)
    next(tmp_path.glob("assets/**/encoder.onnx")).write_bytes(b"damaged")
    assert ([encoder_files("owner/tiny", []) for _ in range(2)], len(exports)) == ([first, first], 2)
    downloaded("b" * 40)
    encoder_files("owner/tiny", [])
    assert len(exports) == 3


def test_a_cache_that_cannot_be_written_costs_only_time(downloaded, encoder, tmp_path):
    (tmp_path / "assets").write_text("a file")
    assert encoder_files("owner/tiny", [])[1] == encoder_files(encoder, [])[1]


def test_a_folder_is_exported_each_time_since_it_may_have_changed(encoder, exports):
    encoder_files(encoder, []), encoder_files(encoder, [])
    assert len(exports) == 2


def test_without_torch_nothing_is_downloaded(downloaded, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ModuleNotFoundError, match="torch"):
        encoder_files("owner/other", [])
    assert "downloading" not in caplog.text
