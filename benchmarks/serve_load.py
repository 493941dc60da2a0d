"""Start a server on a saved model or FAQ, and load it from this process over loopback, on Linux."""

import argparse
import http.client
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, pairwise
from pathlib import Path
from statistics import quantiles

from processes import serving

from samesense.example.help_desk import questions


def client(port: int, path: str, bodies: list[str], seconds: float) -> list[tuple[float, int]]:
    connection, end, replies = http.client.HTTPConnection("127.0.0.1", port), time.perf_counter() + seconds, []
    for body in cycle(bodies):
        if (started := time.perf_counter()) > end:
            break
        connection.request("POST", path, body.encode(), {"Content-Type": "application/json"})
        (reply := connection.getresponse()).read()
        replies.append((time.perf_counter() - started, reply.status))
    return replies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=10, help="of each of three rounds")
    given = parser.parse_args()
    path = "/ask" if (given.folder / "faq.json").exists() else "/score"
    pairs = pairwise(row["text"] for row in questions())
    bodies = [json.dumps({"question": pair[0]} if path == "/ask" else {"pairs": [pair]}) for pair in pairs]
    with serving(given.folder) as (pid, port), ThreadPoolExecutor(given.clients) as pool:
        for _ in range(3):
            jobs = [
                pool.submit(client, port, path, bodies[n :: given.clients], given.seconds) for n in range(given.clients)
            ]
            times, statuses = zip(*(reply for job in jobs for reply in job.result()), strict=True)
            kilobytes = int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
            print(
                f"{path}: {len(times) / given.seconds:,.0f} requests a second, "
                f"p99 {1000 * quantiles(times, n=100)[-1]:.0f} ms, "
                f"{sum(status != 200 for status in statuses)} errors, {kilobytes / 1024:.0f} MB"
            )


if __name__ == "__main__":
    main()
