"""kb.*"""

from typing import Annotated

from pydantic import Field

from graphkb import config
from graphkb.compat.kb_server import files, read, shapes, vectors, wire, write
from graphkb.compat.kb_server.qdrant import Qdrant
from graphkb.compat.kb_server.wire import AtLeastOne, DocumentContent, PathText, ProjectId, at_most
from graphkb.errors import Forbidden, NotFound
from graphkb.model.limits import ITEMS
from graphkb.model.rows import Node
from graphkb.operations import addresses
from graphkb.operations.edit import versions
from graphkb.operations.pages import edits
from graphkb.operations.workspace import Workspace
from graphkb.profile import Array, Json
from graphkb.store.view import View

Title = Annotated[str, at_most(500)]
Vector = Annotated[Array[float], Field(min_length=1, max_length=ITEMS)]
Collection = Annotated[str, at_most(100)]
Patterns = Annotated[Array[Annotated[str, at_most(200)]], Field(max_length=20)]

tools = wire.collector()


@tools.add("adds")
def kb_add(
    workspace: Workspace,
    title: Title,
    content: DocumentContent,
    source: PathText | None = None,
    project_id: ProjectId | None = None,
    project_root: PathText | None = None,
    vector: Vector | None = None,
    qdrantUrl: PathText | None = None,
    qdrantCollection: Collection | None = None,
) -> Json:
    """Add a document to the knowledge base. Without a project it belongs to none.

    Arguments:
        source: Where it came from
        vector: Your own embedding of it, for kb_search
        qdrantUrl: Must be the server's own QDRANT_URL
    """
    workspace = wire.in_project_or_all(workspace, project_id, project_root).as_(every_project=False, with_global=False)
    collection, qdrant = _place(qdrantUrl, qdrantCollection) if vector else ("", None)
    packed = vectors.packed(vector, collection) if vector else ()
    with workspace.write("add") as transaction:
        _require_room(transaction, 1)
        document = edits.create(transaction, title, content, source or "", packed)
    if vector and qdrant:
        vectors.publish(workspace, document, vector, qdrant)
    return {"id": int(addresses.of(document))}


@tools.add("reads")
def kb_search(
    workspace: Workspace,
    query: wire.Query | None = None,
    limit: wire.UpTo100 = 5,
    project_id: ProjectId | None = None,
    project_root: PathText | None = None,
    max_content_length: AtLeastOne | None = None,
    vector: Vector | None = None,
    qdrantUrl: PathText | None = None,
    qdrantCollection: Collection | None = None,
) -> list[Json]:
    """Find documents that hold a phrase in their title, content or source. Without a project it covers all.

    Arguments:
        query: Whole words, in order; blank lists the newest
        vector: Search by this embedding instead
        qdrantUrl: Must be the server's own QDRANT_URL
    """
    view = wire.in_project_or_all(workspace, project_id, project_root).read()
    if vector:
        collection, qdrant = _place(qdrantUrl, qdrantCollection)
        found = [
            shapes.document(node) | {"score": score}
            for score, node in vectors.nearest(view, vector, collection, limit, qdrant)
        ]
    elif query is None:
        raise wire.invalid('"query" is required')
    else:
        if query.strip():
            nodes = read.documents_with_phrase(view, query, limit)
        else:
            nodes = read.nodes(view, read.document_ids(view), limit)
        workspace.caller.shown.update((each.id, each.version) for each in nodes)
        found = [shapes.document(each) for each in nodes]
    return [shapes.cut(each, max_content_length) for each in found]


@tools.add("reads")
def kb_get(
    workspace: Workspace, id: AtLeastOne, project_id: ProjectId | None = None, project_root: PathText | None = None
) -> Json:
    """Read one document in full."""
    document = _document(wire.in_project_or_all(workspace, project_id, project_root).read(), id)
    workspace.caller.shown[document.id] = document.version
    return shapes.document(document)


