"""Writes an export into a folder: privately, never over the user's files, and so that it can be killed at any point.

A file is put on the folder's record before it is written, and taken off only after it is removed.
"""

import hashlib
import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from graphkb.errors import InvalidArgument
from graphkb.files import export_record, text, whole_file
from graphkb.files.export_record import Files
from graphkb.operations.workspace import Workspace
from graphkb.text.phrasing import listing
from graphkb.transfer import unrecorded

_ABSENT, _NO_FILE = "absent", "no file"  # in place of a digest
_EMPTY = text.digest(b"")  # what a power cut can leave of a page

Folder = str | os.PathLike[str]


class Export(NamedTuple):
    name: str  # exports of different names share a folder without removing each other's files
    files: Mapping[str, str]
    shapes: Iterable[unrecorded.Shape] = ()  # of the files that it once wrote without a record
    covers: tuple[str, ...] = ("",)  # an earlier file that is not among `files` is obsolete if its path begins so
    expendable: Collection[str] = ()  # digests of files that may be replaced, whoever wrote them
    originals: Collection[str] = ()  # files that are the user's, even if they equal the export's


class Mirrored(NamedTuple):
    root: Path
    written: int
    removed: int
    notes: list[str]


def mirror(workspace: Workspace, folder: Folder, export: Export) -> Mirrored:
    """Bring the export's files up to date, and remove those that it no longer needs."""
    with _opened(workspace, folder) as root:
        is_inside = cache(lambda parent: _is_inside(workspace, root, parent))
        if outside := next((name for name in export.files if not is_inside(os.path.split(name)[0])), None):
            raise InvalidArgument(
                f"{(root / outside).parent} is a link to a place outside the folder, or is not for tools to use. "
                "Remove it, or choose another folder."
            )
        record = export_record.load(root)
        if is_first := export.name not in record:
            record[export.name] = _taken_over(workspace, root, export, record)
        earlier = {name: each for name, each in record[export.name].items() if is_inside(os.path.split(name)[0])}
        whole_file.sweep(root / name for name in (*earlier, export_record.FILE_NAME))
        # Removing comes first: to some file systems an old name and a new one that differ in case are one file.
        unneeded = [name for name in earlier if name not in export.files and name.startswith(export.covers)]
        removed, edited = _remove(root, {name: earlier.pop(name) for name in unneeded})
        record[export.name] = earlier
        spared = _write(workspace, root, export, record)
        if is_first:
            _make_private(root, record[export.name])
    return Mirrored(root, len(export.files) - len(spared), removed, _notes(spared, edited))


def stream(
    workspace: Workspace, folder: Folder, name: str, pieces: Iterable[bytes], looks_ours: Callable[[bytes], bool]
) -> Path:
    """Write one large file, which takes the place of an earlier one only when it is complete.

    `looks_ours` judges by its start a file that is not on the record.
    """
    with _opened(workspace, folder) as root:
        path, record = root / name, export_record.load(root)
        before = _digest(path, is_large=True)
        is_free = before in (_ABSENT, *record.get(name, {}).get(name, ()))
        if not is_free and name not in record and before != _NO_FILE:
            with path.open("rb") as existing:
                is_free = looks_ours(existing.read(4096))
        if not is_free:
            raise InvalidArgument(
                f"{path} was edited or is not graphkb's, so it is not replaced. Move it, or choose another folder."
            )
        whole_file.sweep([path, root / export_record.FILE_NAME])
        with whole_file.draft(path) as draft:
            with draft.open("wb") as file:
                file.writelines(pieces)
            after = _digest(draft, is_large=True)
            export_record.save(root, record | {name: {name: [before, after]}})
        export_record.save(root, record | {name: {name: [after]}})
    return path


def checked(workspace: Workspace, folder: Folder) -> Path:
    if not os.fspath(folder).strip():
        raise InvalidArgument("The folder's path is blank. Give a folder.")
    return workspace.path(os.fspath(folder))


