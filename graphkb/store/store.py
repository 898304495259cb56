"""A store: one folder that holds a journal, and a cache of what is derived from it."""

import logging
import os
import secrets
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from graphkb import config
from graphkb.errors import StorageError
from graphkb.model import bookkeeping, times
from graphkb.model.access import Caller
from graphkb.model.rows import Commit, Row
from graphkb.store import purging
from graphkb.store.cache import Cache
from graphkb.store.embedding.meaning import Meaning
from graphkb.store.graph import Graph
from graphkb.store.index import Index, Progress
from graphkb.store.journal import Edit, Journal, Mark
from graphkb.store.sandboxes import Sandboxes
from graphkb.store.transaction import Transaction
from graphkb.store.view import View

JOURNAL_FILE = "journal.sqlite"

log = logging.getLogger("graphkb")


class Store:
    """Safe to share between threads, and to open any number of times at once."""

    def __init__(self, path: Path, *, local: bool = False) -> None:
        """With `local`, the journal is the folder's own whatever GRAPHKB_JOURNAL says, as a throwaway store needs."""
        self.path = path
        self._writes_fail = False
        self._seen = Mark()
        self._rewrite = self._cleared = ""  # the last one that this process has dropped its copies, and cleared, for
        try:
            self.journal, self.cache = _open_journal(path, None if local else config.journal_url())
            self.cache.sweep()
            self.index = Index(self.cache, self.journal)
            self.meaning = Meaning(self.cache, self.index)
            self.graph = Graph(self.cache, self.journal)
            self.sandboxes = Sandboxes(self.cache)
        except OSError as error:
            raise StorageError(
                f"The store at {path} cannot be opened: {error.strerror or error}. Give a folder that you can write to."
            ) from error
        parts = (self.meaning, self.sandboxes, self.graph, self.index, self.journal)
        self._close = weakref.finalize(self, _close, os.getpid(), *parts)

    def read(self, caller: Caller, progress: Progress | None = None) -> View:
        """What the caller sees now, including every write that any process has had acknowledged."""
        return View(self.journal, self.index, self.meaning, self.graph, caller, self.catch_up(progress).position)

    def catch_up(self, progress: Progress | None = None, *, locked: bool = False) -> Mark:
        """Brings the index up to the journal, and follows any purge. The journal's writer passes `locked`."""
        self._require_open()
        if (mark := self.index.catch_up(progress)) != self._seen:
            record = self.journal.latest(bookkeeping.LAST_REWRITE)
            if record and record.extra["id"] != self._rewrite:
                self.graph.drop()
                self.sandboxes.drop()
                self._rewrite = record.extra["id"]
            self._seen = mark
        if (rewrite := self._rewrite) != self._cleared and not locked:
            try:
                purging.clear_once(self.path, self.cache, self.journal, self.index, rewrite)
            except (StorageError, OSError) as error:
                log.warning("Purged text may still be in the store's files, until it is next opened. %s", error)
            self._cleared = rewrite
        return mark

    def rewrite(self, edit: Edit, added: Sequence[Row] = (), progress: Progress | None = None) -> None:
        """Edits every commit, and clears the folder of what they held. Unless rows are added, it may do nothing."""
        self._require_open()
        record = bookkeeping.blank(bookkeeping.LAST_REWRITE, {"id": secrets.token_hex(8)})
        commit = Commit(times.now(), *bookkeeping.HOME[1:], "purge", "purge", "")
        if self.journal.rewrite(edit, commit, [*added, record], even_unchanged=bool(added)):
            self.index.rebuild(progress)
            self.catch_up(locked=True)
            purging.clear_once(self.path, self.cache, self.journal, self.index, self._rewrite)

    @contextmanager
    def write(self, caller: Caller, action: str, reason: str = "") -> Iterator[Transaction]:
        """One transaction. When the block ends, its rows are on disk and can be found; if it raises, nothing is."""
        self.catch_up()  # any long catching up happens before the lock is taken
        try:
            with self.journal.writing() as append:
                position = self.catch_up(locked=True).position
                transaction = Transaction(self.journal, self.index, self.meaning, self.graph, caller, position, reason)
                yield transaction
                if not (changed := transaction.changed_rows()):
                    return
                mark = append(
                    Commit(transaction.now, caller.agent, caller.user, caller.author, action, reason), changed
                )
        except StorageError:
            self._writes_fail = True
            raise
        self._writes_fail = False
        try:
            self.index.catch_up()
        except (StorageError, OSError) as error:
            raise StorageError(f"The write is saved, but cannot be searched yet. {error}") from error
        self.meaning.written()
        self.graph.follow(mark.position)

    def check(self) -> None:
        """A quick test of health. It costs a write only while writes are failing."""
        self.catch_up()
        if self._writes_fail:
            self.journal.probe()
            self._writes_fail = False

    def close(self) -> None:
        self._close()

    def _require_open(self) -> None:
        if not self._close.alive:
            raise StorageError(f"The store at {self.path} was closed. Open it again with graphkb.open().")


def make_folder(path: Path) -> None:
    if path.is_file():
        raise StorageError(f"The store must be a folder, and {path} is a file. Give a folder, new or existing.")
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(path.iterdir()):  # a folder that holds other things keeps its permissions
        path.chmod(0o700)


def _open_journal(path: Path, url: str | None) -> tuple[Journal, Cache]:
    make_folder(path)
    if url:
        from graphkb.store.team_journal import TeamJournal

        team = TeamJournal(path, url)
        return team, team.cache
    cache = Cache(path)
    used, file = cache.has_been_used(), path / JOURNAL_FILE
    if used and not file.exists():
        raise StorageError(
            f"The journal {file} is missing, though the store has been used. "
            f"Put it back, or delete {cache.root} to begin an empty store."
        )
    return Journal(file, create=not used), cache


def _close(owner: int, *parts: Meaning | Sandboxes | Graph | Index | Journal) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's working copy alone
        for part in parts:
            part.close()
