"""Runs a process's one dashboard, on a thread of its own."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from graphkb import config
from graphkb.errors import Error, Forbidden, quote
from graphkb.operations.workspace import Workspace
from graphkb.serve.gate import is_loopback
from graphkb.serve.listening import listen

if TYPE_CHECKING:
    import uvicorn

log = logging.getLogger("graphkb")


class Dashboard:
    """`guarded` says that the process's own clients need tokens. The dashboard has none, so they cannot start it."""

    def __init__(self, workspace: Callable[[], Workspace], *, guarded: bool = False) -> None:
        self._workspace, self._guarded = workspace, guarded
        self._lock = threading.Lock()
        self._running: tuple[str, uvicorn.Server, threading.Thread] | None = None

    def start(self, port: int | None = None) -> str:
        """Returns the address, which takes connections at once."""
        with self._lock:
            if self._running is None:
                import uvicorn

                from graphkb.serve.dashboard.application import application

                host, port = _host(), (_configured_port() or 0) if port is None else port
                listener, address = listen(host, port, "Choose another port, or none to take a free one.")
                settings = uvicorn.Config(
                    application(self._workspace, host),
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
                self._running = address, server, thread
            return self._running[0]

    def request(self, port: int | None) -> str:
        """As `start`, on a client's behalf."""
        if self._guarded and self._running is None:
            raise Forbidden(
                "This server requires tokens and the dashboard has none, so a client cannot start it. "
                "Run graphkb dashboard on the server's machine, or start the server with DASHBOARD_PORT."
            )
        return self.start(port)

    def start_if_configured(self) -> None:
        """Two assistants may have one configuration. The second finds the port taken, and serves its tools anyway."""
        if port := _configured_port():
            try:
                log.warning("The dashboard is at %s/", self.start(port))
            except Error as error:
                log.warning("The dashboard was not started. %s", error)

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
        log.warning("DASHBOARD_HOST is %s, but the dashboard has no login, so it stays on 127.0.0.1.", quote(host))
    return host if host and is_loopback(host) else "127.0.0.1"
