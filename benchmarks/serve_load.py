"""Hold many clients on `kb serve`; exit 1 on any error, wrong answer or growth in memory.

python benchmarks/serve_load.py [--clients 50] [--seconds 60] [--db STORE]
"""

import argparse
import asyncio
import itertools
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
import psutil

ALLOWED_GROWTH = 0.05  # the allocator alone moves resident memory by a few percent
STEPS = "07/02 09:14:41 - mmengine - INFO - Iter(train) lr: 2.0e-05 loss: 1.5312\n" * 3000


@dataclass
class Load:
    site: str
    example: str
    until: float
    serials: itertools.count = field(default_factory=itertools.count)
    latencies: list[float] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)

    def next_paste(self) -> tuple[str, str]:
        """A text and its cause's message. No two are alike, so that a cache of pastes shows as growth."""
        serial = next(self.serials)
        key = "schema" if serial % 2 else f"column_{serial}"
        before = STEPS if serial % 9 == 0 else ""
        return f"job {serial}\n{before}{self.example.replace('schema', key)}", f"'{key}'"


async def keep_searching(session: aiohttp.ClientSession, load: Load) -> None:
    while time.monotonic() < load.until:
        text, message = load.next_paste()
        started = time.monotonic()
        try:
            async with session.post(f"{load.site}/api/search", json={"text": text}) as response:
                cause = (await response.json())["cause"]
            if not cause or cause["message"] != message:
                load.errors["wrong cause"] += 1
        except (aiohttp.ClientError, TimeoutError) as fault:
            load.errors[type(fault).__name__] += 1
        load.latencies.append(time.monotonic() - started)


async def watch_memory(pid: int, until: float) -> list[float]:
    megabytes = []
    while time.monotonic() < until:
        megabytes.append(psutil.Process(pid).memory_info().rss / 2**20)
        await asyncio.sleep(0.25)
    return megabytes


async def measure(site: str, pid: int, clients: int, seconds: float) -> bool:
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), raise_for_status=True
    ) as session:
        async with session.get(f"{site}/example") as response:
            load = Load(site, await response.text(encoding="utf-8"), time.monotonic() + seconds)
        searches = (keep_searching(session, load) for _ in range(clients))
        memory, *_ = await asyncio.gather(watch_memory(pid, load.until), *searches)
    quarter = len(memory) // 4  # the first is left out, as warm-up
    early, late = statistics.median(memory[quarter : 2 * quarter]), statistics.median(memory[-quarter:])
    print(f"{len(load.latencies)} searches by {clients} clients in {seconds:g} s")
    print(f"errors: {dict(load.errors) or 'none'}")
    print(f"wait: median {statistics.median(load.latencies):.2f} s, longest {max(load.latencies):.2f} s")
    print(
        f"memory: {early:.0f} MB in the second quarter, {late:.0f} MB in the last ({late / early:.3f} times)"
    )
    return not load.errors and late <= early * (1 + ALLOWED_GROWTH)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--db", type=Path, help="default: the starter cards alone")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        db = options.db or Path(folder, "kb.db")
        command = [sys.executable, "-c", "from kb.cli import main; main()", "serve", "--port=0", f"--db={db}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                site = re.search(r"http://\S+", server.stdout.readline()) or sys.exit(
                    "kb serve did not start."
                )
                passed = asyncio.run(measure(site[0], server.pid, options.clients, options.seconds))
            finally:
                server.terminate()
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
