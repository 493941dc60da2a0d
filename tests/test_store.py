import hashlib
import json
import os
import shutil

import onnx
import pytest

import samesense
from samesense import InputError, store
from samesense.store import MANIFEST, read_folder, write_folder

OLD, NEW = {"a.json": b"old", "b.onnx": b"old"}, {"a.json": b"new"}


@pytest.fixture
def folder(tmp_path):
    write_folder(tmp_path / "model", OLD, overwrite=False)
    return tmp_path / "model"


def edit_manifest(folder, **changes):
    (folder / MANIFEST).write_text(json.dumps(json.loads((folder / MANIFEST).read_bytes()) | changes))


@pytest.mark.parametrize("one_step", [True, False])
def test_a_folder_is_replaced_only_when_asked(folder, monkeypatch, one_step):
    if not one_step:
        monkeypatch.setattr(store.ctypes, "CDLL", lambda name: None)
    with pytest.raises(InputError, match="--overwrite"):
        write_folder(folder, NEW, overwrite=False)
    assert read_folder(folder) == OLD
    write_folder(folder, NEW, overwrite=True)
    assert read_folder(folder) == NEW
    assert {path.name for path in folder.parent.rglob("*")} == {"model", "a.json", MANIFEST}


def test_the_users_own_files_are_never_deleted(folder):
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r'would delete "notes\.txt"'):
        write_folder(folder, NEW, overwrite=True)
    with pytest.raises(InputError, match="did not write"):
        write_folder(folder.parent, NEW, overwrite=True)
    with pytest.raises(InputError, match="is a file"):
        write_folder(folder / "notes.txt", NEW, overwrite=True)
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_full_disk_leaves_the_old_folder_whole(folder, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_folder(folder, NEW, overwrite=True)
    assert read_folder(folder) == OLD
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "a.json").write_bytes(b"odd"), "a.json is damaged"),
        (lambda folder: (folder / "b.onnx").unlink(), "cannot read b.onnx"),
        (lambda folder: (folder / MANIFEST).write_text("[1"), f"{MANIFEST} is damaged"),
        (lambda folder: (folder / MANIFEST).unlink(), f"has no {MANIFEST}"),
        (lambda folder: edit_manifest(folder, format=99), "format 99.*upgrade"),
        (lambda folder: edit_manifest(folder, sha256={"../secret": ""}), "leads out of the folder"),
        (shutil.rmtree, "no such folder"),
    ],
)
def test_a_bad_folder_is_refused_by_name(folder, damage, message):
    damage(folder)
    with pytest.raises(InputError, match=message):
        samesense.load(folder)


def test_a_link_out_of_the_folder_is_not_followed(folder):
    (folder / "a.json").rename(folder.parent / "outside")
    (folder / "a.json").symlink_to(folder.parent / "outside")
    with pytest.raises(InputError, match="leads out of the folder"):
        read_folder(folder)


def test_a_graph_with_external_tensors_is_refused(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(onnx.load(model / "model.onnx"), "split.onnx", save_as_external_data=True, location="outside.bin")
    files = {**read_folder(model), "model.onnx": (tmp_path / "split.onnx").read_bytes()}
    write_folder(tmp_path / "split", files, overwrite=False)
    with pytest.raises(InputError, match="is not whole"):
        samesense.load(tmp_path / "split")


def test_a_saved_model_is_plain_files_with_checksums(model):
    manifest = json.loads((model / MANIFEST).read_bytes())
    files = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in model.iterdir() if path.name != MANIFEST
    }
    assert manifest == {"format": 2, "sha256": files}
    assert set(files) == {"config.json", "text.json", "model.onnx", "trained_on.safetensors"}