@contextmanager
def _opened(workspace: Workspace, folder: Folder) -> Iterator[Path]:
    root = checked(workspace, folder)
    try:
        with workspace.store.cache.lock(f"export-{text.digest(os.fsencode(root))}"):
            whole_file.make_folder(root)
            yield root
    except OSError as error:
        raise InvalidArgument(
            f"{error.filename2 or error.filename or root} cannot be written: {error.strerror}. "
            "Give a folder you can write to."
        ) from error


def _is_inside(workspace: Workspace, root: Path, parent: str) -> bool:
    return Path(os.path.realpath(root / parent)).is_relative_to(root) and workspace.may_reach(root / parent)


def _taken_over(workspace: Workspace, root: Path, export: Export, record: dict[str, Files]) -> Files:
    """Find what an earlier graphkb exported here, before this export had a record."""
    listed = {name for files in record.values() for name in files}
    names = unrecorded.find(workspace, root, export.shapes)
    recognised = {name: [_digest(root / name)] for name in names if name not in listed}
    if export.name in ("markdown", "hyperkb"):  # the two that kept a record
        return recognised | record.pop(export_record.UNNAMED, {})
    return recognised


def _is_ours(export: Export, name: str, found: str, wanted: str, recorded: Files) -> bool:
    if found == _ABSENT or found in export.expendable:
        return True
    if name in recorded:
        return found in (*recorded[name], wanted, _EMPTY)
    return found == wanted and name not in export.originals


def _remove(root: Path, obsolete: Files) -> tuple[int, list[str]]:
    """Return how many were removed, and those that stay because they are edited."""
    removed, edited = 0, []
    for name, digests in obsolete.items():
        if (found := _digest(root / name)) == _ABSENT:
            continue
        if found not in (*digests, _EMPTY):
            edited.append(name)
            continue
        (root / name).unlink()
        removed += 1
        for parent in list(Path(name).parents)[:-1]:
            with suppress(OSError):  # it is not empty
                (root / parent).rmdir()
    return removed, edited


def _write(workspace: Workspace, root: Path, export: Export, record: dict[str, Files]) -> list[str]:
    """Write the files that differ, keeping the record true throughout. Return those that are the user's."""
    wanted = {name: text.digest(content.encode()) for name, content in export.files.items()}
    found = {name: _digest(root / name) for name in wanted}
    recorded = {name: files.pop(name) for files in record.values() for name in files.keys() & wanted.keys()}
    ours = {name: digest for name, digest in wanted.items() if _is_ours(export, name, found[name], digest, recorded)}
    record[export.name] |= {name: sorted({found[name], digest} - {_ABSENT}) for name, digest in ours.items()}
    export_record.save(root, record)
    for number, (name, digest) in enumerate(ours.items(), 1):
        if found[name] != digest:  # leaving the rest alone spares whatever syncs the folder
            whole_file.write(root / name, export.files[name].encode(), durable=False)
        workspace.report("Exporting", number, len(ours))
    record[export.name] |= {name: [digest] for name, digest in ours.items()}
    export_record.save(root, record)
    return [name for name in wanted if name not in ours]


def _make_private(root: Path, names: Collection[str]) -> None:
    """Close what an earlier graphkb left open to other accounts. Even a page's name tells what a memory says."""
    files = {root / name for name in (*names, export_record.FILE_NAME)}
    folders = {root / parent for name in names for parent in Path(name).parents} - {root}
    ours = files | folders
    for path in ours:
        with suppress(OSError):  # some file systems have no modes
            if not path.is_symlink() and (path in files or ours.issuperset(path.iterdir())):
                path.chmod(stat.S_IMODE(path.stat().st_mode) & stat.S_IRWXU)


def _notes(spared: list[str], edited: list[str]) -> list[str]:
    notes = []
    if spared:
        notes.append(
            f"Not overwritten, since they are edited or not graphkb's: {listing(spared)}. "
            "Remove them to get the new ones."
        )
    if edited:
        notes.append(f"No longer in the export, but kept since they are edited: {listing(edited)}.")
    return notes


def _digest(path: Path, *, is_large: bool = False) -> str:
    """Return a file's digest, or say why there is none. graphkb writes no links, so one is the user's."""
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return _NO_FILE
    except (FileNotFoundError, NotADirectoryError):
        return _ABSENT
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() if is_large else text.digest(file.read())
