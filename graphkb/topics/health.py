"""Checks of the topics: their links, their agreement with the search index, and their tidiness."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from graphkb.files import documents
from graphkb.model import keys, times, topics
from graphkb.model.topics import Address
from graphkb.operations.edit import text_links
from graphkb.operations.workspace import Workspace
from graphkb.store.graph.engine import Record
from graphkb.store.index import lookups
from graphkb.store.view import View
from graphkb.topics import read

STALE_DAYS = 30
CROWDED = 50  # entries in a topic, from which on compaction is worth a look

Detail = dict[str, Any]
T = TypeVar("T")


class Finding(NamedTuple):
    check: str
    details: list[Detail]


class Survey:
    """What the checks share, each part read once and only if it is needed."""

    def __init__(self, view: View, sizes: list[read.Sized] | None = None) -> None:
        self.view, self.sizes = view, read.sized(view) if sizes is None else sizes
        self.names = {each.topic.name for each in self.sizes}

    @cached_property
    def entries(self) -> list[Record]:
        return self.view.ask("all_entries")

    @cached_property
    def current(self) -> list[Record]:
        return [each for each in self.entries if not each["topic"].endswith(topics.ARCHIVE)]

    @cached_property
    def links(self) -> list[Record]:
        return self.view.ask("links_of_entries")

    @cached_property
    def spelt(self) -> list[tuple[Record, set[str], set[str]]]:
        """Each entry that has or should have links, with what its text names and what its links stand for."""
        linked = {each["id"] for each in self.links}
        records = {each["id"]: each for each in self.entries if each["has_links"] or each["id"] in linked}
        return [
            (records[node.id], set(documents.references(node)), set(text_links.spelt_in(self.view, node)))
            for node in read.nodes(self.view, records)
        ]


def examine(survey: Survey, checks: Iterable[str]) -> list[Finding]:
    return [Finding(name, CHECKS[name](survey)) for name in checks]


def at_a_glance(view: View, sizes: list[read.Sized]) -> list[Finding]:
    """What the checks that are quick enough for every briefing have found."""
    quick = ("broken_outbound_links", "header_link_integrity", "empty_files", "misplaced_archived")
    return [finding for finding in examine(Survey(view, sizes), quick) if finding.details]


def relink(workspace: Workspace) -> int:
    """Reads the links of the entries whose text and links disagree again. Returns how many those were."""
    stale = [record["id"] for record, named, stored in Survey(workspace.read()).spelt if named != stored]
    with workspace.write("lint", "fixed by lint") as transaction:
        for node in read.nodes(transaction, stale):
            text_links.point(transaction, node, documents.references(node))
    return len(stale)


def is_stale(epoch: int, now: int) -> bool:
    return epoch * times.SECOND < now - STALE_DAYS * times.DAY


def repeats(entries: Iterable[T], topic_and_text: Callable[[T], tuple[str, str]]) -> list[list[T]]:
    """Entries of one topic that begin alike may be repeats."""
    groups: defaultdict[tuple[str, str], list[T]] = defaultdict(list)
    for entry in entries:
        topic, text = topic_and_text(entry)
        groups[topic, text[:80].casefold()].append(entry)
    return [group for group in groups.values() if len(group) > 1]


def _place(record: Record, **more: object) -> Detail:
    return {"file": record["topic"], "epoch": record["epoch"], **more}


def _unlinked(survey: Survey) -> list[Detail]:
    return [_place(each, target=name) for each, named, stored in survey.spelt for name in sorted(named - stored)]


def _unspelt(survey: Survey) -> list[Detail]:
    return [_place(each, target=name) for each, named, stored in survey.spelt for name in sorted(stored - named)]


def _broken(survey: Survey) -> list[Detail]:
    return [_place(each, target=each["wanted"]) for each in survey.view.ask("broken_links_of_entries")]


def _to_themselves(survey: Survey) -> list[Detail]:
    """A link to another entry of the same topic is fine."""
    return [
        _place(each, target=name)
        for each, named, _ in survey.spelt
        for name in sorted(named)
        if Address.parse(name) in (Address(each["topic"]), Address(each["topic"], each["epoch"]))
    ]


def _broken_headers(survey: Survey) -> list[Detail]:
    pairs = ((each.topic.name, link) for each in survey.sizes for link in each.topic.links)
    return [{"file": name, "target": link} for name, link in pairs if link not in survey.names]


def _drift(survey: Survey, prefix: str, in_graph: int) -> list[Detail]:
    view = survey.view
    indexed = view.index.read(lookups.count_under, prefix, view.spaces, view.now)
    is_settled = view.journal.head().position == view.position  # or another process is writing
    return [{"graph": in_graph, "index": indexed}] if indexed != in_graph and is_settled else []


def _repeats(survey: Survey) -> list[Detail]:
    return [
        {"file": group[0]["topic"], "epochs": [each["epoch"] for each in group], "preview": group[0]["start"]}
        for group in repeats(survey.current, lambda each: (each["topic"], each["start"]))
    ]


CHECKS: dict[str, Callable[[Survey], list[Detail]]] = {
    "entry_links_coverage": _unlinked,
    "orphan_entry_links": _unspelt,
    "broken_outbound_links": _broken,
    "self_links": _to_themselves,
    "header_link_integrity": _broken_headers,
    "db_vs_disk_file_count": lambda survey: _drift(survey, keys.by_topic(""), len(survey.view.ask("all_topics"))),
    "disk_db_entry_drift": lambda survey: _drift(survey, keys.by_facet("shelf", ""), len(survey.entries)),
    "empty_files": lambda survey: [
        {"file": each.topic.name} for each in survey.sizes if not (each.entries or topics.is_archive(each.topic.name))
    ],
    "misplaced_archived": lambda survey: list(map(_place, survey.view.ask("misplaced_entries"))),
    "compaction_readiness": lambda survey: [
        {"file": each.topic.name, "entries": each.entries}
        for each in survey.sizes
        if each.entries >= CROWDED and not topics.is_archive(each.topic.name)
    ],
    "stale_active": lambda survey: [
        _place(each)
        for each in survey.current
        if each["status"] == "active" and is_stale(each["epoch"], survey.view.now)
    ],
    "untagged_entries": lambda survey: [_place(each) for each in survey.current if each["tags"] == "[]"],
    "potential_duplicates": _repeats,
}
