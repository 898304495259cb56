"""Cuts standard input into messages: each is a line, or comes under a `Content-Length` header."""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

MESSAGE_BYTES = 16 << 20  # on every transport; a memory of 1 MiB can take six as JSON
TOO_LARGE = f"The request is over the limit of {MESSAGE_BYTES >> 20} MiB. Send it in several calls."

_CHUNK_BYTES = 1 << 16
_LENGTH = re.compile(rb"content-length:\s*(\d{1,18})\s*", re.IGNORECASE)
_HEADER = re.compile(rb"content-[a-z]+:", re.IGNORECASE)


class Oversized(NamedTuple):
    """The two ends of a message that was over the limit. The rest was dropped as it came."""

    head: bytes
    tail: bytes


def next_message(stream: BinaryIO, *, with_headers: bool) -> bytes | Oversized:
    """Read one message, which is empty at the end of the input."""
    message, length = _gather(_line(stream)), None
    while with_headers and isinstance(message, bytes) and _HEADER.match(message):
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


def _gather(chunks: Iterator[bytes]) -> bytes | Oversized:
    kept, size = [], 0
    for chunk in chunks:
        kept.append(chunk)
        size += len(chunk.removesuffix(b"\n"))
        if size > MESSAGE_BYTES:
            del kept[1:-2]
    if size > MESSAGE_BYTES:
        return Oversized(kept[0], b"".join(kept[-2:]))
    return b"".join(kept)
