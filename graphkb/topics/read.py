"""Reading topics and their entries."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from graphkb.errors import NotFound, quote
from graphkb.model import keys, times, topics
from graphkb.model.rows import Node
from graphkb.search import resolve
from graphkb.store.graph.engine import Record
from graphkb.store.index import search
from graphkb.store.view import View
from graphkb.text.phrasing import listing
from graphkb.topics.model import Entry, Topic


class Sized(NamedTuple):
    topic: Topic
    entries: int
    latest: int | None
    provenances: set[str]  # each is an author and a host, as JSON


@dataclass(frozen=True)
class Selection:
    """Which entries are meant. What is left empty does not narrow them."""

    domain: str = ""  # a topic's name or the start of one, up to a dot
    with_domain_itself: bool = True
    topics: Collection[str] | None = None
    after: int | None = None  # epochs, neither of them included
    before: int | None = None
    status: str = ""
    type: str = ""
    author: str = ""
    hostname: str = ""
    archived: bool = False  # whether archives count
    favoured: Collection[str] = ()  # topics whose entries a search ranks higher

    def covers(self, topic: str) -> bool:
        itself = self.with_domain_itself and topic == self.domain
        in_domain = not self.domain or itself or topic.startswith(f"{self.domain}.")
        listed = self.topics is None or topic in self.topics
        return in_domain and listed and (self.archived or not topics.is_archive(topic))

    def spans(self, epoch: int) -> bool:
        return (self.after is None or epoch > self.after) and (self.before is None or epoch < self.before)

    def filter(self, view: View) -> search.Filter:
        exact = {name: getattr(self, name) for name in ("status", "type", "author", "hostname")}
        groups = [[(name, value)] for name, value in exact.items() if value]
        if self.topics is not None:
            groups.append([("topic", name) for name in self.topics])
        if self.domain:
            facets = ("under", "topic") if self.with_domain_itself else ("under",)
            groups.append([(facet, self.domain) for facet in facets])
        shelves = ("current", "archive") if self.archived else ("current",)
        groups.append([("shelf", shelf) for shelf in shelves])
        return search.Filter(
            view.spaces,
            view.now,
            keyed=[[keys.by_facet(*facet) for facet in group] for group in groups],
            start=-times.NEVER if self.after is None else (self.after + 1) * times.SECOND,
            end=times.NEVER if self.before is None else self.before * times.SECOND,
        )

    def entry(self, node: Node) -> Entry:
        """Return a memory, which may be about several topics, as an entry of the first that is meant."""
        return Entry(next(filter(self.covers, node.filed), node.filed[0]), node)


def topic(view: View, name: str) -> Node:
    if found := resolve.topic_named(view, name):
        return found
    near = [quote(each.title) for each in view.near(name) if resolve.topic_named(view, each.title)]
    guess = f"Did you mean {listing(near[:3])}?" if near else "Create it first, or list the topics."
    raise NotFound(f"There is no topic {quote(name)}. {guess}")


def headers(view: View, names: Iterable[str]) -> list[Topic]:
    return [Topic.of(node) for name in dict.fromkeys(names) if (node := resolve.topic_named(view, name))]


def by_id(view: View, spaces: list[int] | None = None) -> dict[str, Topic]:
    """Return every topic, in the order of their names. Of namesakes, it is the one that `topic` gives."""
    own = view.caller.space.key
    records = view.ask("all_topics", spaces=view.spaces if spaces is None else spaces)
    chosen = {each["name"]: each for each in sorted(records, key=lambda each: (each["space"] == own, -each["space"]))}
    return {
        each["id"]: Topic.read(name, each["description"], json.loads(each["keywords"]), json.loads(each["header"]))
        for name, each in sorted(chosen.items())
    }


def own_spaces(view: View) -> list[int]:
    """List the caller's spaces, without those that it sees only through a grant."""
    return [key for key in view.spaces if view.caller.may_change(*view.space(key)[1:])]


def home(view: View, entry: Entry) -> Node:
    """Return the very topic that an entry is in, whatever namesakes that has."""
    subjects = filter(None, map(view.live, entry.node.about))
    found = next((each for each in subjects if each.is_topic and each.title == entry.topic), None)
    return found or topic(view, entry.topic)


def sized(view: View) -> list[Sized]:
    tallies: defaultdict[str, list[Record]] = defaultdict(list)
    for tally in view.ask("entry_tallies"):
        for name in tally["topics"].split():
            tallies[name].append(tally)

    def size(topic: Topic, some: list[Record]) -> Sized:
        latest = max((each["latest"] for each in some), default=None)
        return Sized(topic, sum(each["count"] for each in some), latest, {each["provenance"] for each in some})

    return [size(each, tallies[each.name]) for each in by_id(view).values()]


def entries(view: View, of: Node, selection: Selection | None = None, last: int = 0) -> list[Entry]:
    """List a topic's entries in the order of writing. The `last` ones are the latest in time, and come in that order.

    Namesakes that the caller sees, of other owners or in `global`, read as one topic.
    """
    found = (each for same in view.find(keys.by_topic(of.title)) for each in view.ask("entries_of", id=same.id))
    in_order = sorted({each["id"]: each for each in found}.values(), key=lambda each: each["position"])
    records = [each for each in in_order if not selection or selection.spans(each["epoch"])]
    chosen = sorted(records, key=lambda each: each["epoch"])[-last:] if last else records
    return [Entry(of.title, node) for node in nodes(view, (each["id"] for each in chosen))]


def entry(view: View, name: str, epoch: int) -> Entry:
    topic(view, name)
    if found := nodes(view, (each.id for each in view.find(keys.by_entry(name, epoch)))):
        return Entry(name, min(found, key=lambda node: node.space != view.caller.space))
    raise NotFound(f"{name} has no entry {epoch}. {_whereabouts(view, name, epoch)}")


def _whereabouts(view: View, name: str, epoch: int) -> str:
    if resolve.entry_at(view, name, epoch):
        return f"It is in {name}{topics.ARCHIVE}."
    gone = filter(None, (view.node(each.id) for each in view.find(keys.by_entry(name, epoch), dead_too=True)))
    for successor in nodes(view, (each.retired_by for each in gone if each.state == "replaced")):
        return f"It was replaced by {successor.filed[0]}#{successor.epoch}."
    return "Show the topic to see its epochs."


def newest(view: View, selection: Selection, most: int) -> list[Entry]:
    found = view.index.read(search.newest_nodes, selection.filter(view), most)
    return [selection.entry(node) for node in nodes(view, found)]


def nodes(view: View, ids: Iterable[str]) -> list[Node]:
    """Return the nodes that are entries still, whatever another process has just done."""
    return [node for each in ids if (node := view.live(each)) and node.filed]


def tasks(
    view: View, selection: Selection, statuses: Collection[str] | None, offset: int, most: int
) -> tuple[list[Entry], Counter[str]]:
    """List a page of tasks, oldest first, and count those of all pages by status. `None` is every status."""
    found = [
        each
        for each in view.ask("filed_tasks")
        if any(map(selection.covers, each["topics"].split())) and (statuses is None or each["status"] in statuses)
    ]
    shown = nodes(view, (each["id"] for each in found[offset : offset + most]))
    return list(map(selection.entry, shown)), Counter(each["status"] for each in found)
