"""Times one, two and four servers that share a journal in PostgreSQL, each with a cache of its own.

python benchmarks/team.py [--seconds N]

It starts a PostgreSQL of its own, with the default durability, so it needs that installed.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from common import Prose, Server, milliseconds, spread

import graphkb

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from postgres_server import Postgres

MEMORIES = 1_000

Call = Callable[[Server, Prose], object]


def write(server: Server, prose: Prose) -> object:
    return server.call("remember", text=prose.sentence(), about=[f"Subject {prose.random.randrange(200)}"], force=True)


def read(server: Server, prose: Prose) -> object:
    return server.call("recall", query=prose.sentence(3))


def load(servers: list[Server], proses: list[Prose], call: Call, seconds: float) -> str:
    """One client for each server, calling without a pause."""

    def client(server: Server, prose: Prose) -> list[float]:
        samples: list[float] = []
        while time.perf_counter() < began + seconds:
            samples += milliseconds(lambda: call(server, prose), 1)
        return samples

    began = time.perf_counter()
    with ThreadPoolExecutor(len(servers)) as pool:
        samples = [sample for each in pool.map(client, servers, proses) for sample in each]
    return "{:.0f} | {:.1f} ms | {:.1f} ms".format(len(samples) / (time.perf_counter() - began), *spread(samples))


def measure(count: int, seconds: float) -> str:
    proses = [Prose(0) for _ in range(count + 1)]  # the same words in other sentences
    for seed, prose in enumerate(proses):
        prose.random.seed(seed)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        stores, prose = [Path(folder, str(number)) for number in range(count)], proses.pop()
        with graphkb.open(stores[0], "global") as kb:
            for number in range(MEMORIES):
                kb.remember(prose.sentence(), about=[f"Subject {number % 200}"], force=True)
        servers = [stack.enter_context(Server.graphkb(store)) for store in stores]
        for server in servers:
            server.call("overview")
        reads = load(servers, proses, read, seconds)
        return f"{count} | {load(servers, proses, write, seconds)} | {reads}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5)
    seconds = parser.parse_args().seconds
    os.environ |= {"GRAPHKB_EMBEDDINGS": "off", "GRAPHKB_JOURNAL": ""}
    print("| Journal | Servers | `remember` a second | median | 99% | `recall` a second | median | 99% |")
    print("|---" * 8 + "|")
    print(f"| SQLite | {measure(1, seconds)} |", flush=True)
    with closing(Postgres()) as postgres:
        for count in (1, 2, 4):
            with postgres.database() as url:
                os.environ["GRAPHKB_JOURNAL"] = url
                print(f"| PostgreSQL | {measure(count, seconds)} |", flush=True)


if __name__ == "__main__":
    main()
