"""The commands that look after a store: its status, health, backups and settings."""

import json
import sys
from typing import get_args

import click

from graphkb import knowledge_base
from graphkb.cli import terminal
from graphkb.cli.settings import Settings, with_settings
from graphkb.errors import InvalidArgument
from graphkb.knowledge_base import KnowledgeBase
from graphkb.topics.settings import TopicSettings
from graphkb.transfer.backup import Place

_replace = click.option("--force", is_flag=True, help="Replace a journal that is not empty. The old one is kept aside.")


@click.command()
@with_settings
def status(settings: Settings) -> None:
    """Show where the store is and what it holds."""
    settings.run(KnowledgeBase.status)


@click.command(short_help="Check every part of the store.")
@click.option("--salvage", metavar="DIR", help="Make a new store there of what a damaged journal still holds.")
@click.option("--reset-clock", is_flag=True, help="Set the store's time back to this machine's clock.")
@with_settings
def doctor(settings: Settings, salvage: str | None, reset_clock: bool) -> None:
    """Check every part of the store, and say how to mend what is wrong. Exits with 1 if anything is."""
    if salvage:
        settings.show(knowledge_base.salvage(settings.store, salvage))
        return
    health = knowledge_base.doctor(settings.store, settings.project, agent=settings.agent, reset_clock=reset_clock)
    settings.show(health)
    if not health.ok:
        sys.exit(1)


@click.command()
@with_settings
def reindex(settings: Settings) -> None:
    """Build the search index and the graph again from the journal."""
    settings.run(KnowledgeBase.reindex)


@click.command(short_help="Write the whole store into one file.")
@click.argument("file")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@with_settings
def backup(settings: Settings, file: str, force: bool) -> None:
    """Write every project, with its history and the store's settings, into one verified file.

    The store may be in use meanwhile. Secrets are left out.
    """
    settings.run(lambda kb: kb.backup(file, force=force))


@click.command(short_help="Make a store from a backup.")
@click.argument("file")
@_replace
@with_settings
def restore(settings: Settings, file: str, force: bool) -> None:
    """Verify a backup, and make it the store's journal, or the team's if GRAPHKB_JOURNAL is set."""
    settings.show(knowledge_base.restore(settings.store, file, force=force))


@click.command(short_help="Move the journal into PostgreSQL, or back.")
@click.option("--to", required=True, type=click.Choice(get_args(Place)))
@_replace
@with_settings
def migrate(settings: Settings, to: Place, force: bool) -> None:
    """Copy the store's journal, with all its history, into the database that GRAPHKB_JOURNAL names, or back."""
    settings.show(knowledge_base.migrate(settings.store, to, force=force))


@click.command(short_help="Let assistants use a folder, or list those that they may.")
@click.argument("folder", metavar="[DIR]", required=False)
@click.option("--drop", is_flag=True, help="Take the folder off the list.")
@with_settings
def allow(settings: Settings, folder: str | None, drop: bool) -> None:
    """Let assistants' tools read and write in a folder outside the project. Without DIR, list such folders.

    It holds for every server of this store, from its next call on.
    """
    settings.run(lambda kb: kb.allow(folder, drop=drop))


@click.command(short_help="Show or set the store's settings.")
@click.argument("key", required=False)
@click.argument("value", required=False)
@click.option("--set", "ask", is_flag=True, help="Ask for the value unseen, or read it from standard input.")
@click.option("--unset", is_flag=True, help="Go back to the default.")
@with_settings
def config(settings: Settings, key: str | None, value: str | None, ask: bool, unset: bool) -> None:
    """Show the store's settings, or set one. Secrets are masked, and kept where only you can read them."""
    ways = [value is not None, ask, unset].count(True)
    if ways > 1 or (ways and key is None):
        raise InvalidArgument("Give a KEY, and with it at most one of VALUE, --set and --unset.")
    if key:
        TopicSettings.require_known(key)
    if ask:
        is_typed = sys.stdin.isatty()
        value = click.prompt(key or "", hide_input=True, err=True) if is_typed else terminal.piped("the value")
    with settings.opened() as kb:
        chosen = kb.config(**{key: value}) if key and ways else kb.config()
    shown = {name: each for name, each in chosen.items() if key in (None, name)}
    if settings.json:
        click.echo(json.dumps(shown))
        return
    for name, each in shown.items():
        written = terminal.printable(each) if isinstance(each, str) else json.dumps(each)
        click.echo(written if key else f"{name:28}{written}".rstrip())
