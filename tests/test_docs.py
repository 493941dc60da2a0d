"""The manual's examples run as they are written."""

import csv
import os
import re
import shlex
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pyarrow.parquet
import pytest
from toys import SHEET, fruit_bert, fruit_pairs, tiny_matcher

import samesense
from samesense.encoders.hub import Pretrained
from samesense.nets.catalogue import CATALOGUE

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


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


def commands(page):
    """`serve` never returns, and has tests of its own."""
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    found = (shlex.split(line, comments=True) for line in "".join(blocks).splitlines())
    return [words[1:] for words in found if words[:1] == ["samesense"] and words[1] != "serve"]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.stem)
def test_a_pages_commands_run(page, folder, run, monkeypatch):
    fetch = Pretrained.fetch
    monkeypatch.setattr(Pretrained, "fetch", lambda name, option: fetch(str(fruit_bert()), option))
    for seed, name in enumerate(["pairs", "dev", "test", "new"]):
        pd.DataFrame(fruit_pairs(60, seed), columns=["left", "right", "label"]).to_csv(f"{name}.csv", index=False)
    pd.DataFrame(fruit_pairs(100)[1::2], columns=["query", "reply", "label"]).to_csv("replies.csv", index=False)
    (sheet := pd.DataFrame(SHEET)[["question", "answer"]]).to_excel("faq.xlsx", index=False, engine="xlsxwriter")
    sheet.to_csv("questions.csv", index=False)
    sheet.set_axis(["subject", "body"], axis=1).to_csv("tickets.csv", index=False)
    for name in ("answers.txt", "tickets.txt"):
        Path(name).write_text("I lost my invoice\n发票丢了\n", "utf-8")
    for words in commands(page):
        if words[0] in ("score", "rank", "evaluate", "explain") and not Path("model").exists():
            tiny_matcher("swift").save("model")
        # Pages show several ways to train one folder, and at full length they would take minutes.
        quickly = {"train": ["--epochs=1", "--overwrite", "--set=mined=50"], "compare": ["--epochs=1", "--seeds=1"]}
        printed = run(*words, *quickly.get(words[0], []))
        assert "failed" not in printed.out
        written = [name for option, name in pairwise(words) if option in ("--out", "--output", "--report")]
        assert printed.out or written or words[1] == "update"
        assert all(Path(name).exists() for name in written)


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


def test_an_faq_as_a_langchain_retriever(folder):
    samesense.Faq.build(SHEET, encoder=None).save("desk")
    exec(example("serving.md", "class FaqRetriever"), names := {"__name__": "example"})
    assert names["documents"][0].page_content == SHEET[2]["answer"]


def test_every_link_leads_somewhere():
    for page in [*DOCS.parent.glob("*.md"), *DOCS.rglob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], page


def test_every_net_is_in_the_manual():
    assert [name for name in CATALOGUE if f"`{name}`" not in (DOCS / "nets.md").read_text("utf-8")] == []
