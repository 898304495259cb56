"""What the page asks about nodes of any kind, under graphkb's own ids."""

from dataclasses import replace
from pathlib import PurePath

from starlette.responses import Response

from graphkb.errors import InvalidArgument, NotFound, quote
from graphkb.formats import documents, front_matter, text
from graphkb.model import ids, times
from graphkb.model.ids import Kind
from graphkb.model.rows import Node, clip
from graphkb.operations import browse, forget, resolve, text_links
from graphkb.operations.arguments import MemoryText, Offset, Positive, References, Tags, decode_json
from graphkb.operations.history import History, history
from graphkb.operations.open_nodes import open_nodes
from graphkb.operations.remember import Remembered, remember
from graphkb.operations.update import Updated, update
from graphkb.operations.wiki import addresses, read, write
from graphkb.operations.workspace import Workspace
from graphkb.profiles.graph_shapes import Json
from graphkb.profiles.kb_server.wire import Id, PathText, ProjectId, Query
from graphkb.serve.dashboard import rendering, wiki_routes
from graphkb.serve.dashboard.routing import PAGE, Routes, Text, page, scoped, written
from graphkb.store.view import View

_PREVIEW = 200
_WINDOW = 1_000
_NEIGHBOUR_TOKENS = 10_000
_HISTORY_TOKENS = 100_000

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
        "version": node.version,
        "author": node.author,
        "status": node.status,
        "scope": "" if read.scope_of(node) == read.DEFAULT_SCOPE else read.scope_of(node),
        "origin": node.origin,
        "path": node.path,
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
def versions(workspace: Workspace, id: Id, until: Positive | None = None) -> History:
    return history(scoped(workspace), id, until=until, max_tokens=_HISTORY_TOKENS)


@routes.add("POST", "/api/nodes/{id}/restore")
def restore(workspace: Workspace, id: Id, version: Positive) -> Updated:
    return update(scoped(workspace), id, restore=version)


@routes.add("PUT", "/api/nodes/{id}")
def edit_node(
    workspace: Workspace,
    id: Id,
    version: Positive,
    content: Text,
    title: wiki_routes.Title | None = None,
    source: Text | None = None,
    tags: Tags | None = None,
) -> Response:
    """`version` is the one that was edited, so that what an assistant wrote meanwhile is not buried unseen."""
    with scoped(workspace).write("update") as transaction:
        node = _node(transaction, id)
        if node.version != version or not node.is_live(transaction.now):
            raise InvalidArgument(
                "This was changed or deleted while you were editing. Copy your text, and open it again."
            )
        if node.kind == "source" or (node.kind == "memory" and not content.strip()):
            raise InvalidArgument(f"This {node.kind} cannot be given that text. Delete it instead.")
        node = write.with_tags(node, None if tags is None or tuple(tags) == node.tags else list(dict.fromkeys(tags)))
        if node.path and content != node.content:  # a file's tags and other names come from its front matter
            node = replace(documents.with_text(replace(node, front_matter=""), content)[0], title=node.title)
        write.edit_document(transaction, node, title if node.kind == "document" else None, content, source)
    return written(transaction)


@routes.add("DELETE", "/api/nodes/{id}")
def delete_row(workspace: Workspace, id: Id) -> Response:
    with scoped(workspace).write("forget") as transaction:
        along = forget.retire(transaction, [resolve.row(transaction, id)])
    return written(transaction, memories=along)


@routes.add("POST", "/api/memory")
def add_memory(
    workspace: Workspace,
    project_id: ProjectId,
    content: MemoryText,
    tags: Tags | None = None,
    replaces: References | None = None,
) -> Remembered:
    return remember(workspace.as_(project=project_id), content, tags=tags, replaces=replaces)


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
    blank = Node(id=ids.fresh("document"), space=workspace.caller.space, title=PurePath(name).stem[:200])
    return {"title": documents.with_text(blank, content)[0].title, "content": content, "source": name}


def _node(view: View, address: str) -> Node:
    if (node_id := browse.by_address(view, address)) and (node := view.node(node_id)):
        return node
    raise NotFound(f"Nothing has the id {quote(address)}. Choose from the list, or search for it.")


def _listed(node: Node, query: str = "") -> Json:
    return {
        "id": node.id,
        "kind": node.kind,
        "title": node.label,
        "preview": _preview(node, query),
        "type": node.type,
        "tags": node.tags,
        "time": times.iso(node.time),
    }


def _preview(node: Node, query: str) -> str:
    """The start of the text, or the place where the query's first word stands."""
    body, first = node.text, "".join(query.lower().split()[:1])
    if node.kind == "document":
        body = front_matter.split(body)[1].lstrip().removeprefix(f"# {node.title}\n")
    found = max(body.lower().find(first), 0)
    start = max(body.rfind("\n", 0, found) + 1, found - _WINDOW)
    window = body[start : found + _WINDOW]
    shown = rendering.plain(window) if node.kind == "document" else " ".join(window.split())
    found = shown.lower().find(first)
    skipped = (shown.find(" ", found - 30, found) + 1 or found) if found > 50 else 0
    return "…" * bool(skipped or body[:start].strip()) + clip(shown[skipped:], _PREVIEW)
