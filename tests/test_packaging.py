import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
FULL_ONLY = {"torch", "transformers", "gensim", "pyarrow", "matplotlib", "jinja2", "noto-cjk-sans-otc"}


def test_the_light_install_is_the_full_one_without_training_and_pictures():
    full = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    light = [line for line in (ROOT / "requirements-serving.txt").read_text("utf-8").splitlines() if line[0] != "#"]
    assert light == [line for line in full if re.match(r"[\w-]+", line)[0] not in FULL_ONLY]
