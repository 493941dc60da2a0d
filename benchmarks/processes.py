"""Commands as whole processes, with their time and peak memory, on Linux."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def run_python(*arguments: object) -> tuple[float, float]:
    """Seconds and gigabytes."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[:3]} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def run_job(python: str, script: str, job: object) -> dict:
    """A script beside this one, in any environment, which reads a job as JSON and prints its figures so."""
    command = [python, str(Path(__file__).with_name(script))]
    done = subprocess.run(command, input=json.dumps(job), capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        sys.exit(f"{script} failed:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def run_samesense(*arguments: object) -> tuple[float, float]:
    return run_python("-m", "samesense", *arguments)


def cost(*arguments: object) -> str:
    """A command's time and peak memory, as a table's cell."""
    return "{:.1f} s, {:.2f} GB".format(*run_samesense(*arguments))


def samesense_output(*arguments: str) -> str:
    return subprocess.check_output([sys.executable, "-m", "samesense", *arguments], encoding="utf-8")


@contextmanager
def serving(folder: Path) -> Iterator[tuple[int, int]]:
    """The process id and the loopback port of a server."""
    command = [sys.executable, "-m", "samesense", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.pid, int(server.stderr.readline().rsplit(":", 1)[1])
        finally:
            server.terminate()
