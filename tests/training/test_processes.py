"""Two processes on loopback."""

import json
import socket
import subprocess
import sys

import pytest
from toys import fruit_pairs, tiny, write_tsv

import samesense

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="torchrun's rendezvous differs elsewhere")
SCRIPT = """
import atexit, glob, json, os, sys
atexit.register(lambda: print("left:", *map(next, map(open, glob.glob("/proc/self/task/*/comm"))), file=sys.stderr))
import samesense
from samesense.training.loop.distributed import Processes

rows, share = [], Processes.share
Processes.share = lambda self, batch: rows.append(share(self, batch).tolist()) or share(self, batch)
options = json.loads(sys.argv[1])
whole = samesense.train("pairs.tsv", out="whole", epochs=3, **options)
json.dump(rows, open(f"rows{os.environ['RANK']}.json", "w"))

from samesense.training.loop.trainer import Trainer
train_epoch = Trainer._train_epoch
Trainer._train_epoch = lambda self, number: train_epoch(self, number) if number < 3 else 1 / 0
try:
    samesense.train("pairs.tsv", out="broken", epochs=3, **options)
except ZeroDivisionError:
    Trainer._train_epoch = lambda self, number: train_epoch(self, number) if number == 3 else 1 / 0
    assert samesense.train("pairs.tsv", out="broken", epochs=3, resume=True, **options).files == whole.files
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def launch(launcher, folder, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", *launcher, *arguments], cwd=folder, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_torchrun_shares_each_batch_writes_one_folder_and_resumes(tmp_path):
    write_tsv(tmp_path / "pairs.tsv", rows := fruit_pairs(1000))
    (tmp_path / "script.py").write_text(SCRIPT)
    options = {
        "net": "esim",
        "settings": tiny("esim"),
        "baseline": False,
        "threads": 1,
        "dev": fruit_pairs(200, seed=1),
    }
    torchrun = [
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
    ]
    printed = launch(torchrun, tmp_path, "script.py", json.dumps(options))

    first, second = (json.loads((tmp_path / f"rows{rank}.json").read_bytes()) for rank in (0, 1))
    assert len(samesense.load(tmp_path / "broken").config["training"]["watched"]) == 3
    batches = len(first) // 3
    assert sorted(row for batch in first[:batches] + second[:batches] for row in batch) == list(range(1000))
    assert printed.count("saved to whole") == 1
    assert (printed.count("left:"), printed.count("gloo_runloop")) == (2, 0)  # such a thread can abort the exit
    assert {path.name for path in tmp_path.iterdir() if path.is_dir() or "checkpoint" in path.name} == {
        "whole",
        "broken",
    }
    assert samesense.load(tmp_path / "broken").files == samesense.load(tmp_path / "whole").files
    test, alone = fruit_pairs(400, seed=2), samesense.train(rows, epochs=3, **options)
    shared = samesense.load(tmp_path / "whole").evaluate(test)["auc"]
    assert shared == pytest.approx(alone.evaluate(test)["auc"], abs=0.02)
    assert shared > 0.9


def test_accelerate_launches_the_command(tmp_path):
    write_tsv(tmp_path / "pairs.tsv", fruit_pairs(300))
    # Accelerate calls this mode "multi GPU", but it only starts the processes, and needs no GPU for that.
    accelerate = [
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes=2",
        f"--main_process_port={free_port()}",
    ]
    train = ["-m", "samesense", "train", "pairs.tsv", "--out", "model", "--net", "lexical", "--epochs", "2"]
    printed = launch([*accelerate, "--main_process_ip=127.0.0.1"], tmp_path, *train)
    assert (printed.count("shared among 2 processes"), printed.count("saved to model")) == (1, 1)
    assert samesense.load(tmp_path / "model").evaluate(fruit_pairs(200, seed=2))["auc"] > 0.9
