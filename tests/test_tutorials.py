"""The tutorials, with the real models: each command runs, and prints what the page shows, apart from the digits."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from test_real_models import RERANKER, downloaded

from samesense.encoders.choice import ENGLISH, MULTILINGUAL

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/tutorials/*.md")), *sorted(ROOT.glob("docs/zh/*.md"))]
BLOCK = re.compile(r"`([\w.]+)`[^`\n]*:\n\n```(?:csv|text)\n(.*?)```|```console\n(.*?)```", re.DOTALL)


def without_digits(text):
    return re.sub(r"[\d.]*\d(e-\d+)?", "", text).split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}-{page.stem}")
def test_a_page_shows_what_its_commands_print(page, run, tmp_path, monkeypatch):
    for name in (ENGLISH, MULTILINGUAL, RERANKER):
        downloaded(name)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "src/samesense/example", "src/samesense/example")
    blocks = BLOCK.findall(page.read_text("utf-8"))
    assert blocks
    for name, content, transcript in blocks:
        if name:
            Path(name).write_text(content, "utf-8")
        for command, shown in re.findall(r"^\$ samesense (.*)\n((?:(?!\$ ).*\n)*)", transcript, re.MULTILINE):
            printed = run(*shlex.split(command))
            assert without_digits(printed.err + printed.out) == without_digits(shown), command
