"""The list that exports leave of their files in a folder, by which those are told from the user's own."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from graphkb.files import whole_file

FILE_NAME = ".graphkb-export.json"
UNNAMED = ""  # the export of a record from before several could share a folder

# Each file's path from the folder, with its digest. While it is being replaced it has two.
Files = dict[str, list[str]]


def load(folder: Path) -> dict[str, Files]:
    """Read each export's files. What is damaged is left out, so those files count as the user's."""
    with suppress(FileNotFoundError, ValueError, RecursionError):
        match json.loads((folder / FILE_NAME).read_bytes()) if os.path.isfile(folder / FILE_NAME) else None:
            case {"exports": dict(exports)}:
                return {export: _files(files) for export, files in exports.items() if isinstance(files, dict)}
            case dict(files):
                return {UNNAMED: _files({name: [digest] for name, digest in files.items()})}
    return {}


def read(folder: Path) -> Files:
    """Read the files of all the exports in a folder."""
    return {name: digests for files in load(folder).values() for name, digests in files.items()}


def save(folder: Path, exports: Mapping[str, Files]) -> None:
    data = json.dumps({"exports": exports}, sort_keys=True).encode()
    if not os.path.isfile(folder / FILE_NAME) or (folder / FILE_NAME).read_bytes() != data:
        whole_file.write(folder / FILE_NAME, data)


def _files(recorded: dict[str, object]) -> Files:
    return {name: digests for name, digests in recorded.items() if isinstance(digests, list) and "\0" not in name}
