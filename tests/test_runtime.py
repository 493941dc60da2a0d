import os
import shutil
import subprocess
import sys
import threading
import time

import httpx
import numpy as np
import pytest
from toys import SAVED

from samesense.runtime import threads


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_a_containers_quota_limits_the_threads(tmp_path, monkeypatch, files, expected):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(threads, "CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert threads.usable_threads(None) == expected


def test_batches_are_shared_and_come_back_in_order():
    both = threading.Barrier(2, timeout=10)

    def run(batch):
        both.wait()
        return batch * 2

    assert threads.run_batches(run, list(np.array([[3], [0], [2], [1]])), 2).tolist() == [0, 2, 4, 6]


@pytest.mark.parametrize("is_the_callers", [False, True])
def test_a_failure_on_any_thread_is_raised_and_stops_the_rest(is_the_callers):
    caller, done = threading.current_thread(), []

    def run(batch):
        if (threading.current_thread() is caller) == is_the_callers:
            raise MemoryError
        time.sleep(0.01)
        done.append(batch)

    with pytest.raises(MemoryError):
        threads.map_batches(run, list(np.arange(1000)), 2)
    assert len(done) < 500


@pytest.mark.parametrize("traced", [False, True])
def test_scoring_asking_and_serving_leave_no_trace_at_home_or_on_the_network(tmp_path, traced):
    if traced and not shutil.which("strace"):
        pytest.skip("needs strace, since a native library's connections cannot be seen from Python")
    (tmp_path / "home").mkdir()
    # ONNX Runtime keeps quiet by itself where it sees a CI's variables.
    environment = {"HOME": str(tmp_path / "home"), "PATH": os.environ["PATH"]}
    tracer = ["strace", "-fDA", "--seccomp-bpf", "-e", "trace=connect,bind,sendmmsg", "-o", tmp_path / "calls"] * traced
    program = [*tracer, sys.executable, "-m", "samesense"]
    for command in (["score", SAVED / "format-1/matcher", "a", "b"], ["faq", "ask", SAVED / "format-1/faq", "发票"]):
        subprocess.run([*program, *command], env=environment, check=True, capture_output=True)
    serve = [*program, "serve", SAVED / "format-1/faq", "--port", "0"]
    with subprocess.Popen(serve, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            httpx.post(f"{url}/ask", json={"question": "发票"}, trust_env=False).raise_for_status()
        finally:
            server.terminate()
    assert list((tmp_path / "home").iterdir()) == []
    if traced:
        calls = (tmp_path / "calls").read_text()
        assert ("bind(" in calls, "connect(" in calls, "sendmmsg(" in calls) == (True, False, False)
