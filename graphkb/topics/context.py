"""What to read about a subject: the best entries within a budget, the topics to open, or the story that links tell."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from graphkb.model import topics
from graphkb.operations.workspace import Workspace
from graphkb.search import resolve
from graphkb.text import budget
from graphkb.topics import links, read, search, weights
from graphkb.topics.model import Entry, Topic

PACKED_HITS = 30
LINKED_TOPIC_SHARE = 0.6
HOP_SHARE = 0.5

_SUGGESTING_HITS = 50
_FOLLOWED_TOPICS = 8
_FOLLOWED_HITS = 10


class Packed(NamedTuple):
    hits: Sequence[search.Hit]
    left_out: Sequence[search.Hit] = ()  # as many as there was room to name
    topics: Sequence[Topic] = ()  # of the hits, likewise


class Suggestion(NamedTuple):
    topic: Topic
    score: float
    hits: int  # none if it is only linked from a topic that has some


class Step(NamedTuple):
    entry: Entry
    score: float
    hops: int


def pack(workspace: Workspace, query: str, selection: read.Selection, fits: Callable[[Packed], bool]) -> Packed:
    """Pack whole entries, best first, passing over one that does not fit. `fits` measures the caller's whole reply."""
    found = search.find(workspace, query, selection, PACKED_HITS)
    hits = [hit._replace(score=hit.score * weights.PACKING.of(hit.entry)) for hit in found]
    hits.sort(key=lambda hit: -hit.score)
    # Room is kept to say that something is left out, unless everything fits.
    kept = hits if fits(Packed(hits)) else budget.packed(hits, lambda some: fits(Packed(some, hits[-1:])))
    kept = kept or budget.packed(hits, lambda some: fits(Packed(some)))
    rest = [hit for hit in hits if hit not in kept]
    left_out = rest[: budget.largest(lambda count: fits(Packed(kept, rest[:count])), len(rest))]
    homes = _topics(workspace, [hit.entry.topic for hit in kept])
    return Packed(kept, left_out, budget.packed(homes, lambda some: fits(Packed(kept, left_out, some))))


def suggest(workspace: Workspace, query: str, selection: read.Selection, most: int) -> list[Suggestion]:
    view, hits = workspace.read(), search.find(workspace, query, selection, _SUGGESTING_HITS)
    direct = {hit.entry.topic: hit.score for hit in reversed(hits)}
    referred = [
        (score, each["name"])
        for name, score in sorted(direct.items(), key=lambda each: -each[1])[:_FOLLOWED_TOPICS]
        if (node := resolve.topic_named(view, name))
        for each in view.ask("topics_linked_from", id=node.id)
    ]
    for hit in [hit for hit in hits if "[[" in hit.entry.text][:_FOLLOWED_HITS]:
        entries, names = links.followed(view, hit.entry)
        homes = [entry.topic.removesuffix(topics.ARCHIVE) for entry in entries]
        referred += [(direct[hit.entry.topic], name) for name in (*names, *homes)]
    scores = {name: LINKED_TOPIC_SHARE * score for score, name in sorted(referred) if selection.covers(name)} | direct
    counts = Counter(hit.entry.topic for hit in hits)
    best = sorted(scores, key=lambda name: (-scores[name], name))[:most]
    return [Suggestion(topic, scores[topic.name], counts[topic.name]) for topic in _topics(workspace, best)]


def narrative(
    workspace: Workspace, query: str, selection: read.Selection, seeds: int, depth: int, *, by_time: bool = True
) -> list[Step]:
    """List the best hits and the entries that they link to within `depth` hops: oldest first, or else best first."""
    view = workspace.read()
    frontier = [Step(hit.entry, hit.score, 0) for hit in search.find(workspace, query, selection, seeds)]
    steps = {step.entry.node.id: step for step in frontier}
    for hops in range(1, depth + 1):
        reached = [
            Step(entry, step.score * HOP_SHARE, hops)
            for step in frontier
            for entry in links.followed(view, step.entry)[0]
        ]
        frontier = [step for step in reached if steps.setdefault(step.entry.node.id, step) is step]
    return sorted(steps.values(), key=lambda step: (step.entry.epoch if by_time else 0, -step.score))


def _topics(workspace: Workspace, names: list[str]) -> list[Topic]:
    view = workspace.read()
    return [Topic.of(node) for name in dict.fromkeys(names) if (node := resolve.topic_named(view, name))]
