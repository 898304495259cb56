"""The way into an HTTP server: its socket, and the checks of Host, Origin and bearer token."""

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
    from starlette.requests import Request

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


class Gate:
    """Lets in the holders of `tokens`. Each is an agent and its token; None stands for the server's own agent."""

    def __init__(self, host: str, more_hosts: Iterable[str], tokens: Sequence[tuple[str | None, str]]) -> None:
        self._public = not is_loopback(host)
        own = [socket.gethostname()] if self._public else []
        self._names = {_host_name(name) or name.lower() for name in (*_LOOPBACK, host, *own, *more_hosts)}
        self._tokens = [(agent, _digest(token.encode())) for agent, token in tokens]

    def check_place(self, headers: "Headers") -> None:
        """Keep web pages out. A page can rebind a name of its own to this server, but not a bare address."""
        hosts = [_host_name(each) for each in headers.getlist("host")]
        if len(hosts) != 1 or not (hosts[0] in self._names or (self._public and _address(hosts[0]))):
            raise Refusal(421, "Invalid Host header. Start the server with --allow-host for this name.")
        for origin in headers.getlist("origin"):
            scheme, _, rest = origin.partition("://")
            if scheme not in ("http", "https") or _host_name(rest) not in self._names:
                raise Refusal(403, "Invalid Origin header. Start the server with --allow-host for this name.")

    def agent(self, request: "Request") -> str | None:
        """Return the agent of the request's token, or refuse the request."""
        # Digests have one length, and every one is compared, so the time says nothing about any token.
        given = _digest(_token(request))
        agents = [agent for agent, known in self._tokens if hmac.compare_digest(given, known)]
        if not agents:
            raise Refusal(401, "Invalid token")
        return agents[0]

    def admits(self, request: "Request") -> bool:
        try:
            self.agent(request)
        except Refusal:
            return False
        return True


def listen(host: str, port: int, remedy: str) -> tuple[socket.socket, str]:
    """Open a socket, and return it with its address as a URL. Port 0 takes a free one."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0].rstrip(".")  # os.strerror lacks Windows's codes
        raise InvalidArgument(f"Cannot listen on {host} port {port}: {cause}. {remedy}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for its acknowledgement
    return listener, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" or (address is not None and address.is_loopback)


def _token(request: "Request") -> bytes:
    if header := request.headers.get("authorization"):
        scheme, _, token = header.partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Refusal(401, "Bearer token required")
        return token.strip().encode("latin-1")
    if in_address := request.query_params.get("token"):  # for frames, and clients that cannot send a header
        return in_address.encode()
    raise Refusal(401, "Authorization header required")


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
