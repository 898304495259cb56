"""Setting up from end to end: the clients' files, the imports, and what to do next."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from graphkb import config, knowledge_base
from graphkb.assistants import clients, discovery
from graphkb.assistants.clients import Client
from graphkb.assistants.connect import Choices, FileChange, connect
from graphkb.errors import Error, InvalidArgument, NotFound
from graphkb.operations.results import Result
from graphkb.store.index.index import Progress
from graphkb.transfer.imports import Imported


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


def checked_store(given: str) -> Path:
    path = config.store_path(given)
    if not os.path.isdir(nearest := next(filter(os.path.exists, (path, *path.parents)), path)):
        raise InvalidArgument(f"{nearest} is a file. Give a folder for the store.")
    return path


def checked_old_store(given: str) -> Path:
    if not os.path.exists(path := config.user_path(given)):
        raise NotFound(f"There is nothing to import at {path}. Give an old server's file or folder.")
    return path


def checked_vault(given: str) -> Path:
    if not os.path.isdir(path := config.user_path(given)):
        raise NotFound(f"There is no folder at {path}. Give the folder of an Obsidian vault.")
    return path


def unused_vaults(folder: Path, user_wide: bool) -> list[Path]:
    own = discovery.own_entries(folder, user_wide)
    return [] if any(entry.vault() for entry in own) else discovery.vaults(folder)


def require_project_folder(folder: Path, chosen: Sequence[Client]) -> None:
    if any(client.project for client in chosen) and Path.home().resolve().is_relative_to(folder):
        raise InvalidArgument(
            f"{folder} is your home folder or lies above it. Run graphkb init in a project's folder, or pass --user."
        )


def set_up(
    choices: Choices,
    to_import: Sequence[Path],
    old_stores: Sequence[Path],
    vaults: Sequence[Path],
    progress: Progress | None = None,
) -> SetUp:
    """Connect the clients and import. The old stores and vaults that are not taken up are offered in the notes."""
    done = connect(choices)
    served = next((each for each in done.settings.values() if "store" in each), {}) | dict(choices.given)
    old_stores = [path for path in old_stores if not {path, path.parent} & set(to_import)]
    vaults = [] if choices.vault else vaults
    return SetUp(
        dry_run=choices.dry_run,
        folder=str(choices.folder),
        clients=[client.name for client in choices.clients],
        settings=done.settings,
        files=done.files,
        imports=[_import(path, choices, served, progress) for path in to_import],
        vault=str(choices.vault or ""),
        old_stores=list(map(str, old_stores)),
        vaults=list(map(str, vaults)),
        notes=[
            *done.notes,
            *_next_steps(choices, done.files),
            *_for_commands(served),
            *_offers(choices, old_stores, vaults),
        ],
    )


def _import(path: Path, choices: Choices, served: dict[str, str], progress: Progress | None) -> OldStoreImport:
    """Import into the server's store and as its agent. The project is global unless one is named."""
    if choices.dry_run:
        return OldStoreImport(path=str(path))
    try:
        store, agent = served.get("store"), served.get("agent")
        project = config.named_project(choices.given.get("project"))
        # The server makes the vectors, so that setting up does not wait for the model.
        with knowledge_base.open(store, project, agent=agent, progress=progress, wait_for_vectors=False) as kb:
            return OldStoreImport(path=str(path), result=kb.import_store(path))
    except (Error, OSError) as error:
        return OldStoreImport(path=str(path), problem=str(error))


def _next_steps(choices: Choices, files: Sequence[FileChange]) -> Iterator[str]:
    if not choices.dry_run and any(file.action in ("created", "updated") for file in files):
        yield "Restart each client, and approve the server and the hook if it asks."
        yield from filter(None, (client.advice for client in choices.clients))
        if not choices.user_wide and any(client.project for client in choices.clients):
            yield "The server entries and hooks hold this machine's paths. Keep them out of a shared repository."
        if config.journal_url():
            yield "GRAPHKB_JOURNAL is not written. Add it to each entry's env, and set it where the client is started."


def _for_commands(served: dict[str, str]) -> Iterator[str]:
    with suppress(InvalidArgument):  # only the client may be able to expand it
        if (store := served.get("store")) and config.store_path(store) != config.store_path():
            yield f"Commands in a shell use another store. To use this one there, set GRAPHKB_STORE to {store}"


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
