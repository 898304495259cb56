"""How MemoryKit takes arguments, names scopes and reports errors."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from graphkb.errors import Error, InvalidArgument
from graphkb.layers import folders
from graphkb.layers.entries import LayeredMemory
from graphkb.layers.model import Layer
from graphkb.model.access import GLOBAL
from graphkb.operations import projects
from graphkb.operations.arguments import Label, Offset, QueryText, as_list
from graphkb.operations.declare import Declaration, cause_of
from graphkb.operations.workspace import Workspace
from graphkb.profile import Reply

_INVALID = "Validation error: "


def _not_blank(value: str) -> str:
    if not value.strip():
        raise ValueError("it is blank. Give some text")
    return value


def _inside(hint: str) -> str:
    if ".." in hint or PureWindowsPath(hint).anchor:
        raise ValueError("it may not hold .. or be an absolute path. Give a plain name such as billing.md")
    return hint


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number from 0 to 1")
    return value


class Spent(BaseModel):
    tokens_consumed: Offset
    tool_calls: Offset


OneScope = Literal["project", "global"]
Query = Annotated[QueryText, AfterValidator(_not_blank)]
FileHint = Annotated[Label, AfterValidator(_inside)]
Importance = Annotated[float, Field(ge=0, le=1), BeforeValidator(_number)]
Layers = Annotated[Sequence[Layer], BeforeValidator(as_list)]


class Checked(Declaration):
    def complaint(self, problems: Sequence[Mapping[str, Any]]) -> str:
        return _INVALID + "; ".join(f"{'.'.join(map(str, each['loc']))}: {cause_of(each)}" for each in problems[:10])


def reply(value: str | dict[str, Any]) -> Reply:
    if isinstance(value, str):
        return Reply(value)
    return Reply(json.dumps({key: each for key, each in value.items() if each is not None}, ensure_ascii=False))


def failure(error: Error) -> Reply:
    is_worded = isinstance(error, InvalidArgument) and str(error).startswith(_INVALID)
    return Reply(str(error) if is_worded else f"Error: {error}", is_error=True)


def scoped(workspace: Workspace, scope: OneScope = "project", *, writing: bool = False) -> Workspace:
    project = GLOBAL if scope == "global" else workspace.caller.project
    if scope == "project" and project == GLOBAL:
        folder = folders.current()
        project = _claim(workspace, folder) if writing else folders.project(workspace.read(), folder)
    return workspace.as_(project=project, with_global=True)


def file_name(entry: LayeredMemory) -> str:
    return entry.file if entry.file.lower().endswith(".md") else f"{entry.file}.md"


def path(workspace: Workspace, entry: LayeredMemory | None) -> str:
    """Return where MemoryKit would keep the entry."""
    return str(folders.root(workspace.read(), entry.node.space) / entry.node.layer / file_name(entry)) if entry else ""


def _claim(workspace: Workspace, folder: folders.Folder) -> str:
    """Return a folder's project and record whose it is, for a caller that is about to write."""
    with workspace.write("claim") as transaction:
        space = transaction.caller.space._replace(project=folders.project(transaction, folder))
        if folder.path:
            seen = os.path.isdir(folder.path)
            projects.record(transaction, space, folder=folder.path, folder_seen=seen, folder_name=folder.name)
    return space.project
