"""Whole lists of nodes and links, for a person to leaf through and narrow by typing."""

from pathlib import PurePath
from typing import NamedTuple

from graphkb.compat.kb_server import addresses
from graphkb.model import ids, keys
from graphkb.model.ids import Kind
from graphkb.operations.results import Result
from graphkb.search import retrieval
from graphkb.store.graph.engine import Record
from graphkb.store.index import search
from graphkb.store.view import View

_MOST_WORDS = 8
_NEAREST = 30


class Listed(NamedTuple):
    ids: list[str]
    approximate: bool = False  # nothing held the words as they were typed


class End(Result):
    id: str
    kind: Kind
    title: str
    live: bool


class Edge(Result):
    id: str
    type: str
    in_text: bool
    source: End
    target: End


def nodes(view: View, kind: Kind, query: str = "") -> Listed:
    """Newest first. With a query: those that hold each of its words, even inside longer ones, with matching titles
    first. If none does, the nearest by ranked search, which goes by meaning and forgives typos."""
    time = "created_at" if kind == "memory" else "updated_at"
    found = [each["id"] for each in view.ask("nodes_by_time", kind.capitalize(), time)]
    if not (parts := query.split()[:_MOST_WORDS]):
        return Listed(found)
    for part in parts:
        records = view.ask("nodes_holding", kind.capitalize(), part=part)
        titles = {each["id"]: each["title"] for each in records if _holds(view, each, part)}
        found = [each for each in found if each in titles]
    if not found:
        where = search.Filter(view.spaces, view.now, kinds=[kind])
        ranked = retrieval.find(view, query, where, _NEAREST).ranked
        return Listed([candidate.node for _, candidate in ranked[:_NEAREST]], approximate=True)
    return Listed(found if kind == "memory" else sorted(found, key=lambda each: _distance(query, titles[each])))


def best_match(view: View, query: str) -> str | None:
    """The one node that some typed words most likely mean."""
    if known := by_address(view, query.strip()):
        return known
    if named := view.find(keys.by_name(query)):
        return named[0].id
    lists = [nodes(view, kind, query) for kind in reversed(ids.KINDS)]
    lists.sort(key=lambda each: each.approximate)
    firsts = [entry for each in lists if each.ids and (entry := view.entry(each.ids[0]))]
    return min(firsts, key=lambda entry: _distance(query, entry.title)).id if firsts else None


def by_address(view: View, address: str) -> str | None:
    """The id of the node, live or not, that has this id, UUID or document number."""
    found = (addresses.find(view, kind, address, dead_too=True) for kind in ids.KINDS)
    return next((node.id for node in found if node), None)


def links(view: View, query: str = "") -> list[Edge]:
    """The project's links, newest first: those of the node with this id, else those whose words hold the query's."""
    own = [key for key in view.spaces if view.space(key).project == view.caller.project]
    found = view.ask("links_with_titles", own=own)
    if node_id := by_address(view, query.strip()):
        found = [each for each in found if node_id in (each["source"], each["target"])]
    else:
        for part in query.casefold().split():
            fields = ("source_title", "type", "target_title")
            found = [each for each in found if any(part in each[field].casefold() for field in fields)]
    return [
        Edge(
            id=each["id"],
            type=each["type"],
            in_text=each["in_text"],
            source=_end(each, "source"),
            target=_end(each, "target"),
        )
        for each in found
    ]


def _end(record: Record, end: str) -> End:
    node_id, title, live = record[end], record[f"{end}_title"], record[f"{end}_live"]
    kind = ids.kind_of(node_id)
    if not live and kind == "entity" and PurePath(title).is_absolute():  # a file that is not there
        title = PurePath(title).name
    # A forgotten memory's text shows only in its history.
    return End(id=node_id, kind=kind, title=title if live or kind != "memory" else node_id, live=live)


def _holds(view: View, record: Record, part: str) -> bool:
    return record["sure"] or ((node := view.live(record["id"])) is not None and part.lower() in node.text.lower())


def _distance(query: str, title: str) -> tuple[bool, bool]:
    sought, folded = keys.fold(query), keys.fold(title)
    return sought != folded, not all(word in folded for word in sought.split())
