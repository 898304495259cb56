"""`graphkb init`."""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from graphkb import config
from graphkb.cli import questions, render, terminal
from graphkb.cli.settings import Settings, json_option, pass_settings, setting_options
from graphkb.errors import Error, InvalidArgument, NotFound
from graphkb.operations.imports import detect
from graphkb.operations.imports.report import Imported
from graphkb.operations.results import Result
from graphkb.operations.setup import clients, discovery
from graphkb.operations.setup.connect import Choices, FileChange, connect
from graphkb.operations.workspace import Workspace


class OldStoreImport(Result):
    path: str
    result: Imported | None = None  # none in a dry run
    problem: str = ""


class SetUp(Result):
    dry_run: bool
    folder: str
    clients: list[str]
    settings: dict[str, dict[str, str]]
    files: list[FileChange]
    imports: list[OldStoreImport]
    vault: str = ""
    old_stores: list[str]  # found, and not imported
    vaults: list[str]  # found, while nothing is exported
    notes: list[str]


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
@setting_options
@json_option
@pass_settings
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
    store = _store(settings.store) if settings.store else None
    to_import, vault = list(map(_old_store, old)), _vault(obsidian) if obsidian else None
    given = {"project": settings.project and config.project_name(settings.project)}
    given["agent"] = settings.agent and config.label("agent", settings.agent)

    if asking and not user and any(client.project for client in chosen) and questions.user_wide():
        user, chosen = True, clients.chosen(folder, names, True)
    if asking and not names:
        chosen = questions.which_clients(folder, user)
    if not user and any(client.project for client in chosen) and Path.home().resolve().is_relative_to(folder):
        raise InvalidArgument(
            f"{folder} is your home folder or lies above it. Run graphkb init in a project's folder, or pass --user."
        )
    old_stores, vaults = discovery.old_stores(folder), [] if vault else _unused_vaults(folder, user)
    if asking:
        store = store or questions.store(discovery.usual_store(folder, user), _store)
        to_import, vault = to_import or questions.imports(old_stores), vault or questions.vault(vaults)

    given["store"] = str(store) if store else None
    choices = Choices(folder, chosen, user, {name: value for name, value in given.items() if value}, vault, dry_run)
    done = connect(choices)
    served = next((each for each in done.settings.values() if "store" in each), {}) | dict(choices.given)
    old_stores = [path for path in old_stores if not {path, path.parent} & set(to_import)]
    vaults = [] if vault else vaults
    result = SetUp(
        dry_run=dry_run,
        folder=str(folder),
        clients=[client.name for client in chosen],
        settings=done.settings,
        files=done.files,
        imports=[_import(path, served, settings.project, dry_run) for path in to_import],
        vault=str(vault or ""),
        old_stores=list(map(str, old_stores)),
        vaults=list(map(str, vaults)),
        notes=[*done.notes, *_next_steps(choices, done.files), *_offers(choices, old_stores, vaults)],
    )
    render.show(result, as_json=settings.json)
    problems = [each.problem for each in result.files] + [each.problem for each in result.imports]
    for problem in filter(None, problems):
        click.echo(f"error: {terminal.printable(problem)}", err=True)
    if any(problems):
        sys.exit(1)


def _store(given: str) -> Path:
    path = config.store_path(given)
    if not os.path.isdir(nearest := next(filter(os.path.exists, (path, *path.parents)), path)):
        raise InvalidArgument(f"{nearest} is a file. Give a folder for the store.")
    return path


def _old_store(given: str) -> Path:
    if not os.path.exists(path := config.user_path(given)):
        raise NotFound(f"There is nothing to import at {path}. Give an old server's file or folder.")
    return path


def _vault(given: str) -> Path:
    if not os.path.isdir(path := config.user_path(given)):
        raise NotFound(f"There is no folder at {path}. Give the folder of an Obsidian vault.")
    return path


def _unused_vaults(folder: Path, user_wide: bool) -> list[Path]:
    own = discovery.own_entries(folder, user_wide)
    return [] if any(entry.vault() for entry in own) else discovery.vaults(folder)


def _import(path: Path, served: dict[str, str], project: str | None, dry_run: bool) -> OldStoreImport:
    """Into the server's store and as its agent. As with `graphkb import`, the project is global unless one is named."""
    if dry_run:
        return OldStoreImport(path=str(path))
    bars = terminal.ProgressBars()
    try:
        caller = config.caller(config.named_project(project), served.get("agent"))
        workspace = Workspace.open(served.get("store"), caller, bars)
        try:
            return OldStoreImport(path=str(path), result=detect.import_store(workspace, path))
        finally:
            bars.clear()
            workspace.store.close()
    except (Error, OSError) as error:
        return OldStoreImport(path=str(path), problem=str(error))


def _next_steps(choices: Choices, files: Sequence[FileChange]) -> Iterator[str]:
    if not choices.dry_run and any(file.action in ("created", "updated") for file in files):
        yield "Restart each client, and approve the server and the hook if it asks."
        yield from filter(None, (client.advice for client in choices.clients))
        if not choices.user_wide and any(client.project for client in choices.clients):
            yield "The server entries and hooks hold this machine's paths. Keep them out of a shared repository."


def _offers(choices: Choices, old_stores: Sequence[Path], vaults: Sequence[Path]) -> Iterator[str]:
    names = [client.name for client in choices.clients]
    start = "graphkb init --user --client" if choices.user_wide else "graphkb init --client"
    again = f"{start} {','.join(names)}"
    for path in old_stores:
        yield f"Found an old memory store. To import it: {again} --import {shlex.quote(str(path))}"
    for path in vaults:
        yield f"Found an Obsidian vault. To export to it automatically: {again} --obsidian {shlex.quote(str(path))}"
    if others := [name for name in clients.NAMES if name not in names]:
        yield f"For other clients: {start} {','.join(others)}"
    if not choices.user_wide:
        yield "For all your projects at once: graphkb init --user"


@render.lines.register
def _set_up(result: SetUp) -> Iterator[str]:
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
