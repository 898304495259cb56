"""The sessions of Streamable HTTP, which outlast idleness and restarts without being held in memory.

Common clients do not open a new session when theirs is gone. So a session's id says whose it is, and that is all
that the server needs to answer a call. Only an *active* session, one that was used lately, also has a transport.
"""

import base64
import json
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from graphkb.server.server import Client

IDLE_SECONDS = 600
REMEMBERED = 10_000


class Session(NamedTuple):
    transport: str  # the SDK's id
    agent: str | None
    user: str

    @property
    def id(self) -> str:
        """What the client holds. It needs no signature: the token proves the agent, and the user is taken on trust."""
        return base64.urlsafe_b64encode(json.dumps(self).encode()).decode()

    @classmethod
    def of(cls, session_id: str) -> "Session | None":
        try:
            fields = json.loads(base64.urlsafe_b64decode(session_id))
        except (ValueError, RecursionError):
            return None
        match fields:
            case [str(transport), str() | None as agent, str(user)]:
                return cls(transport, agent, user)
        return None


class Sessions:
    """Knows which sessions are active, and which their clients have ended."""

    def __init__(self, clients: dict[str, Client]) -> None:
        self._clients = clients
        self._last_used: dict[Session, float] = {}
        self._in_flight: Counter[Session] = Counter()
        self._ended: deque[Session] = deque(maxlen=REMEMBERED)

    def is_active(self, session: Session) -> bool:
        return session in self._last_used

    def has_ended(self, session: Session) -> bool:
        return not self.is_active(session) and session in self._ended

    def open(self, session: Session, client: Client) -> None:
        self._clients[session.id], self._last_used[session] = client, time.monotonic()

    @contextmanager
    def using(self, session: Session) -> Iterator[None]:
        self._in_flight[session] += 1
        try:
            yield
        finally:
            self._in_flight -= Counter([session])
            if self.is_active(session):
                self._last_used[session] = time.monotonic()

    def end(self, session: Session) -> None:
        self.release(session)
        self._ended.append(session)

    def release(self, session: Session) -> None:
        self._clients.pop(session.id, None)
        self._last_used.pop(session, None)

    def release_idle(self) -> None:
        limit = time.monotonic() - IDLE_SECONDS
        for session in [each for each, last in self._last_used.items() if last < limit and each not in self._in_flight]:
            self.release(session)
