"""Asks for a secret on a terminal. A password prompt would keep only the first line of a pasted key."""

import os
import select
import sys

import click

_PAUSE_SECONDS = 0.3  # the lines of a paste follow each other faster
_ENDS = (b"\n", b"\r", b"\x04")
_ERASERS = "\x7f\b"
_KILL = "\x15"


def ask(question: str) -> str:
    """Read, unseen, everything up to an Enter that nothing follows at once."""
    if sys.platform == "win32":
        return str(click.prompt(f"{question} (one line; pipe in a longer one)", hide_input=True, err=True))
    import termios
    import tty

    terminal, data = sys.stdin.fileno(), b""
    before = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal)
        click.echo(f"{question}: ", nl=False, err=True)
        while not data.endswith(_ENDS) or select.select([terminal], [], [], _PAUSE_SECONDS)[0]:
            data += (more := os.read(terminal, 4096))
            if not more:
                raise click.Abort
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
        click.echo(err=True)
    return _edited(data.rstrip(b"\x04").decode(sys.stdin.encoding, "surrogateescape"))


def _edited(typed: str) -> str:
    kept: list[str] = []
    for key in typed.replace("\r\n", "\n").replace("\r", "\n").rpartition(_KILL)[2]:
        if key in _ERASERS:
            del kept[-1:]
        else:
            kept.append(key)
    return "".join(kept)
