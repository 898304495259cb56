"""A few bytes in the cache that are read and overwritten at almost every call. One that is damaged counts as absent."""

import os
import zlib
from io import FileIO
from pathlib import Path

_SIZE = 64


def read(path: Path) -> list[str]:
    try:
        with FileIO(path) as file:
            data = file.read(_SIZE)
    except OSError:
        return []
    return data[8:].decode().split() if data and data == _sealed(data[8:]) else []


def write(path: Path, *words: object, durably: bool = False) -> bool:
    """Overwrite the file in place and at one size, which a full disk allows too. Tell whether that worked."""
    try:
        with FileIO(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            file.write(_sealed(f" {' '.join(map(str, words))}".encode().ljust(_SIZE - 8)))
            if durably:
                os.fsync(file)
    except OSError:
        return False
    return True


def _sealed(body: bytes) -> bytes:
    return b"%08x%s" % (zlib.crc32(body), body)
