"""A store: one folder that holds a journal, and a cache of what is derived from it."""

import logging
import os
import secrets
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from graphkb import config
from graphkb.errors import StorageError
from graphkb.model import bookkeeping
from graphkb.model.access import Caller
from graphkb.model.rows import Commit, Row
from graphkb.store import components
from graphkb.store.components import JOURNAL_FILE, Parts
from graphkb.store.disk import forks, locks
from graphkb.store.disk.cache import Cache
from graphkb.store.disk.locks import Stuck
from graphkb.store.disk.sqlite import Unwritable, require_usable_library
from graphkb.store.graph.graph import Graph
from graphkb.store.index.index import Index, Progress
from graphkb.store.journal.clock import Clock
from graphkb.store.journal.journal import Append, Edit, Journal
from graphkb.store.journal.records import Mark
from graphkb.store.transaction import Transaction
from graphkb.store.user_cypher.sandboxes import Sandboxes
from graphkb.store.vectors.meaning import Meaning
from graphkb.store.view import View

RETRY_SECONDS = 5.0  # how often reads try the store's own folder again, while they use a mirror. Writes always do.

_LONGEST_CALL_SECONDS = 60.0  # a mirror stays so long after its last use, for the calls that are under way
_OWN_FILES = (
    *(f"{JOURNAL_FILE}*", "cache/", "replaced-*/"),
    *("config.json*", "secrets.json", "allowed.json*", "files_read.json*"),
)
_IGNORED = ("# graphkb's store", *(f"/{name}" for name in _OWN_FILES))

log = logging.getLogger("graphkb")


