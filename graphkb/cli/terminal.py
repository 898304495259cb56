"""The terminal: its encoding, and progress bars."""

import codecs
import io
import os
import re
import sys
import time
from typing import TYPE_CHECKING

from graphkb.errors import InvalidArgument
from graphkb.files.text import decode
from graphkb.model.limits import FILE_BYTES

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_QUIET_SECONDS = 0.3
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_natively_unicode = True


def use_unicode() -> None:
    """Make the output UTF-8 whatever the locale says, since stored text may be in any script."""
    global _natively_unicode
    _natively_unicode = codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def is_natively_unicode() -> bool:
    """Tell whether the output was UTF-8 to begin with. If not, whoever reads it may not expect that."""
    return _natively_unicode


def argument(value: str) -> str:
    """Read an argument as UTF-8 if it is valid as that, even where the locale has another encoding."""
    try:
        return os.fsencode(value).decode()
    except UnicodeError:
        return value


def piped(wanted: str) -> str:
    """Read standard input, in whatever encoding it comes."""
    if len(data := sys.stdin.buffer.read(FILE_BYTES + 1)) > FILE_BYTES:
        raise InvalidArgument("Standard input is over the limit of 50 MiB for a file. Split it.")
    if (given := decode(data)) is None:
        raise InvalidArgument(f"Standard input is not text. Pipe in {wanted}.")
    return given


def printable(text: str) -> str:
    """Escape control characters, so that stored text cannot send escape sequences to the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n"))


class ProgressBars:
    """Draws on standard error, if that is a terminal and the work lasts long enough to need it."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._display: Progress | None = None
        self._tasks: dict[str, TaskID] = {}

    def __call__(self, doing: str, done: int, total: int) -> None:
        if self._display is None:
            if not sys.stderr.isatty() or (time.monotonic() - self._start < _QUIET_SECONDS and total > 1):
                return
            from rich import console, progress

            columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
            self._display = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
            self._display.start()
        if doing not in self._tasks:
            self._tasks[doing] = self._display.add_task(doing)
        self._display.update(self._tasks[doing], completed=done, total=total)

    def close(self) -> None:
        """Take the bars off the screen. More work draws new ones."""
        if self._display:
            self._display.stop()
        self._display, self._tasks = None, {}
