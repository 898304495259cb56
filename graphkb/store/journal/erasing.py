"""Takes the rows that a purge has overwritten out of PostgreSQL's files, or says what keeps them there.

An overwritten row stays in its table's file until the table is written anew, and is even copied into the new file while
any session could still see it. ANALYZE puts samples of rows into `pg_statistic`, of which the same holds.
"""

import time
from contextlib import suppress
from typing import Any

from graphkb.errors import StorageError
from graphkb.store.journal.postgres import Connection, Locked, Postgres, statements

HOLDER_SECONDS = 10.0  # for other sessions to let go, at each step

SQL = statements(__file__)

# Every later call queues behind a request for a whole table, so the request is withdrawn soon and made again.
_LOCK_SECONDS = 0.1
_PAUSE_SECONDS = 0.25

_OURS = "('graphkb_commits'::regclass, 'graphkb_changes'::regclass)"


class NotErased(StorageError):
    """The journal no longer gives the text, but PostgreSQL's files still hold it."""


def erase(database: Postgres) -> None:
    """Erase all that was overwritten before this call. It is safe to repeat."""
    try:
        _erase_rows(database)
    except NotErased:
        raise
    except StorageError as error:
        raise _not_erased(database, f"erasing them failed. {error} Then run purge again") from None


def _erase_rows(database: Postgres) -> None:
    if owners := _ask(database, "other_owner"):
        raise _not_erased(database, f"only the tables' owner can erase them. Purge again as {owners[0]}")
    _alone(database, SQL["no_statistics"])
    if _ask(database, "has_samples"):
        _alone(database, SQL["drop_samples"])
    (since,) = _ask(database, "this_transaction")
    _outwait(database, "old_views", since=since, catalog=False)
    for table in ("graphkb_commits", "graphkb_changes"):
        _alone(database, f"CLUSTER {table} USING {table}_pkey")  # unlike VACUUM FULL, it takes a transaction's settings
        if not all(_ask(database, "is_clean", table=table, since=since)):
            raise _held_by(database, ["an old transaction, a standby or vacuum_defer_cleanup_age"])
    for dropped_in in filter(None, _ask(database, "samples_dropped_in")):
        _erase_samples(database, dropped_in)
    _outwait(database, "idle_slots")


def _erase_samples(database: Postgres, since: str) -> None:
    vacuum = "VACUUM FULL pg_statistic"

    def work(connection: Connection) -> None:
        connection.allow_for(connection.ask("SELECT pg_total_relation_size('pg_statistic')")[0][0])
        connection.execute(vacuum)  # which passes over the table, without an error, for a role that may not

    if not all(_ask(database, "is_clean", table="pg_statistic", since=since)):
        _outwait(database, "old_views", since=since, catalog=True)
        # VACUUM takes no timeout from a transaction, so this makes sure that it will not have to wait.
        _outwait(database, "lockers", tables="('pg_statistic'::regclass)")
        database.run(work)
    if not all(_ask(database, "is_clean", table="pg_statistic", since=since)):
        raise _not_erased(
            database, f"ANALYZE took samples. Have the database's owner run {vacuum}, then run purge again"
        )
    _alone(database, "COMMENT ON COLUMN graphkb_changes.data IS NULL")


def _ask(database: Postgres, name: str, **blanks: object) -> list[Any]:
    """Return the first column of one of the queries in `erasing.sql`."""
    query = SQL[name].format(session=SQL["session"], **blanks)
    return [row[0] for row in database.run(lambda connection: connection.ask(query))]


def _alone(database: Postgres, locking: str) -> None:
    """Run statements that lock a table, in a moment when nobody else has."""

    def work(connection: Connection) -> None:
        connection.allow_for(connection.ask(SQL["size"])[0][0])
        connection.ask(locking, lock_seconds=_LOCK_SECONDS)

    deadline = time.monotonic() + HOLDER_SECONDS
    while True:
        with suppress(Locked):
            return database.run(work)
        if time.monotonic() > deadline:
            raise _held_by(database, _ask(database, "lockers", tables=_OURS) or ["another session's lock"])
        time.sleep(_PAUSE_SECONDS)


def _outwait(database: Postgres, holders: str, **blanks: object) -> None:
    deadline = time.monotonic() + HOLDER_SECONDS
    while found := _ask(database, holders, **blanks):
        if time.monotonic() > deadline:
            raise _held_by(database, found)
        time.sleep(_PAUSE_SECONDS)


def _held_by(database: Postgres, holders: list[str]) -> NotErased:
    return _not_erased(database, f"they are held by {'; '.join(holders[:5])}. End that, then run purge again")


def _not_erased(database: Postgres, cause: str) -> NotErased:
    return NotErased(
        f"The journal at {database.name} no longer gives the text, "
        f"but the old rows are still in PostgreSQL's files: {cause}."
    )
