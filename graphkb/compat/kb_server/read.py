"""Listing memories, documents and sources, and finding exact words in them."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from graphkb.compat.kb_server import phrases
from graphkb.model.ids import Kind
from graphkb.model.rows import INDEX_ORIGIN, Node
from graphkb.store.index import search
from graphkb.store.view import View

DEFAULT_SCOPE = "default"
_WORDS_SOUGHT = 4


def scope_of(memory: Node) -> str:
    return str(memory.extra.get("scope", DEFAULT_SCOPE))


def as_json(tags: Sequence[str]) -> str:
    """Return tags as mcp-kb-server stores them, which is also how it searches them."""
    return json.dumps(tags, ensure_ascii=False, separators=(",", ":"))


def nodes(view: View, node_ids: Iterable[str], most: int | None = None) -> list[Node]:
    return list(islice(filter(None, map(view.live, node_ids)), most))


def newest(view: View, kind: Kind, most: int | None = None) -> list[Node]:
    return nodes(view, _LISTS[kind](view), most)


def memory_ids(view: View, scope: str | None = None, tag: str | None = None, part: str = "") -> list[str]:
    """List the memories, newest first. `tag` and `part` only narrow the list here; `memories` tests them exactly."""
    field = '"scope": ' + ("" if scope in (None, DEFAULT_SCOPE) else json.dumps(scope, ensure_ascii=False))
    found = view.ask(
        "memories_matching",
        any_scope=scope is None,
        field=field,
        has_field=scope != DEFAULT_SCOPE,
        tag=json.dumps(tag, ensure_ascii=False) if tag else "[",
        part=part,
    )
    return [each["id"] for each in found]


def memories(view: View, most: int, scope: str | None = None, tag: str | None = None, part: str = "") -> list[Node]:
    """Find the newest that carry the tag and hold `part` in text or tags. Only ASCII letters match in any case."""
    sought = part.encode().lower()
    found = (
        memory
        for memory in filter(None, map(view.live, memory_ids(view, scope, tag, part)))
        if _has_tag(memory, tag) and any(sought in text.encode().lower() for text in _fields(memory))
    )
    return list(islice(found, most))


def newest_marked(view: View, mark: str) -> Node | None:
    """Find the newest memory that has this as its scope, or as a tag in the default scope."""
    found = memories(view, 1, DEFAULT_SCOPE, mark) + memories(view, 1, mark)
    return max(found, key=lambda each: (each.time, each.position), default=None)


def memories_with_phrase(view: View, phrase: str, most: int, scope: str | None, tag: str | None) -> list[Node]:
    candidates = (
        each for each in _holding(view, "memory", phrase) if _has_tag(each, tag) and scope in (None, scope_of(each))
    )
    return _best(candidates, phrase, most)


def document_ids(view: View) -> list[str]:
    """List the documents, newest first."""
    return [each["id"] for each in view.ask("documents_but_index", index_origin=INDEX_ORIGIN)]


def documents_with_phrase(view: View, phrase: str, most: int | None, *, prefix: bool = False) -> list[Node]:
    """Find the documents that hold a phrase. With `prefix`, the last word may be the start of a longer one."""
    found = map(view.live, document_ids(view)) if prefix else _holding(view, "document", phrase)
    candidates = (each for each in found if each and each.origin != INDEX_ORIGIN)
    return _best(candidates, phrase, most, prefix=prefix)


def index_page(view: View) -> Node | None:
    pages = (view.live(each["id"]) for each in view.ask("index_pages", index_origin=INDEX_ORIGIN))
    return next(filter(None, pages), None)


def source_ids(view: View) -> list[str]:
    """List the sources, newest first."""
    return [each["id"] for each in view.ask("sources_by_age")]


def sources_with_phrase(view: View, phrase: str, most: int | None) -> list[Node]:
    return _best(_holding(view, "source", phrase), phrase, most)


def _has_tag(memory: Node, tag: str | None) -> bool:
    return tag is None or tag in memory.tags


def _fields(node: Node) -> Sequence[str]:
    """Return the texts that a search looks in."""
    if node.kind == "memory":
        return node.text, as_json(node.tags) if node.tags else ""
    if node.kind == "document":
        return node.title, node.content, node.origin
    return node.title.rsplit(".", 1)[0], node.text


def _holding(view: View, kind: Kind, phrase: str) -> Iterator[Node]:
    """Find the nodes that may hold a phrase. The index stems its words, so it finds more than those that do."""
    where = search.Filter(view.spaces, view.now, kinds=[kind])
    holders = [
        {node_id for stem in stems for node_id in view.index.read(search.holding, [stem], where)}
        for stems in phrases.indexed_as(phrase)[:_WORDS_SOUGHT]
    ]
    return filter(None, map(view.live, set.intersection(*holders) if holders else _LISTS[kind](view)))


def _best(candidates: Iterable[Node], phrase: str, most: int | None, *, prefix: bool = False) -> list[Node]:
    found = sorted(candidates, key=lambda each: -each.position)
    return [found[at] for at in phrases.rank(phrase, map(_fields, found), prefix=prefix)[:most]]


_LISTS: dict[Kind, Callable[[View], list[str]]] = {"memory": memory_ids, "document": document_ids, "source": source_ids}
