"""What to read about a subject: the best entries within a budget, or the story that links tell."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from graphkb.operations.workspace import Workspace
from graphkb.text import budget
from graphkb.topics import links, read, search
from graphkb.topics.model import Entry, Topic

PACKED_HITS = 30
HOP_SHARE = 0.5


class Packed(NamedTuple):
    hits: Sequence[search.Hit]
    left_out: Sequence[search.Hit] = ()  # as many as there was room to name
    topics: Sequence[Topic] = ()  # of the hits, likewise


class Step(NamedTuple):
    entry: Entry
    score: float
    hops: int


def pack(workspace: Workspace, query: str, selection: read.Selection, fits: Callable[[Packed], bool]) -> Packed:
    """Pack whole entries, best first, passing over one that does not fit. `fits` measures the caller's whole reply."""
    found = search.find(workspace, query, selection, PACKED_HITS)
    hits = [hit._replace(score=hit.score * search.PACKING.of(hit.entry)) for hit in found]
    hits.sort(key=lambda hit: -hit.score)
    # Room is kept to say that something is left out, unless everything fits.
    kept = hits if fits(Packed(hits)) else budget.packed(hits, lambda some: fits(Packed(some, hits[-1:])))
    kept = kept or budget.packed(hits, lambda some: fits(Packed(some)))
    rest = [hit for hit in hits if hit not in kept]
    left_out = rest[: budget.largest(lambda count: fits(Packed(kept, rest[:count])), len(rest))]
    homes = read.headers(workspace.read(), (hit.entry.topic for hit in kept))
    return Packed(kept, left_out, budget.packed(homes, lambda some: fits(Packed(kept, left_out, some))))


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
