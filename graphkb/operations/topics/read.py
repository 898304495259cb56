"""Reading topics and their entries."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from graphkb.errors import NotFound, quote
from graphkb.model import keys, times, topics
from graphkb.model.rows import Node
from graphkb.model.topics import Entry, Topic
from graphkb.operations import filing
from graphkb.operations.results import listing
from graphkb.store import search
from graphkb.store.engine import Record
from graphkb.store.view import View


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
            groups.append([("under", self.domain), *[("topic", self.domain)] * self.with_domain_itself])
        groups.append([("shelf", "current"), *[("shelf", "archive")] * self.archived])
        return search.Filter(
            view.spaces,
            view.now,
            keyed=[[keys.by_facet(*facet) for facet in group] for group in groups],
            start=-times.NEVER if self.after is None else (self.after + 1) * times.SECOND,
            end=times.NEVER if self.before is None else self.before * times.SECOND,
        )

    def entry(self, node: Node) -> Entry:
        """A memory may be about several topics. It counts for the first that is meant."""
        return Entry(next(filter(self.covers, node.filed), node.filed[0]), node)


def topic(view: View, name: str) -> Node:
    if found := filing.topic_named(view, name):
        return found
    near = [quote(each.title) for each in view.near(name) if filing.topic_named(view, each.title)]
    guess = f"Did you mean {listing(near[:3])}?" if near else "Create it first, or list the topics."
    raise NotFound(f"There is no topic {quote(name)}. {guess}")


def by_id(view: View) -> dict[str, Topic]:
    """Every topic, in the order of their names."""
    return {
        each["id"]: Topic.read(
            each["name"], each["description"], json.loads(each["keywords"]), json.loads(each["header"])
        )
        for each in view.ask("all_topics")
    }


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
    """In the order of writing. The `last` ones are the latest in time, and come in that order."""
    records = [each for each in view.ask("entries_of", id=of.id) if not selection or selection.spans(each["epoch"])]
    chosen = sorted(records, key=lambda each: each["epoch"])[-last:] if last else records
    return [Entry(of.title, node) for node in nodes(view, (each["id"] for each in chosen))]


def entry(view: View, name: str, epoch: int) -> Entry:
    topic(view, name)
    if node := next(iter(nodes(view, (each.id for each in view.find(keys.by_entry(name, epoch))))), None):
        return Entry(name, node)
    moved = filing.entry_at(view, name, epoch)
    remedy = f"It is in {name}{topics.ARCHIVE}." if moved else "Show the topic to see its epochs."
    raise NotFound(f"{name} has no entry {epoch}. {remedy}")


def newest(view: View, selection: Selection, most: int) -> list[Entry]:
    found = view.index.read(search.newest_nodes, selection.filter(view), most)
    return [selection.entry(node) for node in nodes(view, found)]


def nodes(view: View, ids: Iterable[str]) -> list[Node]:
    """Those that are entries still, whatever another process has just done."""
    return [node for each in ids if (node := view.live(each)) and node.filed]
