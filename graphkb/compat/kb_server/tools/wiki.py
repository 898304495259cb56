"""wiki.*"""

from typing import Annotated, Literal

from pydantic import Field

from graphkb.compat.kb_server import flat_wiki, links, read, shapes, wire
from graphkb.compat.kb_server.wire import Boolean, Id, PathText
from graphkb.operations.arguments import WholeNumber
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json
from graphkb.transfer import folders

EndType = Literal["memory", "source", "kb"]
UpTo200 = Annotated[WholeNumber, Field(ge=1, le=200)]

_SEMANTIC_PROMPT = (
    "Review the documents, memories, sources and links in this reply as one wiki. Answer with a JSON object that has "
    "four lists: contradictions (entries that cannot both be true), stale_claims (statements that a newer entry "
    "overtakes), missing_entity_pages (subjects that recur and have no document) and missing_cross_references (entries "
    "that belong together and are not linked). In each item give the ids and a one-line reason."
)
_SEMANTIC_INSTRUCTIONS = (
    "No model was called: follow semantic_prompt yourself. Then correct entries with memory_update or kb_update, add "
    "pages with kb_add, and connect them with wiki_link."
)

tools = wire.Collector()


@tools.in_project("adds")
def wiki_link(
    workspace: Workspace,
    source_id: Id,
    target_id: Id,
    source_type: EndType,
    target_type: EndType,
    relation: Annotated[str, wire.at_most(100)] | None = None,
) -> Json:
    """Link two memories, sources or documents. A document's id is given as a string, such as "7".

    Arguments:
        relation: Such as implements, extends or contradicts
    """
    ends = (links.TYPES[source_type], source_id), (links.TYPES[target_type], target_id)
    return links.add(workspace, *ends, relation) | {"project_id": workspace.caller.project}


@tools.in_project("reads")
def wiki_links(workspace: Workspace, entry_id: Id, direction: Literal["in", "out", "both"] = "both") -> Json:
    """List the links from and to a memory, source or document, newest first."""
    found = links.touching(workspace, entry_id)
    return found if direction == "both" else found | {"outbound" if direction == "in" else "inbound": []}


@tools.in_project("reads", slow=True)
def wiki_lint(
    workspace: Workspace,
    lint_mode: Literal["structural", "semantic"] = "structural",
    max_kb_entries: UpTo200 = 50,
    max_memory_entries: UpTo200 = 50,
    content_preview_length: Annotated[WholeNumber, Field(ge=50, le=10_000)] = 500,
) -> Json:
    """Check a project's wiki for orphans, broken links and stale sources.

    Arguments:
        lint_mode: semantic returns the entries and a prompt, for you to judge their meaning
    """
    view = workspace.read()
    if lint_mode == "structural":
        return links.lint(view, with_documents=True)

    def preview(shape: Json) -> Json:
        return {"content_preview": shapes.start(shape["content"], content_preview_length)}

    documents = [
        {"id": str(each["id"]), "type": "kb", "title": each["title"]} | preview(each) | shapes.only(each, "source")
        for each in map(shapes.document, read.newest(view, "document", max_kb_entries))
    ]
    memories = [
        {"id": each["id"], "type": "memory", "scope": each["scope"]}
        | preview(each)
        | shapes.only(each, "tags", "created_at", "updated_at")
        for each in map(shapes.entry, read.memories(view, max_memory_entries))
    ]
    made = [shapes.only(each, *links.ENDS) for each in links.described(view, view.ask("page_links"))]
    sources = [
        shapes.only(shapes.source(each), "id", "slug", "filename", "file_type", "ingested_at")
        for each in read.newest(view, "source", 100)
    ]
    return {
        "lint_mode": "semantic",
        "project_id": view.caller.project,
        "stats": {
            "kb_entries_included": len(documents),
            "memory_entries_included": len(memories),
            "existing_links": len(made),
            "sources": len(sources),
        },
        "kb_entries": documents,
        "memory_entries": memories,
        "existing_links": made,
        "sources": sources,
        "semantic_prompt": _SEMANTIC_PROMPT,
        "instructions": _SEMANTIC_INSTRUCTIONS,
    }


@tools.in_project("changes", slow=True)
def wiki_export(
    workspace: Workspace,
    output_dir: PathText,
    include_sources: Boolean = True,
    include_memory: Boolean = True,
    include_kb: Boolean = True,
) -> Json:
    """Write a project as Markdown files, with an index and a log."""
    view = workspace.read()
    files = flat_wiki.files(view, with_sources=include_sources, with_documents=include_kb, with_memories=include_memory)
    export = folders.Export(f"kb-server {view.caller.project}", files, flat_wiki.SHAPES)
    root, written, _, notes = folders.mirror(workspace, output_dir, export)
    where = {"output_dir": str(root), "index_path": str(root / "index.md")}
    return shapes.present(files_written=written, **where, notes=notes or None)
