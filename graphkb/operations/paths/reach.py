"""The one place that decides which paths a tool may read and write."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from graphkb import config
from graphkb.errors import Forbidden, InvalidArgument, quote
from graphkb.operations.paths import allowed
from graphkb.operations.paths.private import Private


class Question(Exception):
    """Ends a call before it has changed anything, so that the server can ask its client and make the call again."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder  # that the person is to allow; None asks for the client's roots


class Consent(NamedTuple):
    """What a call's client has said, and what it can still be asked."""

    remote: bool = False  # whoever is at a remote client has no say over this machine's files
    roots: tuple[Path, ...] = ()  # as they were last listed
    granted: tuple[Path, ...] = ()
    can_ask: Callable[[Path | None], bool] = lambda _: False


class Served(NamedTuple):
    """The folders that a server was started with."""

    named: tuple[Path, ...] | None  # by --allow-path. None is a server on stdio without that flag
    local: tuple[Path, ...]  # the project's and the vault's


@dataclass(frozen=True)
class Reach:
    """Lasts for one call, so that a change to the store's list counts from the next."""

    store: Path
    served: Served
    consent: Consent

    @property
    def is_confined(self) -> bool:
        """Whether the server is remote, or was started with --allow-path."""
        return self.consent.remote or self.served.named is not None

    def allows(self, path: Path) -> bool:
        """Tell whether a file that was met on the way may be read or written. Nobody is asked."""
        # Resolving is slow, and a walk meets thousands of ordinary files in each folder that it may enter.
        if os.path.isfile(path) and not path.is_symlink() and not Private.may_be_private(path.name):
            return self._allows_folder(path.parent) or self._allows(path)
        return self._allows(path)

    def shows(self, path: Path) -> bool:
        """Tell whether a tool may learn that a file has changed, or what project a folder is, without its content."""
        if self.consent.remote:
            return self.allows(path)
        return "\0" not in str(path) and not self._private.reason(Path(os.path.realpath(path)))

    def checked(self, given: str) -> Path:
        """Return a path that a tool was given, with links and `..` resolved. Raises `Question` or `Forbidden`."""
        path = config.user_path(given)
        if reason := self._barred(Path(given).expanduser().absolute(), path):
            raise Forbidden(
                f"No tool may use {quote(given, 200)}, even under an --allow-path: {reason}. Choose another path, "
                "or ask the user to do it with the graphkb command."
            )
        if self._is_under(self._folders, path):
            return path
        if self.consent.can_ask(None):
            raise Question(None)
        if self._is_under(self.consent.roots, path):
            return path
        if self.consent.can_ask(folder := self._folder_for(path)):
            raise Question(folder)
        raise Forbidden(f"{quote(given, 200)} is outside the folders that tools may use. {self._remedy(folder)}")

    @cached_property
    def _private(self) -> Private:
        return Private(self.store)

    @cached_property
    def _folders(self) -> tuple[Path, ...]:
        named, listed = self.served.named or (), allowed.read(self.store)
        if self.consent.remote:  # what one owner has ingested is not thereby open to every agent
            return (*named, *(folder for folder, how in listed.items() if how == "allowed"))
        return (*self.served.local, *named, *self.consent.granted, *listed)

    @cached_property
    def _allows_folder(self) -> Callable[[Path], bool]:
        return cache(self._allows)

    def _allows(self, path: Path) -> bool:
        try:
            real = config.user_path(path)
        except InvalidArgument:  # such as a circle of links
            return False
        return not self._barred(path, real) and self._is_under((*self._folders, *self.consent.roots), real)

    def _barred(self, written: Path, real: Path) -> str:
        """Judge a path as it is written too, since a hidden file of the home is often a link to one that shows."""
        return self._private.reason(real) or self._private.reason(Path(os.path.normpath(written)))

    def _is_under(self, folders: tuple[Path, ...], path: Path) -> bool:
        return any(self._private.covers(folder, path) for folder in folders)

    def _folder_for(self, path: Path) -> Path:
        """Choose what to ask for: a file's folder, unless that would be the whole home."""
        is_file = os.path.isfile(path) or (path.suffix and not os.path.exists(path))
        return path.parent if is_file and not self._private.holds_home(path.parent) else path

    def _remedy(self, folder: Path) -> str:
        if self.consent.remote:
            command = config.command_line("allow", str(folder))
            return f"Whoever runs the server can start it with --allow-path, or run on its store: {command}"
        command = config.command_line("allow", str(folder), "--store", str(self.store))
        return f"To allow it, ask the user to run: {command}"
