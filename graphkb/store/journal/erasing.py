"""Takes the rows that a purge has overwritten out of PostgreSQL's files, or says what keeps them there.

An overwritten row stays in its table's file until the table is written anew, and is even copied into the new file while
any session could still see it. ANALYZE puts samples of rows into `pg_statistic`, of which the same holds.
"""

import time
from contextlib import suppress
from typing import Any

from graphkb.errors import StorageError
from graphkb.store.journal.postgres import Connection, Locked, Postgres

HOLDER_SECONDS = 10.0  # for other sessions to let go, at each step

NO_STATISTICS = """
    ALTER TABLE graphkb_commits ALTER details SET STATISTICS 0;
    ALTER TABLE graphkb_changes ALTER data SET STATISTICS 0"""
SIZE = "SELECT pg_total_relation_size('graphkb_changes') + pg_total_relation_size('graphkb_commits')"

# Every later call queues behind a request for a whole table, so the request is withdrawn soon and made again.
_LOCK_SECONDS = 0.1
_PAUSE_SECONDS = 0.25

_OURS = "('graphkb_commits'::regclass, 'graphkb_changes'::regclass)"
_OTHER_OWNER = (
    f"SELECT relowner::regrole::text FROM pg_class WHERE oid IN {_OURS} AND NOT pg_has_role(relowner, 'USAGE')"
)
_HAS_SAMPLES = f"""
    SELECT 1 FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    JOIN pg_stats ON (schemaname, tablename) = (nspname, relname)
    WHERE pg_class.oid IN {_OURS} AND attname IN ('data', 'details')"""
# Giving a column its own type again deletes its statistics. A comment notes when, until their file is written anew.
_NOTE = "graphkb purge dropped statistics in transaction "
_DROP_SAMPLES = f"""
    ALTER TABLE graphkb_commits ALTER details TYPE bytea;
    ALTER TABLE graphkb_changes ALTER data TYPE bytea;
    DO $$ BEGIN
        EXECUTE format('COMMENT ON COLUMN graphkb_changes.data IS %L', '{_NOTE}' || pg_current_xact_id()::xid);
    END $$"""
_SAMPLES_DROPPED_IN = f"""
    SELECT substring(description FROM '^{_NOTE}([0-9]+)$')
    FROM pg_description WHERE objoid = 'graphkb_changes'::regclass AND classoid = 'pg_class'::regclass"""
# Writing a table anew changes its row in pg_class, and records there how old the rows were that it could leave out.
_IS_CLEAN = """
    SELECT age(xmin) < age('{since}'::xid) AND age(relfrozenxid) < age('{since}'::xid)
    FROM pg_class WHERE oid = '{table}'::regclass"""
_SESSION = """format('process %s (%s) of %s in database %s', pid, coalesce(nullif(application_name, ''), 'unnamed'),
                     usename, coalesce(datname, 'any'))"""
# A transaction that has written holds back every database. One that has only read holds back its own.
_OLD_VIEWS = f"""
    SELECT 'the open transaction or standby of ' || {_SESSION} FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND usename IS NOT NULL AND (age(backend_xid) >= age('{{since}}'::xid)
        OR age(backend_xmin) >= age('{{since}}'::xid) AND coalesce(datname = current_database(), true))
    UNION ALL
    SELECT format('the prepared transaction %L', gid) FROM pg_prepared_xacts
    WHERE age(transaction) >= age('{{since}}'::xid)
    UNION ALL
    SELECT format('the replication slot %s', slot_name) FROM pg_replication_slots
    WHERE age(xmin) >= age('{{since}}'::xid) OR {{catalog}} AND age(catalog_xmin) >= age('{{since}}'::xid)"""
# These keep the write-ahead log for as long as they exist, and the text can be read from it.
_IDLE_SLOTS = """
    SELECT format('the unused replication slot %s', slot_name) FROM pg_replication_slots
    WHERE NOT active AND restart_lsn IS NOT NULL AND coalesce(database = current_database(), true)"""
