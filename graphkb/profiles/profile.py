"""What a profile is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from graphkb.operations.declare import Declaration, Effect
from graphkb.operations.workspace import Workspace


class Reply(NamedTuple):
    text: str
    structured: dict[str, Any] | None = None
    is_error: bool = False
    error_code: int | None = None  # sent as a JSON-RPC error instead of a result


@dataclass(frozen=True)
class Tool:
    declaration: Declaration
    effect: Effect
    call: Callable[[Workspace, Mapping[str, Any]], Reply]
    idempotent: bool | None = None
    output_schema: dict[str, Any] | None = None
    slow: bool = False  # such calls take turns, so that they cannot use up the threads of the quick ones


class Resource(NamedTuple):
    uri: str
    name: str
    description: str
    read: Callable[[Workspace], str]  # JSON


class OldData(NamedTuple):
    """Where the replaced server kept its data."""

    path: Path
    variable: str | None = None  # that the user chose the place with
    tagged: bool = False  # its observations may name their authors
    home: Path | None = None  # what the new store goes beside, if not `path`


@dataclass(frozen=True)
class Profile:
    tools: Sequence[Tool]
    failure: Callable[[str], Reply] = lambda message: Reply(message, is_error=True)
    instructions: str = ""
    resources: Sequence[Resource] = ()
    has_projects: bool = True  # if not, it works in `global` alone, or in a project that is set explicitly
    old_data: Callable[[], OldData | None] = lambda: None
    agent_variable: str | None = None
    unknown_session_status: int = 404
    warm_up: Callable[[Workspace], object] = lambda workspace: None


class Tools(list[Tool]):
    """Collects a profile's tools from typed functions, whose values `reply` turns into that profile's replies."""

    def __init__(self, reply: Callable[[Any], Reply]) -> None:
        super().__init__()
        self._reply = reply

    def add(self, effect: Effect, **details: Any) -> Callable[[Callable[..., Any]], None]:
        def collect(function: Callable[..., Any]) -> None:
            declaration = Declaration(function)

            def call(workspace: Workspace, arguments: Mapping[str, Any]) -> Reply:
                return self._reply(function(workspace, **declaration.check(arguments)))

            self.append(Tool(declaration, effect, call, **details))

        return collect
