"""A project as mcp-kb-server lays it out: one folder for each kind, an index and a log."""

import re
from collections.abc import Iterable, Mapping

from graphkb.compat.kb_server import read, shapes
from graphkb.files import escaping
from graphkb.files.file_names import slug
from graphkb.profile import Json
from graphkb.store.view import View
from graphkb.transfer.unrecorded import shapes_of

_WIDTH = 60
SHAPES = shapes_of(__file__)


def files(view: View, *, with_sources: bool, with_documents: bool, with_memories: bool) -> dict[str, str]:
    """Return the content of each file, by its path."""
    project, time = view.caller.project, shapes.time(view.now)
    source_nodes = read.newest(view, "source") if with_sources else []
    sources = [shapes.source(each) | {"content": each.text} for each in source_nodes]
    documents = [shapes.document(each) for each in read.newest(view, "document")] if with_documents else []
    memories = [shapes.entry(each) for each in read.newest(view, "memory")] if with_memories else []
    index_page = read.index_page(view) if with_documents else None
    written: dict[str, str] = {}

    def listed(label: str, stem: str, *blocks: str) -> str:
        path = f"{stem}.md"
        while path in written:
            path = f"{path.removesuffix('.md')}-2.md"
        written[path] = _page(*blocks)
        return "- [" + re.sub(r"[\[\]\\<]", r"\\\g<0>", _unbroken(label)) + f"]({path})"

    source_lines = [
        listed(each["filename"], f"sources/{slug(each['slug'], 80)}-{_short(each)}", *_source(each)) for each in sources
    ]
    index_lines = [] if index_page is None else [listed("Index", "kb-index", index_page.content)]
    document_lines = [
        listed(
            each["title"],
            f"kb/{slug(each['title'], _WIDTH)}-{each['id']}",
            _safe(f"# {_line(each['title'])}", f"_Source: {_line(each['source'])}_" if "source" in each else ""),
            each["content"],
        )
        for each in documents
    ]
    memory_lines = [
        listed(_preview(each), f"memory/{slug(_preview(each), _WIDTH)}-{_short(each)}", _memory(each))
        for each in memories
    ]
    sections = {
        f"Sources ({len(sources)})": source_lines,
        "KB Index": index_lines,
        f"Knowledge Base ({len(document_lines)})": document_lines,
        f"Memory ({len(memories)})": memory_lines,
    }
    shown = [f"## {title}\n\n" + "\n".join(lines) for title, lines in sections.items() if lines]
    log = [f"## [{each['ingested_at'][:10]}] ingest | {_line(each['filename'])}" for each in sources]
    log += [f"## [{each['created_at'][:10]}] memory | {_line(_preview(each))}" for each in memories]
    return written | {
        "index.md": _page(_safe(f"# Wiki Export — {_line(project)}", f"_Generated: {time}_", *shown)),
        "log.md": _page(_safe(f"# Log — {_line(project)}", *log)),
    }


def _source(source: Json) -> Iterable[str]:
    facts = {
        "Type": source["file_type"],
        "Ingested": source["ingested_at"],
        "Size": f"{source['size_bytes']} bytes",
        "Original path": source["file_path"],
        "ID": source["id"],
    }
    head = (f"# {_line(source['filename'])}", _bullets(facts), "## Content")
    if source["file_type"] == "md":  # like a document, it keeps its own markup
        return _safe(*head), source["content"]
    return [_safe(*head, escaping.as_text(source["content"]))]


def _memory(memory: Json) -> str:
    facts = {
        "ID": memory["id"],
        "Scope": memory["scope"],
        "Created": memory["created_at"],
        "Updated": memory.get("updated_at"),
        "Tags": ", ".join(memory.get("tags", ())),
    }
    return _safe("# Memory Entry", _bullets(facts), escaping.as_text(memory["content"]))


def _bullets(facts: Mapping[str, str | None]) -> str:
    return "\n".join(f"- **{name}:** {_line(value)}" for name, value in facts.items() if value)


def _short(item: Json) -> str:
    return re.sub(r"[^a-z0-9_-]", "-", item["id"][:8].lower())


def _preview(memory: Json) -> str:
    return _unbroken(shapes.start(memory["content"], _WIDTH))


def _line(text: str) -> str:
    return escaping.as_text(_unbroken(text))


def _unbroken(text: str) -> str:
    return re.sub(r"[\r\n]", " ", text)


def _safe(*blocks: str) -> str:
    return escaping.without_html("\n\n".join(filter(None, blocks)))


def _page(*blocks: str) -> str:
    page = "\n\n".join(filter(None, blocks))
    return page if page.endswith("\n") else page + "\n"
