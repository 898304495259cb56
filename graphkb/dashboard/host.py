"""Runs a process's one dashboard, on a thread of its own."""

import logging
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from graphkb import config
from graphkb.errors import Error, Forbidden, quote
from graphkb.operations.workspace import Workspace
from graphkb.server import tokens
from graphkb.server.gate import is_loopback, listen

if TYPE_CHECKING:
    import uvicorn

log = logging.getLogger("graphkb")


class Links(NamedTuple):
    """The ways into a running dashboard."""

    address: str
    token: str  # ends with the process, so it may go into a client's log or conversation
    kept: tokens.Kept | None  # on a port that the user chose, for bookmarks and programs

    @property
    def for_this_run(self) -> str:
        return f"{self.address}/?token={self.token}"

    @property
    def for_the_user(self) -> str:
        return f"{self.address}/?token={self.kept.token}" if self.kept else self.for_this_run


class Dashboard:
    """The server of a process's dashboard.

    `guarded` says that the process's clients are agents kept apart. The dashboard shows all, so none may enter.
    """

    def __init__(self, workspace: Callable[[], Workspace], store: str | None = None, *, guarded: bool = False) -> None:
        self._workspace, self._store, self._guarded = workspace, store, guarded
        self._lock = threading.Lock()
        self._running: tuple[Links, uvicorn.Server, threading.Thread] | None = None

    def start(self, port: int | None = None) -> Links:
        """Start it unless it is running. It takes connections at once."""
        with self._lock:
            if self._running is None:
                import uvicorn

                from graphkb.dashboard.application import application

                host, port = _host(), (_configured_port() or 0) if port is None else port
                token, kept = tokens.fresh(), tokens.kept("dashboard", self._store) if port else None
                listener, address = listen(host, port, "Choose another port, or none to take a free one.")
                settings = uvicorn.Config(
                    application(self._workspace, host, [token, kept.token] if kept else [token]),
                    log_config=None,  # uvicorn's own logs to stdout, which may carry MCP
                    log_level="warning",
                    lifespan="off",
                    ws="none",
                    proxy_headers=False,
                    timeout_graceful_shutdown=3,
                )
                server = uvicorn.Server(settings)
                thread = threading.Thread(target=server.run, args=([listener],), name="graphkb_dashboard", daemon=True)
                thread.start()
                self._running = Links(address, token, kept), server, thread
            return self._running[0]

    def request(self, port: int | None) -> str:
        """Start it on a client's behalf, and return the link that this client may have."""
        if not self._guarded:
            return self.start(port).for_this_run
        if self._running is None:
            raise Forbidden(
                "This server's tokens keep agents apart and the dashboard shows them all, so a client cannot start it. "
                "Run graphkb dashboard on the server's machine, or start the server with DASHBOARD_PORT."
            )
        return f"{self._running[0].address}/"

    def start_if_configured(self) -> None:
        """Start it if DASHBOARD_PORT is set. A taken port only warns, since two assistants may share a setting."""
        if port := _configured_port():
            try:
                links = self.start(port)
            except Error as error:
                log.warning("The dashboard was not started. %s", error)
                return
            assert links.kept
            link = f"{links.address}/" if tokens.is_read_by_others(sys.stderr) else links.for_this_run
            log.warning("The dashboard is at %s and its lasting token is in %s", link, links.kept.file)

    def wait(self) -> None:
        while self._running and self._running[2].is_alive():
            self._running[2].join(0.5)  # without a limit, Windows would not deliver Ctrl-C

    def close(self) -> None:
        if self._running:
            _, server, thread = self._running
            server.should_exit = True
            with suppress(KeyboardInterrupt):
                thread.join()


def _configured_port() -> int | None:
    port = config.number("DASHBOARD_PORT")
    if port and port > 65535:
        log.warning("DASHBOARD_PORT is %s, which is over 65535, so it is ignored.", port)
        return None
    return port


def _host() -> str:
    host = config.setting("DASHBOARD_HOST")
    if host and not is_loopback(host):
        log.warning("DASHBOARD_HOST is %s, but the dashboard has no TLS, so it stays on 127.0.0.1.", quote(host))
    return host if host and is_loopback(host) else "127.0.0.1"
