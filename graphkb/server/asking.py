"""Asks a client on this machine for its roots, and its user for leave to use a folder."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.shared.exceptions import MCPError
from mcp.shared.message import ServerMessageMetadata
from pydantic import ValidationError

from graphkb import config
from graphkb.errors import InvalidArgument
from graphkb.operations.paths.reach import Consent, Question
from graphkb.profile import Reply

ROOTS_SECONDS = 5
ANSWER_SECONDS = 300
MOST_QUESTIONS = 6  # in one call; clients give up after ten rounds

_ROOTS = "roots"  # the key of that question. Any other key is a folder
_ASKS_BY_RESULT = "2026-07-28"  # from this protocol on, a server returns its question and the client calls again


class Asker:
    """A folder that the user allows stays allowed until the server stops."""

    def __init__(self) -> None:
        self._roots: tuple[Path, ...] = ()
        self._granted: tuple[Path, ...] = ()

    async def call(
        self,
        context: ServerRequestContext[Any],
        call: types.CallToolRequestParams,
        attempt: Callable[[Consent], Awaitable[Reply]],
    ) -> Reply | types.InputRequiredResult:
        """Attempt a call until it has no more questions, or until the client must come back with an answer."""
        asked = call.request_state.split("\0") if call.request_state else []
        if asked:
            self._take(asked[-1], call.input_responses or {})
        can_ask = partial(_can_ask, context.session, asked)
        while True:
            try:
                return await attempt(Consent(roots=self._roots, granted=self._granted, can_ask=can_ask))
            except Question as question:
                asked.append(key := _key(question.folder))
                request = _request(call.name, question.folder)
            if context.protocol_version >= _ASKS_BY_RESULT:
                return types.InputRequiredResult(input_requests={key: request}, request_state="\0".join(asked))
            self._take(key, {key: await _answer(context, request)})

    def _take(self, key: str, answers: Mapping[str, object]) -> None:
        answer = answers.get(key)
        if key == _ROOTS:
            self._roots = tuple(_folders(answer)) if isinstance(answer, types.ListRootsResult) else ()
        elif isinstance(answer, types.ElicitResult) and answer.action == "accept":
            self._granted += (Path(key),)


def _key(folder: Path | None) -> str:
    return str(folder) if folder else _ROOTS


def _can_ask(session: ServerSession, asked: list[str], folder: Path | None) -> bool:
    if not (able := session.client_capabilities) or _key(folder) in asked or len(asked) >= MOST_QUESTIONS:
        return False
    if folder is None:
        return able.roots is not None
    # A client that names no mode of elicitation has forms.
    has_forms = able.elicitation is not None and (able.elicitation.form is not None or able.elicitation.url is None)
    return has_forms and str(folder).isprintable()  # or the name could pass for a part of the question


def _request(tool: str, folder: Path | None) -> types.ListRootsRequest | types.ElicitRequest:
    if folder is None:
        return types.ListRootsRequest()
    message = (
        f"graphkb's {tool} tool wants to use {folder}, which is outside the project. "
        "Allow its tools to read and write there for this session?"
    )
    no_fields = {"type": "object", "properties": {}}  # accepting is the whole answer
    return types.ElicitRequest(params=types.ElicitRequestFormParams(message=message, requested_schema=no_fields))


async def _answer(context: ServerRequestContext[Any], request: types.ListRootsRequest | types.ElicitRequest) -> object:
    """Send a question on the connection. An error or silence gives None, which allows nothing."""
    is_for_roots = isinstance(request, types.ListRootsRequest)
    kind = types.ListRootsResult if is_for_roots else types.ElicitResult
    related = ServerMessageMetadata(related_request_id=context.request_id)
    with suppress(MCPError, ValidationError), anyio.move_on_after(ROOTS_SECONDS if is_for_roots else ANSWER_SECONDS):
        return await context.session.send_request(request, kind, metadata=related)
    return None


def _folders(listed: types.ListRootsResult) -> Iterator[Path]:
    for root in listed.roots:
        address = urlsplit(str(root.uri))
        if address.netloc in ("", "localhost"):
            with suppress(InvalidArgument):
                yield config.user_path(url2pathname(address.path))
