"""An operation is declared once, as a typed function. Its tool, command, method and reference page come from that.

The docstring's first paragraph describes it to the assistant that must choose a tool. The lines under `Arguments:`
describe the arguments.
"""

import difflib
import inspect
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Concatenate, Generic, Literal, ParamSpec, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from graphkb.errors import InvalidArgument, StorageError, quote
from graphkb.operations.arguments import Reference
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace

P = ParamSpec("P")
R = TypeVar("R", bound=Result, covariant=True)

Effect = Literal["reads", "adds", "changes"]

_BOOKKEEPING = ("title", "default", "minItems", "minimum", "maximum", "additionalProperties")


class Operation(Generic[P, R]):
    def __init__(self, function: Callable[Concatenate[Workspace, P], R], effect: Effect) -> None:
        self.function = function
        self.effect = effect
        self.name = function.__name__
        self.parameters = list(inspect.signature(function).parameters.values())[1:]
        description, _, listed = (inspect.getdoc(function) or "").partition("\n\nArguments:\n")
        self.description = " ".join(description.split())
        self._help = dict(line.strip().split(": ", 1) for line in listed.splitlines())

    def __call__(self, workspace: Workspace, /, *args: P.args, **kwargs: P.kwargs) -> R:
        positional = [each.name for each in self.parameters if each.kind is not each.KEYWORD_ONLY]
        named = dict(zip(positional, args, strict=False))
        if len(args) > len(positional) or named.keys() & kwargs.keys():
            raise InvalidArgument(
                f"{self.name} takes {', '.join(positional) or 'nothing'} by position, once. Name the rest."
            )
        return self.run(workspace, named | kwargs)

    def run(self, workspace: Workspace, arguments: Mapping[str, Any]) -> R:
        """Checks the arguments, then does the work. `null` is the same as leaving an argument out."""
        known = self.arguments.model_fields
        given = {name: value for name, value in arguments.items() if value is not None or name not in known}
        try:
            values = dict(self.arguments.model_validate(given))
        except ValidationError as error:
            raise InvalidArgument(" ".join(map(self._explain, error.errors()[:3]))) from None
        project = values.pop("project")
        function: Callable[..., R] = self.function
        try:
            return function(workspace.in_project(project) if project else workspace, **values)
        except OSError as error:
            raise StorageError(
                f"{self.name} failed: {error}. Check free disk space and permissions, then retry."
            ) from error

    @cached_property
    def arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            each.name: (
                each.annotation,
                Field(... if each.default is each.empty else each.default, description=self._help.get(each.name)),
            )
            for each in self.parameters
        }
        fields["project"] = (Reference | None, Field(None, description="Instead of the current one"))
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    @cached_property
    def schema(self) -> dict[str, Any]:
        """The arguments as JSON Schema in the subset that every client accepts: one type each, and no references."""
        full = self.arguments.model_json_schema()
        properties = {name: _plain(each) for name, each in full["properties"].items()}
        required = {"required": full["required"]} if "required" in full else {}
        return {"type": "object", "properties": properties} | required

    def _explain(self, problem: Mapping[str, Any]) -> str:
        name = str(problem["loc"][0]) if problem["loc"] else self.name
        known = list(self.arguments.model_fields)
        if problem["type"] == "missing":
            return f"{self.name} needs the argument {name}."
        if problem["type"] == "extra_forbidden":
            guess = "".join(f" Did you mean {each}?" for each in difflib.get_close_matches(name[:50], known, 1))
            return f"{self.name} has no argument {quote(name)}; it takes {', '.join(known)}.{guess}"
        cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if problem["type"] == "too_short":
            cause = "it is empty. Give at least one"
        return f"{name} cannot be {quote(problem['input'], 50)}: {cause}."


def operation(effect: Effect) -> Callable[[Callable[Concatenate[Workspace, P], R]], Operation[P, R]]:
    return lambda function: Operation(function, effect)


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    chosen: dict[str, Any] = next((each for each in schema.get("anyOf", ()) if each["type"] != "null"), {})
    plain = {key: value for key, value in (chosen | schema).items() if key not in (*_BOOKKEEPING, "anyOf")}
    if schema.get("default"):
        plain["default"] = schema["default"]
    return plain | ({"items": _plain(plain["items"])} if "items" in plain else {})
