"""A PostgreSQL database that many threads use at once. Every wait has a deadline, and no error holds the password."""

import math
import os
import re
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from graphkb.errors import InvalidArgument, StorageError

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
    from psycopg.pq import TransactionStatus
    from psycopg.sql import Literal
except ImportError as error:
    raise StorageError(
        "GRAPHKB_JOURNAL needs psycopg, which is not installed. Install graphkb with its postgres extra, "
        "or run: pip install 'psycopg[binary]'"
    ) from error

MOST_CONNECTIONS = 4
ANSWER_SECONDS = 7.0  # for a connection and the first answer on it, and then for each silence
LEAST_SECONDS = 1.0  # what a call still gets when it has spent its time in a queue

_SLOWEST_BYTES_A_SECOND = 1 << 20

T = TypeVar("T")

# With a stray @, / or ?, libpq would take part of the password for the host or the database, and quote it.
_URL = re.compile(r"postgres(ql)?://([^@/?]*@)?[^@]*")
# In libpq's `options`, a backslash escapes the next character, and white space ends a value.
_SEARCH_PATH = re.compile(r"(?<!\S)(?:-c\s*|--)search[_-]path=((?:\\.|[^\s\\])*)", re.IGNORECASE)
_DEFAULTS = {
    "application_name": "graphkb",
    "target_session_attrs": "primary",  # a standby may lack a write that was acknowledged
    "connect_timeout": "5",  # for each host, so that a second one is tried in time
    "keepalives_idle": "10",
    "keepalives_interval": "3",
    "keepalives_count": "3",
    "tcp_user_timeout": "20000",
}


class Unreachable(StorageError):
    """There is no connection, or it broke or fell silent."""


class Locked(StorageError):
    """Another session kept a lock for longer than the call could wait."""


class _Silent(psycopg.OperationalError):
    """The server said nothing for longer than the connection's patience."""


class Connection(psycopg.Connection[Any]):
    """Closes itself when the server stays silent. A frozen server keeps TCP alive, and enforces no timeout."""

    patience = ANSWER_SECONDS
    search_path = ""

    def ask(self, sql: str, *, lock_seconds: float | None = None) -> list[Any]:
        """Run statements as one transaction in one round trip, and return the rows of the last.

        A BEGIN among them keeps it open. Settings go with each transaction, because a pooler may give the next one to
        another session.
        """
        # The server gives up on a lock first, so that it is not taken for frozen and no waiter is left behind.
        wait = int(1000 * (lock_seconds or 0.9 * self.patience)) + 1
        # Each statement takes a new look at the tables, so one that follows a lock sees what its last holder wrote.
        settings = [b"SET TRANSACTION ISOLATION LEVEL READ COMMITTED", b"SET LOCAL lock_timeout = %d" % wait]
        if self.search_path:
            settings.append(b"SELECT set_config('search_path', %s, true)" % self.literal(self.search_path))
        cursor = self.execute(b";".join([*settings, sql.encode()]))
        while cursor.nextset():
            pass
        return cursor.fetchall() if cursor.description else []

    def stream(self, query: str, values: dict[str, Any]) -> Generator[Any, None, None]:
        """Yield a query's rows as they arrive."""
        if self.search_path:
            self.ask("BEGIN")  # a streamed query travels alone, and the setting must last until it comes
        yield from self.cursor(binary=True).stream(query, values)

    def allow_for(self, size: int) -> None:
        """Extend the patience for statements that go through so many bytes before they answer."""
        self.patience += size / _SLOWEST_BYTES_A_SECOND

    def literal(self, value: object) -> bytes:
        return Literal(value).as_bytes(self)

    def wait(self, gen: Generator[Any, Any, T], *arguments: Any, **options: Any) -> T:
        try:
            return super().wait(self._until_silent(gen), *arguments, **options)
        except _Silent:
            self.close()
            raise

    def _until_silent(self, exchange: Generator[Any, Any, T]) -> Generator[Any, Any, T]:
        """Pass on an exchange until the server is silent too long. psycopg resumes it at least ten times a second."""
        try:
            wanted, heard_at = next(exchange), time.monotonic()
            while True:
                if ready := (yield wanted):
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > self.patience:
                    raise _Silent
                wanted = exchange.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result


