"""Install the last commit in three ways, each in a clean environment outside the checkout, and use it.

This takes minutes and a package index, so it is not part of `make test`. `--light` tries the working tree without
torch, and nothing else.
"""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

ROOT = Path(__file__).resolve().parent.parent
SAVED = ROOT / "tests" / "saved" / "format-1"


def run(*command, code=0):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != code:
        sys.exit(f"{command} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}")
    return done.stderr if code else done.stdout


def install(name, *steps):
    venv.create(name, with_pip=True)
    programs = Path(name, "Scripts" if os.name == "nt" else "bin").resolve()
    for step in steps:
        run(
            programs / "python", "-m", "pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", *step
        )
    return programs / "samesense"


def check_torch_free(wheel):
    samesense = install("light", ["-r", ROOT / "requirements-serving.txt"], ["--no-deps", wheel])
    assert "pip install" in run(samesense, "train", "pairs.csv", "--out", "model", code=2)
    assert 0 < float(run(samesense, "score", SAVED / "matcher", "想要苹果", "fresh pear")) < 1
    question = "发票怎么作废"
    assert run(samesense, "faq", "ask", SAVED / "faq", question).startswith("void_invoice")
    with subprocess.Popen(
        [samesense, "serve", SAVED / "faq", "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url, body = server.stderr.readline().split()[-1], json.dumps({"question": question}).encode()
            with build_opener(ProxyHandler({})).open(
                Request(f"{url}/ask", body, {"Content-Type": "application/json"})
            ) as reply:
                assert json.load(reply)["answer"] == "void_invoice"
        finally:
            server.terminate()
    check_default_encoder(samesense)


def check_default_encoder(samesense):
    """The help desk's whole job, where the hub can be reached."""
    sheet, reranker = ROOT / "tests/cases/results/shop.csv", "cross-encoder/ms-marco-MiniLM-L6-v2"
    built = subprocess.run([samesense, "faq", "build", sheet, "--out", "desk"], capture_output=True, text=True)
    if built.returncode == 2 and "HF_ENDPOINT" in built.stderr:
        print("without torch: pretrained models were not tried:", built.stderr)
        return
    assert built.returncode == 0, built.stderr
    assert run(samesense, "faq", "ask", "desk", "how can I remove my acount").startswith("Settings > Delete")
    Path("log.txt").write_text("where is my invoice\nWhere's my invoice?\nI need 2 invoices\n发票\n", "utf-8")
    run(samesense, "faq", "review", "desk", "log.txt", "--output", "review.xlsx")
    run(samesense, "faq", "learn", "desk", "log.txt")
    assert len(run(samesense, "dedupe", "log.txt", "--encoder", "en").splitlines()) == 5
    run(samesense, "pull", reranker, "--out", "reranker")
    assert "invoice" in run(samesense, "rank", "reranker", "my bill", "--candidates", "log.txt", "--top", "1")


def main():
    is_light = sys.argv[1:] == ["--light"]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["HF_ASSETS_CACHE"] = str(Path(scratch, "assets"))  # so that models are converted anew
        source = ROOT if is_light else f"git+{ROOT.as_uri()}"
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", source)
        (wheel,) = Path().glob("*.whl")
        check_torch_free(wheel)
        print("without torch: builds, asks, deduplicates, pulls and serves", flush=True)
        for name, given in () if is_light else (("wheel", wheel), ("git", source)):
            assert "accuracy" in run(install(name, [given]), "demo")
            print(f"from {name}: the demo runs", flush=True)
        os.chdir(ROOT)


if __name__ == "__main__":
    main()