class Store:
    """Safe to share between threads, and to open any number of times at once.

    While its folder is full or read-only, or a suspended process stands in the way, its parts are those of a mirror,
    which is only read. A forked child opens parts of its own when it first uses them.
    """

    def __init__(self, path: Path, *, local: bool = False) -> None:
        """With `local`, the journal is the folder's own whatever GRAPHKB_JOURNAL says, as a throwaway store needs."""
        require_usable_library()
        self.path = path
        self._url = None if local else config.journal_url()
        self._begin()
        _stores.add(self)
        self._open()

    @property
    def journal(self) -> Journal:
        return self._parts.journal

    @property
    def cache(self) -> Cache:
        return self._parts.cache

    @property
    def index(self) -> Index:
        return self._parts.index

    @property
    def clock(self) -> Clock:
        return self._parts.clock

    @property
    def meaning(self) -> Meaning:
        return self._parts.meaning

    @property
    def graph(self) -> Graph:
        return self._parts.graph

    @property
    def sandboxes(self) -> Sandboxes:
        return self._parts.sandboxes

    def read(self, caller: Caller, progress: Progress | None = None) -> View:
        """What the caller sees now, including every write that any process has had acknowledged."""
        used, mark = self._for_reading(progress)
        view = View(used.journal, used.index, used.meaning, used.graph, caller, mark.position, self.path)
        view.now = used.clock.now()
        return view

    def catch_up(self, progress: Progress | None = None) -> Mark:
        """Brings the index up to the journal, and follows any purge."""
        return self._for_reading(progress)[1]

    def rewrite(self, edit: Edit, added: Sequence[Row] = (), progress: Progress | None = None) -> None:
        """Edits every commit, and clears the folder of what they held. Unless rows are added, it may do nothing."""
        own = self._for_writing()
        record = bookkeeping.blank(bookkeeping.LAST_REWRITE, {"id": secrets.token_hex(8)})
        commit = Commit(own.clock.now(writing=True), *bookkeeping.HOME[1:], "purge", "purge", "")
        if own.journal.rewrite(edit, commit, [*added, record], even_unchanged=bool(added)):
            own.index.rebuild(progress)
            own.catch_up(locked=True)
            own.clear()
            self._caught_up(None)

    @contextmanager
    def write(self, caller: Caller, action: str, reason: str = "") -> Iterator[Transaction]:
        """One transaction. When the block ends, its rows are on disk and can be found; if it raises, nothing is."""
        with self.appending() as (append, position):
            own = self._own or self._open_own()
            transaction = Transaction(
                own.journal, own.index, own.meaning, own.graph, caller, position, reason, self.path, action
            )
            transaction.now = own.clock.now(writing=True)
            yield transaction
            if changed := transaction.changed_rows():
                commit = Commit(transaction.now, caller.agent, caller.user, caller.author, action, transaction.reason)
                append(commit, changed)

    @contextmanager
    def appending(self, *, is_last: bool = True) -> Iterator[tuple[Append, int]]:
        """Gives the journal's `append` and position, for whole commits such as those that sync brings.

        The graph waits for the last of a series, since a snapshot built sooner would be out of date at once.
        """
        own = self._for_writing()  # any long catching up happens before the lock is taken
        marks: list[Mark] = []

        def append(commit: Commit, changed: Sequence[Row]) -> Mark:
            marks.append(append_to_journal(commit, changed))
            return marks[-1]

        try:
            with own.journal.writing() as append_to_journal:
                yield append, (position := own.catch_up(locked=True).position)
        except StorageError:
            self._writes_fail = True
            raise
        if marks:
            self._writes_fail = False
            own.written(marks[-1])
        if is_last:
            own.graph.follow(marks[-1].position if marks else position)

    def check(self) -> None:
        """A quick test of health. It costs a write only while writes are failing."""
        own = self._for_writing()
        if self._writes_fail:
            own.journal.probe()
            self._writes_fail = False

    def close(self) -> None:
        self._close()

    def leave_to_parent(self) -> None:
        """Lets go of the parts that a forked child has inherited, without closing them."""
        if inherited := self._close.detach():
            forks.keep_forever(inherited)
            self._begin()

    @property
    def _parts(self) -> Parts:
        return self._used or self._open()

    def _begin(self) -> None:
        self._writes_fail = False
        self._switching = threading.Lock()
        self._own: Parts | None = None
        self._mirror: Parts | None = None
        self._used: Parts | None = None
        self._retry_at = self._mirror_lasts_until = 0.0
        self._opened = ExitStack()
        self._close = weakref.finalize(self, self._opened.close)

    def _open(self) -> Parts:
        try:
            self._used = self._open_own()
        except (Unwritable, Stuck) as error:
            return self._fall_back(error, None)[0]
        return self._used

    def _for_reading(self, progress: Progress | None) -> tuple[Parts, Mark]:
        self._require_open()
        if (used := self._parts) is self._mirror and time.monotonic() < self._retry_at:
            return used, used.catch_up(progress)
        try:
            return self._caught_up(progress, to_read=True)
        except (Unwritable, Stuck) as error:
            return self._fall_back(error, progress)

    def _for_writing(self) -> Parts:
        self._require_open()
        if (own := self._own) and own is self._used and not self._mirror and own.is_current():
            return own
        deadline = time.monotonic() + locks.WRITE_PATIENCE_SECONDS  # the cache's locks have only a reader's patience
        while True:
            try:
                return self._caught_up(None)[0]
            except Stuck:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def _caught_up(self, progress: Progress | None, *, to_read: bool = False) -> tuple[Parts, Mark]:
        own = self._own or self._open_own()
        mark = own.catch_up(progress, to_read=to_read)
        if self._used is not own:
            self._mirror_lasts_until = time.monotonic() + _LONGEST_CALL_SECONDS
            self._used = own
        # A mirror must not keep what has been purged.
        if (mirror := self._mirror) and (mirror.rewrite != own.rewrite or time.monotonic() > self._mirror_lasts_until):
            with self._switching:
                if self._used is own:
                    self._mirror = None
                    mirror.close()
        return own, mark

    def _open_own(self) -> Parts:
        with self._switching:
            if not self._own:
                try:
                    make_folder(self.path)
                    self._own = components.team(self.path, self._url) if self._url else components.local(self.path)
                    _hide_from_git(self.path)
                except OSError as error:
                    raise Unwritable(
                        f"The store at {self.path} cannot be opened: {error.strerror or error}. "
                        "Give a folder that you can write to, and check free disk space."
                    ) from error
                self._opened.callback(self._own.close)
            return self._own

    def _fall_back(self, error: Unwritable | Stuck, progress: Progress | None) -> tuple[Parts, Mark]:
        """Turns to the mirror, and raises the error if that does no better."""
        if isinstance(error, Stuck) if self._url else os.access(self.path / JOURNAL_FILE, os.R_OK):
            with suppress(Unwritable, OSError), self._switching:
                if not self._mirror:
                    self._mirror = (
                        components.team(None, self._url) if self._url else components.mirrored(self.path, str(error))
                    )
                    self._opened.callback(self._mirror.close)
                    log.warning("%s Reading goes on from a temporary copy.", error)
                mark = self._mirror.catch_up(progress)
                self._retry_at = time.monotonic() + RETRY_SECONDS
                self._used = self._mirror
                return self._mirror, mark
        raise error

    def _require_open(self) -> None:
        if not self._close.alive:
            raise StorageError(f"The store at {self.path} was closed. Open it again with graphkb.open().")


def make_folder(path: Path) -> None:
    if path.is_file():
        raise StorageError(f"The store must be a folder, and {path} is a file. Give a folder, new or existing.")
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(path.iterdir()):  # a folder that holds other things keeps its permissions
        path.chmod(0o700)


def _hide_from_git(path: Path) -> None:
    """Has git ignore the store's own files, by name, as the folder may hold other things."""
    file = path / ".gitignore"
    with suppress(OSError):  # the journal will say what is wrong with the folder
        before = file.read_bytes() if file.exists() else b""
        if _IGNORED[1].encode() not in before.splitlines():
            with file.open("a", encoding="utf-8") as rules:
                rules.write("\n".join(["", *_IGNORED, ""] if before else [*_IGNORED, "/.gitignore", ""]))


def _leave_to_parent() -> None:
    for store in list(_stores):
        store.leave_to_parent()


_stores: "weakref.WeakSet[Store]" = weakref.WeakSet()
forks.in_child(_leave_to_parent)
