"""Times the syncing of one change, and a sync with nothing to do, in stores of several sizes.

python benchmarks/sync.py [--sizes N,N]

It starts an S3 server of its own on loopback, so it needs SeaweedFS or moto installed.
"""

import argparse
import os
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from common import Prose, milliseconds, spread

import graphkb
from graphkb.model.access import Caller
from graphkb.model.rows import Node
from graphkb.operations.workspace import Workspace
from graphkb.store import preferences

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from s3_server import Prefix, Server

ROUNDS = 40
BATCH = 1_000


def measure(server: Server, size: int, folder: Path) -> str:
    prose, prefix = Prose(size), Prefix(server)
    workspaces = [Workspace.open(folder / name, Caller("global", every_owner=True)) for name in ("first", "second")]
    for workspace in workspaces:
        preferences.write(workspace.store.path, prefix.settings)
    for start in range(0, size, BATCH):
        with workspaces[0].write("remember") as transaction:
            for _ in range(min(BATCH, size - start)):
                transaction.put(
                    Node(id=transaction.new_id("memory"), space=transaction.caller.space, text=prose.sentence())
                )
    with graphkb.KnowledgeBase(workspaces[0]) as first, graphkb.KnowledgeBase(workspaces[1]) as second:
        joining = [next(milliseconds(each.sync, 1)) / 1000 for each in (first, second)]
        for workspace in workspaces:
            workspace.store.graph.snapshots.ensure(size)  # or building it would compete with what is timed
        pushes, pulls, idle = list[float](), list[float](), list[float]()
        for _ in range(ROUNDS):
            made = first.remember(prose.sentence(), force=True).id
            pushes += milliseconds(first.sync, 1)
            pulls += milliseconds(second.sync, 1)
            idle += milliseconds(second.sync, 1)
            assert second.history(made).versions
    medians = " | ".join(f"{spread(each)[0]:.0f} ms" for each in (pushes, pulls, idle))
    return f"| {size:,} | {medians} | {joining[0]:.1f} s | {joining[1]:.1f} s |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", default="1000,100000")
    sizes = [int(each) for each in parser.parse_args().sizes.split(",")]
    os.environ["GRAPHKB_EMBEDDINGS"] = "off"
    for name in (
        "GRAPHKB_JOURNAL",
        *(f"{at}_{key.upper()}" for at in ("GRAPHKB", "HKB") for key in preferences.SECRETS),
    ):
        os.environ.pop(name, None)
    print(
        "| Memories | Push one change | Pull it | Nothing to do | First push | First pull |\n|---|---|---|---|---|---|"
    )
    with closing(Server()) as server:
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                print(measure(server, size, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
