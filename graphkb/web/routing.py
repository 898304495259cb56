"""A route is a typed function, whose arguments come from the path, the query and the JSON body."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from starlette.responses import JSONResponse, Response

from graphkb.operations import changes, masking
from graphkb.operations.declare import Declaration
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store import screen
from graphkb.store.transaction import Transaction

PAGE = 30

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class _Recording(Workspace):
    """A workspace that notes the changes made through it. The store's newest may already be somebody else's."""

    numbers: list[int] = field(default_factory=list)

    @contextmanager
    def write(self, *args: Any, **options: Any) -> Iterator[Transaction]:
        with super().write(*args, **options) as transaction:
            yield transaction
        if number := changes.number_of(transaction):
            self.numbers.append(number)


class Route(NamedTuple):
    method: str
    path: str
    function: Callable[..., Any]
    declaration: Declaration
    upload: bool  # the body is not JSON, and is passed as `data`

    def answer(self, workspace: Workspace, given: dict[str, Any]) -> Response:
        """Call the function. Headers name the change that it made and what was masked, so a body keeps its shape."""
        there, values = _Recording(**vars(workspace)), self.declaration.check(given)
        with screen.watching() as screened:
            value = self.function(there, **(values if self.method == "GET" else masking.arguments(there, values)))
        if isinstance(value, Result):
            value = value.model_dump(mode="json")
        reply = value if isinstance(value, Response) else JSONResponse(value)
        if there.numbers:
            reply.headers["Graphkb-Change"] = str(there.numbers[-1])
        if screened.note:
            reply.headers["Graphkb-Note"] = screened.note
        return reply


class Routes(list[Route]):
    """Collects functions that take a workspace, and return JSON values, results or responses."""

    def add(self, method: str, path: str, *, upload: bool = False) -> Callable[[F], F]:
        def collect(function: F) -> F:
            declaration = Declaration(function)
            declaration.name = "The request"  # as its complaints call it
            self.append(Route(method, path, function, declaration, upload))
            return function

        return collect
