"""Copying a whole journal: into a backup, out of one, and between a store's folder and PostgreSQL."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from graphkb import config
from graphkb.errors import InvalidArgument, StorageError
from graphkb.files import whole_file
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store import preferences, replacing
from graphkb.store.components import JOURNAL_FILE
from graphkb.store.disk.cache import Cache
from graphkb.transfer import backup_file

_SETTINGS = preferences.FILE_NAME

Place = Literal["postgres", "local"]


class BackedUp(Result):
    path: str
    changes: int
    bytes: int


class Installed(Result):
    journal: str  # where it now is
    changes: int
    kept: str = ""  # the folder that holds what was replaced
    note: str = ""


def backup(workspace: Workspace, file: str | os.PathLike[str], *, force: bool = False) -> BackedUp:
    """Back up every project and owner with all history, and the store's settings, but not its secrets."""
    store, target = workspace.store, workspace.path(os.fspath(file))
    with _files("The backup"):
        _check_target(store.path, target, force)
        with store.cache.scratch() as folder:
            store.journal.copy_to(copy := folder / JOURNAL_FILE)
            changes = replacing.verify(copy)
            members = {JOURNAL_FILE: copy}
            if (store.path / _SETTINGS).is_file():
                members[_SETTINGS] = shutil.copyfile(store.path / _SETTINGS, folder / _SETTINGS)
                replacing.turn_sync_off(folder)  # a backup can also be unzipped into a store
            whole_file.make_folder(target.parent)
            backup_file.write(target, members)
        return BackedUp(path=str(target), changes=changes, bytes=target.stat().st_size)


def restore(store: str | os.PathLike[str] | None, file: str | os.PathLike[str], *, force: bool = False) -> Installed:
    """Restore a backup, into the team's journal if one is set. It does not open the store, which may be damaged."""
    folder, source, url = config.store_path(store), config.user_path(file), config.journal_url()
    with _files("Restoring"):
        backup_file.check(source)
        with replacing.replacement(folder, force=force, is_restore=True) as new:
            if not backup_file.extract(source, JOURNAL_FILE, new.file):
                raise InvalidArgument(f"{source} holds no journal that this graphkb knows. Upgrade graphkb.")
            has_settings = backup_file.extract(source, _SETTINGS, settings := new.file.with_name(_SETTINGS))
            replacing.turn_sync_off(settings.parent)
            journal = new.into_team(url) if url else new.into_store()
            note = _restore_settings(new, settings, folder / _SETTINGS, force) if has_settings else ""
            note = f"{note} {_about_sync(folder)}".strip()
            return Installed(journal=journal, changes=new.changes, kept=str(new.kept or ""), note=note)


def migrate(store: str | os.PathLike[str] | None, to: Place, *, force: bool = False) -> Installed:
    """Copy the journal into PostgreSQL or out of it. The source is left as it is."""
    folder, url = config.store_path(store), config.journal_url()
    if not url:
        raise InvalidArgument("Set GRAPHKB_JOURNAL to the database, as postgresql://USER:PASSWORD@HOST/DATABASE.")
    with _files("Moving the journal"), replacing.replacement(folder, force=force) as new:
        if to == "postgres":
            replacing.copy_local(folder, new.file)
            journal, step = new.into_team(url), "Set GRAPHKB_JOURNAL"
        else:
            replacing.copy_team(url, new.file)
            journal, step = new.into_store(), "Unset GRAPHKB_JOURNAL"
        note = f"{step} for every server and restart it. Later writes to the old journal are not copied."
        return Installed(journal=journal, changes=new.changes, kept=str(new.kept or ""), note=note)


def _check_target(store: Path, target: Path, force: bool) -> None:
    is_stores = target.parent == store and target.name.lower().startswith(
        (JOURNAL_FILE, _SETTINGS, preferences.SECRETS_FILE_NAME)
    )
    if is_stores or target.is_relative_to(Cache(store).root):
        raise InvalidArgument(f"{target} belongs to the store itself. Give a file outside it.")
    if target.exists() and not target.is_file():
        raise InvalidArgument(f"{target} is not a file. Give the backup's own name, such as graphkb-backup.zip.")
    if target.exists() and target.stat().st_size and not force:
        raise InvalidArgument(f"{target} exists. Give another name, or add --force to replace it.")


def _restore_settings(new: replacing.Replacement, settings: Path, target: Path, force: bool) -> str:
    if target.exists() and target.read_bytes() != settings.read_bytes():
        if not force:
            return f"{target} was left as it is. The backup's {_SETTINGS} differs; unzip reads it."
        new.keep(target)
    shutil.move(settings, target)
    return ""


def _about_sync(store: Path) -> str:
    with suppress(InvalidArgument):  # the journal is restored all the same, and the next call reports the settings
        if preferences.read(store).sync_bucket:
            return f"Sync is off, so that the store stays as it was restored. {replacing.SYNC_ADVICE}"
    return ""


@contextmanager
def _files(doing: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"{doing} failed: {error}. Check free disk space and permissions, then retry.") from error
