"""What `init` and `sync setup` ask on a terminal. Enter alone never imports, exports or touches a user-wide file."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TypeVar

import click

from graphkb.assistants import clients
from graphkb.assistants.clients import Client
from graphkb.cli import terminal
from graphkb.errors import Error
from graphkb.store.preferences import Preferences

T = TypeVar("T")

_BUCKET = {
    "bucket": "Bucket",
    "endpoint_url": "Address of the service (- for Amazon S3)",
    "region": "Region (- for none)",
    "prefix": "Folder in the bucket",
}
_KEYS = {"access_key": "Access key", "secret_key": "Secret key"}


def user_wide() -> bool:
    return click.confirm("Set up for all your projects, in user-wide files, instead of this folder alone?")


def which_clients(folder: Path, is_user_wide: bool) -> list[Client]:
    click.echo(f"Clients: {', '.join(clients.NAMES)}. claude-desktop has only a user-wide file.")
    usual = ", ".join(client.name for client in clients.chosen(folder, (), is_user_wide))
    return _ask("Which should be set up?", usual, lambda answer: clients.chosen(folder, [answer], is_user_wide))


def store(usual: Path, check: Callable[[str], Path]) -> Path | None:
    """Ask for the store. None means the usual one, so that an entry with a store of its own keeps it."""
    answer = _ask("Where should the store live?", str(usual), check)
    return None if answer == usual else answer


def imports(found: Sequence[Path]) -> list[Path]:
    return [path for path in found if click.confirm(terminal.printable(f"Import the old memory store {path}?"))]


def vault(found: Sequence[Path]) -> Path | None:
    question = "Export automatically to the Obsidian vault {}?"
    return next((path for path in found if click.confirm(terminal.printable(question.format(path)))), None)


def bucket(known: Preferences, given: Collection[str]) -> dict[str, str]:
    """Ask for the settings that were not given, and for any new keys."""
    answers = {}
    for name in (each for each in _BUCKET if each not in given):
        default = getattr(known, f"sync_{name}") or (None if name == "bucket" else "-")
        answer = click.prompt(_BUCKET[name], default, err=True).strip()
        answers[name] = "" if answer == "-" else answer
    for name, question in _KEYS.items():
        hint = "to keep the present one" if getattr(known, f"sync_{name}") else "for AWS's own settings"
        if key := click.prompt(f"{question} (empty {hint})", "", hide_input=True, show_default=False, err=True):
            answers[name] = key
    return answers


def _ask(question: str, default: str, read: Callable[[str], T]) -> T:
    while True:
        try:
            return read(click.prompt(question, default, prompt_suffix=" ").strip() or default)
        except Error as error:
            click.echo(terminal.printable(str(error)))
