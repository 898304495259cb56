"""The tools on the life of an observation, by its number: what replaced it, who did that, and comments on it."""

from typing import Annotated

from pydantic import Field

from graphkb.compat.entity_graph import read
from graphkb.compat.entity_graph.shapes import Comment, Text, comments_of, with_comments
from graphkb.errors import InvalidArgument, NotFound
from graphkb.model import keys, times
from graphkb.model.rows import Node
from graphkb.operations.arguments import WholeNumber
from graphkb.operations.edit import memories
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json, Reply, Tools, indented
from graphkb.store.view import View

ObservationId = Annotated[WholeNumber, Field(ge=-(10**17), le=10**17)]

tools = Tools(lambda value: Reply(indented(value)))


@tools.add("reads")
def entity_history(workspace: Workspace, entityName: Text) -> list[Json]:
    """Every observation that an entity has had, oldest first, with the ids that supersede and comment take."""
    view = workspace.read()
    entities = filter(None, (view.node(each.id) for each in read.named(view, entityName, dead_too=True)))
    pairs = [(memory, entity) for entity in entities for memory in read.observations_ever(view, entity)]
    rows: dict[str, Json] = {}
    for memory, entity in sorted(pairs, key=lambda pair: pair[0].position):
        before, ended = next((rows[each] for each in memory.replaces if each in rows), None), memory.retirement
        rows[memory.id] = {
            "id": keys.shown_number(memory, "observation"),
            "entity_id": keys.shown_number(entity, "entity"),
            "content": memory.text,
            "version": before["version"] + 1 if before else 1,
            "authored_by": memory.made_by[0],
            "user_id": memory.made_by[1] or None,
            "authored_at": time(memory.time),
            "superseded_at": ended and time(ended.time),
            "superseded_by": ended and ended.agent,
            "supersede_rationale": ended and (ended.reason or ("" if memory.state == "replaced" else None)),
            "previous_version_id": before and before["id"],
        }
    return list(rows.values())


@tools.add("changes")
def supersede(workspace: Workspace, observationId: ObservationId, newContent: Text, rationale: Text) -> Json:
    """Replace an observation with a corrected one, saying why. The old one stays in history."""
    with workspace.write("supersede", rationale) as transaction:
        old, caller = _required(transaction, observationId), transaction.caller
        if not old.is_live(transaction.now):
            raise InvalidArgument(f"Observation {observationId} is already superseded")
        number = transaction.next_number("observation")
        aliases, maker = (keys.numbered("observation", number),), (caller.agent, caller.user or old.made_by[1])
        new = memories.draft(transaction, old.space, newContent, aliases=aliases, contributor=maker)
        # Whoever may read an observation may do this: its owner sees both texts.
        memories.supersede(transaction, [old], memories.correcting(new, [old]), on_behalf=True)
    return {"newObservationId": number}


@tools.add("reads")
def changes_to_mine(workspace: Workspace) -> list[Json]:
    """Your observations that another agent has superseded, newest first."""
    view, found = workspace.read(), []
    for old in filter(None, (view.node(each["id"]) for each in view.ask("replaced_memories"))):
        if not (old.retirement and old.made_by[0] == view.caller.agent != old.retirement.agent):
            continue
        new, entity = view.node(old.retired_by), next(filter(None, map(view.entry, old.about)), None)
        if new and entity:
            row = {
                "entity_name": entity.title,
                "original_content": old.text,
                "original_author": old.made_by[0],
                "original_date": time(old.time),
                "replaced_with": new.text,
                "changed_by": old.retirement.agent,
                "changed_at": time(old.retirement.time),
                "rationale": old.retirement.reason,
            }
            found.append((old.retirement.time, new.position, row))
    return [row for *_, row in sorted(found, key=lambda each: each[:2], reverse=True)]


@tools.add("adds")
def comment(workspace: Workspace, observationId: ObservationId, content: Text) -> Json:
    """Comment on an observation without changing it."""
    with workspace.write("comment") as transaction:
        memory = _required(transaction, observationId)
        made = Comment(transaction.next_number("comment"), content, transaction.caller.agent, transaction.now)
        transaction.put(with_comments(memory, [made]), on_behalf=True)  # whoever may read it may comment, dead or not
    return {"commentId": made.number}


@tools.add("reads")
def observation_comments(workspace: Workspace, observationId: ObservationId) -> list[Json]:
    """The comments on an observation, oldest first."""
    memory = _find(workspace.read(), observationId)
    return [
        {"id": number, "observation_id": observationId, "content": text, "authored_by": agent, "authored_at": time(at)}
        for number, text, agent, at in (comments_of(memory) if memory else ())
    ]


def time(moment: int) -> str:
    return times.iso(moment, "milliseconds")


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
