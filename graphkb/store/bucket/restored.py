"""Keeps a restored journal from syncing until a person says so. Syncing brings in all that the restore was to undo.

A store's own sync is turned off. A team's members have settings of their own, so the journal names the restore in its
cursor, and each member turns its sync off when it first meets that name.
"""

import secrets
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from graphkb.errors import InvalidArgument
from graphkb.model import bookkeeping, times
from graphkb.store import preferences
from graphkb.store.bucket.cursor import Cursor
from graphkb.store.disk.cache import Cache
from graphkb.store.journal.records import Mark, StoredCommit

ADVICE = "Syncing would bring in all that has happened since the backup. To sync all the same, run: graphkb sync setup"


def turn_off(store: Path) -> None:
    """Turn sync off in a folder's settings, also if some of them are not valid."""
    with suppress(InvalidArgument):
        if not preferences.read(store).sync_enabled:
            return
    with suppress(InvalidArgument):
        preferences.write(store, {"sync_enabled": False})


def announcement(store: Path, cursor: Cursor, head: Mark) -> StoredCommit:
    """Return the commit that tells a team's other members of a restore that was made from this folder."""
    cursor = replace(cursor, restore=secrets.token_hex(8))
    acknowledge(store, cursor)
    return StoredCommit.after(head, bookkeeping.commit(times.now(), "restore", "sync"), [cursor.as_row()])


def acknowledge(store: Path, cursor: Cursor) -> None:
    """Note that, if this folder's sync is on from now on, somebody has turned it on since the restore."""
    if cursor.restore:
        _note(store, cursor).touch()


def require_told(store: Path, cursor: Cursor) -> None:
    if cursor.restore and not _note(store, cursor).exists():
        turn_off(store)
        acknowledge(store, cursor)
        raise InvalidArgument(f"The team's journal was restored, so sync has been turned off. {ADVICE}")


def _note(store: Path, cursor: Cursor) -> Path:
    return Cache(store).folder("sync") / f"restore-{cursor.restore}"
