"""The graph as entities with observations, and relations between them. Names and texts compare exactly."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graphkb.model.rows import Retirement


@dataclass
class Entity:
    name: str
    type: str = ""
    observations: list[str] = field(default_factory=list)
    # Known once it is stored.
    id: str = ""
    agent: str = ""
    user: str = ""
    created_at: int = 0

    @property
    def is_index(self) -> bool:
        """An entity that others point at to be found. `cypher/entities.cypher` has the same test."""
        return "index" in self.type.lower() or self.name.endswith("_INDEX")


class Relation(NamedTuple):
    source: str
    target: str
    type: str
    # Known once it is stored: two owners' entities may share a name.
    source_id: str = ""
    target_id: str = ""


class EntityGraph(NamedTuple):
    entities: Sequence[Entity]
    relations: Sequence[Relation]


class Comment(NamedTuple):
    number: int
    text: str
    agent: str
    time: int


@dataclass(kw_only=True)
class Provenance:
    """What another program's store says about a row. Whatever it leaves out is taken from the importing caller."""

    agent: str = ""
    user: str = ""
    created_at: int | None = None
    number: int | None = None
    retirement: Retirement | None = None


@dataclass
class OldObservation(Provenance):
    text: str
    replaces: int | None = None
    comments: list[Comment] = field(default_factory=list)


@dataclass
class OldEntity(Provenance):
    name: str
    type: str
    observations: list[OldObservation] = field(default_factory=list)


@dataclass
class OldRelation(Provenance):
    source: str
    target: str
    type: str


@dataclass
class OldStore:
    format: str
    entities: dict[str, OldEntity] = field(default_factory=dict)
    relations: list[OldRelation] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
