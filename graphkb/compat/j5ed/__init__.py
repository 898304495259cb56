"""The tools of j5ed-knowledge-graph."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace

from graphkb.compat.entity_graph import read, shapes, write
from graphkb.compat.entity_graph.old_stores import TAGS
from graphkb.compat.entity_graph.shapes import Addition, Deletion, GivenEntity, GivenRelation, Text
from graphkb.compat.j5ed import history, tiers
from graphkb.model import times
from graphkb.operations import entity_lists
from graphkb.operations.arguments import QueryText
from graphkb.operations.entity_lists import Entity, EntityGraph
from graphkb.operations.workspace import Workspace
from graphkb.profile import Array, Json, OldData, Profile, Reply, Tools, indented
from graphkb.text.phrasing import abridged

INTERNAL_ERROR = -32603

_CANONICAL = "canonical_name:"
_PROPERTY = re.compile(r"[a-z_]+:\S")

tools = Tools(lambda value: Reply(value if isinstance(value, str) else indented(value)))


@tools.add("adds")
def create_entities(workspace: Workspace, entities: Array[GivenEntity]) -> list[Json]:
    """Add entities to the knowledge graph. Returns the new ones; a name that exists is passed over."""
    given = [each.model_copy(update={"observations": _untagged(each.observations)}) for each in entities]
    return shapes.entities_out(map(_tagged, write.create_entities(workspace, given, numbered=True)))


@tools.add("adds")
def create_relations(workspace: Workspace, relations: Array[GivenRelation]) -> list[Json]:
    """Add directed relations between entities that exist. Returns the new ones. Point a member at its index with
    indexed_in."""
    return shapes.relations_out(write.create_relations(workspace, relations, dangling=False))


@tools.add("adds")
def add_observations(workspace: Workspace, observations: Array[Addition]) -> list[Json]:
    """Add facts to entities that exist. Returns those that were new."""
    given = [each.model_copy(update={"contents": _untagged(each.contents)}) for each in observations]
    added, caller = write.add_observations(workspace, given, numbered=True), workspace.caller
    tags = [f"authored_by:{caller.agent}", *_user_tag(caller.user), f"authored_at:{history.time(times.now())}"]
    return [
        {"entityName": each.entityName, "addedObservations": texts and texts + tags}
        for each, texts in zip(given, added, strict=True)
    ]


@tools.add("changes")
def delete_entities(workspace: Workspace, entityNames: Array[Text]) -> str:
    """Delete your own entities, with their observations and relations. They stay in history."""
    write.delete_entities(workspace, entityNames)
    return "Entities soft-deleted successfully"


@tools.add("changes")
def delete_observations(workspace: Workspace, deletions: Array[Deletion]) -> str:
    """Delete your own observations, by their exact text. They stay in history."""
    write.delete_observations(workspace, deletions)
    return "Observations soft-deleted successfully"


@tools.add("changes")
def delete_relations(workspace: Workspace, relations: Array[GivenRelation]) -> str:
    """Delete your own relations. They stay in history."""
    write.delete_relations(workspace, relations)
    return "Relations soft-deleted successfully"


@tools.add("reads")
def read_graph(workspace: Workspace, force: bool = False) -> Json:
    """Start here: the graph's indexes and counts. Go on with open_nodes or search_nodes.

    Arguments:
        force: Return every entity and relation instead
    """
    view = workspace.read()
    if force:
        return _graph(entity_lists.whole(view, dangling=False))
    indexes = entity_lists.entities(view, {each["id"] for each in view.ask("index_entities")})
    entity_count, relation_count = view.ask("count_entities")[0]["count"], view.ask("count_relations")[0]["count"]
    return {
        "status": "summary",
        "reason": "Only the indexes are listed. Pass force: true for the whole graph.",
        "indices": list(map(_index, indexes)),
        "indexRelations": shapes.relations_out(entity_lists.relations(view.ask("index_relations"))),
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
    found = tiers.search(workspace.read(), tokens or [""])
    return {"query": query, "tokens": tokens, "tiers": found, "totalMatches": sum(tier["total"] for tier in found)}


@tools.add("reads")
def open_nodes(workspace: Workspace, names: Array[Text]) -> Json:
    """Read entities by their exact names, with their relations. Opening an index lists what points at it."""
    view = workspace.read()
    entities = sorted(read.by_name(view, names), key=lambda each: each.name)
    return _graph(read.around(view, entities, dangling=False, outgoing=not any(each.is_index for each in entities)))


def _untagged(texts: Iterable[str]) -> list[str]:
    return [text for text in texts if not text.startswith(TAGS)]


def _user_tag(user: str) -> list[str]:
    return [f"user_id:{user}"] if user else []


def _tagged(entity: Entity) -> Entity:
    tags = [f"authored_by:{entity.agent}", f"authored_at:{history.time(entity.created_at)}", *_user_tag(entity.user)]
    return replace(entity, observations=entity.observations + tags)


def _graph(graph: EntityGraph) -> Json:
    return shapes.graph_out(graph._replace(entities=list(map(_tagged, graph.entities))))


def _index(entity: Entity) -> Json:
    names = [text.removeprefix(_CANONICAL).strip() for text in entity.observations if text.startswith(_CANONICAL)]
    prose = [text for text in entity.observations if not (text.startswith(_CANONICAL) or _PROPERTY.match(text))]
    optional = {
        "canonicalName": names[-1] if names else "",
        "summary": abridged(prose[0], tiers.SNIPPET) if prose else "",
    }
    return {"name": entity.name, "type": entity.type} | {key: value for key, value in optional.items() if value}


def _old_data() -> OldData | None:
    """Find the old server's data. The older file counts only where there is no database."""
    database, older = shapes.chosen_file("DB_PATH"), shapes.chosen_file("MEMORY_FILE_PATH", tagged=True)
    if database and older and not os.path.isfile(database.path):
        return database._replace(path=older.path, tagged=True, home=database.path)
    return database or older


PROFILE = Profile(
    tools=[*tools, *history.tools],
    failure=lambda error: Reply(str(error), error_code=INTERNAL_ERROR),
    has_projects=False,
    open_health=True,  # its monitors read it without a token
    old_data=_old_data,
    agent_variable="DEFAULT_AGENT_ID",
    unknown_session_status=400,
)
