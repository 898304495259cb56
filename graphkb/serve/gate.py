"""Who may make an HTTP request: the checks of Host, Origin and bearer token."""

import hashlib
import hmac
import ipaddress
import socket
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from graphkb.errors import InvalidArgument

if TYPE_CHECKING:
    from starlette.datastructures import Headers

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


class Gate:
    def __init__(self, host: str, more_hosts: Iterable[str], tokens: Sequence[tuple[str, str]]) -> None:
        self._public = not is_loopback(host)
        if self._public and not tokens:
            raise InvalidArgument(
                f"Other machines can reach {host}, so the server needs tokens. Set AGENT_CREDENTIALS=agent:token,… "
                "or leave out --host."
            )
        own = [socket.gethostname()] if self._public else []
        self._names = {_host_name(name) or name.lower() for name in (*_LOOPBACK, host, *own, *more_hosts)}
        self._tokens = [(agent, _digest(token.encode())) for agent, token in tokens]

    def check_place(self, headers: "Headers") -> None:
        """Keeps web pages out. A page can rebind a name of its own to this server, but not a bare address."""
        hosts = [_host_name(each) for each in headers.getlist("host")]
        if len(hosts) != 1 or not (hosts[0] in self._names or (self._public and _address(hosts[0]))):
            raise Refusal(421, "Invalid Host header. Start the server with --allow-host for this name.")
        for origin in headers.getlist("origin"):
            scheme, _, rest = origin.partition("://")
            if scheme not in ("http", "https") or _host_name(rest) not in self._names:
                raise Refusal(403, "Invalid Origin header. Start the server with --allow-host for this name.")

    def agent(self, headers: "Headers") -> str | None:
        """The token's agent, or None if the server has no tokens."""
        if not self._tokens:
            return None
        if not (header := headers.get("authorization")):
            raise Refusal(401, "Authorization header required")
        scheme, _, token = header.partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Refusal(401, "Bearer token required")
        # Digests have one length, and every one is compared, so the time says nothing about any token.
        given = _digest(token.strip().encode("latin-1"))
        agents = [agent for agent, known in self._tokens if hmac.compare_digest(given, known)]
        if not agents:
            raise Refusal(401, "Invalid token")
        return agents[0]


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" or (address is not None and address.is_loopback)


def _digest(token: bytes) -> bytes:
    return hashlib.sha256(token).digest()


def _host_name(authority: str) -> str:
    try:
        parts = urlsplit(f"//{authority}")
        return parts.hostname or "" if parts.netloc == authority and "@" not in authority else ""
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
