"""`graphkb init`."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import click

from graphkb import config
from graphkb.assistants import clients, discovery
from graphkb.assistants import init as setup
from graphkb.assistants.connect import Choices
from graphkb.cli import questions, render, terminal
from graphkb.cli.settings import Settings, with_settings


@click.command(short_help="Connect your assistants to the memory.")
@click.option(
    "--client",
    "names",
    multiple=True,
    metavar="C,…",
    help=f"all, or any of {', '.join(clients.NAMES)}.  [default: those found, else all]",
)
@click.option("--user", is_flag=True, help="Write the user-wide files instead of this folder's.")
@click.option("--import", "old", multiple=True, metavar="PATH", help="Import an old store. Repeat it for several.")
@click.option("--obsidian", metavar="DIR", help="Export to this Obsidian vault automatically.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing: take the flags and the defaults.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@with_settings
def init(
    settings: Settings,
    names: tuple[str, ...],
    user: bool,
    old: tuple[str, ...],
    obsidian: str | None,
    yes: bool,
    dry_run: bool,
) -> None:
    """Connect your assistants: write each client's server entry, instructions and start-of-work hook.

    It merges into the files of the current folder, and a second run changes nothing. On a terminal it asks about
    whatever the flags leave open. Exits with 1 if a file or an import failed.
    """
    folder = Path.cwd()
    asking = sys.stdin.isatty() and sys.stdout.isatty() and not (yes or settings.json)
    chosen = clients.chosen(folder, names, user)
    store = setup.checked_store(settings.store) if settings.store else None
    to_import, vault = list(map(setup.checked_old_store, old)), setup.checked_vault(obsidian) if obsidian else None
    given = {"project": settings.project and config.project_name(settings.project)}
    given["agent"] = settings.agent and config.label("agent", settings.agent)

    if asking and not user and any(client.project for client in chosen) and questions.user_wide():
        user, chosen = True, clients.chosen(folder, names, True)
    if asking and not names:
        chosen = questions.which_clients(folder, user)
    if not user:
        setup.require_project_folder(folder, chosen)
    old_stores, vaults = discovery.old_stores(folder), [] if vault else setup.unused_vaults(folder, user)
    if asking:
        store = store or questions.store(discovery.usual_store(folder, user), setup.checked_store)
        to_import, vault = to_import or questions.imports(old_stores), vault or questions.vault(vaults)

    given["store"] = str(store) if store else None
    choices = Choices(folder, chosen, user, {name: value for name, value in given.items() if value}, vault, dry_run)
    with closing(terminal.ProgressBars()) as bars:
        result = setup.set_up(choices, to_import, old_stores, vaults, bars)
    settings.show(result)
    problems = [each.problem for each in result.files] + [each.problem for each in result.imports]
    for problem in filter(None, problems):
        click.echo(f"error: {terminal.printable(problem)}", err=True)
    if any(problems):
        sys.exit(1)


@render.lines.register
def _set_up(result: setup.SetUp) -> Iterator[str]:
    yield render.Heading(f"{'Dry run: would set up' if result.dry_run else 'Set up'} {', '.join(result.clients)}")
    for file in result.files:
        is_planned = result.dry_run and file.action in ("created", "updated")
        action = f"would {file.action.removesuffix('d')}" if is_planned else file.action
        shown = file.path.removeprefix(result.folder + os.sep)
        yield f"  {action:{14 if result.dry_run else 11}}{shown} ({', '.join(file.holds)})"
    for name in ("store", "project", "agent"):
        users: dict[str, list[str]] = {}
        for client, settings in result.settings.items():
            if name in settings:
                users.setdefault(settings[name], []).append(client)
        for value, names in users.items():
            yield f"{name.capitalize():9}{value}" + ("" if names == result.clients else f" ({', '.join(names)})")
    if result.vault:
        yield f"Obsidian {result.vault}"
    for each in result.imports:
        yield render.Heading(
            f"{'From' if each.result else 'Could not import' if each.problem else 'Would import'} {each.path}"
        )
        yield from (f"  {line}" for line in (render.lines(each.result) if each.result else ()))
