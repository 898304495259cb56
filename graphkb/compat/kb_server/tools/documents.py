"""kb.*"""

from typing import Annotated

from pydantic import Field

from graphkb.compat.kb_server import files, read, shapes, vectors, wire
from graphkb.compat.kb_server.wire import AtLeastOne, DocumentContent, PathText, ProjectId, at_most
from graphkb.errors import NotFound
from graphkb.model.limits import ITEMS
from graphkb.model.rows import INDEX_ORIGIN, Node
from graphkb.operations import addresses
from graphkb.operations.edit import versions
from graphkb.operations.forget import forget
from graphkb.operations.pages import edits
from graphkb.operations.workspace import Workspace
from graphkb.profile import Array, Json
from graphkb.store.view import View

Title = Annotated[str, at_most(500)]
Vector = Annotated[Array[float], Field(min_length=1, max_length=ITEMS)]
Collection = Annotated[str, at_most(100)]
Patterns = Annotated[Array[Annotated[str, at_most(200)]], Field(max_length=20)]

tools = wire.Collector()


@tools.in_project("adds", or_all=True)
def kb_add(
    workspace: Workspace,
    title: Title,
    content: DocumentContent,
    source: PathText | None = None,
    vector: Vector | None = None,
    qdrantUrl: PathText | None = None,
    qdrantCollection: Collection | None = None,
) -> Json:
    """Add a document to the knowledge base. Without a project it belongs to none.

    Arguments:
        source: Where it came from
        vector: Your own embedding of it, for kb_search
    """
    workspace = workspace.as_(every_project=False, with_global=False)
    collection = vectors.collection(qdrantUrl, qdrantCollection) if vector else ""
    packed = vectors.packed(vector, collection) if vector else ()
    with workspace.write("add") as transaction:
        wire.require_room("MAX_KB_ENTRIES", lambda: len(read.document_ids(transaction)) + 1)
        document = edits.create(transaction, title, content, source or "", packed)
    if vector:
        vectors.publish(workspace, document, vector, collection)
    return {"id": int(addresses.of(document))}


@tools.in_project("reads", or_all=True)
def kb_search(
    workspace: Workspace,
    query: wire.Query | None = None,
    limit: wire.UpTo100 = 5,
    max_content_length: AtLeastOne | None = None,
    vector: Vector | None = None,
    qdrantUrl: PathText | None = None,
    qdrantCollection: Collection | None = None,
) -> list[Json]:
    """Find documents that hold a phrase in their title, content or source. Without a project it covers all.

    Arguments:
        query: Whole words, in order; blank lists the newest
        vector: Search by this embedding instead
    """
    view = workspace.read()
    if vector:
        nearest = vectors.nearest(view, vector, vectors.collection(qdrantUrl, qdrantCollection), limit)
        found = [shapes.document(node) | {"score": score} for score, node in nearest]
    elif query is None:
        raise wire.invalid('"query" is required')
    else:
        is_blank = not query.strip()
        nodes = read.newest(view, "document", limit) if is_blank else read.documents_with_phrase(view, query, limit)
        workspace.caller.shown.update((each.id, each.version) for each in nodes)
        found = [shapes.document(each) for each in nodes]
    return [shapes.cut(each, max_content_length) for each in found]


@tools.in_project("reads", or_all=True)
def kb_get(workspace: Workspace, id: AtLeastOne) -> Json:
    """Read one document in full."""
    document = _document(workspace.read(), id)
    workspace.caller.shown[document.id] = document.version
    return shapes.document(document)


@tools.in_project("changes", or_all=True)
def kb_update(
    workspace: Workspace,
    id: AtLeastOne,
    title: Title | None = None,
    content: DocumentContent | None = None,
    source: PathText | None = None,
) -> Json:
    """Change a document. The earlier version stays in history."""
    with workspace.write("update") as transaction:
        before = _document(transaction, id)
        if content is not None:
            versions.require_text_as_shown(transaction, before)
        after = edits.rewrite(transaction, before, title, content, source)
    versions.note_written(transaction, before, after)
    return shapes.document(after)


@tools.in_project("changes", or_all=True)
def kb_delete(workspace: Workspace, id: AtLeastOne) -> Json:
    """Delete a document. It stays in history, and its id is never given to another."""
    found = addresses.find(workspace.read(), "document", str(id))
    if not (found and forget(workspace, [found.id]).forgotten):
        return {"deleted": False, "message": f"KB document not found: {id}"}
    return {"deleted": True, "id": id}


@tools.in_project("changes")
def kb_index(workspace: Workspace, content: DocumentContent | None = None) -> Json:
    """Read a project's index page, or write it if content is given."""
    if content is None:
        if not (page := read.index_page(workspace.read())):
            return {"exists": False, "content": None}
        return {"exists": True, "id": int(addresses.of(page)), "content": page.content}
    with workspace.write("update") as transaction:
        if before := read.index_page(transaction):
            page = edits.rewrite(transaction, before, None, content, None)
        else:
            page = edits.create(transaction, "Index", content, INDEX_ORIGIN)
    return {"id": int(addresses.of(page)), "updated": before is not None}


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
        if added := sum(node is not None and node.id not in held for node in written.values()):
            wire.require_room("MAX_KB_ENTRIES", lambda: len(read.document_ids(transaction)) + added)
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
