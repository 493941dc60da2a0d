"""The manual's examples run as they are written."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest
from toys import fruit_pairs, tiny_matcher

import samesense
from samesense.nets.catalogue import CATALOGUE

DOCS = Path(__file__).parents[1] / "docs"


def example(page, marker):
    (block,) = (
        b for b in re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL) if marker in b
    )
    return block


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in (("pairs.csv", fruit_pairs(500)), ("test.csv", fruit_pairs(200, seed=2))):
        with Path(name).open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([("left", "right", "label"), *rows])
    return tmp_path


def test_a_net_of_ones_own(folder, capsys):
    exec(example("nets.md", "class MaxPool"), {"__name__": "example"})
    assert samesense.load("own").evaluate("test.csv")["auc"] > 0.9
    assert re.search(r"\['MaxPool', '[01]\.\d+'", capsys.readouterr().out)


def test_a_net_that_lets_padding_in_is_refused(folder):
    careless = example("nets.md", "class MaxPool").replace(
        "masked_max(self.embed(side), side.mask)", "self.embed(side).mean(1)"
    )
    with pytest.raises(samesense.InputError, match="padding"):
        exec(careless, {"__name__": "example"})


@pytest.mark.skipif(sys.platform != "linux", reason="starts a local Ray node")
def test_scoring_inside_ray_data(folder):
    tiny_matcher("swift").save("model")
    left, right, _ = zip(*fruit_pairs(300, seed=2), strict=True)
    pyarrow.parquet.write_table(pyarrow.table({"left": left, "right": right}), "pairs.parquet")
    start = "import ray; ray.init(address='local', num_cpus=2, include_dashboard=False, object_store_memory=10**8)\n"
    # Keeps Ray on loopback. Without this file in its home, it asks cloud metadata services where it runs.
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    environment = os.environ | {"HOME": str(folder), "RAY_USAGE_STATS_ENABLED": "0"}
    environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    script = start + example("scale.md", "map_batches")
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    scored = pyarrow.parquet.read_table("scored").to_pydict()
    assert sorted(scored["left"]) == sorted(left)
    expected = tiny_matcher("swift").score(zip(scored["left"], scored["right"], strict=True))
    assert scored["score"] == pytest.approx(expected, abs=1e-5)


def test_every_net_is_in_the_manual():
    assert [name for name in CATALOGUE if f"`{name}`" not in (DOCS / "nets.md").read_text("utf-8")] == []
