"""The tokens that graphkb makes for its listeners, and where it is safe to print one."""

import hashlib
import os
import secrets
import stat
from pathlib import Path
from typing import Literal, NamedTuple, TextIO

from filelock import FileLock
from platformdirs import user_state_path

from graphkb import config
from graphkb.errors import StorageError
from graphkb.files import whole_file


class Kept(NamedTuple):
    token: str
    file: Path


def fresh() -> str:
    return secrets.token_hex(24)


def kept(listener: Literal["http", "dashboard"], store: str | None) -> Kept:
    """Return the listener's lasting token for a store, made on first use.

    It lies outside the store, so that no copy, backup or repository that holds the store holds it too.
    """
    folder = user_state_path("graphkb-tokens", appauthor=False)
    file = folder / f"{listener}-{hashlib.sha256(bytes(config.store_path(store))).hexdigest()[:12]}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / ".lock", timeout=10):
            if not (file.exists() and file.read_bytes().strip()):
                (folder / ".gitignore").write_bytes(b"*\n")  # some people keep their whole home in git
                with whole_file.draft(file) as draft:
                    draft.write_bytes(fresh().encode())
            return Kept(file.read_text(encoding="utf-8-sig").strip(), file)
    except (OSError, UnicodeError) as error:
        raise StorageError(
            f"Cannot keep a token in {file}: {error}. Delete that file, or make its folder writable."
        ) from error


def is_read_by_others(output: TextIO) -> bool:
    """Tell whether what is printed there goes to the system's log, or to a file that other accounts can open."""
    if os.name != "posix":
        return False
    found = os.fstat(output.fileno())
    if config.setting("JOURNAL_STREAM") == f"{found.st_dev}:{found.st_ino}":  # how systemd marks its journal
        return True
    if not (stat.S_ISREG(found.st_mode) and found.st_mode & (stat.S_IRGRP | stat.S_IROTH)):
        return False
    try:
        folders = Path(f"/dev/fd/{output.fileno()}").resolve().parents
        return all(folder.stat().st_mode & (stat.S_IXGRP | stat.S_IXOTH) for folder in folders)
    except OSError:  # another account opened the log, in a folder that this one may not enter
        return True
