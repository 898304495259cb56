"""What the page asks of the server. Each route calls the Python API."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field
from starlette.responses import HTMLResponse, Response

from graphkb.dashboard import rendering
from graphkb.errors import InvalidArgument, quote
from graphkb.files import text
from graphkb.knowledge_base import KnowledgeBase
from graphkb.model.access import GLOBAL
from graphkb.model.ids import Kind
from graphkb.model.limits import LABEL_CHARACTERS
from graphkb.model.rows import INDEX_ORIGIN
from graphkb.operations import visualize
from graphkb.operations.arguments import Depth, Offset, Positive, Reference, Tags, decode_json, whole_characters
from graphkb.operations.curate import NewPage, Text, Title
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json
from graphkb.web import downloads
from graphkb.web.routing import PAGE, Routes

_NEIGHBOUR_TOKENS = 10_000
_HISTORY_TOKENS = 100_000
_FINDING_TOKENS = 12_000
_EVERY_NODE = 1_000_000_000
# The picture is one file with its scripts inline. The sandbox gives it an origin of its own, which the routes refuse.
_PICTURE_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; frame-ancestors 'self'"
)

Project = Annotated[str, Field(min_length=1, max_length=LABEL_CHARACTERS), AfterValidator(whole_characters)]

routes = Routes()


def _kb(workspace: Workspace, project: str | None = None, *, with_global: bool = False) -> KnowledgeBase:
    """Open one project, or else all of them. Unlike `in_project`, this never takes a name for a folder."""
    there = workspace.as_(project=project or GLOBAL, with_global=with_global, every_project=project is None)
    return KnowledgeBase(there, wait_for_vectors=False)


# Projects


@routes.add("GET", "/api/summary")
def summary(workspace: Workspace, project_id: Project | None = None) -> Json:
    """List the projects, and count one. If none is asked for, that is the caller's own, or else the last one used."""
    names, own = list(_kb(workspace).projects()), workspace.caller.project
    if project_id is None and (own == GLOBAL or own not in names):
        newest = _kb(workspace).browse("memory", limit=1).items
        project_id = newest[0].project if newest else next(iter(names), own)
    return {"project": project_id or own, "projects": names, "counts": _kb(workspace, project_id or own).counts()}


@routes.add("POST", "/api/project")
def create_project(workspace: Workspace, project_id: Project) -> Json:
    return {"is_new": _kb(workspace).create_project(project_id)}


@routes.add("DELETE", "/api/project")
def delete_project(workspace: Workspace, project_id: Project) -> Json:
    _kb(workspace).delete_project(project_id)
    return {}


# Nodes


@routes.add("GET", "/api/nodes")
def list_nodes(workspace: Workspace, project_id: Project, kind: Kind, q: str = "", offset: Offset = 0) -> Json:
    found = _kb(workspace, project_id).browse(kind, q, limit=PAGE, offset=offset)
    shown = {"id", "kind", "title", "type", "tags", "time"}
    items = [each.model_dump(include=shown) | {"preview": rendering.preview(each, q)} for each in found.items]
    return dict(found, items=items)


@routes.add("GET", "/api/nodes/{id}")
def get_node(workspace: Workspace, id: str) -> Json:
    node = _kb(workspace).get(id, context=True)
    return node.model_dump(exclude={"text", "front_matter", "targets"}) | {
        "content": None if node.kind == "source" else node.content,
        "html": rendering.render(node),
        "unshown": max(len(node.text) - rendering.LONGEST, 0),
    }


@routes.add("GET", "/api/nodes/{id}/neighbours")
def neighbours(workspace: Workspace, id: str, offset: Offset = 0) -> Json:
    found = _kb(workspace).open_nodes([id], offset=offset, max_tokens=_NEIGHBOUR_TOKENS).nodes
    if not found:
        return {"memories": [], "links": [], "next_offset": None}
    return found[0].model_dump(mode="json", include={"memories", "links", "next_offset"})


@routes.add("GET", "/api/nodes/{id}/versions")
def list_versions(workspace: Workspace, id: str, until: Positive | None = None) -> Result:
    return _kb(workspace).history(id, until=until, max_tokens=_HISTORY_TOKENS)


@routes.add("POST", "/api/nodes/{id}/restore")
def restore(workspace: Workspace, id: str, version: Positive, seen: Positive | None = None) -> Result:
    """Go back to a version. Here and below, `seen` is the version that the page showed."""
    return _kb(workspace).update(id, restore=version, version=seen)


@routes.add("PUT", "/api/nodes/{id}")
def edit_node(
    workspace: Workspace,
    id: str,
    version: Positive,
    content: str | None = None,
    title: str | None = None,
    source: str | None = None,
    tags: Tags | None = None,
) -> Result:
    return _kb(workspace).edit(id, version, content=content, title=title, source=source, tags=tags)


@routes.add("DELETE", "/api/nodes/{id}")
def delete_row(workspace: Workspace, id: str, seen: Positive | None = None) -> Result:
    return _kb(workspace).delete(id, seen)


