"""The tools of j5ed-knowledge-graph."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from graphkb.compat.entity_graph import observations as observed
from graphkb.compat.entity_graph import search, shapes, write
from graphkb.compat.entity_graph.old_stores import TAGS
from graphkb.compat.entity_graph.shapes import Addition, Deletion, GivenEntity, GivenRelation, Text
from graphkb.compat.entity_graph.tiers import Match
from graphkb.model import times
from graphkb.operations import entity_lists
from graphkb.operations.arguments import QueryText, WholeNumber
from graphkb.operations.entity_lists import Entity, EntityGraph
from graphkb.operations.workspace import Workspace
from graphkb.profile import Array, Json, OldData, Profile, Reply, Tools, indented
from graphkb.text.phrasing import abridged

INTERNAL_ERROR = -32603

_SNIPPET = 120
_CANONICAL = "canonical_name:"
_PROPERTY = re.compile(r"[a-z_]+:\S")

ObservationId = Annotated[WholeNumber, Field(ge=-(10**17), le=10**17)]

tools = Tools(lambda value: Reply(value if isinstance(value, str) else indented(value)))


@tools.add("adds")
def create_entities(workspace: Workspace, entities: Array[GivenEntity]) -> list[Json]:
    """Add entities to the knowledge graph. Returns the new ones; a name that exists is passed over."""
    given = [replace(each, observations=_untagged(each.observations)) for each in shapes.entities_in(entities)]
    return shapes.entities_out(map(_tagged, write.create_entities(workspace, given, numbered=True)))


@tools.add("adds")
def create_relations(workspace: Workspace, relations: Array[GivenRelation]) -> list[Json]:
    """Add directed relations between entities that exist. Returns the new ones. Point a member at its index with
    indexed_in."""
    return shapes.relations_out(write.create_relations(workspace, shapes.relations_in(relations), dangling=False))


@tools.add("adds")
def add_observations(workspace: Workspace, observations: Array[Addition]) -> list[Json]:
    """Add facts to entities that exist. Returns those that were new."""
    given = [(each.entityName, _untagged(each.contents)) for each in observations]
    added, caller = write.add_observations(workspace, given, numbered=True), workspace.caller
    tags = [f"authored_by:{caller.agent}", *_user_tag(caller.user), f"authored_at:{_time(times.now())}"]
    return [
        {"entityName": name, "addedObservations": texts and texts + tags}
        for (name, _), texts in zip(given, added, strict=True)
    ]


@tools.add("changes")
def delete_entities(workspace: Workspace, entityNames: Array[Text]) -> str:
    """Delete your own entities, with their observations and relations. They stay in history."""
    write.delete_entities(workspace, entityNames)
    return "Entities soft-deleted successfully"


@tools.add("changes")
def delete_observations(workspace: Workspace, deletions: Array[Deletion]) -> str:
    """Delete your own observations, by their exact text. They stay in history."""
    write.delete_observations(workspace, [(each.entityName, each.observations) for each in deletions])
    return "Observations soft-deleted successfully"


@tools.add("changes")
def delete_relations(workspace: Workspace, relations: Array[GivenRelation]) -> str:
    """Delete your own relations. They stay in history."""
    write.delete_relations(workspace, shapes.relations_in(relations))
    return "Relations soft-deleted successfully"


@tools.add("reads")
def read_graph(workspace: Workspace, force: bool = False) -> Json:
    """Start here: the graph's indexes and counts. Go on with open_nodes or search_nodes.

    Arguments:
        force: Return every entity and relation instead
    """
    if force:
        return _graph(entity_lists.whole(workspace.read(), dangling=False))
    (indexes, relations), entity_count, relation_count = entity_lists.summary(workspace.read())
    return {
        "status": "summary",
        "reason": "Only the indexes are listed. Pass force: true for the whole graph.",
        "indices": list(map(_index, indexes)),
        "indexRelations": shapes.relations_out(relations),
        "counts": {"total_entities": entity_count, "total_relations": relation_count, "indices_returned": len(indexes)},
        "drill_down": {
            "specific_entity": "open_nodes(['entity_name'])",
            "search": "search_nodes('query')",
            "full_graph": "read_graph({ force: true })",
        },
    }


@tools.add("reads")
def search_nodes(workspace: Workspace, query: QueryText) -> Json:
    """Find entities by words, each matched inside names, types and observations. Returns short stubs in tiers by how
    many words they hold, the best tier last. Read them with open_nodes."""
    tokens = query.lower().split()
    words = tokens or [""]

    def label(count: int) -> str:
        if len(words) == 1:
            return f'matches "{words[0]}"'
        return f"matches {'all' if count == len(words) else f'{count} of'} {len(words)} tokens"

    tiers = search.tiered(workspace.read(), words)
    return {
        "query": query,
        "tokens": tokens,
        "tiers": [
            {
                "matchCount": tier.words,
                "label": label(tier.words),
                "entities": list(map(_stub, tier.matches)),
                "total": tier.total,
                "capped": tier.total > len(tier.matches),
            }
            for tier in tiers
        ],
        "totalMatches": sum(tier.total for tier in tiers),
    }


@tools.add("reads")
def open_nodes(workspace: Workspace, names: Array[Text]) -> Json:
    """Read entities by their exact names, with their relations. Opening an index lists what points at it."""
    view = workspace.read()
    entities = sorted(entity_lists.by_name(view, names), key=lambda each: each.name)
    return _graph(
        entity_lists.around(view, entities, dangling=False, outgoing=not any(each.is_index for each in entities))
    )


@tools.add("reads")
def entity_history(workspace: Workspace, entityName: Text) -> list[Json]:
    """Every observation that an entity has had, oldest first, with the ids that supersede and comment take."""
    return list(map(_history_row, observed.history(workspace.read(), entityName)))


@tools.add("changes")
def supersede(workspace: Workspace, observationId: ObservationId, newContent: Text, rationale: Text) -> Json:
    """Replace an observation with a corrected one, saying why. The old one stays in history."""
    return {"newObservationId": observed.supersede(workspace, observationId, newContent, rationale)}


@tools.add("reads")
def changes_to_mine(workspace: Workspace) -> list[Json]:
    """Your observations that another agent has superseded, newest first."""
    return [
        {
            "entity_name": entity,
            "original_content": old.text,
            "original_author": old.made_by[0],
            "original_date": _time(old.time),
            "replaced_with": new.text,
            "changed_by": old.retirement.agent,
            "changed_at": _time(old.retirement.time),
            "rationale": old.retirement.reason,
        }
        for entity, old, new in observed.replaced_by_others(workspace.read())
        if old.retirement
    ]


@tools.add("adds")
def comment(workspace: Workspace, observationId: ObservationId, content: Text) -> Json:
    """Comment on an observation without changing it."""
    return {"commentId": observed.comment(workspace, observationId, content)}


@tools.add("reads")
def observation_comments(workspace: Workspace, observationId: ObservationId) -> list[Json]:
    """The comments on an observation, oldest first."""
    return [
        {
            "id": number,
            "observation_id": observationId,
            "content": text,
            "authored_by": agent,
            "authored_at": _time(time),
        }
        for number, text, agent, time in observed.comments(workspace.read(), observationId)
    ]


def _time(moment: int) -> str:
    return times.iso(moment, "milliseconds")


def _untagged(texts: Iterable[str]) -> list[str]:
    return [text for text in texts if not text.startswith(TAGS)]


def _user_tag(user: str) -> list[str]:
    return [f"user_id:{user}"] if user else []


def _tagged(entity: Entity) -> Entity:
    tags = [f"authored_by:{entity.agent}", f"authored_at:{_time(entity.created_at)}", *_user_tag(entity.user)]
    return replace(entity, observations=entity.observations + tags)


def _graph(graph: EntityGraph) -> Json:
    return shapes.graph_out(graph._replace(entities=list(map(_tagged, graph.entities))))


def _index(entity: Entity) -> Json:
    names = [text.removeprefix(_CANONICAL).strip() for text in entity.observations if text.startswith(_CANONICAL)]
    prose = [text for text in entity.observations if not (text.startswith(_CANONICAL) or _PROPERTY.match(text))]
    optional = {"canonicalName": names[-1] if names else "", "summary": abridged(prose[0], _SNIPPET) if prose else ""}
    return {"name": entity.name, "type": entity.type} | {key: value for key, value in optional.items() if value}


def _stub(match: Match) -> Json:
    snippet = {"snippet": abridged(match.snippet, _SNIPPET)} if match.snippet else {}
    return {"name": match.entity.name, "type": match.entity.type, "matchedIn": match.fields} | snippet


def _history_row(found: observed.Observed) -> Json:
    memory, ended = found.memory, found.memory.retirement
    return {
        "id": found.number,
        "entity_id": found.entity_number,
        "content": memory.text,
        "version": found.generation,
        "authored_by": memory.made_by[0],
        "user_id": memory.made_by[1] or None,
        "authored_at": _time(memory.time),
        "superseded_at": ended and _time(ended.time),
        "superseded_by": ended and ended.agent,
        "supersede_rationale": ended and (ended.reason or ("" if memory.state == "replaced" else None)),
        "previous_version_id": found.previous,
    }


def _old_data() -> OldData | None:
    """The older file counts only where there is no database."""
    database, older = shapes.chosen_file("DB_PATH"), shapes.chosen_file("MEMORY_FILE_PATH", tagged=True)
    if database and older and not os.path.isfile(database.path):
        return database._replace(path=older.path, tagged=True, home=database.path)
    return database or older


PROFILE = Profile(
    tools=tools,
    failure=lambda error: Reply(str(error), error_code=INTERNAL_ERROR),
    has_projects=False,
    open_health=True,  # its monitors read it without a token
    old_data=_old_data,
    agent_variable="DEFAULT_AGENT_ID",
    unknown_session_status=400,
)
