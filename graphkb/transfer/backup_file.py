"""A backup: a zip file whose comment, at its very end, holds the SHA-256 of every byte before it."""

import hashlib
import os
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from graphkb.errors import InvalidArgument, NotFound, StorageError
from graphkb.files import whole_file
from graphkb.model.limits import FILE_BYTES

_LABEL = b"graphkb backup sha256:"
_DIGITS = 64
_BLOCK = 1 << 20


def write(path: Path, members: Mapping[str, Path]) -> None:
    """Write a backup, which appears whole, on disk and read back, or not at all. Only its owner can read it."""
    with whole_file.draft(path) as partial:
        with partial.open("w+b") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                archive.comment = _LABEL + bytes(_DIGITS)
                for member, source in members.items():
                    archive.write(source, member)
            digest = _digest(file)
            file.seek(-_DIGITS, os.SEEK_END)
            file.write(digest)
        whole_file.sync(partial)
        with zipfile.ZipFile(partial) as archive:
            if archive.testzip():
                raise StorageError(f"The backup does not read back as it was written. Check the disk of {path}.")


def check(path: Path) -> None:
    if not os.path.isfile(path):
        raise NotFound(f"There is no file at {path}. Give a file that graphkb backup wrote.")
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(_LABEL) - _DIGITS, 0))
        if not (ending := file.read()).startswith(_LABEL):
            raise _refused(path, "it is cut short, or is not a graphkb backup")
        if ending != _LABEL + _digest(file):
            raise _refused(path, "it fails its checksum")


def extract(path: Path, member: str, target: Path) -> bool:
    """Unpack a member, and tell whether the backup has it."""
    try:
        with zipfile.ZipFile(path) as archive:
            if member not in archive.namelist():
                return False
            _check_member(path, archive.getinfo(member), target.parent)
            target.touch(mode=0o600)
            with archive.open(member) as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy, _BLOCK)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise _refused(path, str(error)) from error
    return True


def _check_member(path: Path, member: zipfile.ZipInfo, folder: Path) -> None:
    """Refuse what would unpack too large, which is never more than it declares. Only the journal may be large."""
    name, size = member.filename, member.file_size
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack in memory
        raise _refused(path, f"its {name} is not packed as graphkb packs it")
    if name.endswith(".json") and size > FILE_BYTES:
        raise _refused(path, f"its {name} is over the limit of 50 MiB for a file")
    if size > (free := shutil.disk_usage(folder).free):
        raise StorageError(
            f"{path} unpacks to {size:,} bytes, and the store's disk has {free:,} free. "
            "Nothing was changed. Make room, or restore it to another disk."
        )


def _digest(file: IO[bytes]) -> bytes:
    left, digest = file.seek(0, os.SEEK_END) - _DIGITS, hashlib.sha256()
    file.seek(0)
    while left > 0 and (block := file.read(min(left, _BLOCK))):
        digest.update(block)
        left -= len(block)
    return digest.hexdigest().encode()


def _refused(path: Path, cause: str) -> InvalidArgument:
    return InvalidArgument(f"{path} cannot be restored: {cause}. Nothing was changed. Use another backup.")
