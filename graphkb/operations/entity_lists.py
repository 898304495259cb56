"""Reading entities and relations. Lists are in the order in which things were stored."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graphkb.model import keys, topics
from graphkb.model.keys import Stub
from graphkb.store.graph.engine import Record
from graphkb.store.view import View, in_stored_order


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


class Summary(NamedTuple):
    indexes: EntityGraph
    entities: int
    relations: int


def named(view: View, name: str, *, dead_too: bool = False) -> list[Stub]:
    """The entities of exactly this name. Several owners may each have one; the caller's own comes first."""
    found = [
        each
        for each in view.find(keys.by_name(name), dead_too=dead_too)
        if each.kind == "entity" and each.title == name and not _is_topic(view, each)
    ]

    def nearness(entry: Stub) -> tuple[object, ...]:
        space = view.space(entry.space)
        return entry.live_until <= view.now, space.agent != view.caller.agent, space.user != view.caller.user, space

    return sorted(found, key=nearness)


def by_name(view: View, names: Iterable[str]) -> list[Entity]:
    return entities(view, {entry.id for name in set(names) for entry in named(view, name)})


def entities(view: View, ids: Collection[str] | None = None, *, observations: bool = True) -> list[Entity]:
    """The live ones among these, or all."""
    observed: defaultdict[str, list[Record]] = defaultdict(list)
    if ids is None or is_many(view, ids):
        records = [each for each in view.ask("all_entities") if ids is None or each["id"] in ids]
        for each in view.ask("all_observations") if observations else ():
            observed[each["entity"]].append(each)
    else:
        records = [record for each in ids for record in view.ask("entity", id=each)]
        observed.update((each, view.ask("observations_of", id=each)) for each in ids if observations)
    return [
        Entity(
            each["title"],
            each["type"],
            [view.whole_text(memory) for memory in in_stored_order(observed[each["id"]])],
            each["id"],
            *view.space(each["space"])[1:],
            created_at=each["created_at"],
        )
        for each in in_stored_order(records)
    ]


def whole(view: View, *, dangling: bool) -> EntityGraph:
    """With `dangling`, a relation counts even while an end of it does not exist."""
    return EntityGraph(entities(view), _relations(view.ask("all_relations", dangling=dangling)))


def around(view: View, some: Sequence[Entity], *, dangling: bool, outgoing: bool = True) -> EntityGraph:
    """These entities with the relations that point at them and, if `outgoing`, those that leave them."""
    ids = {each.id for each in some}
    if is_many(view, ids):
        records = view.ask("all_relations", dangling=dangling)
    else:
        records = [each for entity in some for each in _relations_of(view, entity, dangling)]
    return EntityGraph(some, _relations(r for r in records if r["target"] in ids or (outgoing and r["source"] in ids)))


def summary(view: View) -> Summary:
    """The indexes, the relations among them, and how much else there is."""
    indexes = entities(view, {each["id"] for each in view.ask("index_entities")})
    counted = view.ask("count_entities")[0]["count"]
    graph = EntityGraph(indexes, _relations(view.ask("index_relations")))
    return Summary(graph, counted, view.ask("count_relations")[0]["count"])


def is_many(view: View, ids: Collection[str]) -> bool:
    """A lookup costs about as much as scanning a thousand rows."""
    return len(ids) > 5 + view.position // 1000


def _relations_of(view: View, entity: Entity, dangling: bool) -> Iterator[Record]:
    found = view.ask("named_relations_of", id=entity.id)
    if not all(each["names"] for each in found):
        found = view.ask("relations_of", id=entity.id, dangling=dangling)
    for each in found:
        if "names" in each:
            source, target = json.loads(each["names"])
        else:
            source, target = (
                entity.name if each[end] == entity.id else each["far_name"] for end in ("source", "target")
            )
        yield each | {"source_name": source, "target_name": target}


def _is_topic(view: View, entry: Stub) -> bool:
    return topics.is_name(entry.title) and bool((node := view.node(entry.id)) and node.is_topic)


def _relations(records: Iterable[Record]) -> list[Relation]:
    found = (
        Relation(each["source_name"], each["target_name"], each["type"], each["source"], each["target"])
        for each in in_stored_order(records)
    )
    return list(dict.fromkeys(found))
