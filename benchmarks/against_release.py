"""Times single calls beside another installation of graphkb, such as the last release. The two take turns.

python benchmarks/against_release.py OTHER_PYTHON [SIZE]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from common import Prose, Server, command, milliseconds

CALLS = 400
MEMORIES_PER_ENTITY = 5


def serve(python: str, store: Path, source: Path) -> Server:
    for step in (["import", str(source)], ["reindex"]):
        subprocess.run([python, "-P", *command(store, *step)[1:]], check=True, capture_output=True)
    return Server([python, "-P", *command(store, "serve")[1:]])


def compare(servers: list[Server], tool: str, arguments: Callable[[], list[dict[str, Any]]]) -> str:
    """Gives both medians and their ratio. `arguments` makes one call's arguments for each server."""
    times: list[list[float]] = [[], []]
    for number in range(CALLS):
        given = arguments()
        for side in (0, 1) if number % 2 else (1, 0):
            times[side] += milliseconds(partial(servers[side].call, tool, **given[side]), 1)
    theirs, ours = map(statistics.median, times)
    return f"{theirs:6.1f} ms there, {ours:6.1f} ms here, x{ours / theirs:.2f}"


def measure(servers: list[Server], prose: Prose, entities: dict[str, list[str]]) -> None:
    choice, names = prose.random.choice, list(entities)

    def alike(**arguments: object) -> list[dict[str, Any]]:
        return [arguments, arguments]

    def words(count: int) -> list[dict[str, Any]]:
        return alike(query=" ".join(prose.random.sample(choice(entities[choice(names)]).split(), count)))

    def edit() -> list[dict[str, Any]]:
        name, text = choice(names), prose.sentence()
        opened = (server.call("open_nodes", names=[name])["nodes"][0] for server in servers)
        return [{"id": each["memories"][0]["id"], "text": text} for each in opened]

    calls = {
        "open_nodes": lambda: alike(names=[choice(names)]),
        "recall, 3 words of a note": lambda: words(3),
        "recall, 8 words of a note": lambda: words(8),
        "recall, 3 commonest words": lambda: alike(query=" ".join(prose.words[:3])),
        "remember": lambda: alike(text=prose.sentence(), about=[choice(names)]),
        "update": edit,
    }
    for name, arguments in calls.items():
        print(f"  {name:27} {compare(servers, name.split(',')[0], arguments)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("size", nargs="?", type=int, default=10_000)
    given = parser.parse_args()
    prose = Prose(given.size)
    entities = {
        f"{prose.sentence(2)[:-1]} {number}": [prose.sentence() for _ in range(MEMORIES_PER_ENTITY)]
        for number in range(given.size // MEMORIES_PER_ENTITY)
    }
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        lines = (
            {"type": "entity", "name": name, "entityType": "thing", "observations": entities[name]} for name in entities
        )
        (source := folder / "memory.jsonl").write_text("\n".join(map(json.dumps, lines)))
        sides = {"there": given.python, "here": sys.executable}
        servers = [stack.enter_context(serve(python, folder / name, source)) for name, python in sides.items()]
        print(f"{given.size:,} memories")
        measure(servers, prose, entities)


if __name__ == "__main__":
    main()
