"""The places that hold keys and every owner's rows, which a tool must not be led into."""

import os
from pathlib import Path

from graphkb import config
from graphkb.store.preferences import SECRETS_FILE_NAME

_PROCESSES = Path("/proc")  # each process's environment is a file there
_SETTINGS = ("Library", "AppData")  # hidden in the home by macOS and Windows, without a dot


class Private:
    def __init__(self, store: Path) -> None:
        self._store, self._home = store, config.home()

    def reason(self, path: Path) -> str:
        """Say why no tool may use the path, whatever was allowed. It is empty for an ordinary path."""
        if path.is_relative_to(self._store):
            return "it is inside the store"
        if path.name == SECRETS_FILE_NAME and os.path.isdir(path.with_name("cache")):
            return "it holds the keys of another store"
        if (names := self._from_home(path)) and names[0].startswith("."):
            return "it is among the home folder's hidden files"
        if path.is_relative_to(_PROCESSES):
            return "it belongs to the system"
        return ""

    @staticmethod
    def may_be_private(name: str) -> bool:
        """Tell whether a file may be private for its name alone, in a folder that is not."""
        return name.startswith(".") or name == SECRETS_FILE_NAME

    def holds_home(self, folder: Path) -> bool:
        return self._home.is_relative_to(folder)

    def covers(self, folder: Path, path: Path) -> bool:
        """Tell whether allowing the folder allows the path. The whole home stands only for what shows in it.

        A project's `.github`, or a vault under `Library`, is reached when that project or vault was allowed.
        """
        if not path.is_relative_to(folder):
            return False
        if self.holds_home(folder) and (names := self._from_home(path)):
            return names[0] not in _SETTINGS and not any(name.startswith(".") for name in names)
        return True

    def _from_home(self, path: Path) -> tuple[str, ...]:
        return path.parts[len(self._home.parts) :] if path.is_relative_to(self._home) else ()
