"""The tools of Simple Memory Server."""

import json
import logging
import os
from dataclasses import replace
from typing import Any

from graphkb import config
from graphkb.compat.entity_graph import read, shapes, write
from graphkb.compat.entity_graph.shapes import Addition, Deletion, GivenEntity, GivenRelation, Text
from graphkb.errors import Error
from graphkb.operations import entity_lists
from graphkb.operations.arguments import QueryText
from graphkb.operations.entity_lists import Entity
from graphkb.operations.workspace import Workspace
from graphkb.profile import Array, Json, OldData, Profile, Reply, Tools
from graphkb.store.view import View
from graphkb.transfer import following, obsidian
from graphkb.transfer.obsidian import Style

_SELECTIVE = 500
_PIECES_TRIED = 8

log = logging.getLogger("graphkb")


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


tools = Tools(lambda value: Reply(_compact(value)))


@tools.add("adds")
def create_entities(workspace: Workspace, entities: Array[GivenEntity]) -> list[Json]:
    """Add entities to the knowledge graph. One that exists takes the new type and gains the new observations."""
    write.create_entities(workspace, entities, merge=True)
    _auto_export(workspace)
    return shapes.entities_out(read.by_name(workspace.read(), [each.name for each in entities]))


@tools.add("adds")
def create_relations(workspace: Workspace, relations: Array[GivenRelation]) -> list[Json]:
    """Add directed relations between entities."""
    write.create_relations(workspace, relations, dangling=True)
    return shapes.relations_out(relations)


@tools.add("adds")
def add_observations(workspace: Workspace, observations: Array[Addition]) -> list[Json]:
    """Add facts to entities that exist."""
    write.add_observations(workspace, observations)
    return [each.model_dump() for each in observations]


@tools.add("changes")
def delete_entities(workspace: Workspace, entityNames: Array[Text]) -> list[Json]:
    """Delete entities, with their observations and relations. Returns those that were there."""
    return shapes.entities_out(write.delete_entities(workspace, entityNames))


@tools.add("changes")
def delete_observations(workspace: Workspace, deletions: Array[Deletion]) -> list[Json]:
    """Delete observations from entities, by their exact text."""
    write.delete_observations(workspace, deletions)
    return [each.model_dump() for each in deletions]


@tools.add("changes")
def delete_relations(workspace: Workspace, relations: Array[GivenRelation]) -> list[Json]:
    """Delete relations. Returns those that were there."""
    return shapes.relations_out(write.delete_relations(workspace, relations))


@tools.add("reads", slow=True)
def read_graph(workspace: Workspace) -> Json:
    """Read every entity and relation. In a large graph, prefer search_nodes or open_nodes."""
    return shapes.graph_out(entity_lists.whole(workspace.read(), dangling=True))


@tools.add("reads")
def search_nodes(workspace: Workspace, query: QueryText) -> list[Json]:
    """Find the entities whose name, type and observations contain the query, in any case."""
    return shapes.entities_out(_containing(workspace.read(), query))


@tools.add("reads")
def open_nodes(workspace: Workspace, names: Array[Text]) -> list[Json]:
    """Read entities by their exact names."""
    found: dict[str, list[Json]] = {}
    for entity in shapes.entities_out(read.by_name(workspace.read(), names)):
        found.setdefault(entity["name"], []).append(entity)
    return [entity for name in names for entity in found.get(name, ())]


@tools.add("changes", slow=True)
def export_to_obsidian(
    workspace: Workspace, vaultPath: Text, format: Style = "markdown", autoIndex: bool = True
) -> Json:
    """Write the knowledge graph into an Obsidian vault, as notes, Dataview notes or a canvas.

    Arguments:
        vaultPath: The vault's folder; created if need be
        autoIndex: Also write the index notes
    """
    try:
        done = obsidian.export(workspace, vaultPath, format, index=autoIndex)
    except Error as error:
        raise type(error)(f"Obsidian export failed: {error}") from error
    counts = {"entityCount": done.entities, "relationCount": done.relations}
    notes = {"notes": done.notes} if done.notes else {}
    return {"success": True, "vaultPath": vaultPath, "format": format, **counts, "timestamp": done.time, **notes}


def _containing(view: View, text: str) -> list[Entity]:
    """Find the entities that hold the text in their name, type and observations joined by spaces."""
    # A piece without a space lies within one field, so each selective piece narrows the candidates.
    pieces = sorted(set(filter(None, text.lower().split(" "))), key=len, reverse=True)[:_PIECES_TRIED]
    candidates: set[str] | None = None
    for piece in pieces:
        if len(piece) < 3 and candidates is not None:
            break
        if len(found := read.fragments(view, piece, _SELECTIVE)) < _SELECTIVE:
            candidates = read.holders(found) if candidates is None else candidates & read.holders(found)
    entities = entity_lists.entities(view, candidates)
    return [each for each in entities if text.lower() in " ".join([each.name, each.type, *each.observations]).lower()]


def _auto_export(workspace: Workspace) -> None:
    if vault := following.chosen_vault():
        if workspace.reach and not workspace.reach.consent.remote:  # the person chose this vault, wherever it is
            workspace = replace(workspace, reach=None)
        try:
            style = config.setting("OBSIDIAN_EXPORT_FORMAT") or "markdown"
            for note in obsidian.export(workspace, vault, style).notes:
                log.warning("%s", note)
        except (Error, OSError) as error:  # the entities are stored, so the call has succeeded
            log.warning("Obsidian export failed: %s", error)


def _old_data() -> OldData:
    chosen = shapes.chosen_file("MEMORY_PATH") or OldData(config.user_path("~/.cursor"))
    is_file = os.path.isfile(chosen.path) or (chosen.path.suffix == ".json" and not os.path.isdir(chosen.path))
    return chosen if is_file else chosen._replace(path=chosen.path / "memory.json")


PROFILE = Profile(
    tools=tools,
    failure=lambda error: Reply(_compact({"error": str(error)}), is_error=True),
    has_projects=False,
    old_data=_old_data,
)
