"""The routes of mcp-kb-server's dashboard, in its shapes. Programs depend on these."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ValidationError
from starlette.responses import Response

from graphkb import config
from graphkb.compat.kb_server import addresses, downloads, links, read, shapes, wire, write
from graphkb.compat.kb_server.wire import Id, ProjectId, Query
from graphkb.dashboard.routing import PAGE, Limit, Routes, Text, page, scoped, written
from graphkb.errors import InvalidArgument, NotFound, quote
from graphkb.model.access import GLOBAL
from graphkb.model.ids import Kind
from graphkb.model.rows import Node
from graphkb.operations import projects
from graphkb.operations.arguments import Offset
from graphkb.operations.declare import cause_of
from graphkb.operations.edit import forgetting
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json
from graphkb.store.view import View


def _not_blank(title: str) -> str:
    if not title.strip():
        raise ValueError("it is blank. Give a title")
    return title


Title = Annotated[str, AfterValidator(_not_blank), wire.at_most(500)]


class _Imported(BaseModel):
    title: Title
    content: Text | None = None
    source: Text | None = None


routes = Routes()


@routes.add("GET", "/api/projects")
def list_projects(workspace: Workspace) -> list[Json]:
    return [{"project_id": name, "total_entries": count} for name, count in projects.entries(workspace.read()).items()]


@routes.add("POST", "/api/projects")
def create_project(workspace: Workspace, project_id: ProjectId) -> Response:
    with scoped(workspace, config.label("project", project_id)).write("create project") as transaction:
        is_new = projects.create(transaction)
    return written(transaction, 201) if is_new else written(transaction, existed=True)


@routes.add("DELETE", "/api/projects")  # for a name such as `..`, which a browser takes out of a path
@routes.add("DELETE", "/api/projects/{project_id:path}")
def delete_project(workspace: Workspace, project_id: ProjectId) -> Response:
    with scoped(workspace, project_id).write("delete project") as transaction:
        projects.delete(transaction)
    return written(transaction)


@routes.add("GET", "/api/kb")
def list_documents(
    workspace: Workspace, project_id: ProjectId | None = None, q: Query = "", limit: Limit = PAGE, offset: Offset = 0
) -> Json:
    view = scoped(workspace, project_id).read()
    if q.strip():
        found = [each.id for each in read.documents_with_phrase(view, q, None, prefix=True)]
    else:
        found = read.document_ids(view)
    return page(view, found, offset, limit, lambda each: shapes.only(_document(each), "id", "title", "source"))


@routes.add("POST", "/api/kb")
def add_document(
    workspace: Workspace,
    title: Title,
    content: Text = "",
    source: Text = "",
    project_id: Annotated[ProjectId, BeforeValidator(lambda name: name or GLOBAL)] = GLOBAL,
) -> Response:
    with scoped(workspace, project_id).write("add") as transaction:
        document = write.add_document(transaction, title, content, source)
    reply = written(transaction, 201)
    reply.headers["Location"] = f"/api/kb/{addresses.of(document)}"
    reply.headers["Graphkb-Node"] = document.id
    return reply


@routes.add("POST", "/api/kb/import")
def import_documents(workspace: Workspace, project_id: ProjectId, docs: list[Any]) -> Response:
    titled = [_imported(number, each) for number, each in enumerate(docs, 1) if _has_title(each)]
    with scoped(workspace, project_id).write("import") as transaction:
        for each in titled:
            write.add_document(transaction, each.title, each.content or "", each.source or "")
    return written(transaction, 201, count=len(titled))


@routes.add("GET", "/api/kb/{id}")
def get_document(workspace: Workspace, id: Id) -> Json:
    return _document(_at(scoped(workspace).read(), "document", id))


@routes.add("PUT", "/api/kb/{id}")
def edit_document(
    workspace: Workspace, id: Id, title: Title, content: Text | None = None, source: Text | None = None
) -> Response:
    with scoped(workspace).write("update") as transaction:
        document = _at(transaction, "document", id)
        write.edit_document(transaction, document, title, content, "" if source == document.path else source)
    return written(transaction)


@routes.add("DELETE", "/api/kb/{id}")
def delete_document(workspace: Workspace, id: Id) -> Response:
    return _delete(workspace, "document", id)


@routes.add("GET", "/api/memory")
def list_memories(
    workspace: Workspace, project_id: ProjectId | None = None, limit: Limit = PAGE, offset: Offset = 0
) -> Json:
    view, fields = scoped(workspace, project_id).read(), ("id", "scope", "content", "tags", "created_at")
    found = read.memory_ids(view)
    return page(view, found, offset, limit, lambda each: shapes.only({"tags": []} | shapes.entry(each), *fields))


@routes.add("DELETE", "/api/memory/{id}")
def delete_memory(workspace: Workspace, id: Id) -> Response:
    return _delete(workspace, "memory", id)


@routes.add("GET", "/api/sources")
def list_sources(
    workspace: Workspace, project_id: ProjectId, q: Query = "", limit: Limit = 100, offset: Offset = 0
) -> Json:
    view = scoped(workspace, project_id).read()
    found = [each.id for each in read.sources_with_phrase(view, q, None)] if q.strip() else read.source_ids(view)
    return page(view, found, offset, limit, lambda each: shapes.found_source(each, q))


@routes.add("GET", "/api/sources/{id}")
def get_source(workspace: Workspace, id: Id) -> Json:
    source = _at(scoped(workspace).read(), "source", id)
    return shapes.source(source) | {"project_id": source.space.project, "content": source.text}


@routes.add("GET", "/api/links")
def list_links(workspace: Workspace, project_id: ProjectId, entry_id: Id) -> Json:
    return links.touching(scoped(workspace, project_id), entry_id)


@routes.add("GET", "/api/lint")
def lint(workspace: Workspace, project_id: ProjectId) -> Json:
    found = links.lint(scoped(workspace, project_id).read())
    return found | {
        "broken_links": [{"id": each["link_id"], **shapes.only(each, *links.ENDS)} for each in found["broken_links"]]
    }


@routes.add("GET", "/api/export/kb")
def export_documents(workspace: Workspace, project_id: ProjectId) -> Response:
    view = scoped(workspace, project_id).read()
    found = read.nodes(view, reversed(read.document_ids(view)))
    return downloads.documents(project_id, shapes.time(view.now), [shapes.document(each) for each in found])


@routes.add("GET", "/api/export/memory")
def export_memories(workspace: Workspace, project_id: ProjectId) -> Response:
    view = scoped(workspace, project_id).read()
    found = read.nodes(view, reversed(read.memory_ids(view)))
    return downloads.memories(project_id, shapes.time(view.now), [shapes.entry(each) for each in found])


def _document(node: Node) -> Json:
    shape = shapes.document(node)
    return shape | {"source": shape.get("source", "")}


def _at(view: View, kind: Kind, address: str) -> Node:
    if found := addresses.find(view, kind, address):
        return found
    raise NotFound(f"Not found: there is no {kind} {quote(address)}. It may have been deleted; see the history.")


def _delete(workspace: Workspace, kind: Kind, address: str) -> Response:
    with scoped(workspace).write("forget") as transaction:
        forgetting.retire_with_memories(transaction, [_at(transaction, kind, address)])
    return written(transaction)


def _has_title(item: Any) -> bool:
    return isinstance(item, dict) and item.get("title") is not None and bool(str(item["title"]).strip())


def _imported(number: int, item: Json) -> _Imported:
    try:
        return _Imported.model_validate(item)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = cause_of(problem).removeprefix("Input ")
        raise InvalidArgument(f"Nothing was imported: the {problem['loc'][0]} of item {number} {cause}.") from None