_LOCKERS = f"""
    SELECT DISTINCT 'a lock of ' || {_SESSION} FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE granted AND relation IN {{tables}} AND datname = current_database() AND pid <> pg_backend_pid()"""


class NotErased(StorageError):
    """The journal no longer gives the text, but PostgreSQL's files still hold it."""


def erase(database: Postgres) -> None:
    """Erase all that was overwritten before this call. It is safe to repeat."""
    try:
        _Erasure(database).run()
    except NotErased:
        raise
    except StorageError as error:
        raise _not_erased(database, f"erasing them failed. {error} Then run purge again") from None


class _Erasure:
    def __init__(self, database: Postgres) -> None:
        self._database = database

    def run(self) -> None:
        if owners := self._ask(_OTHER_OWNER):
            raise _not_erased(self._database, f"only the tables' owner can erase them. Purge again as {owners[0]}")
        self._alone(NO_STATISTICS)
        if self._ask(_HAS_SAMPLES):
            self._alone(_DROP_SAMPLES)
        (since,) = self._ask("SELECT pg_current_xact_id()::xid::text")
        self._outwait(_OLD_VIEWS.format(since=since, catalog=False))
        for table in ("graphkb_commits", "graphkb_changes"):
            self._alone(f"CLUSTER {table} USING {table}_pkey")  # unlike VACUUM FULL, it takes a transaction's settings
            if not self._is_clean(table, since):
                raise self._held_by(["an old transaction, a standby or vacuum_defer_cleanup_age"])
        for dropped_in in filter(None, self._ask(_SAMPLES_DROPPED_IN)):
            self._erase_samples(dropped_in)
        self._outwait(_IDLE_SLOTS)

    def _erase_samples(self, since: str) -> None:
        vacuum = "VACUUM FULL pg_statistic"

        def work(connection: Connection) -> None:
            connection.allow_for(connection.ask("SELECT pg_total_relation_size('pg_statistic')")[0][0])
            connection.execute(vacuum)  # which passes over the table, without an error, for a role that may not

        if not self._is_clean("pg_statistic", since):
            self._outwait(_OLD_VIEWS.format(since=since, catalog=True))
            # VACUUM takes no timeout from a transaction, so this makes sure that it will not have to wait.
            self._outwait(_LOCKERS.format(tables="('pg_statistic'::regclass)"))
            self._database.run(work)
        if not self._is_clean("pg_statistic", since):
            raise _not_erased(
                self._database, f"ANALYZE took samples. Have the database's owner run {vacuum}, then run purge again"
            )
        self._alone("COMMENT ON COLUMN graphkb_changes.data IS NULL")

    def _is_clean(self, table: str, since: str) -> bool:
        return all(self._ask(_IS_CLEAN.format(table=table, since=since)))

    def _ask(self, query: str) -> list[Any]:
        return [row[0] for row in self._database.run(lambda connection: connection.ask(query))]

    def _alone(self, statements: str) -> None:
        """Run statements that lock a table, in a moment when nobody else has."""

        def work(connection: Connection) -> None:
            connection.allow_for(connection.ask(SIZE)[0][0])
            connection.ask(statements, lock_seconds=_LOCK_SECONDS)

        deadline = time.monotonic() + HOLDER_SECONDS
        while True:
            with suppress(Locked):
                return self._database.run(work)
            if time.monotonic() > deadline:
                raise self._held_by(self._ask(_LOCKERS.format(tables=_OURS)) or ["another session's lock"])
            time.sleep(_PAUSE_SECONDS)

    def _outwait(self, holders: str) -> None:
        deadline = time.monotonic() + HOLDER_SECONDS
        while found := self._ask(holders):
            if time.monotonic() > deadline:
                raise self._held_by(found)
            time.sleep(_PAUSE_SECONDS)

    def _held_by(self, holders: list[str]) -> NotErased:
        return _not_erased(self._database, f"they are held by {'; '.join(holders[:5])}. End that, then run purge again")


def _not_erased(database: Postgres, cause: str) -> NotErased:
    return NotErased(
        f"The journal at {database.name} no longer gives the text, "
        f"but the old rows are still in PostgreSQL's files: {cause}."
    )
