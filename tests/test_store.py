import hashlib
import json
import os
import shutil
import subprocess

import onnx
import pytest
from toys import SAVED

import samesense
from samesense import InputError, replacing, store
from samesense.store import MANIFEST, read_folder, write_folder

OLD, NEW = {"a.json": b"old", "b.onnx": b"old"}, {"a.json": b"new"}


@pytest.fixture
def folder(tmp_path):
    write_folder(tmp_path / "model", "matcher", OLD, overwrite=False)
    return tmp_path / "model"


def edit_manifest(folder, **changes):
    (folder / MANIFEST).write_text(json.dumps(json.loads((folder / MANIFEST).read_bytes()) | changes))


@pytest.mark.parametrize("one_step", [True, False])
def test_a_folder_is_replaced_only_when_asked(folder, monkeypatch, one_step):
    if not one_step:
        monkeypatch.setattr(replacing.ctypes, "CDLL", lambda name: None)
    with pytest.raises(InputError, match="--overwrite"):
        write_folder(folder, "matcher", NEW, overwrite=False)
    assert read_folder(folder)[1] == OLD
    write_folder(folder, "matcher", NEW, overwrite=True)
    assert read_folder(folder)[1] == NEW
    assert {path.name for path in folder.parent.rglob("*")} == {"model", "a.json", MANIFEST}


def test_the_users_own_files_are_never_deleted(folder):
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r'would delete "notes\.txt"'):
        write_folder(folder, "matcher", NEW, overwrite=True)
    with pytest.raises(InputError, match="did not write"):
        write_folder(folder.parent, "matcher", NEW, overwrite=True)
    with pytest.raises(InputError, match="is a file"):
        write_folder(folder / "notes.txt", "matcher", NEW, overwrite=True)
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_full_disk_leaves_the_old_folder_whole(folder, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_folder(folder, "matcher", NEW, overwrite=True)
    assert read_folder(folder)[1] == OLD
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
    files = {**read_folder(model)[1], "model.onnx": (tmp_path / "split.onnx").read_bytes()}
    write_folder(tmp_path / "split", "matcher", files, overwrite=False)
    with pytest.raises(InputError, match="is not whole"):
        samesense.load(tmp_path / "split")


def test_a_saved_model_is_plain_files_with_checksums(model):
    manifest = json.loads((model / MANIFEST).read_bytes())
    files = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in model.iterdir() if path.name != MANIFEST
    }
    assert manifest == {"format": 2, "kind": "matcher", "sha256": files}
    assert set(files) == {"config.json", "text.json", "model.onnx", "trained_on.safetensors"}


def test_replacing_keeps_the_owner_and_the_modes(folder):
    for path in (*folder.iterdir(), folder):
        path.chmod(0o700 if path.is_dir() else 0o600)
        if os.geteuid() == 0:
            os.chown(path, 1234, 4321)
    owner = folder.stat().st_uid, folder.stat().st_gid
    write_folder(folder, "matcher", NEW | {"new.json": b""}, overwrite=True)
    found = {(p.stat().st_uid, p.stat().st_gid, p.stat().st_mode & 0o777) for p in (*folder.iterdir(), folder)}
    assert found == {(*owner, 0o700), (*owner, 0o600)}


@pytest.mark.parametrize("name", [".", "a.json"])
def test_a_read_only_folder_is_not_replaced(folder, name):
    (folder / name).chmod(0o555)
    with pytest.raises(InputError, match="read-only"):
        write_folder(folder, "matcher", NEW, overwrite=True)
    assert (read_folder(folder)[1], list(folder.parent.iterdir())) == (OLD, [folder])


def test_a_draft_that_a_kill_left_goes_with_the_next_save(folder):
    shutil.copytree(folder, folder.parent / ".model.0123abcd.partial")
    write_folder(folder, "matcher", NEW, overwrite=True)
    assert list(folder.parent.iterdir()) == [folder]


def test_loading_during_a_save_gives_one_whole_version(folder, monkeypatch):
    read_file = store._read_file

    def replaced_meanwhile(*arguments):
        monkeypatch.setattr(store, "_read_file", read_file)
        write_folder(folder, "matcher", NEW, overwrite=True)
        return read_file(*arguments)

    monkeypatch.setattr(store, "_read_file", replaced_meanwhile)
    assert read_folder(folder)[1] == NEW


def test_a_folder_survives_a_checkout_that_converts_line_ends(tmp_path):
    shutil.copytree(SAVED / "format-1/faq", tmp_path / "source/faq")
    git = ["git", "-c", "core.autocrlf=true", "-C", tmp_path / "source"]
    for arguments in (["init", "-q"], ["add", "."], ["checkout-index", "-a", f"--prefix={tmp_path}/"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    assert b"\r\n" in (tmp_path / "faq/faq.json").read_bytes()
    assert read_folder(tmp_path / "faq") == read_folder(SAVED / "format-1/faq")
