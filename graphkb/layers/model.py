"""The vocabulary of layered memories."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Layer = Literal["working", "facts", "episodes", "procedures"]
Scope = Literal["project", "global", "all"]

LAYERS: tuple[Layer, ...] = ("working", "facts", "episodes", "procedures")
PERMANENT: tuple[Layer, ...] = ("facts", "procedures")


class Cost(NamedTuple):
    """What it took an assistant to find something out."""

    tokens: int
    tool_calls: int


@dataclass(frozen=True)
class Card:
    """A memory's text as a title, a statement and named fields such as `why`."""

    title: str
    what: str
    fields: Mapping[str, str] = field(default_factory=dict)


class Labels(NamedTuple):
    """What is said about a memory, rather than in it. None is for what was not said."""

    tags: tuple[str, ...] | None = None
    importance: float | None = None
    created: str | None = None  # an ISO date or time
    cost: Cost | None = None
