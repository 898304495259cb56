"""What `graphkb init` asks on a terminal. Enter alone never imports, exports or touches a user-wide file."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import click

from graphkb.cli import terminal
from graphkb.errors import Error
from graphkb.operations.setup import clients
from graphkb.operations.setup.clients import Client

T = TypeVar("T")


def user_wide() -> bool:
    return click.confirm("Set up for all your projects, in user-wide files, instead of this folder alone?")


def which_clients(folder: Path, is_user_wide: bool) -> list[Client]:
    click.echo(f"Clients: {', '.join(clients.NAMES)}. claude-desktop has only a user-wide file.")
    usual = ", ".join(client.name for client in clients.chosen(folder, (), is_user_wide))
    return _ask("Which should be set up?", usual, lambda answer: clients.chosen(folder, [answer], is_user_wide))


def store(usual: Path, check: Callable[[str], Path]) -> Path | None:
    """None if the usual one will do, so that an entry with a store of its own keeps it."""
    answer = _ask("Where should the store live?", str(usual), check)
    return None if answer == usual else answer


def imports(found: Sequence[Path]) -> list[Path]:
    return [path for path in found if click.confirm(terminal.printable(f"Import the old memory store {path}?"))]


def vault(found: Sequence[Path]) -> Path | None:
    question = "Export automatically to the Obsidian vault {}?"
    return next((path for path in found if click.confirm(terminal.printable(question.format(path)))), None)


def _ask(question: str, default: str, read: Callable[[str], T]) -> T:
    while True:
        try:
            return read(click.prompt(question, default, prompt_suffix=" ").strip() or default)
        except Error as error:
            click.echo(terminal.printable(str(error)))
