"""The routes of mcp-kb-server's dashboard, in its shapes. Programs depend on these."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError
from starlette.responses import JSONResponse, Response

from graphkb import config
from graphkb.compat.kb_server import links, read, shapes, wire
from graphkb.compat.kb_server.wire import Id, ProjectId, Query
from graphkb.errors import InvalidArgument, NotFound, quote
from graphkb.model.access import GLOBAL
from graphkb.model.ids import Kind
from graphkb.model.rows import INDEX_ORIGIN, Node
from graphkb.operations import addresses, projects
from graphkb.operations.arguments import Offset, WholeNumber
from graphkb.operations.browse import stored
from graphkb.operations.curate import Text, has_words
from graphkb.operations.declare import cause_of
from graphkb.operations.edit import forgetting
from graphkb.operations.pages import edits
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json
from graphkb.store.view import View
from graphkb.web import downloads
from graphkb.web.routing import PAGE, Routes

Title = Annotated[str, AfterValidator(has_words), wire.at_most(500)]
Limit = Annotated[WholeNumber, Field(ge=1), AfterValidator(lambda limit: min(limit, 200))]

OK = {"ok": True}


class _Imported(BaseModel):
    title: Title
    content: Text | None = None
    source: Text | None = None


routes = Routes()


@routes.add("GET", "/api/projects")
def list_projects(workspace: Workspace) -> list[Json]:
    """List the projects, largest first. Only memories, documents and sources count."""
    view = workspace.read()
    found = view.ask("count_entries_by_project", readable=view.readable_keys(), index_origin=INDEX_ORIGIN)
    counts = dict.fromkeys(projects.sizes(view), 0) | {each["project"]: each["count"] for each in found}
    ranked = sorted(counts, key=lambda name: (-counts[name], name))
    return [{"project_id": name, "total_entries": counts[name]} for name in ranked]


@routes.add("POST", "/api/projects")
def create_project(workspace: Workspace, project_id: ProjectId) -> Response:
    with _scoped(workspace, config.label("project", project_id)).write("create project") as transaction:
        is_new = projects.create(transaction)
    return JSONResponse(OK, 201) if is_new else JSONResponse(OK | {"existed": True})


@routes.add("DELETE", "/api/projects")  # for a name such as `..`, which a browser takes out of a path
@routes.add("DELETE", "/api/projects/{project_id:path}")
def delete_project(workspace: Workspace, project_id: ProjectId) -> Response:
    with _scoped(workspace, project_id).write("delete project") as transaction:
        projects.delete(transaction)
    return JSONResponse(OK)


@routes.add("GET", "/api/kb")
def list_documents(
    workspace: Workspace, project_id: ProjectId | None = None, q: Query = "", limit: Limit = PAGE, offset: Offset = 0
) -> Json:
    view = _scoped(workspace, project_id).read()
    if q.strip():
        found = [each.id for each in read.documents_with_phrase(view, q, None, prefix=True)]
    else:
        found = read.document_ids(view)
    return _page(view, found, offset, limit, lambda each: shapes.only(_document(each), "id", "title", "source"))


@routes.add("POST", "/api/kb")
def add_document(
    workspace: Workspace,
    title: Title,
    content: Text = "",
    source: Text = "",
    project_id: Annotated[ProjectId, BeforeValidator(lambda name: name or GLOBAL)] = GLOBAL,
) -> Response:
    with _scoped(workspace, project_id).write("add") as transaction:
        document = edits.create(transaction, title, content, source)
    return JSONResponse(OK, 201, {"Location": f"/api/kb/{addresses.of(document)}", "Graphkb-Node": document.id})


@routes.add("POST", "/api/kb/import")
def import_documents(workspace: Workspace, project_id: ProjectId, docs: list[Any]) -> Response:
    titled = [_imported(number, each) for number, each in enumerate(docs, 1) if _has_title(each)]
    with _scoped(workspace, project_id).write("import") as transaction:
        for each in titled:
            edits.create(transaction, each.title, each.content or "", each.source or "")
    return JSONResponse({**OK, "count": len(titled)}, 201)


@routes.add("GET", "/api/kb/{id}")
def get_document(workspace: Workspace, id: Id) -> Json:
    return _document(_at(_scoped(workspace).read(), "document", id))


@routes.add("PUT", "/api/kb/{id}")
def edit_document(
    workspace: Workspace, id: Id, title: Title, content: Text | None = None, source: Text | None = None
) -> Response:
    with _scoped(workspace).write("update") as transaction:
        document = _at(transaction, "document", id)
        edits.rewrite(transaction, document, title, content, "" if source == document.path else source)
    return JSONResponse(OK)


@routes.add("DELETE", "/api/kb/{id}")
def delete_document(workspace: Workspace, id: Id) -> Response:
    return _delete(workspace, "document", id)


@routes.add("GET", "/api/memory")
def list_memories(
    workspace: Workspace, project_id: ProjectId | None = None, limit: Limit = PAGE, offset: Offset = 0
) -> Json:
    view, fields = _scoped(workspace, project_id).read(), ("id", "scope", "content", "tags", "created_at")
    found = read.memory_ids(view)
    return _page(view, found, offset, limit, lambda each: shapes.only({"tags": []} | shapes.entry(each), *fields))


@routes.add("DELETE", "/api/memory/{id}")
def delete_memory(workspace: Workspace, id: Id) -> Response:
    return _delete(workspace, "memory", id)


@routes.add("GET", "/api/sources")
def list_sources(
    workspace: Workspace, project_id: ProjectId, q: Query = "", limit: Limit = 100, offset: Offset = 0
) -> Json:
    view = _scoped(workspace, project_id).read()
    found = [each.id for each in read.sources_with_phrase(view, q, None)] if q.strip() else read.source_ids(view)
    return _page(view, found, offset, limit, lambda each: shapes.found_source(each, q))


@routes.add("GET", "/api/sources/{id}")
def get_source(workspace: Workspace, id: Id) -> Json:
    source = _at(_scoped(workspace).read(), "source", id)
    return shapes.source(source) | {"project_id": source.space.project, "content": source.text}


@routes.add("GET", "/api/links")
def list_links(workspace: Workspace, project_id: ProjectId, entry_id: Id) -> Json:
    return links.touching(_scoped(workspace, project_id), entry_id)


@routes.add("GET", "/api/lint")
def lint(workspace: Workspace, project_id: ProjectId) -> Json:
    found = links.lint(_scoped(workspace, project_id).read())
    return found | {
        "broken_links": [{"id": each["link_id"], **shapes.only(each, *links.ENDS)} for each in found["broken_links"]]
    }


@routes.add("GET", "/api/export/kb")
def export_documents(workspace: Workspace, project_id: ProjectId) -> Response:
    view = _scoped(workspace, project_id).read()
    found = read.nodes(view, reversed(read.document_ids(view)))
    return downloads.documents(project_id, [stored(view, each) for each in found])


@routes.add("GET", "/api/export/memory")
def export_memories(workspace: Workspace, project_id: ProjectId) -> Response:
    view = _scoped(workspace, project_id).read()
    found = read.nodes(view, reversed(read.memory_ids(view)))
    return downloads.memories(project_id, [stored(view, each) for each in found])


def _scoped(workspace: Workspace, project_id: str | None = None) -> Workspace:
    """Cover one project without `global`, or else all of them."""
    return wire.in_project_or_all(workspace, project_id, None)


def _page(view: View, node_ids: Sequence[str], offset: int, limit: int, shape: Callable[[Node], Json]) -> Json:
    return {"items": list(map(shape, read.nodes(view, node_ids[offset : offset + limit]))), "total": len(node_ids)}


def _document(node: Node) -> Json:
    shape = shapes.document(node)
    return shape | {"source": shape.get("source", "")}


def _at(view: View, kind: Kind, address: str) -> Node:
    if found := addresses.find(view, kind, address):
        return found
    raise NotFound(f"Not found: there is no {kind} {quote(address)}. It may have been deleted; see the history.")


def _delete(workspace: Workspace, kind: Kind, address: str) -> Response:
    with _scoped(workspace).write("forget") as transaction:
        forgetting.retire_with_memories(transaction, [_at(transaction, kind, address)])
    return JSONResponse(OK)


def _has_title(item: Any) -> bool:
    return isinstance(item, dict) and item.get("title") is not None and bool(str(item["title"]).strip())


def _imported(number: int, item: Json) -> _Imported:
    try:
        return _Imported.model_validate(item)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = cause_of(problem).removeprefix("Input ")
        raise InvalidArgument(f"Nothing was imported: the {problem['loc'][0]} of item {number} {cause}.") from None
