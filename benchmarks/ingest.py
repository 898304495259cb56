"""Times ingesting a linked Markdown tree, and ingesting it again unchanged, at two sizes.

python benchmarks/ingest.py [FILES ...]
"""

import argparse
import tempfile
import time
from pathlib import Path

from common import Prose

import graphkb

SECTIONS = 4
FOLDERS = 20


def write_tree(root: Path, size: int) -> None:
    """Each page links to two others anywhere in the tree, one by title and one by path."""
    prose = Prose(size)
    for number in range(size):
        first, second = prose.random.randrange(size), prose.random.randrange(size)
        sections = [f"## {prose.sentence(3)}\n\n{prose.sentence(40)}\n{prose.sentence(40)}\n" for _ in range(SECTIONS)]
        links = f"See [[Topic {first}]] and [more](../part{second % FOLDERS}/page{second}.md).\n"
        file = root / f"part{number % FOLDERS}" / f"page{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n".join([f"# Topic {number}\n", *sections, links]), encoding="utf-8")


def seconds(store: Path, root: Path) -> float:
    """As a command would do it: from opening the store to having closed it."""
    began = time.perf_counter()
    with graphkb.open(store, "global") as kb:
        kb.ingest(str(root))
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[500, 5_000])
    sizes, firsts = parser.parse_args().sizes, []
    for size in sizes:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            store, root = Path(folder, "store"), Path(folder, "tree")
            write_tree(root, size)
            firsts.append(seconds(store, root))
            again = seconds(store, root)
        print(f"{size:,} files: {firsts[-1]:.1f} s, unchanged {again:.2f} s ({again / firsts[-1]:.2f} of that)")
    print(f"From {sizes[0]:,} to {sizes[-1]:,} files: x{firsts[-1] / firsts[0]:.1f}")


if __name__ == "__main__":
    main()
