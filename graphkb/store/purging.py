"""The one thing that changes the journal's past, and the clearing of all that was derived from it.

A rewrite gives new stamps to the commits from the first that it changes, and ends with a record of itself. So every
index, snapshot and replica finds that it follows another journal, and whichever process first sees the record clears
the folder: also on a team's other machines, and after a crash halfway.
"""

import os
import shutil
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from graphkb.errors import StorageError
from graphkb.store.cache import Cache
from graphkb.store.index import Index
from graphkb.store.journal import Journal
from graphkb.store.sqlite import Database

_DONE = "cleared"
_WORDLESS = ("locks", "imported", "sync")  # folders that hold nothing from a row


def clear_once(store: Path, cache: Cache, journal: Journal, index: Index, rewrite: str) -> None:
    """Unless some process has done so for this rewrite."""
    done = cache.folder("locks") / _DONE
    with cache.lock("purge"):
        if done.exists() and done.read_text() == rewrite:
            return
        index.catch_up()
        in_use = [journal.path, index.path]
        with cache.lock("snapshot"), cache.lock("search"):  # waits for a build that began before the rewrite
            _remove(_derived(store, cache, in_use))
        _prune_vectors(cache, index)
        journal.compact()
        done.write_text(rewrite)


def _derived(store: Path, cache: Cache, in_use: Sequence[Path]) -> list[Path]:
    """In every layout, and for any other journal that this folder has served."""
    found = []
    for folder, inner, names in os.walk(Cache(store).root):
        here = Path(folder)
        inner[:] = [name for name in inner if name not in _WORDLESS and here / name != cache.root / "vectors"]
        if here.name == "scratch":
            found += [here / name for name in inner]
            inner.clear()
        else:
            found += [here / name for name in names if not any(str(here / name).startswith(str(at)) for at in in_use)]
    return found


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    if os.name == "nt" and (left := next(filter(os.path.exists, paths), None)):
        raise StorageError(f"The purge cannot remove {left} while it is open. Stop the store's servers, then retry.")


def _prune_vectors(cache: Cache, index: Index) -> None:
    """Of every model. The other texts keep theirs, which take long to make."""
    from graphkb.store.embedding import vector_file

    wanted = index.read(vector_file.digests)
    for path in (cache.root / "vectors").glob("*.sqlite"):
        try:
            with closing(Database(path, durable=False, on_damage=StorageError)) as database:
                vector_file.keep_only(database, wanted)
                database.compact()
        except StorageError:
            _remove(list(path.parent.glob(f"{path.name}*")))
