"""The life of an observation, by its number: what replaced it, who did that, and comments on it."""

from dataclasses import replace
from typing import NamedTuple

from graphkb.errors import InvalidArgument, NotFound
from graphkb.model import keys
from graphkb.model.rows import Node
from graphkb.operations import entity_lists
from graphkb.operations.edit import memories
from graphkb.operations.workspace import Workspace
from graphkb.store.view import View


class Comment(NamedTuple):
    number: int
    text: str
    agent: str
    time: int


class Observed(NamedTuple):
    memory: Node
    number: int
    entity_number: int
    generation: int  # 1, and one more for each replacement
    previous: int | None


class Replacement(NamedTuple):
    entity: str
    old: Node
    new: Node


def number(node: Node) -> int:
    return keys.shown_number(node, "entity" if node.kind == "entity" else "observation")


def history(view: View, name: str) -> list[Observed]:
    """Every observation that an entity has had, oldest first, also after it is forgotten."""
    entities = filter(None, (view.node(entry.id) for entry in entity_lists.named(view, name, dead_too=True)))
    pairs = [(memory, entity) for entity in entities for memory in ever_of(view, entity)]
    found: dict[str, Observed] = {}
    for memory, entity in sorted(pairs, key=lambda pair: pair[0].position):
        before = next((found[each] for each in memory.replaces if each in found), None)
        generation, previous = (before.generation + 1, before.number) if before else (1, None)
        found[memory.id] = Observed(memory, number(memory), number(entity), generation, previous)
    return list(found.values())


def ever_of(view: View, entity: Node) -> list[Node]:
    return [memory for each in view.ask("observations_ever_of", id=entity.id) if (memory := view.node(each["id"]))]


def supersede(workspace: Workspace, observation: int, text: str, reason: str) -> int:
    """Returns the successor's number. Whoever may read an observation may do this: its owner sees both texts."""
    with workspace.write("supersede", reason) as transaction:
        old = _required(transaction, observation)
        if not old.is_live(transaction.now):
            raise InvalidArgument(f"Observation {observation} is already superseded")
        successor = transaction.next_number("observation")
        new = memories.draft(
            transaction,
            old.space,
            text,
            aliases=(keys.numbered("observation", successor),),
            contributor=(transaction.caller.agent, transaction.caller.user or old.made_by[1]),
        )
        memories.supersede(transaction, [old], memories.correcting(new, [old]), on_behalf=True)
    return successor


def replaced_by_others(view: View) -> list[Replacement]:
    """The caller's observations that another agent has replaced, newest first."""
    found = []
    for old in filter(None, (view.node(each["id"]) for each in view.ask("replaced_memories"))):
        if old.retirement and old.made_by[0] == view.caller.agent != old.retirement.agent:
            new, entity = view.node(old.retired_by), next(filter(None, map(view.entry, old.about)), None)
            if new and entity:
                found.append((old.retirement.time, new.position, Replacement(entity.title, old, new)))
    return [each[-1] for each in sorted(found, key=lambda each: each[:2], reverse=True)]


def comment(workspace: Workspace, observation: int, text: str) -> int:
    """Returns the comment's number. Whoever may read an observation may comment on it, dead or not."""
    with workspace.write("comment") as transaction:
        memory = _required(transaction, observation)
        made = Comment(transaction.next_number("comment"), text, transaction.caller.agent, transaction.now)
        transaction.put(with_comments(memory, [made]), on_behalf=True)
    return made.number


def comments(view: View, observation: int) -> list[Comment]:
    memory = _find(view, observation)
    return comments_of(memory) if memory else []


def comments_of(memory: Node) -> list[Comment]:
    return [Comment(*each) for each in memory.extra.get("comments", ())]


def with_comments(memory: Node, more: list[Comment]) -> Node:
    if not more:
        return memory
    return replace(
        memory,
        extra={**memory.extra, "comments": [list(each) for each in comments_of(memory) + more]},
        aliases=(*memory.aliases, *(keys.numbered("comment", each.number) for each in more)),
    )


def _find(view: View, observation: int) -> Node | None:
    ids = [each.id for each in view.find(keys.by_alias(keys.numbered("observation", observation)), dead_too=True)]
    if not ids and observation > keys.UNNUMBERED:
        ids = [each["id"] for each in view.ask("memory_at_position", position=observation - keys.UNNUMBERED)]
    memory = view.node(ids[0]) if ids else None
    return memory if memory and any(map(view.entry, memory.about)) else None  # or it is no observation


def _required(view: View, observation: int) -> Node:
    if memory := _find(view, observation):
        return memory
    raise NotFound(f"Observation {observation} not found")
