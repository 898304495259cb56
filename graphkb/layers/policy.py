"""The settings that hold for a project's layers, from `memorykit.yaml`, which `graphkb consolidate` obeys too."""

import logging
import os
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from graphkb.errors import quote
from graphkb.files import text
from graphkb.layers import folders
from graphkb.layers.model import Policy
from graphkb.model.access import GLOBAL, Space
from graphkb.operations import projects
from graphkb.store.view import View

IMPORTED = "layer_settings"  # in a project's record
FILE_NAME = "memorykit.yaml"

_Days = Annotated[float, Field(ge=0, le=1_000_000)]
_Share = Annotated[float, Field(ge=0, le=1)]
# Each key, with its field of `Policy` and its type.
_KEYS: dict[tuple[str, str], tuple[str, Any]] = {
    ("working", "max_entries"): ("most_working", Annotated[int, Field(ge=0, le=1_000_000_000)]),
    ("working", "decay_threshold_days"): ("working_days", _Days),
    ("working", "promotion_threshold"): ("promotion_threshold", Annotated[float, Field(ge=0, le=100)]),
    ("episodes", "compaction_after_days"): ("compaction_days", _Days),
    ("consolidation", "auto"): ("automatic", bool),
    ("global", "enabled"): ("with_global", bool),
    ("global", "priority"): ("wins_ties", Literal["project", "global"]),
    ("quality_gates", "importance_floor"): ("importance_floor", _Share),
}


def of(view: View, space: Space) -> Policy:
    """Merge the project's settings, the global ones and the defaults, key by key. An edit holds from the next call."""
    own = {} if space.project == GLOBAL else _settings(view, space)
    return Policy(**_settings(view, space._replace(project=GLOBAL)) | own)


def _settings(view: View, space: Space) -> dict[str, Any]:
    """Return the settings of the scope's file or, if there is none, those that it was imported with."""
    file = folders.root(view, space) / FILE_NAME
    if ".." in file.parts or not file.is_relative_to(folders.home()) or not os.path.exists(file):
        return dict(projects.details(view, space).get(IMPORTED, {}))
    settings, problems = read(file)
    for problem in problems:
        _warn_once(problem)
    return settings


def read(file: Path) -> tuple[dict[str, Any], list[str]]:
    """Return the fields of `Policy` that a file sets, and what is wrong with it.

    A file with a fault turns automatic consolidation off, since the lost line may be the one that forbade it.
    """
    if not os.path.exists(file):
        return {}, []
    from graphkb.files import plain_yaml

    try:
        loaded = plain_yaml.load(text.read(text.file_bytes(file))) or {}
    except text.Unreadable as error:
        return {"automatic": False}, [f"{file} cannot be read: {error.detail}"]
    if not isinstance(loaded, dict):
        return {"automatic": False}, [f"{file} should hold sections such as working:"]
    settings, problems = {}, []
    for (section, key), (name, _) in _KEYS.items():
        if isinstance(values := loaded.get(section), dict) and key in values:
            try:
                settings[name] = _adapter(section, key).validate_python(values[key])
            except ValidationError as error:
                shown = quote(values[key]) if isinstance(values[key], str) else "a list or a section"
                problems.append(f"{file}: {section}.{key} cannot be {shown}. {error.errors()[0]['msg']}")
    return settings | ({"automatic": False} if problems else {}), problems


@cache
def _adapter(section: str, key: str) -> TypeAdapter[Any]:
    return TypeAdapter(_KEYS[section, key][1])


@lru_cache(maxsize=100)
def _warn_once(problem: str) -> None:
    logging.getLogger("graphkb").warning("%s. Until that is mended, nothing is consolidated automatically.", problem)
