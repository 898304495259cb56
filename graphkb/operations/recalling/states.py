"""What a memory said, and which status it had, in the time that a search asks about."""

from collections.abc import Iterator
from itertools import islice, pairwise
from operator import attrgetter

from graphkb.model import times
from graphkb.model.rows import CLOSED_STATUSES, Node
from graphkb.store.index.search import Filter
from graphkb.store.view import View

_VERSIONS_READ = 50
_gist = attrgetter("text", "status")


def passing(view: View, node: Node, where: Filter) -> Iterator[tuple[Node, int]]:
    """Yield each state that the filter lets in, the latest first, with the time at which an edit ended it."""
    state, end = node, times.NEVER
    for begin, before in (*_edits(view, node), (node.time, node)):
        if begin < where.end and end > (where.true_after or 0) and _has_status(state, where.status.casefold()):
            yield state, end
        state, end = before, begin


def _has_status(node: Node, wanted: str) -> bool:
    status = node.status.casefold()
    return status not in CLOSED_STATUSES if wanted == "open" else wanted in ("", status)


def _edits(view: View, node: Node) -> Iterator[tuple[int, Node]]:
    """Yield the time of each change to a memory's text or status, the latest first, with its state before."""
    versions = islice(view.journal.versions_back_from(node.id, node.version), _VERSIONS_READ)
    for (commit, after), (_, before) in pairwise(versions if node.version > 1 and node.kind == "memory" else ()):
        if isinstance(before, Node) and isinstance(after, Node) and _gist(before) != _gist(after):
            yield commit.time, before
