"""Times a user's own Cypher over stdio: a process's first query, a repeated lookup, and the first after each write.

python benchmarks/user_cypher.py [ENTITIES ...]
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil
from against_reference import OBSERVATIONS, RELATIONS, generate
from common import Prose, Server

import graphkb
from graphkb.store.user_cypher.sandbox import CHILD

LOOKUP = "MATCH (e:Entity {name: $name})<-[:ABOUT]-(m:Memory) RETURN m.text"
REPEATS = 200
ROUNDS = 10


def measure(folder: Path, size: int) -> None:
    prose, file = Prose(size), folder / "memory.jsonl"
    entities = generate(file, size, prose)
    with graphkb.open(folder / "store", "global") as kb:
        kb.import_store(file)
        kb.overview()
    print(f"\n{size:,} entities, {size * OBSERVATIONS:,} memories, {size * RELATIONS:,} links")
    samples: defaultdict[str, list[float]] = defaultdict(list)

    def look_up(case: str, name: str, expected: list[str]) -> None:
        began = time.perf_counter()
        rows = server.call("cypher", query=LOOKUP, parameters={"name": name})["rows"]
        samples[case].append((time.perf_counter() - began) * 1000)
        if sorted(text for (text,) in rows) != sorted(expected):
            sys.exit(f"A wrong answer ({case})")

    with Server.graphkb(folder / "store") as server:
        look_up("a process's first query", entities[0]["name"], entities[0]["observations"])
        for each in prose.random.choices(entities, k=REPEATS):
            look_up("a repeated lookup", each["name"], each["observations"])
        for each in prose.random.sample(entities, ROUNDS):
            name, known, text, edited = each["name"], each["observations"], prose.sentence(), prose.sentence()
            stored = server.call("remember", text=text, about=[name], force=True)
            look_up("first after an insert", name, [*known, text])
            server.call("update", id=stored["id"], text=edited)
            look_up("first after an edit", name, [*known, edited])
            server.call("forget", ids=[stored["id"]])
            look_up("first after a forget", name, known)
        (child,) = (each for each in psutil.Process(server.process.pid).children() if CHILD in each.cmdline())
        memory = child.memory_info().rss >> 20
    for case, times in samples.items():
        print(f"  {case:24} {statistics.median(times):6.0f} ms median, {max(times):6.0f} ms at most, of {len(times)}")
    print(f"  the child process holds {memory} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 10_000])
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            measure(Path(folder), size)


if __name__ == "__main__":
    main()
