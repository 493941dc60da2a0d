"""A command's time and peak memory, on Linux."""

import os
import subprocess
import sys
import time


def run_python(*arguments: object) -> tuple[float, float]:
    """Seconds and gigabytes."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[:3]} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def run_samesense(*arguments: object) -> tuple[float, float]:
    return run_python("-m", "samesense", *arguments)
