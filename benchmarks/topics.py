"""Times the hyperkb profile's calls over stdio, in a small store and a large one.

python benchmarks/topics.py [ENTRIES ...]
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import Prose, Server, milliseconds, spread

import graphkb
from graphkb.topics import topic_files
from graphkb.topics.model import Topic

CALLS = 100
ENTRIES_PER_TOPIC = 100


def fill(root: Path, size: int, prose: Prose) -> tuple[list[str], list[str]]:
    """Every tenth entry links to an earlier one, and every fiftieth is an open task. Returns the names and texts."""
    names, texts = [f"area{number % 20}.topic{number}" for number in range(size // ENTRIES_PER_TOPIC)], []
    (storage := root / ".hkb" / "storage").mkdir(parents=True)
    for number, name in enumerate(names):
        entries = []
        for place in range(ENTRIES_PER_TOPIC):
            texts.append(prose.sentence(25))
            link = f" [[{prose.random.choice(names[:number])}#1700000000]]" if number and place % 10 == 9 else ""
            fields = {"author": f"client{place % 3}"} | (
                {"type": "task", "status": "pending"} if place % 50 == 7 else {}
            )
            entries.append(topic_files.Written(1_700_000_000 + place * (3600 + number), fields, texts[-1] + link))
        header = Topic(name, prose.sentence(), tuple(prose.random.sample(prose.words, 4)))
        (storage / f"{name}.md").write_text(topic_files.write(header, entries), encoding="utf-8")
    began = time.perf_counter()
    with graphkb.open(root / "store", "global") as kb:
        kb.import_store(root)
    print(f"\n{size:,} entries in {len(names)} topics, imported in {time.perf_counter() - began:.0f} s")
    return names, texts


def measure(root: Path, size: int) -> None:
    prose = Prose(size)
    names, texts = fill(root, size, prose)

    def query() -> str:
        return " ".join(random.sample(random.choice(texts).split(), 3))

    calls: dict[str, Callable[[], object]] = {
        "add": lambda: server.call("hkb_add", to=random.choice(names), content=prose.sentence())["epoch"],
        "add, routed": lambda: server.call("hkb_add", content=f"About topic{random.randrange(len(names))}")["epoch"],
        "search": lambda: server.call("hkb_search", query=query())[0],
        "search in a domain": lambda: server.call("hkb_search", query=query(), domain="area1"),
        "briefing": lambda: server.call("hkb_session")["summary"],
        "packed context": lambda: server.call("hkb_context", topic=query())["entries"][0],
        "narrative": lambda: server.call("hkb_context", topic=query(), mode="narrative")["timeline"][0],
    }
    with Server.graphkb(root / "store", "--profile", "hyperkb", "--path", str(root / "none")) as server:
        server.call("hkb_context", topic=query(), mode="suggest")
        for name, call in calls.items():
            median, slow = spread(list(milliseconds(call, CALLS)))
            print(f"  {name:20} {median:5.1f} ms median, {slow:6.1f} ms at the 99th percentile", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[5_000, 50_000])
    random.seed(1)
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            measure(Path(folder), size)


if __name__ == "__main__":
    main()
