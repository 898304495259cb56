"""What a route is made of: a typed function, whose arguments come from the path, the query and the JSON body."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import AfterValidator, Field
from starlette.responses import JSONResponse, Response

from graphkb.compat.kb_server import read, wire
from graphkb.model.rows import Node
from graphkb.operations import changes
from graphkb.operations.arguments import WholeNumber, whole_characters
from graphkb.operations.declare import Declaration
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json
from graphkb.store.transaction import Transaction
from graphkb.store.view import View

PAGE = 30

Limit = Annotated[WholeNumber, Field(ge=1), AfterValidator(lambda limit: min(limit, 200))]
Text = Annotated[str, AfterValidator(whole_characters)]

F = TypeVar("F", bound=Callable[..., Any])


class Route(NamedTuple):
    method: str
    path: str
    function: Callable[..., Any]
    declaration: Declaration
    upload: bool  # the body is not JSON, and is passed as `data`


class _Declaration(Declaration):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.name = "The request"


class Routes(list[Route]):
    """Collects functions that return JSON values, results or responses."""

    def add(self, method: str, path: str, *, upload: bool = False) -> Callable[[F], F]:
        def collect(function: F) -> F:
            self.append(Route(method, path, function, _Declaration(function), upload))
            return function

        return collect


def scoped(workspace: Workspace, project_id: str | None = None) -> Workspace:
    """One project without `global`, or else all of them."""
    return wire.in_project_or_all(workspace, project_id, None)


def page(view: View, node_ids: Sequence[str], offset: int, limit: int, shape: Callable[[Node], Json]) -> Json:
    return {"items": list(map(shape, read.nodes(view, node_ids[offset : offset + limit]))), "total": len(node_ids)}


def written(transaction: Transaction, status: int = 200, **more: Any) -> Response:
    """The reply to a finished write. A header names the change, so that it can be undone."""
    number = changes.number_of(transaction)
    return JSONResponse({"ok": True, **more}, status, {"Graphkb-Change": str(number)} if number else None)
