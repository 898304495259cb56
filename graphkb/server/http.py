"""MCP over HTTP: Streamable HTTP at /mcp, or the older SSE transport at /sse and /messages, with /health."""

import re
import signal
import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal
from urllib.parse import urlencode

import anyio
import anyio.to_thread
import uvicorn
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from graphkb import config
from graphkb.errors import InvalidArgument
from graphkb.server import sessions, tokens
from graphkb.server.gate import Gate, Refusal, listen
from graphkb.server.server import CLIENT, MESSAGE_BYTES, TOO_LARGE, Client, Handlers
from graphkb.server.service import Service
from graphkb.server.sessions import Session, Sessions
from graphkb.version import __version__

Transport = Literal["streamable-http", "sse"]

_SESSION_HEADER = "mcp-session-id"
_ANNOUNCED = re.compile(rb"\?session_id=(\w+)")


class Application:
    """Every request passes the gate. A session keeps the agent and user that opened it, and is that agent's alone."""

    def __init__(self, service: Service, transport: Transport, gate: Gate) -> None:
        self._service, self._transport, self._gate = service, transport, gate
        handlers = Handlers(service)
        self._server, self._active = handlers.server(), handlers.remote
        self._sessions = Sessions(self._active)
        # What a client sets, such as anchors, stays with its session. The newest protocol has only agent and user.
        self._client = lru_cache(maxsize=sessions.REMEMBERED)(self._new_client)
        self._sse = SseServerTransport("/messages", max_request_body_size=MESSAGE_BYTES)
        self.stateful = StreamableHTTPSessionManager(
            self._server,
            session_idle_timeout=sessions.IDLE_SECONDS * 1.1,  # only after the session has been released here
            max_request_body_size=MESSAGE_BYTES,
        )
        self.stateless = StreamableHTTPSessionManager(self._server, stateless=True, max_request_body_size=MESSAGE_BYTES)
        streamable = {"/mcp": self._streamable}
        self._routes = (
            streamable if transport == "streamable-http" else {"/sse": self._stream, "/messages": self._message}
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, path = Request(scope), scope["path"].rstrip("/")
        try:
            self._gate.check_place(request.headers)
            self._sessions.release_idle()
            if path == "/health":
                await (await self._health(request))(scope, receive, send)
                return
            agent = self._gate.agent(request)
            if path not in self._routes:
                raise Refusal(404, f"Not found. This server answers at {' and '.join(self._routes)}, and at /health.")
            await self._routes[path](request, agent, _limited(request, receive), send)
        except Refusal as refusal:
            headers = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
            await JSONResponse({"error": refusal.message}, refusal.status, headers)(scope, receive, send)

    async def _health(self, request: Request) -> JSONResponse:
        """Tell anybody whether the server works, and the holder of a token more."""
        healthy = await anyio.to_thread.run_sync(self._service.is_healthy)
        report: dict[str, object] = {"status": "ok" if healthy else "error"}
        if any(profile.open_health for profile in self._service.profiles) or self._gate.admits(request):
            report |= {
                "name": "graphkb",
                "version": __version__,
                **({} if self._transport == "sse" else {"transport": self._transport}),
                "activeSessions": len(self._active),
                "defaultAgentId": self._service.caller.agent,
                "tenantIsolation": True,
                "storage": "postgresql" if config.journal_url() else "sqlite",
            }
        return JSONResponse(report, 200 if healthy else 503)

    async def _streamable(self, request: Request, agent: str | None, receive: Receive, send: Send) -> None:
        if not (session_id := request.headers.get(_SESSION_HEADER)):
            await self._without_session(request, agent, receive, send)
            return
        session = Session.of(session_id)
        if session is None or session.agent != agent or self._sessions.has_ended(session):
            raise Refusal(min(each.unknown_session_status for each in self._service.profiles), "Session not found")
        if self._sessions.is_active(session):
            await self._in_active_session(request, session, receive, send)
        elif request.method == "DELETE":
            self._sessions.end(session)
            await Response()(request.scope, receive, send)
        else:
            await self.stateless.handle_request({**request.scope, CLIENT: self._client(*session)}, receive, send)

    async def _without_session(self, request: Request, agent: str | None, receive: Receive, send: Send) -> None:
        """Serve a request that opens a session, or one of the protocol that has none."""
        user = _user(request)

        async def watch(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] < 400:
                headers = MutableHeaders(scope=message)
                if transport := headers.get(_SESSION_HEADER):
                    session = Session(transport, agent, user)
                    self._sessions.open(session, self._client(*session))
                    headers[_SESSION_HEADER] = session.id
            await send(message)

        await self.stateful.handle_request({**request.scope, CLIENT: self._client("", agent, user)}, receive, watch)

    async def _in_active_session(self, request: Request, session: Session, receive: Receive, send: Send) -> None:
        scope = {**request.scope, CLIENT: self._active[session.id]}
        MutableHeaders(scope=scope)[_SESSION_HEADER] = session.transport

        async def watch(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)[_SESSION_HEADER] = session.id
                if request.method == "DELETE" and message["status"] < 400:
                    self._sessions.end(session)
                elif message["status"] == 404:  # its transport has failed, and the next call can do without
                    self._sessions.release(session)
            await send(message)

        with self._sessions.using(session):
            await self.stateful.handle_request(scope, receive, watch)

    async def _stream(self, request: Request, agent: str | None, receive: Receive, send: Send) -> None:
        if request.method != "GET":
            raise Refusal(405, "Open the stream with GET, and post to the address that it announces.")
        client, session = self._new_client("", agent, ""), ""
        # A client that could not send its token in a header cannot do so when it posts either.
        carried = {"token": token} if (token := request.query_params.get("token")) else {}

        async def watch(message: Message) -> None:
            nonlocal session
            if not session and (announced := _ANNOUNCED.search(message.get("body", b""))):
                session = announced[1].decode()
                self._active[session] = client
                query = urlencode({"sessionId": session} | carried)
                message["body"] = message["body"].replace(announced[0], f"?{query}".encode())
            await send(message)

        try:
            async with self._sse.connect_sse(request.scope, receive, watch) as (reader, writer):
                await self._server.run(reader, writer, self._server.create_initialization_options())
        finally:
            self._active.pop(session, None)

    async def _message(self, request: Request, agent: str | None, receive: Receive, send: Send) -> None:
        session = request.query_params.get("sessionId", "")
        client = self._active.get(session)
        if client is None or agent not in (None, client.caller.agent):
            raise Refusal(404, "Session not found")
        scope = {**request.scope, CLIENT: client, "query_string": f"session_id={session}".encode()}
        await self._sse.handle_post_message(scope, receive, send)

    def _new_client(self, _transport: str, agent: str | None, user: str) -> Client:
        """Make a session's client. The transport only tells one session from another in the cache."""
        try:
            return Client(self._service.caller_for(agent, user), {})
        except InvalidArgument as error:
            raise Refusal(400, str(error)) from error


def serve_http(
    service: Service, transport: Transport, host: str, port: int, *, more_hosts: Sequence[str], store: str | None
) -> None:
    """Serve the agents that have tokens of their own, or else whoever has the token that is made for the store."""
    made = None if config.tokens() else tokens.kept("http", store)
    gate = Gate(host, more_hosts, [(None, made.token)] if made else config.tokens())
    listener, address = listen(host, port, "Give another --port or --host.")

    async def run() -> None:
        application = Application(service, transport, gate)
        server = uvicorn.Server(
            uvicorn.Config(application, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=3)
        )
        # Once it has shut down, uvicorn raises the signal again, which would end the process before the store closes.
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, lambda *_: setattr(server, "should_exit", True))
        _announce(address + ("/sse" if transport == "sse" else "/mcp"), made)
        async with application.stateful.run(), application.stateless.run():
            await server.serve([listener])

    anyio.run(run)


def _announce(url: str, made: tokens.Kept | None) -> None:
    """Print, since a log level may be set that would hide where the server is and how to get in."""
    lines = [f"graphkb: Serving at {url}"]
    if made:
        shown = "<the token>" if tokens.is_read_by_others(sys.stderr) else made.token
        lines += [f"Clients send this header: Authorization: Bearer {shown}", f"The token is kept in {made.file}"]
    sys.stderr.write("\n".join(lines) + "\n")


def _limited(request: Request, receive: Receive) -> Receive:
    """Refuse a body that is too large. The SDK would too, without saying how large it may be."""
    too_large = Refusal(413, TOO_LARGE)
    declared, size = request.headers.get("content-length", ""), 0
    if declared.isdecimal() and int(declared) > MESSAGE_BYTES:
        raise too_large

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        if (size := size + len(message.get("body", b""))) > MESSAGE_BYTES:
            raise too_large
        return message

    return counted


def _user(request: Request) -> str:
    raw = request.headers.get("x-user-id", "").strip()
    try:
        return raw.encode("latin-1").decode()
    except UnicodeError:
        return raw
