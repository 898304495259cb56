"""The key without which a purge's fingerprint of a short text confirms no guess.

It is this account's own, and lies outside every store, so no journal, bucket, backup or export holds it.
"""

import secrets
from pathlib import Path

from platformdirs import user_state_path

from graphkb.files import whole_file
from graphkb.store.disk.locks import Lock


def read() -> bytes:
    """Return the key, or nothing if no purge has needed one yet."""
    try:
        return path().read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""


def read_or_make() -> bytes:
    path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with Lock(path().with_suffix(".lock")):
        if not read():
            with whole_file.draft(path()) as draft:
                draft.write_bytes(secrets.token_bytes(32))
        return read()


def path() -> Path:
    # Under the name graphkb, this would be the default store's own folder on macOS and Windows.
    return user_state_path("graphkb-keys", appauthor=False) / "purge.key"