class Postgres:
    """Lends each user a connection of its own, and turns psycopg's errors into graphkb's."""

    def __init__(self, url: str) -> None:
        self._parameters = _DEFAULTS | _parse(url)
        user, host, port, name = (self._parameters.get(key, "") for key in ("user", "host", "port", "dbname"))
        self.name = f"postgresql://{user and user + '@'}{host}{port and ':' + port}/{name}"
        self.identity = " ".join([self.name, *(self._parameters.get(key, "") for key in ("options", "service"))])
        # PgBouncer refuses or drops `options`, so the schema is taken out of them and set in each transaction.
        options = self._parameters.get("options", os.environ.get("PGOPTIONS", ""))
        paths = _SEARCH_PATH.findall(options)
        self._search_path = re.sub(r"\\(.)", r"\1", paths[-1]) if paths else ""
        if paths:
            self._parameters["options"] = _SEARCH_PATH.sub("", options).strip()
        self._closed = False
        self._silent_at = -math.inf
        self._start_afresh()

    def run(self, work: Callable[[Connection], T], deadline: float | None = None) -> T:
        """Do work on a connection. It must be safe to repeat."""
        with self.lend(work, deadline) as (_, result):
            return result

    @contextmanager
    def lend(self, begin: Callable[[Connection], T], deadline: float | None = None) -> Iterator[tuple[Connection, T]]:
        """Lend a connection on which `begin` was answered by the deadline, a time on the monotonic clock.

        If a kept connection proves to be dead, as after a restart, `begin` is repeated on a new one.
        """
        self._leave_parents_connections()
        deadline = max(deadline or time.monotonic() + self._usual_wait(), time.monotonic() + LEAST_SECONDS)
        if not (room := self._room).acquire(timeout=deadline - time.monotonic()):
            raise self._silent()
        try:
            deadline = max(deadline, time.monotonic() + LEAST_SECONDS)
            while True:
                try:
                    connection, may_repeat = self._idle.pop(), True
                except IndexError:
                    connection, may_repeat = self._connect(deadline), False
                try:
                    connection.patience = max(deadline - time.monotonic(), LEAST_SECONDS)
                    result = begin(connection)
                    connection.patience, may_repeat = ANSWER_SECONDS, False
                    yield connection, result
                    return
                except psycopg.Error as error:
                    if connection.closed:
                        self._close_idle()
                    if isinstance(error, _Silent) or not (connection.closed and may_repeat):
                        raise self._translate(error, lost=connection.closed) from None
                finally:
                    if room is self._room and self._owner == os.getpid():  # unless the borrower has forked
                        self._take_back(connection)
        finally:
            room.release()

    def close(self) -> None:
        self._leave_parents_connections()
        self._closed = True
        self._close_idle()

    def busy(self) -> Locked:
        return Locked(
            f"Another session has held the journal at {self.name} for too long, so nothing was done. Try again. "
            "If this lasts, look for it in pg_stat_activity."
        )

    def _usual_wait(self) -> float:
        """Return how long a call may wait. Just after another met silence, it has most likely waited behind that."""
        return LEAST_SECONDS if time.monotonic() < self._silent_at + LEAST_SECONDS else ANSWER_SECONDS

    def _leave_parents_connections(self) -> None:
        """Drop a forked child's connections unclosed, as psycopg allows. Closing would end the parent's sessions."""
        if self._owner != os.getpid():
            self._start_afresh()

    def _start_afresh(self) -> None:
        self._idle: list[Connection] = []
        self._room = threading.Semaphore(MOST_CONNECTIONS)
        self._owner = os.getpid()

    def _connect(self, deadline: float) -> Connection:
        """Connect in a thread, since libpq's timeout counts anew for each address and leaves out looking them up."""
        parameters: dict[str, Any] = self._parameters | {"client_encoding": "utf8"}
        made: Future[Connection] = Future()

        def connect() -> None:
            try:
                connection = Connection.connect(autocommit=True, prepare_threshold=None, **parameters)
                connection.search_path = self._search_path
                made.set_result(connection)
            except Exception as error:
                made.set_exception(error)

        threading.Thread(target=connect, name="graphkb_connect", daemon=True).start()
        try:
            return made.result(deadline - time.monotonic())
        except TimeoutError:
            made.add_done_callback(self._keep_late)
            raise self._silent() from None
        except psycopg.errors.ConnectionTimeout:
            raise self._silent() from None
        except (psycopg.Error, UnicodeError) as error:
            raise Unreachable(
                f"The journal at {self.name} cannot be reached ({_cause(error)}). "
                "Check that PostgreSQL is running and that GRAPHKB_JOURNAL is right, then retry."
            ) from None

    def _keep_late(self, made: Future[Connection]) -> None:
        """Keep a connection that came too late for one call, so that a slow server can serve the next."""
        if not made.exception():
            self._take_back(made.result())

    def _take_back(self, connection: Connection) -> None:
        if connection.info.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            connection.patience = LEAST_SECONDS  # closing rolls back too
            with suppress(psycopg.Error):
                connection.rollback()
        is_idle = connection.info.transaction_status == TransactionStatus.IDLE
        if is_idle and not self._closed and len(self._idle) < MOST_CONNECTIONS:
            self._idle.append(connection)
        else:
            connection.close()

    def _close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _translate(self, error: psycopg.Error, *, lost: bool) -> StorageError:
        if isinstance(error, _Silent):
            return self._silent()
        if lost:
            return Unreachable(f"The connection to the journal at {self.name} was lost ({_cause(error)}). Try again.")
        if isinstance(error, psycopg.errors.LockNotAvailable):
            return self.busy()
        if isinstance(error, psycopg.errors.UndefinedTable):
            return StorageError(f"The journal at {self.name} is missing. Restore it with: graphkb restore FILE")
        if isinstance(error, psycopg.errors.InvalidSchemaName):
            return StorageError(f"The journal at {self.name} has no schema to be in. Create the one in search_path.")
        return StorageError(
            f"The journal at {self.name} cannot be used ({_cause(error)}). "
            "Check the role's privileges and the server's disk space, then retry."
        )

    def _silent(self) -> Unreachable:
        self._silent_at = time.monotonic()
        return Unreachable(
            f"The journal at {self.name} did not answer in time. "
            "Check that PostgreSQL is running, and is not frozen, overloaded or cut off, then retry."
        )


def statements(module_file: str) -> dict[str, str]:
    """Read the `.sql` file of a module's own name. What follows a `-- name:` line goes by that name."""
    text = Path(module_file).with_suffix(".sql").read_text(encoding="utf-8")
    _, *pieces = re.split(r"(?m)^-- name: (\w+)\n(?:--.*\n)*", text)
    return dict(zip(pieces[::2], map(str.strip, pieces[1::2]), strict=True))


def _parse(url: str) -> dict[str, str]:
    with suppress(psycopg.Error, ValueError):  # their messages quote the URL
        if _URL.fullmatch(url):
            found = {key: str(value) for key, value in conninfo_to_dict(url).items()}
            if re.fullmatch(r"[\d,]*", found.get("port", "")):
                return found
    raise InvalidArgument(
        "GRAPHKB_JOURNAL is not a usable URL. Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
        "and percent-encode any @, /, ?, % or space in the password."
    )


def _cause(error: Exception) -> str:
    return " ".join(str(error).partition("\n")[0].split()).removeprefix("connection failed: ").rstrip(".")