@tools.add("changes")
def kb_update(
    workspace: Workspace,
    id: AtLeastOne,
    project_id: ProjectId | None = None,
    project_root: PathText | None = None,
    title: Title | None = None,
    content: DocumentContent | None = None,
    source: PathText | None = None,
) -> Json:
    """Change a document. The earlier version stays in history."""
    with wire.in_project_or_all(workspace, project_id, project_root).write("update") as transaction:
        before = _document(transaction, id)
        if content is not None:
            versions.require_text_as_shown(transaction, before)
        after = edits.rewrite(transaction, before, title, content, source)
    versions.note_written(transaction, before, after)
    return shapes.document(after)


@tools.add("changes")
def kb_delete(
    workspace: Workspace, id: AtLeastOne, project_id: ProjectId | None = None, project_root: PathText | None = None
) -> Json:
    """Delete a document. It stays in history, and its id is never given to another."""
    if not write.delete(wire.in_project_or_all(workspace, project_id, project_root), "document", str(id)):
        return {"deleted": False, "message": f"KB document not found: {id}"}
    return {"deleted": True, "id": id}


@tools.add("changes")
def kb_index(
    workspace: Workspace,
    project_id: ProjectId | None = None,
    project_root: PathText | None = None,
    content: DocumentContent | None = None,
) -> Json:
    """Read a project's index page, or write it if content is given."""
    workspace = wire.in_project(workspace, project_id, project_root)
    if content is None:
        page = read.index_page(workspace.read())
        return (
            {"exists": True, **shapes.only(shapes.document(page), "id", "content")}
            if page
            else {"exists": False, "content": None}
        )
    with workspace.write("update") as transaction:
        existed = read.index_page(transaction) is not None
        return {"id": int(addresses.of(write.put_index_page(transaction, content))), "updated": existed}


@tools.add("changes", slow=True)
def kb_init(
    workspace: Workspace,
    project_root: PathText,
    project_id: ProjectId | None = None,
    patterns: Patterns | None = None,
    skip_patterns: Patterns | None = None,
    overwrite: wire.Boolean = False,
) -> Json:
    """Add a project's text files to the knowledge base.

    Arguments:
        patterns: Globs; **/*.md and **/*.txt if left out
        skip_patterns: Globs of files and folders to leave out
        overwrite: Read again the files that were added before, keeping their ids
    """
    workspace, root = wire.in_project(workspace, project_id, project_root), workspace.path(project_root)
    found = list(files.matching(workspace, root, patterns or ["**/*.md", "**/*.txt"], skip_patterns or ()))
    texts = [each for each in found if each.content and each.content.strip()]
    with workspace.write("ingest") as transaction:
        held = set(read.document_ids(transaction))
        written = files.as_documents(transaction, texts, overwrite=overwrite)
        _require_room(transaction, sum(node is not None and node.id not in held for node in written.values()))
    titles = [node.title for node in written.values() if node]
    skipped = [
        each.name + ("" if each.name in written else " (empty or binary)")
        for each in found
        if not written.get(each.name)
    ]
    return {
        "project_id": workspace.caller.project,
        "project_root": str(root),
        "scanned": len(found),
        "added": len(titles),
        "skipped": len(skipped),
        "added_titles": titles,
        "skipped_paths": skipped,
    }


def _document(view: View, number: int) -> Node:
    if found := addresses.find(view, "document", str(number)):
        return found
    raise NotFound(f"KB document not found: {number}. kb_search with a blank query lists the newest.")


def _require_room(view: View, added: int) -> None:
    if added and (most := wire.Limits.read().documents):
        wire.require_room("MAX_KB_ENTRIES", most, len(read.document_ids(view)) + added)


def _place(url: str | None, collection: str | None) -> tuple[str, Qdrant | None]:
    """Return where vectors go: the collection's name in the store, blank for the usual one, and Qdrant if any."""
    usual = config.setting("QDRANT_COLLECTION") or "kb"
    qdrant = Qdrant.configured(collection or usual)
    if url and not (qdrant and url.rstrip("/") == qdrant.url.rstrip("/")):
        raise Forbidden(
            '"qdrantUrl" is not the one that this server is set up with, so it was not contacted. Leave it out, '
            "since vectors work without Qdrant, or start the server with ENABLE_QDRANT=true and QDRANT_URL."
        )
    return "" if collection in (None, usual) else str(collection), qdrant
