"""One server takes a long run of edits, with reads between them. Reports its memory, and checks the outcome.

python benchmarks/edits.py [--edits N] [--memories N]
"""

import argparse
import contextlib
import sys
import tempfile
import threading
from pathlib import Path

import psutil
from common import Prose, Server, milliseconds, spread

READ_EVERY = 10


class Watcher(threading.Thread):
    """Samples the resident memory of a process, alone and with the snapshot builders that it starts."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.process, self.stop = psutil.Process(pid), threading.Event()
        self.alone = self.with_children = 0

    def run(self) -> None:
        while not self.stop.wait(0.05):
            with contextlib.suppress(psutil.NoSuchProcess):
                own = self.process.memory_info().rss
                # Between fork and exec, a child reports its parent's memory as its own.
                builders = [child for child in self.process.children() if "-P" in child.cmdline()]
                self.alone = max(self.alone, own)
                self.with_children = max(self.with_children, own + sum(each.memory_info().rss for each in builders))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=20_000)
    parser.add_argument("--memories", type=int, default=1_000)
    options, prose = parser.parse_args(), Prose(1)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, tempfile.TemporaryFile("w+") as log:
        with Server.graphkb(Path(folder), errors=log) as server:
            watcher = Watcher(server.process.pid)
            watcher.start()
            texts = {
                server.call("remember", text=(text := prose.sentence()))["id"]: text for _ in range(options.memories)
            }
            ids, times = list(texts), []

            def edit() -> None:
                memory = prose.random.choice(ids)
                texts[memory] = prose.sentence()
                server.call("update", id=memory, text=texts[memory])

            def is_right(memory: str) -> bool:
                return bool(server.call("open_nodes", names=[memory])["nodes"][0]["text"] == texts[memory])

            wrong = 0
            for _ in range(options.edits // READ_EVERY):
                times += milliseconds(edit, READ_EVERY)
                wrong += not is_right(prose.random.choice(ids))
            wrong += sum(not is_right(memory) for memory in ids)
            watcher.stop.set()
        log.seek(0)
        warnings = log.read().splitlines()
        size = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
    median, slow = spread(times)
    print(
        f"{len(times):,} edits of {len(ids):,} memories: {median:.1f} ms median, {slow:.1f} ms at the 99th percentile"
    )
    print(
        f"Peak memory {watcher.alone / 1e6:.0f} MB, or {watcher.with_children / 1e6:.0f} MB with the snapshot builder"
    )
    print(f"The store takes {size / 1e6:.0f} MB. Wrong answers: {wrong}. Engine errors or warnings: {len(warnings)}")
    sys.exit("\n".join(warnings) or bool(wrong))


if __name__ == "__main__":
    main()