@routes.add("POST", "/api/memory")
def add_memory(workspace: Workspace, project_id: Project, content: str, tags: Tags | None = None) -> Result:
    """Remember a text even if it reads as chatter, since a person took the trouble to type it."""
    kb = _kb(workspace, project_id, with_global=True)
    result = kb.remember(content, tags=tags)
    return kb.remember(content, tags=tags, force=True) if result.status == "rejected" else result


@routes.add("POST", "/api/merge")
def merge(
    workspace: Workspace, project_id: Project, seen: dict[str, Positive], content: str, expires: str | None = None
) -> Result:
    return _kb(workspace, project_id, with_global=True).merge(list(seen), content, seen=seen, expires=expires)


@routes.add("POST", "/api/document")
def add_document(
    workspace: Workspace, project_id: Project, title: Title, content: Text = "", source: Text = ""
) -> Json:
    page = NewPage(title=title, content=content, source=source)
    return {"id": _kb(workspace, project_id).add_pages([page]).ids[0]}


@routes.add("POST", "/api/upload", upload=True)
def upload(workspace: Workspace, project_id: Project, name: str, data: bytes) -> Json:
    """Import a file as it was saved: a JSON array of documents, whose untitled ones are skipped, or one document."""
    try:
        content = text.read(data)
        if not content.strip():
            raise ValueError("it is empty")
        is_array = name.lower().endswith(".json")
        offered = decode_json(content) if is_array else [{"content": content, "source": name}]
    except (text.Unreadable, ValueError) as error:
        raise InvalidArgument(f"{quote(name)} cannot be imported: {error}.") from error
    if not isinstance(offered, list):
        raise InvalidArgument(f'{quote(name)} is not a JSON array. Write it as [{{"title": "…", "content": "…"}}].')
    pages = list(filter(_has_title, offered)) if is_array else offered
    return {"count": len(_kb(workspace, project_id).add_pages(pages).ids), "skipped": len(offered) - len(pages)}


def _has_title(item: Any) -> bool:
    return isinstance(item, dict) and bool(str(item.get("title") or "").strip())


@routes.add("GET", "/api/download")
def download(workspace: Workspace, project_id: Project, kind: Literal["document", "memory"]) -> Response:
    found = reversed(_kb(workspace, project_id).browse(kind, limit=_EVERY_NODE).items)
    oldest_first = sorted((each for each in found if each.source != INDEX_ORIGIN), key=lambda each: each.created_at)
    return (downloads.documents if kind == "document" else downloads.memories)(project_id, oldest_first)


# The other tabs


@routes.add("GET", "/api/edges")
def edges(workspace: Workspace, project_id: Project, q: str = "", offset: Offset = 0) -> Result:
    return _kb(workspace, project_id, with_global=True).browse_links(q, limit=PAGE, offset=offset)


@routes.add("POST", "/api/edges")
def add_edge(workspace: Workspace, project_id: Project, source: str, target: str) -> Result:
    return _kb(workspace, project_id, with_global=True).link(source, target)


@routes.add("GET", "/api/findings")
def findings(workspace: Workspace, project_id: Project, offset: Offset = 0) -> Json:
    """Lint, and add the version of each node that the page offers to delete, so that one changed since stays."""
    kb = _kb(workspace, project_id, with_global=True)
    found = kb.lint(offset=offset, max_tokens=_FINDING_TOKENS)
    offered = [each.id for each in (*found.orphans, *found.stale_sources)]
    offered += [each.id for conflict in found.conflicts for each in (conflict.older, conflict.newer)]
    return found.model_dump(mode="json") | {"versions": {each: kb.get(each).version for each in offered}}


@routes.add("POST", "/api/findings/fix")
def fix(workspace: Workspace, project_id: Project) -> Json:
    return _kb(workspace, project_id, with_global=True).lint(fix=True).fixed


@routes.add("GET", "/api/match")
def match(workspace: Workspace, project_id: Project, q: str) -> Result:
    return _kb(workspace, project_id, with_global=True).best_match(q)


@routes.add("GET", "/picture")
def picture(workspace: Workspace, project_id: Project, around: Reference | None = None, depth: Depth = 2) -> Response:
    """Draw what `kb.visualize` would, without writing a file for each look."""
    page = visualize.for_dashboard(workspace.as_(project=project_id), around, depth)
    return HTMLResponse(page, headers={"Content-Security-Policy": _PICTURE_POLICY})


@routes.add("GET", "/api/changes")
def changes(workspace: Workspace, project_id: Project | None = None, until: Positive | None = None) -> Result:
    return _kb(workspace, project_id).changes(PAGE, until=until)


@routes.add("POST", "/api/changes/{number}/undo")
def undo(workspace: Workspace, number: Positive) -> Json:
    return {"ok": True} | _kb(workspace).undo(number).model_dump(include={"undone", "kept"})
