"""What the page asks about nodes of any kind, under graphkb's own ids."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field
from starlette.responses import Response

from graphkb.compat.kb_server import addresses, read, uploads, write
from graphkb.compat.kb_server import routes as wiki_routes
from graphkb.compat.kb_server.wire import Id, PathText, ProjectId, Query
from graphkb.dashboard import rendering
from graphkb.dashboard.routing import PAGE, Routes, Text, page, scoped, written
from graphkb.errors import InvalidArgument, NotFound, quote
from graphkb.files import text
from graphkb.model import times
from graphkb.model.ids import Kind
from graphkb.model.rows import Node
from graphkb.operations import browse
from graphkb.operations.arguments import MemoryText, Moment, Offset, Positive, Tags, decode_json
from graphkb.operations.edit import forgetting, text_links, versions
from graphkb.operations.edit.memories import merge
from graphkb.operations.history import History, history
from graphkb.operations.open_nodes import open_nodes
from graphkb.operations.pages import freshness
from graphkb.operations.remember import Remembered, remember
from graphkb.operations.update import Updated, update
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json
from graphkb.search import resolve
from graphkb.store.view import View
from graphkb.text import dates

_NEIGHBOUR_TOKENS = 10_000
_HISTORY_TOKENS = 100_000

Seen = Annotated[dict[Id, Positive], Field(min_length=2, max_length=100)]

routes = Routes()


@routes.add("GET", "/api/nodes")
def list_nodes(workspace: Workspace, project_id: ProjectId, kind: Kind, q: Query = "", offset: Offset = 0) -> Json:
    view = scoped(workspace, project_id).read()
    found = browse.nodes(view, kind, q)
    return page(view, found.ids, offset, PAGE, lambda each: _listed(each, q)) | {"approximate": found.approximate}


@routes.add("GET", "/api/nodes/{id}")
def get_node(workspace: Workspace, id: Id) -> Json:
    view = scoped(workspace).read()
    node = _node(view, id)
    targets = {name: target if view.live(target) else None for name, target in text_links.spelt_in(view, node).items()}
    return _listed(node) | {
        "address": addresses.of(node),
        "project": node.space.project,
        "state": node.state if node.state != "live" or node.is_live(view.now) else "expired",
        "replaced_by": node.retired_by if node.state == "replaced" else None,
        "version": node.version,
        "author": node.author,
        "status": node.status,
        "scope": "" if read.scope_of(node) == read.DEFAULT_SCOPE else read.scope_of(node),
        "origin": node.origin,
        "path": node.path,
        "file": freshness.of(view, node.id, node.path, node.digest) if node.path else "",
        "expires": None if node.expires_at is None else times.iso(node.expires_at),
        "about": [{"id": each.id, "title": each.title} for each in read.nodes(view, node.about)],
        "content": None if node.kind == "source" else node.content,
        "html": rendering.render(node, targets),
        "unshown": max(len(node.text) - rendering.LONGEST, 0),
        "may_change": view.may_change(node),
    }


@routes.add("GET", "/api/nodes/{id}/neighbours")
def neighbours(workspace: Workspace, id: Id, offset: Offset = 0) -> Json:
    found = open_nodes(scoped(workspace), [id], offset=offset, max_tokens=_NEIGHBOUR_TOKENS).nodes
    if not found:
        return {"memories": [], "links": [], "next_offset": None}
    return found[0].model_dump(mode="json", include={"memories", "links", "next_offset"})


@routes.add("GET", "/api/nodes/{id}/versions")
def list_versions(workspace: Workspace, id: Id, until: Positive | None = None) -> History:
    return history(scoped(workspace), id, until=until, max_tokens=_HISTORY_TOKENS)


@routes.add("POST", "/api/nodes/{id}/restore")
def restore(workspace: Workspace, id: Id, version: Positive, seen: Positive | None = None) -> Updated:
    """`seen` is the version that the page showed."""
    return update(scoped(workspace), id, restore=version, version=seen)


@routes.add("PUT", "/api/nodes/{id}")
def edit_node(
    workspace: Workspace,
    id: Id,
    version: Positive,
    content: Text | None = None,
    title: wiki_routes.Title | None = None,
    source: Text | None = None,
    tags: Tags | None = None,
) -> Response:
    with scoped(workspace).write("update") as transaction:
        node = _node(transaction, id)
        if node.state == "replaced":
            raise versions.Stale(node, version)
        write.edit_version(
            transaction, node, version, node.content if content is None else content, title, source, tags
        )
    return written(transaction)


@routes.add("DELETE", "/api/nodes/{id}")
def delete_row(workspace: Workspace, id: Id, seen: Positive | None = None) -> Response:
    with scoped(workspace).write("forget") as transaction:
        row = resolve.row(transaction, id)
        versions.require(row, seen or row.version)
        along = forgetting.retire_with_memories(transaction, [row])
    return written(transaction, memories=along)


@routes.add("POST", "/api/memory")
def add_memory(
    workspace: Workspace, project_id: ProjectId, content: MemoryText, tags: Tags | None = None
) -> Remembered:
    """What a person took the trouble to type is no chatter."""
    workspace = workspace.as_(project=project_id)
    result = remember(workspace, content, tags=tags)
    return remember(workspace, content, tags=tags, force=True) if result.status == "rejected" else result


@routes.add("POST", "/api/merge")
def merge_memories(
    workspace: Workspace, project_id: ProjectId, seen: Seen, content: MemoryText, expires: Moment | None = None
) -> Response:
    """`seen` holds the memories' ids, each with the version that the page showed."""
    with workspace.as_(project=project_id).write("merge", uses_graph=True) as transaction:
        memories = [_node(transaction, each) for each in seen]
        for memory, version in zip(memories, seen.values(), strict=True):
            versions.require(memory, version)
        kept = merge(transaction, memories, content)
        if expires:
            end = None if expires == "never" else dates.moment("expires", expires, transaction.now, ahead=True)
            transaction.put(replace(kept, expires_at=end))
    return written(transaction, id=kept.id)


@routes.add("POST", "/api/upload", upload=True)
def upload(workspace: Workspace, project_id: ProjectId, name: PathText, data: bytes) -> Response:
    """A file as it was saved: a JSON array of documents, or one document."""
    try:
        content = text.read(data)
        found = decode_json(content) if name.lower().endswith(".json") else [_as_document(workspace, name, content)]
    except (text.Unreadable, ValueError) as error:
        raise InvalidArgument(f"{quote(name)} cannot be imported: {error}.") from error
    if not isinstance(found, list):
        raise InvalidArgument(f'{quote(name)} is not a JSON array. Write it as [{{"title": "…", "content": "…"}}].')
    reply = wiki_routes.import_documents(workspace, project_id, found)
    reply.headers["Graphkb-Offered"] = str(len(found))
    return reply


def _as_document(workspace: Workspace, name: str, content: str) -> Json:
    if not content.strip():
        raise ValueError("it is empty")
    return {"title": uploads.title(workspace.caller.space, name, content), "content": content, "source": name}


def _node(view: View, address: str) -> Node:
    if (node_id := browse.by_address(view, address)) and (node := view.node(node_id)):
        return node
    raise NotFound(f"Nothing has the id {quote(address)}. Choose from the list, or search for it.")


def _listed(node: Node, query: str = "") -> Json:
    return {
        "id": node.id,
        "kind": node.kind,
        "title": node.label,
        "preview": rendering.preview(node, query),
        "type": node.type,
        "tags": node.tags,
        "time": times.iso(node.time),
    }
