"""Standard input on which a message may be a line, or come under a `Content-Length` header."""

import io
import re
from typing import BinaryIO

_LENGTH = re.compile(rb"content-length:\s*(\d{1,9})\s*", re.IGNORECASE)
_HEADER = re.compile(rb"content-[a-z]+:", re.IGNORECASE)


class Messages(io.TextIOBase):
    """Gives each message as one line."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line, length = self._stream.readline(), None
        while _HEADER.match(line):
            length = int(found[1]) if (found := _LENGTH.fullmatch(line)) else length
            line = self._stream.readline()
        return (line if length is None else self._stream.read(length)).decode(errors="replace")
