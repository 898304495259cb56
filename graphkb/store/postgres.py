"""A PostgreSQL database that many threads use at once. No error from here holds its password."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from graphkb.errors import InvalidArgument, StorageError
from graphkb.store.sqlite import WAIT_SECONDS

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

T = TypeVar("T")
Connection = psycopg.Connection[Any]

# With a stray @, / or ?, libpq would take part of the password for the host or the database, and quote it.
_URL = re.compile(r"postgres(ql)?://([^@/?]*@)?[^@]*")
_DEFAULTS = {
    "application_name": "graphkb",
    "target_session_attrs": "primary",  # a standby may lack a write that was acknowledged
    # A network that falls silent becomes an error well before a client gives up.
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "3",
    "keepalives_count": "3",
    "tcp_user_timeout": "20000",
}


class Unreachable(StorageError):
    """There is no connection, or it broke."""


class Postgres:
    """Lends each user a connection of its own, and turns psycopg's errors into graphkb's."""

    def __init__(self, url: str) -> None:
        self._parameters = _DEFAULTS | _parse(url)
        user, host, port, name = (self._parameters.get(key, "") for key in ("user", "host", "port", "dbname"))
        self.name = f"postgresql://{user and user + '@'}{host}{port and ':' + port}/{name}"
        self.identity = " ".join([self.name, *(self._parameters.get(key, "") for key in ("options", "service"))])
        self._closed = False
        self._start_afresh()

    def run(self, work: Callable[[Connection], T]) -> T:
        """The work must be safe to repeat."""
        with self.lend(work) as (_, result):
            return result

    @contextmanager
    def lend(self, begin: Callable[[Connection], T]) -> Iterator[tuple[Connection, T]]:
        """If a kept connection proves to be dead, as after a restart, `begin` is repeated on a new one."""
        if self._owner != os.getpid():  # a fork must not talk on its parent's connections
            self._start_afresh()
        with self._room:
            while True:
                try:
                    connection, may_repeat = self._idle.pop(), True
                except IndexError:
                    connection, may_repeat = self._connect(), False
                try:
                    result = begin(connection)
                    may_repeat = False
                    yield connection, result
                    return
                except psycopg.Error as error:
                    if connection.closed:
                        self._close_idle()
                    if not (connection.closed and may_repeat):
                        raise self._translate(error, lost=connection.closed) from None
                finally:
                    self._take_back(connection)

    def close(self) -> None:
        self._closed = True
        self._close_idle()

    def _start_afresh(self) -> None:
        self._idle: list[Connection] = []
        self._room = threading.Semaphore(MOST_CONNECTIONS)
        self._owner = os.getpid()

    def _connect(self) -> Connection:
        parameters: dict[str, Any] = self._parameters | {"client_encoding": "utf8"}
        try:
            return psycopg.connect(autocommit=True, prepare_threshold=None, **parameters)
        except (psycopg.Error, UnicodeError) as error:
            raise Unreachable(
                f"The journal at {self.name} cannot be reached ({_cause(error)}). "
                "Check that PostgreSQL is running and that GRAPHKB_JOURNAL is right, then retry."
            ) from None

    def _take_back(self, connection: Connection) -> None:
        if connection.info.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            with suppress(psycopg.Error):
                connection.rollback()
        if self._closed or connection.info.transaction_status != TransactionStatus.IDLE:
            connection.close()
        else:
            self._idle.append(connection)

    def _close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _translate(self, error: psycopg.Error, *, lost: bool) -> StorageError:
        if lost:
            return Unreachable(f"The connection to the journal at {self.name} was lost ({_cause(error)}). Try again.")
        if isinstance(error, psycopg.errors.LockNotAvailable):
            return self.busy()
        if isinstance(error, psycopg.errors.UndefinedTable):
            return StorageError(f"The journal at {self.name} is missing. Restore it with: graphkb restore FILE")
        return StorageError(
            f"The journal at {self.name} cannot be used ({_cause(error)}). "
            "Check the role's privileges and the server's disk space, then retry."
        )

    def busy(self) -> StorageError:
        return StorageError(
            f"Other writers have held the journal at {self.name} for {WAIT_SECONDS} seconds. Try again."
        )


def literal(connection: Connection, value: object) -> bytes:
    return Literal(value).as_bytes(connection)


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
