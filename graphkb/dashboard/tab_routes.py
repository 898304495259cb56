"""What the page asks about a whole project: its counts, links, findings, picture and history."""

from starlette.responses import HTMLResponse, JSONResponse, Response

from graphkb.compat.kb_server import read
from graphkb.compat.kb_server.wire import Id, ProjectId, Query
from graphkb.dashboard.routing import PAGE, Routes, scoped
from graphkb.errors import NotFound, quote
from graphkb.knowledge_base import KnowledgeBase
from graphkb.operations import browse, overview, projects, visualize
from graphkb.operations import changes as timeline
from graphkb.operations.arguments import Depth, Offset, Positive
from graphkb.operations.link import Linked, link
from graphkb.operations.lint import lint
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json

_FINDING_TOKENS = 12_000
# The picture is one file with its scripts inline. The sandbox gives it an origin of its own, which the routes refuse.
_PICTURE_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; frame-ancestors 'self'"
)
_FRAMED = "<style>#theme { display: none }</style>"  # it follows the page's

routes = Routes()


@routes.add("GET", "/api/summary")
def summary(workspace: Workspace, project_id: ProjectId | None = None) -> Json:
    view = workspace.read()
    names = list(projects.sizes(view))
    project = project_id or projects.likeliest(view, names)
    return {"project": project, "projects": names, "counts": overview.counts(scoped(workspace, project).read())}


@routes.add("GET", "/api/edges")
def edges(workspace: Workspace, project_id: ProjectId, q: Query = "", offset: Offset = 0) -> Json:
    found = browse.links(workspace.as_(project=project_id).read(), q)
    return {"items": [each.model_dump() for each in found[offset : offset + PAGE]], "total": len(found)}


@routes.add("POST", "/api/edges")
def add_edge(workspace: Workspace, project_id: ProjectId, source: Id, target: Id) -> Linked:
    return link(workspace.as_(project=project_id), source, target)


@routes.add("GET", "/api/findings")
def findings(workspace: Workspace, project_id: ProjectId, offset: Offset = 0) -> Json:
    """With the version of each node that the page offers to delete, so that one changed since is not."""
    workspace = workspace.as_(project=project_id)
    view = workspace.read()
    found = lint(workspace, offset=offset, max_tokens=_FINDING_TOKENS)
    offered = [each.id for each in (*found.orphans, *found.stale_sources)]
    offered += [each.id for conflict in found.conflicts for each in (conflict.older, conflict.newer)]
    return found.model_dump(mode="json") | {"versions": {each.id: each.version for each in read.nodes(view, offered)}}


@routes.add("POST", "/api/findings/fix")
def fix(workspace: Workspace, project_id: ProjectId) -> Json:
    return lint(workspace.as_(project=project_id), fix=True).fixed


@routes.add("GET", "/api/match")
def match(workspace: Workspace, project_id: ProjectId, q: Query) -> Json:
    view = workspace.as_(project=project_id).read()
    node = view.live(node_id) if (node_id := browse.best_match(view, q)) else None
    if node is None:
        raise NotFound(f"Nothing in this project matches {quote(q)}. Try other words.")
    return {"id": node.id, "title": node.label}


@routes.add("GET", "/picture")
def picture(workspace: Workspace, project_id: ProjectId, around: Id | None = None, depth: Depth = 2) -> Response:
    drawn = visualize.page(workspace.as_(project=project_id), around, depth, open_button=True)
    return HTMLResponse(
        drawn.replace("</head>", f"{_FRAMED}</head>", 1), headers={"Content-Security-Policy": _PICTURE_POLICY}
    )


@routes.add("GET", "/api/changes")
def changes(
    workspace: Workspace, project_id: ProjectId | None = None, until: Positive | None = None
) -> timeline.Changes:
    return KnowledgeBase(scoped(workspace, project_id)).changes(PAGE, until=until)


@routes.add("POST", "/api/changes/{number}/undo")
def undo(workspace: Workspace, number: Positive) -> Response:
    result = KnowledgeBase(scoped(workspace)).undo(number)
    headers = {"Graphkb-Change": str(result.number)} if result.number else None
    return JSONResponse({"ok": True, "undone": result.undone, "kept": result.kept}, headers=headers)
