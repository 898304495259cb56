"""The one thing that changes the journal's past, and the clearing of all that was derived from it.

A rewrite gives new stamps to the commits from the first that it changes, and ends with a record of itself. So every
index, snapshot and replica finds that it follows another journal, and whichever process first sees the record clears
the folder: also on a team's other machines, and after a crash halfway.
"""

import json
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from platformdirs import user_state_path

from graphkb.errors import StorageError
from graphkb.files import whole_file
from graphkb.store.disk.cache import Cache
from graphkb.store.disk.locks import Lock
from graphkb.store.disk.sqlite import Database
from graphkb.store.index.index import Index
from graphkb.store.journal.journal import Journal

_DONE = "cleared"
_BLOCK_BYTES = 4 << 20
_END_BYTES = 32
_OVERLAP_BYTES = 1024
_GAP = rb"(?: |\\[nrtf]|\xc2\xa0)+"  # white space, as JSON spells it
_WORDLESS = ("locks", "imported", "sync")  # folders that hold nothing from a row


def clear_once(store: Path, cache: Cache, journal: Journal, index: Index, rewrite: str) -> None:
    """Clear the folder, unless some process has done so for this rewrite. What cannot be removed is an error."""
    done = cache.folder("locks") / _DONE
    with cache.lock("purge"):
        if done.exists() and done.read_text() == rewrite:
            return
        index.catch_up()
        in_use, failures = [journal.path, index.path], list[OSError]()
        with cache.lock("snapshot"), cache.lock("search"):  # waits for a build that began before the rewrite
            _remove(_derived(store, cache, in_use, failures), failures)
        _prune_vectors(cache, index, failures)
        journal.compact()
        if failures:
            raise StorageError(
                f"{failures[0].filename} may still hold the text, and cannot be removed ({failures[0].strerror}). "
                f"Stop the store's servers, and mend the permissions or delete {Cache(store).root}."
            ) from failures[0]
        done.write_text(rewrite)


def read_key() -> bytes:
    """Return the key without which a fingerprint of a short purged text confirms no guess, if a purge has made one."""
    try:
        return key_path().read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""


def read_or_make_key() -> bytes:
    key_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with Lock(key_path().with_suffix(".lock")):
        if not read_key():
            whole_file.write(key_path(), secrets.token_bytes(32))
        return read_key()


def key_path() -> Path:
    """Return where this account's key lies: outside every store, so no journal, bucket, backup or export holds it."""
    # Under the name graphkb, this would be the default store's own folder on macOS and Windows.
    return user_state_path("graphkb-keys", appauthor=False) / "purge.key"


def holds(path: Path, texts: Sequence[str]) -> bool:
    """Tell whether a file that is not in use, or one in such a folder, spells a text as a journal would."""
    spelt = (json.dumps(" ".join(text.split()), ensure_ascii=False)[1:-1].encode().lower() for text in texts)
    # SQLite splits a row over its pages, which leaves one end of a text whole.
    ends = {end for each in spelt for end in (each[:_END_BYTES], each[-_END_BYTES:])}
    patterns = [re.compile(_GAP.join(map(re.escape, end.split()))) for end in ends]
    if path.is_dir():
        return any(holds(each, texts) for each in path.iterdir())
    with path.open("rb") as file:
        data = b""
        while block := file.read(_BLOCK_BYTES):
            data = data[-_OVERLAP_BYTES:] + block.lower()
            if any(each.search(data) for each in patterns):
                return True
    return False


def _derived(store: Path, cache: Cache, in_use: Sequence[Path], failures: list[OSError]) -> list[Path]:
    """Return what is to go: in every layout, and for any other journal that this folder has served."""
    found = []
    for here, inner, names in _walk(Cache(store).root, failures):
        inner[:] = [name for name in inner if name not in _WORDLESS and here / name != cache.root / "vectors"]
        if here.name == "scratch":
            found += [here / name for name in inner]
            inner.clear()
        else:
            found += [here / name for name in names if not any(str(here / name).startswith(str(at)) for at in in_use)]
    return found


def _remove(paths: Iterable[Path], failures: list[OSError]) -> None:
    """Remove files, and the files in folders. The folders stay, as their processes may be writing to them."""
    for path in paths:
        files = [here / name for here, _, names in _walk(path, failures) for name in names] if path.is_dir() else [path]
        for file in files:
            try:
                file.unlink(missing_ok=True)
            except OSError as error:
                failures.append(error)


def _walk(top: Path, failures: list[OSError]) -> Iterator[tuple[Path, list[str], list[str]]]:
    def failed(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):  # other processes come and go
            failures.append(error)

    return ((Path(folder), inner, names) for folder, inner, names in os.walk(top, onerror=failed))


def _prune_vectors(cache: Cache, index: Index, failures: list[OSError]) -> None:
    """Drop every model's vectors of texts that are gone. The other texts keep theirs, which take long to make."""
    from graphkb.store.vectors import vector_file

    wanted = index.read(vector_file.digests)
    files = [here / name for here, _, names in _walk(cache.root / "vectors", failures) for name in names]
    for path in (each for each in files if each.suffix == ".sqlite"):
        try:
            with closing(Database(path, durable=False, on_damage=StorageError)) as database:
                vector_file.keep_only(database, wanted)
                database.compact()
        except StorageError:
            _remove(path.parent.glob(f"{path.name}*"), failures)
