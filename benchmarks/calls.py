"""Times single calls and the launch of a server over stdio, at several sizes of store.

python benchmarks/calls.py [SIZE ...]
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from common import Prose, Server, milliseconds, spread

import graphkb
from graphkb.store.graph.graph import TAIL_CHANGES

BARE = [sys.executable, str(Path(__file__).with_name("bare_server.py"))]
CALLS = 600  # enough writes to cross a change of snapshot
LAUNCHES = 5
MEMORIES_PER_ENTITY = 5


def fill(store: Path, size: int, prose: Prose) -> tuple[list[str], list[str]]:
    """Leaves the longest tail that a new process normally has to apply. Returns the texts and the entity names."""
    names = [f"{prose.sentence(2)[:-1]} {number}" for number in range(size // MEMORIES_PER_ENTITY)]
    texts = [prose.sentence() for _ in range(size)]
    with graphkb.open(store, "global") as kb:
        for number, text in enumerate(texts):
            # Every other memory mentions an earlier entity, which makes a link.
            subject = number // MEMORIES_PER_ENTITY
            mention = f" [[{prose.random.choice(names[:subject])}]]" if subject and number % 2 else ""
            kb.remember(text + mention, about=[names[subject]])
        kb.reindex()
        for _ in range(TAIL_CHANGES - 10):
            kb.remember(prose.sentence(), about=[prose.random.choice(names)])
    return texts, names


def launch(start: Callable[[], Server], tool: str, **arguments: object) -> float:
    """The time in seconds from starting the process to the first tool's answer."""
    began = time.perf_counter()
    with start() as server:
        server.call(tool, **arguments)
        return time.perf_counter() - began


def measure(store: Path, size: int) -> dict[str, float]:
    prose = Prose(size)
    texts, names = fill(store, size, prose)
    choice = prose.random.choice
    print(f"\n{size:,} memories, {len(names):,} entities")
    # The two take turns, so that a busy spell of the machine slows both.
    launches = [
        (launch(lambda: Server(BARE), "nothing"), launch(lambda: Server.graphkb(store), "open_nodes", names=[names[0]]))
        for _ in range(LAUNCHES)
    ]
    bare, first = map(statistics.median, zip(*launches, strict=True))
    print(f"  launch to first open_nodes  {first:.2f} s, {first - bare:+.2f} s against a bare SDK server")
    found = []

    def recall(words: int) -> None:
        text = choice(texts)
        hits = server.call("recall", query=" ".join(prose.random.sample(text.split(), words)))["hits"]
        found.append(any(hit["text"].startswith(text) for hit in hits))

    calls: dict[str, Callable[[], object]] = {
        "open_nodes": lambda: server.call("open_nodes", names=[choice(names)])["nodes"][0],
        "recall, 3 words of a note": lambda: recall(3),
        "recall, 8 words of a note": lambda: recall(8),
        "recall, 3 commonest words": lambda: server.call("recall", query=" ".join(prose.words[:3]))["hits"][0],
        "remember": lambda: server.call("remember", text=prose.sentence(), about=[choice(names)]),
    }
    medians = {}
    with Server.graphkb(store) as server:
        server.call("open_nodes", names=[names[0]])
        for name, call in calls.items():
            found.clear()
            medians[name], slow = spread(list(milliseconds(call, CALLS)))
            quality = f"   the note was among the hits {statistics.mean(found):.0%} of the time" if found else ""
            print(f"  {name:27} {medians[name]:5.1f} ms median, {slow:5.1f} ms at the 99th percentile{quality}")
        whole = {"overview": {}, "lint": {}, "cypher": {"query": "MATCH (m:Memory) RETURN count(*)"}}
        for tool, arguments in whole.items():  # these read the whole graph
            print(f"  {tool:27} {statistics.median(milliseconds(partial(server.call, tool, **arguments), 3)):5.0f} ms")
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 10_000])
    sizes = parser.parse_args().sizes
    with Server(BARE) as server:
        floor = statistics.median(milliseconds(lambda: server.call("nothing"), CALLS))
    print(f"A bare SDK server: an empty call takes {floor:.1f} ms")
    results = []
    for size in sizes:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            results.append(measure(Path(folder), size))
    if len(sizes) > 1:
        print(f"\nFrom {sizes[0]:,} to {sizes[-1]:,} memories")
        for name, median in results[-1].items():
            print(f"  {name:27} x{median / results[0][name]:.2f}")


if __name__ == "__main__":
    main()
