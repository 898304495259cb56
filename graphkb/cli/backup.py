"""`graphkb backup`, `graphkb restore` and `graphkb migrate`."""

from typing import get_args

import click

from graphkb.cli import render
from graphkb.cli.settings import Settings, with_settings
from graphkb.transfer import backup as journals

_replace = click.option("--force", is_flag=True, help="Replace a journal that is not empty. The old one is kept aside.")


@click.command(short_help="Write the whole store into one file.")
@click.argument("file")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@with_settings
def backup(settings: Settings, file: str, force: bool) -> None:
    """Write every project, with its history and the store's settings, into one verified file.

    The store may be in use meanwhile. Secrets are left out.
    """
    settings.run(lambda workspace: journals.backup(workspace, file, force=force))


@click.command(short_help="Make a store from a backup.")
@click.argument("file")
@_replace
@with_settings
def restore(settings: Settings, file: str, force: bool) -> None:
    """Verify a backup, and make it the store's journal, or the team's if GRAPHKB_JOURNAL is set."""
    render.show(journals.restore(settings.store, file, force=force), as_json=settings.json)


@click.command(short_help="Move the journal into PostgreSQL, or back.")
@click.option("--to", required=True, type=click.Choice(get_args(journals.Place)))
@_replace
@with_settings
def migrate(settings: Settings, to: journals.Place, force: bool) -> None:
    """Copy the store's journal, with all its history, into the database that GRAPHKB_JOURNAL names, or back."""
    render.show(journals.migrate(settings.store, to, force=force), as_json=settings.json)
