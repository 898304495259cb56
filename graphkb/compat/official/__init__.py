"""The tools of the MCP reference memory server."""

from typing import Any

from pydantic import BaseModel, create_model

from graphkb.compat.entity_graph import read, shapes, write
from graphkb.compat.entity_graph.shapes import Addition, Deletion, GivenEntity, GivenRelation, Text
from graphkb.operations import entity_lists
from graphkb.operations.arguments import QueryText
from graphkb.operations.declare import plain_schema
from graphkb.operations.workspace import Workspace
from graphkb.profile import Array, Json, Profile, Reply, Resource, Tools, indented


class Added(BaseModel):
    entityName: str
    addedObservations: list[str]


def _reply(value: Json | str) -> Reply:
    """Wrap a result. One that is a single list has it under a key, but its text shows it bare."""
    if isinstance(value, str):
        return Reply(value, {"success": True, "message": value})
    return Reply(indented(next(iter(value.values())) if len(value) == 1 else value), value)


def _returns(**fields: Any) -> Json:
    required: Json = {name: (shape, ...) for name, shape in fields.items()}
    return plain_schema(create_model("Result", **required))


_ADDS: Json = {"idempotent": False}
_READS: Json = {
    "idempotent": True,
    "output_schema": _returns(entities=list[GivenEntity], relations=list[GivenRelation]),
}
_DELETES: Json = {"idempotent": True, "output_schema": _returns(success=bool, message=str)}

tools = Tools(_reply)


@tools.add("adds", **_ADDS, output_schema=_returns(entities=list[GivenEntity]))
def create_entities(workspace: Workspace, entities: Array[GivenEntity]) -> Json:
    """Add entities to the knowledge graph. Returns the new ones; a name that exists is passed over."""
    return {"entities": shapes.entities_out(write.create_entities(workspace, entities))}


@tools.add("adds", **_ADDS, output_schema=_returns(relations=list[GivenRelation]))
def create_relations(workspace: Workspace, relations: Array[GivenRelation]) -> Json:
    """Add directed relations between entities. Returns the new ones."""
    created = write.create_relations(workspace, relations, dangling=True)
    return {"relations": shapes.relations_out(created)}


@tools.add("adds", **_ADDS, output_schema=_returns(results=list[Added]))
def add_observations(workspace: Workspace, observations: Array[Addition]) -> Json:
    """Add facts to entities that exist. Returns those that were new."""
    added = write.add_observations(workspace, observations)
    pairs = zip(observations, added, strict=True)
    return {"results": [{"entityName": each.entityName, "addedObservations": texts} for each, texts in pairs]}


@tools.add("changes", **_DELETES)
def delete_entities(workspace: Workspace, entityNames: Array[Text]) -> str:
    """Delete entities, with their observations and relations."""
    write.delete_entities(workspace, entityNames)
    return "Entities deleted successfully"


@tools.add("changes", **_DELETES)
def delete_observations(workspace: Workspace, deletions: Array[Deletion]) -> str:
    """Delete observations from entities, by their exact text."""
    write.delete_observations(workspace, deletions)
    return "Observations deleted successfully"


@tools.add("changes", **_DELETES)
def delete_relations(workspace: Workspace, relations: Array[GivenRelation]) -> str:
    """Delete relations."""
    write.delete_relations(workspace, relations)
    return "Relations deleted successfully"


@tools.add("reads", **_READS, slow=True)
def read_graph(workspace: Workspace) -> Json:
    """Read every entity and relation. In a large graph, prefer search_nodes or open_nodes."""
    return shapes.graph_out(entity_lists.whole(workspace.read(), dangling=True))


@tools.add("reads", **_READS)
def search_nodes(workspace: Workspace, query: QueryText) -> Json:
    """Find the entities whose name, type or an observation contains the query, in any case, with their relations."""
    view = workspace.read()
    found = entity_lists.entities(view, read.holders(read.fragments(view, query)) if query else None)
    return shapes.graph_out(read.around(view, found, dangling=True))


@tools.add("reads", **_READS)
def open_nodes(workspace: Workspace, names: Array[Text]) -> Json:
    """Read entities by their exact names, with their relations."""
    view = workspace.read()
    return shapes.graph_out(read.around(view, read.by_name(view, names), dangling=True))


def _resource(workspace: Workspace) -> str:
    return indented(shapes.graph_out(entity_lists.whole(workspace.read(), dangling=True)))


PROFILE = Profile(
    tools=tools,
    resources=[Resource("memory://knowledge-graph", "knowledge-graph", "Every entity and relation", _resource)],
    has_projects=False,
    old_data=lambda: shapes.chosen_file("MEMORY_FILE_PATH"),
)
