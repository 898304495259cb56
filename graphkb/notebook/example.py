"""An invented bookshop, in a temporary store. Its wiki and the story of its writes are in `example_files/`."""

import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from graphkb.model import times
from graphkb.model.access import Caller
from graphkb.operations.ingest import ingest
from graphkb.operations.link import link
from graphkb.operations.remember import remember
from graphkb.operations.update import update
from graphkb.operations.workspace import Workspace
from graphkb.store.store import Store
from graphkb.store.transaction import Transaction

_CALLER = Caller("bookshop", author="example", every_owner=True)
_PREFIX = "graphkb-example-"


class TemporaryStore(Store):
    """Its folder goes when it is closed or dropped, or when Python exits."""

    def __init__(self) -> None:
        _sweep()
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
        self._remove = weakref.finalize(self, _remove, os.getpid(), folder, _lock(folder))  # first, so it runs last
        super().__init__(folder / "store", local=True)

    def close(self) -> None:
        super().close()
        self._remove()


def _lock(folder: Path) -> BaseFileLock:
    lock = FileLock(folder / "lock", thread_local=False)
    lock.acquire(blocking=False)
    return lock


def _remove(owner: int, folder: Path, lock: BaseFileLock) -> None:
    if os.getpid() == owner:
        lock.release()
        shutil.rmtree(folder, ignore_errors=True)


def _sweep() -> None:
    """Remove this user's examples whose lock nobody holds: a notebook's kernel is often killed."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # which a lock that is held raises too
            own = sys.platform == "win32" or folder.lstat().st_uid == os.getuid()
            if own and (folder / "lock").exists() and (folder / "store").exists():  # the store comes after the lock
                _remove(os.getpid(), folder, _lock(folder))


@dataclass(frozen=True, kw_only=True)
class _Backdated(Workspace):
    """Writes as if at an earlier time, so that the example has a past to look at."""

    moment: int

    @contextmanager
    def write(self, *args: Any, **kwargs: Any) -> Iterator[Transaction]:
        with super().write(*args, **kwargs) as transaction:
            transaction.now = self.moment
            yield transaction


def wiki_of(store: Path) -> Path:
    return store.with_name("wiki")


def build() -> Workspace:
    import yaml

    files, store = Path(__file__).with_name("example_files"), TemporaryStore()
    wiki = wiki_of(store.path)
    wiki.mkdir()
    memories: dict[str, str] = {}  # ids, by the story's names for them
    for day in yaml.safe_load((files / "story.yaml").read_text(encoding="utf-8")):
        then = _Backdated(store, _CALLER, moment=times.from_datetime(day["time"]))
        if "files" in day:
            for name in day["files"]:
                shutil.copyfile(files / "wiki" / name, wiki / name)
            ingest(then, str(wiki))
        for memory in day.get("remember", ()):
            name, replaced = memory.pop("name", ""), [memories[each] for each in memory.pop("replaces", ())]
            memories[name] = remember(then, **memory, replaces=replaced, force=True).id
        for change in day.get("update", ()):
            update(then, memories[change.pop("name")], **change)
        for source, type, target in day.get("link", ()):
            link(then, source, target, type)
    return Workspace(store, _CALLER)
