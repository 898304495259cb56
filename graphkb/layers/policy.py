"""The settings that hold for a project's layers, from `memorykit.yaml`, which `graphkb consolidate` obeys too."""

import logging
import os
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AliasPath, Field, ValidationError

from graphkb.errors import quote
from graphkb.files import text
from graphkb.layers import folders
from graphkb.model.access import GLOBAL, Space
from graphkb.model.deferred import Deferred
from graphkb.operations import projects
from graphkb.store.view import View

IMPORTED = "layer_settings"  # in a project's record
FILE_NAME = "memorykit.yaml"

_Days = Annotated[float, Field(ge=0, le=1_000_000)]


class Policy(Deferred):
    """The settings of one scope, each with its section and key in the file."""

    most_working: int = Field(50, ge=0, le=1_000_000_000, validation_alias=AliasPath("working", "max_entries"))
    working_days: _Days = Field(7, validation_alias=AliasPath("working", "decay_threshold_days"))
    promotion_threshold: float = Field(0.7, ge=0, le=100, validation_alias=AliasPath("working", "promotion_threshold"))
    compaction_days: _Days = Field(30, validation_alias=AliasPath("episodes", "compaction_after_days"))
    automatic: bool = Field(True, validation_alias=AliasPath("consolidation", "auto"))
    with_global: bool = Field(True, validation_alias=AliasPath("global", "enabled"))
    wins_ties: Literal["project", "global"] = Field("project", validation_alias=AliasPath("global", "priority"))
    importance_floor: float = Field(0.15, ge=0, le=1, validation_alias=AliasPath("quality_gates", "importance_floor"))


def of(view: View, space: Space) -> Policy:
    """Merge the project's settings, the global ones and the defaults, key by key. An edit holds from the next call."""
    own = {} if space.project == GLOBAL else _settings(view, space)
    return Policy.model_construct(**_settings(view, space._replace(project=GLOBAL)) | own)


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
    problems = []
    try:
        return Policy.model_validate(loaded).model_dump(exclude_unset=True), []
    except ValidationError as error:
        for fault in error.errors():
            section, key = fault["loc"]
            value = loaded[section].pop(key)
            shown = quote(value) if isinstance(value, str) else "a list or a section"
            problems.append(f"{file}: {section}.{key} cannot be {shown}. {fault['msg']}")
    return Policy.model_validate(loaded).model_dump(exclude_unset=True) | {"automatic": False}, problems


@lru_cache(maxsize=100)
def _warn_once(problem: str) -> None:
    logging.getLogger("graphkb").warning("%s. Until that is mended, nothing is consolidated automatically.", problem)
