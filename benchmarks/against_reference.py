"""graphkb's `official` profile beside the reference memory server, over stdio, on one generated graph.

npm install --prefix tests/node && python benchmarks/against_reference.py [ENTITIES ...]
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from common import Prose, Server, spread

import graphkb

REFERENCE = Path(__file__).parents[1] / "tests" / "node" / "node_modules" / ".bin" / "mcp-server-memory"
OBSERVATIONS = 5
RELATIONS = 3
TURN = 50
CALLS = 200  # of each kind; the writes cross a change of snapshot


def entity(prose: Prose, number: int) -> dict[str, Any]:
    observations = [prose.sentence() for _ in range(OBSERVATIONS)]
    return {
        "name": f"{prose.sentence(2)[:-1]} {number}",
        "entityType": f"type {number % 7}",
        "observations": observations,
    }


def generate(file: Path, size: int, prose: Prose) -> list[dict[str, Any]]:
    entities = [entity(prose, number) for number in range(size)]
    relations = [
        {"type": "relation", "from": source["name"], "to": target["name"], "relationType": "relates_to"}
        for source in entities
        for target in prose.random.sample(entities, RELATIONS)
    ]
    file.write_text("\n".join(map(json.dumps, [*({"type": "entity"} | each for each in entities), *relations])))
    return entities


def measure(folder: Path, size: int) -> None:
    prose, file = Prose(size), folder / "memory.jsonl"
    entities = generate(file, size, prose)
    began = time.perf_counter()
    with graphkb.open(folder / "store", "global") as kb:
        kb.import_store(file)
        kb.overview()
    print(f"\n{size:,} entities, imported in {time.perf_counter() - began:.1f} s")
    picked = [prose.random.choice(entities) for _ in range(CALLS)]
    calls = {
        "open_nodes": [{"names": [each["name"]]} for each in picked],
        "search_nodes": [{"query": each["observations"][2][5:35]} for each in picked],
        "create_entities": [{"entities": [entity(prose, size + number)]} for number in range(CALLS)],
    }
    with (
        Server([str(REFERENCE)], environment={"MEMORY_FILE_PATH": str(file)}) as reference,
        Server.graphkb(folder / "store", "--profile", "official") as ours,
    ):
        for tool, arguments in calls.items():
            theirs: list[float] = []
            mine: list[float] = []
            # The servers take turns, so that a busy spell of the machine slows both.
            for start in range(0, CALLS, TURN):
                turn = arguments[start : start + TURN]
                expected = timed(reference, tool, turn, theirs)
                if timed(ours, tool, turn, mine) != expected or not all(expected):
                    sys.exit(f"The two servers answered {tool} differently")
            (their_median, their_slow), (my_median, my_slow) = spread(theirs), spread(mine)
            print(
                f"  {tool:16} reference {their_median:6.1f} ms ({their_slow:.0f} at the 99th percentile), "
                f"graphkb {my_median:5.1f} ms ({my_slow:.0f}): {their_median / my_median:.1f} times faster"
            )


def timed(server: Server, tool: str, calls: list[dict[str, Any]], times: list[float]) -> list[Any]:
    server.call("search_nodes", query="warming up")
    replies = []
    for arguments in calls:
        began = time.perf_counter()
        replies.append(server.call(tool, **arguments))
        times.append((time.perf_counter() - began) * 1000)
    return replies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 10_000])
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            measure(Path(folder), size)


if __name__ == "__main__":
    main()
