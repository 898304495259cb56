"""The settings that hold for a project's layers."""

import logging
import os
from functools import lru_cache
from typing import Any

from graphkb.layers import folders, memorykit_folders, memorykit_settings
from graphkb.layers.model import Policy
from graphkb.model.access import GLOBAL, Space
from graphkb.operations import projects
from graphkb.store.view import View

IMPORTED = "layer_settings"


def of(view: View, space: Space) -> Policy:
    """Key by key: the project's, then the global ones, then the defaults. An edit holds from the next call."""
    own = {} if space.project == GLOBAL else _settings(view, space)
    return Policy(**_settings(view, space._replace(project=GLOBAL)) | own)


def _settings(view: View, space: Space) -> dict[str, Any]:
    """Those of the scope's file or, if there is none, those that it was imported with."""
    file = folders.root(view, space) / memorykit_settings.FILE_NAME
    if ".." in file.parts or not file.is_relative_to(memorykit_folders.home()) or not os.path.exists(file):
        return dict(projects.details(view, space).get(IMPORTED, {}))
    settings, problems = memorykit_settings.read(file)
    for problem in problems:
        _warn_once(problem)
    return settings


@lru_cache(maxsize=100)
def _warn_once(problem: str) -> None:
    logging.getLogger("graphkb").warning("%s. Until that is mended, nothing is consolidated automatically.", problem)
