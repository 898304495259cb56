"""Shows that a folder's journal is open, so that nothing replaces it meanwhile.

The lock is on the folder itself, since the journal may be damaged and the cache deleted. Windows needs none: it does
not let an open file be moved.
"""

import os
import sys
import time
import weakref
from collections.abc import Callable
from pathlib import Path


class FolderLock:
    """Raises TimeoutError if it cannot be had. The system releases it when the process ends."""

    def __init__(self, folder: Path, *, alone: bool, seconds: float) -> None:
        self.close: Callable[[], object] = lambda: None
        if sys.platform == "win32":
            return
        descriptor = os.open(folder, os.O_RDONLY)
        self.close = weakref.finalize(self, os.close, descriptor)
        deadline = time.monotonic() + seconds
        while not _try(descriptor, alone):
            if time.monotonic() > deadline:
                self.close()
                raise TimeoutError(f"another process is using {folder}")
            time.sleep(0.02)


def _try(descriptor: int, alone: bool) -> bool:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(descriptor, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError:
            if alone:  # a file system without such locks can still be read and written
                raise
    return True
