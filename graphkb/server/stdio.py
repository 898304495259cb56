"""MCP over standard input and output. A message that cannot be served gets an error, and the server goes on."""

import json
import os
import re
from collections.abc import AsyncIterator, Iterator
from typing import Any, BinaryIO, cast

import anyio
import anyio.to_thread
from mcp import types
from mcp.os.win32.utilities import rebind_std_handle_to_fd
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from graphkb.server.server import MESSAGE_BYTES, TOO_LARGE, Handlers
from graphkb.server.service import Service

_CHUNK_BYTES = 1 << 16
_LENGTH = re.compile(rb"content-length:\s*(\d{1,18})\s*", re.IGNORECASE)
_HEADER = re.compile(rb"content-[a-z]+:", re.IGNORECASE)

# A client writes a request's id before its parameters or after them, with only plain fields in between.
_ID = rb'"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})|"[ !#-\[\]-~]*")\s*'
_FIELD = rb'\s*"\w+"\s*:\s*"[^"\\]*"\s*'
_ID_FIRST = re.compile(rb"\s*\{(?:%s,)*\s*%s[,}]" % (_FIELD, _ID))
_ID_LAST = re.compile(rb",\s*%s(?:,%s)*\}\s*\Z" % (_ID, _FIELD))
_TAIL_BYTES = 1000


class _Unusable(Exception):
    def __init__(self, code: int, message: str, request_id: int | str | None = None) -> None:
        self.reply = types.JSONRPCError(jsonrpc="2.0", id=request_id, error=types.ErrorData(code=code, message=message))


def serve_stdio(service: Service) -> None:
    """Serve until the input ends."""
    framed = any(profile.framed_input for profile in service.profiles)
    stream = _private_input()

    async def run() -> None:
        async def usable_messages() -> AsyncIterator[str]:
            while True:
                try:
                    if not (message := await anyio.to_thread.run_sync(_next_message, stream, framed)):
                        return
                    if not message.isspace():
                        yield _checked(message)
                except _Unusable as problem:
                    await writer.send(SessionMessage(problem.reply))

        server = Handlers(service).server()
        async with stdio_server(cast(Any, usable_messages())) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    anyio.run(run)


def _private_input() -> BinaryIO:
    """Take standard input for the protocol alone, so that no child process can read from it or block on it."""
    # Never closed, because a worker thread may still be reading when the server ends.
    stream = os.fdopen(os.dup(0), "rb", closefd=False)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    rebind_std_handle_to_fd(0)
    return stream


def _next_message(stream: BinaryIO, with_headers: bool) -> bytes:
    """Read a line, or what comes under a `Content-Length` header. It is empty at the end of the input."""
    message, length = _gather(_line(stream)), None
    while with_headers and _HEADER.match(message):
        if found := _LENGTH.fullmatch(message):
            length = int(found[1])
        message = _gather(_line(stream))
    return _gather(_body(stream, length)) if length else message


def _line(stream: BinaryIO) -> Iterator[bytes]:
    while chunk := stream.readline(_CHUNK_BYTES):
        yield chunk
        if chunk.endswith(b"\n"):
            return


def _body(stream: BinaryIO, length: int) -> Iterator[bytes]:
    while length and (chunk := stream.read(min(length, _CHUNK_BYTES))):
        length -= len(chunk)
        yield chunk


def _gather(chunks: Iterator[bytes]) -> bytes:
    """Join a message. Of one that is over the limit only the two ends are kept, in which to find its id."""
    kept, size = [], 0
    for chunk in chunks:
        kept.append(chunk)
        size += len(chunk.removesuffix(b"\n"))
        if size > MESSAGE_BYTES:
            del kept[1:-2]
    if size > MESSAGE_BYTES:
        raise _Unusable(types.INVALID_REQUEST, TOO_LARGE, _request_id(b"".join(kept)))
    return b"".join(kept)


def _checked(message: bytes) -> str:
    """Return the message's text, unless the SDK would drop it without a reply."""
    try:
        text = message.decode("utf-8-sig")
        value = json.loads(text)
    except UnicodeDecodeError as error:
        cause = f"Parse error: byte {error.start + 1} is not UTF-8. Send the message in that encoding."
        raise _Unusable(types.PARSE_ERROR, cause, _request_id(message)) from error
    except json.JSONDecodeError as error:
        raise _Unusable(types.PARSE_ERROR, f"Parse error: {error}. Send one JSON object on each line.") from error
    except (ValueError, RecursionError):  # a huge number or deep nesting, which the SDK answers
        return text
    if not (isinstance(value, dict) and {"id", "method"} <= value.keys()):  # it answers every request too
        try:
            types.jsonrpc_message_adapter.validate_json(text, by_name=False)
        except ValidationError as error:
            # The id of a reply is one of the server's own, and would be taken for one of the client's.
            is_call = isinstance(value, dict) and not {"result", "error"} & value.keys()
            cause = 'Invalid request. Send one object, not a batch, with "jsonrpc": "2.0" and a "method".'
            raise _Unusable(types.INVALID_REQUEST, cause, _request_id(message) if is_call else None) from error
    return text


def _request_id(message: bytes) -> int | str | None:
    """Find the id at either end of a message, so that its sender need not wait for a timeout."""
    found = _ID_FIRST.match(message) or _ID_LAST.search(message[-_TAIL_BYTES:])
    return cast(int | str, json.loads(found[1])) if found else None
