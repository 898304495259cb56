"""The list of folders that the person has opened to a store's tools. No tool can change it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from graphkb import config
from graphkb.errors import InvalidArgument, NotFound
from graphkb.files import whole_file
from graphkb.operations.paths.private import Private
from graphkb.operations.results import Result
from graphkb.store.disk.locks import Lock

FILE_NAME = "allowed.json"

How = Literal["allowed", "ingested"]

_LOCK_SECONDS = 10


class Allowed(Result):
    folders: dict[str, How]


def read(store: Path) -> dict[Path, How]:
    try:
        return TypeAdapter(dict[Path, How]).validate_json((store / FILE_NAME).read_bytes())
    except FileNotFoundError:
        return {}
    except ValidationError:
        raise InvalidArgument(
            f"{store / FILE_NAME} is damaged. Delete it, and name the folders again with graphkb allow."
        ) from None


def listed(store: Path) -> Allowed:
    return Allowed(folders={str(path): how for path, how in sorted(read(store).items())})


def allow(store: Path, folder: str) -> None:
    """Open a folder or a single file to the tools. It need not exist yet."""
    if not folder.strip():
        raise InvalidArgument("The folder's path is blank. Give a folder.")
    path = config.user_path(folder)
    if reason := Private(store).reason(path):
        raise InvalidArgument(f"{path} cannot be allowed: {reason}. Choose another folder.")
    with _edited(store) as folders:
        folders[path] = "allowed"


def drop(store: Path, folder: str) -> None:
    with _edited(store) as folders:
        # A folder may have become a link since it was listed.
        spellings = (Path(folder).absolute(), config.user_path(folder))
        if not (path := next(filter(folders.__contains__, spellings), None)):
            raise NotFound(f"{spellings[-1]} is not on the list. To see the list, run graphkb allow.")
        del folders[path]


def note_ingested(store: Path, given: str) -> None:
    """Let the tools keep current what the person ingests from the command line."""
    path = config.user_path(given)
    if given.strip() and os.path.exists(path) and not Private(store).reason(path):
        with suppress(OSError, ValueError), _edited(store) as folders:  # the ingest itself says what is wrong
            if not any(map(path.is_relative_to, folders)):
                folders[path] = "ingested"


@contextmanager
def _edited(store: Path) -> Iterator[dict[Path, How]]:
    with Lock(store / f"{FILE_NAME}.lock", seconds=_LOCK_SECONDS):
        before = read(store)
        yield (folders := dict(before))
        if folders != before:
            with whole_file.draft(store / FILE_NAME) as draft:
                draft.write_bytes(TypeAdapter(dict[Path, How]).dump_json(folders, indent=2) + b"\n")
