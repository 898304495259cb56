"""Searching, with hits cut to a budget."""

from dataclasses import replace

from graphkb.errors import InvalidArgument
from graphkb.files.sources import has_pages
from graphkb.model import times
from graphkb.model.access import GLOBAL
from graphkb.model.ids import Kind
from graphkb.model.rows import clip
from graphkb.operations.arguments import Count, Kinds, Moment, Positive, QueryText, Tags
from graphkb.operations.declare import operation
from graphkb.operations.pages import freshness
from graphkb.operations.results import Result, fitted
from graphkb.operations.workspace import Workspace
from graphkb.search import retrieval
from graphkb.store.index import search
from graphkb.store.view import View
from graphkb.text import budget, dates, passages
from graphkb.text.bm25 import Candidate
from graphkb.text.phrasing import listing

_IN_FULL = 3  # after so many hits, a passage of a file is cut down to its best lines, if room is short
_EXCERPT_CHARACTERS = 280
_SHORTEST_EXCERPT = 40
_SHORTEST_HIT_BYTES = 60
_HIT_OVERHEAD_BYTES = 400
_LISTED = 8
_WEAK = "These are weak matches."
_EMPTY_TIME = "Nothing that was searched dates from that time, so these only match the query's words."


class Hit(Result):
    id: str
    kind: Kind
    text: str
    score: float
    title: str = ""
    path: str = ""
    file: freshness.State = ""  # how the file differs from this text
    lines: list[int] = []  # the first and the last, counted from 1
    page: int | None = None
    row: int | None = None
    about: list[str] = []
    type: str = ""
    status: str = ""
    tags: list[str] = []
    date: str = ""
    version: int = 0  # of a memory or an entity, for update
    partial: bool = False  # a memory of which this is only a part


class Recalled(Result):
    hits: list[Hit]
    project: str
    omitted: int
    dates: list[str] = []  # the start and end of the time that the query named
    corrected: dict[str, str] = {}
    note: str = ""


@operation("reads")
def recall(
    workspace: Workspace,
    query: QueryText,
    limit: Count = 10,
    *,
    max_tokens: Positive = budget.DEFAULT_TOKENS,
    tags: Tags | None = None,
    kinds: Kinds | None = None,
    after: Moment | None = None,
    before: Moment | None = None,
) -> Recalled:
    """Search memories, documents and entities by words and meaning, best first. Use it before answering anything
    that may have come up before. Takes keywords or a question, in any script; forgives typos and understands dates
    such as "yesterday". Hits in files cite path and lines, page or row.

    Arguments:
        query: May be empty if a filter is given; that lists the newest
        tags: Hits carry all of these
        after: ISO time, or a duration ago such as 7d
        before: As after
    """
    view = workspace.read()
    everything = search.Filter(view.spaces, view.now)
    where = replace(everything, kinds=kinds or (), tags=tags or ()).within(
        dates.moment("after", after, view.now) if after else everything.start,
        dates.moment("before", before, view.now) if before else everything.end,
    )
    if not query.strip() and where == everything:
        raise InvalidArgument("query is blank. Give words to search for or a filter, or use overview to look around.")
    if where.start >= where.end:
        raise InvalidArgument(
            f"after ({after}) is not earlier than before ({before}), so nothing could match. Swap them."
        )
    found = retrieval.find(view, query, where, limit)
    shown = found.ranked[: min(limit, max_tokens * budget.BYTES_PER_TOKEN // _SHORTEST_HIT_BYTES + 1)]
    weights = {phrase: weight for term, weight in found.plan.weights.items() for phrase in term.phrases}
    share = max_tokens * budget.BYTES_PER_TOKEN // max(len(shown), _IN_FULL)
    widths = [passages.PASSAGE_CHARACTERS] * _IN_FULL + [_EXCERPT_CHARACTERS] * len(shown)
    pairs = zip(shown, widths, strict=False)
    hits = [
        hit for each, width in pairs if (hit := _hit(view, *each, weights, max(width, share - _HIT_OVERHEAD_BYTES)))
    ]

    is_tight = len(found.caveat) > max_tokens  # a quarter of the reply
    caveat = f"{retrieval.KEYWORDS_ONLY}." if is_tight else found.caveat
    doubt = _EMPTY_TIME if found.is_empty_time else _WEAK if found.is_weak else ""

    def reply(some: list[Hit], note: str = "") -> Recalled:
        omitted = found.total - len(some)
        more = f"Raise {'limit' if len(some) == limit else 'max_tokens'} for more." if omitted and not note else ""
        outdated = freshness.warnings(hit.file for hit in some)
        return Recalled(
            hits=some,
            project=view.caller.project,
            omitted=omitted,
            dates=[times.local_iso(found.span.start), times.local_iso(found.span.end)] if found.span else [],
            corrected=found.plan.corrected,
            note=" ".join(filter(None, (note, doubt if some else "", *outdated, more, caveat))),
        )

    if not hits:
        return reply([], _why_nothing(view, filtered=where != everything))
    result = fitted(lambda count: reply(hits[:count]), len(hits), max_tokens)
    if result.hits:
        return result

    def only_the_best(width: int) -> Recalled:
        best = _hit(view, *shown[0], weights, width, brief=True) if width >= _SHORTEST_EXCERPT else None
        return reply([best] if best else [])

    return fitted(only_the_best, passages.PASSAGE_CHARACTERS, max_tokens)


def _hit(
    view: View, score: float, candidate: Candidate, weights: dict[str, float], width: int, *, brief: bool = False
) -> Hit | None:
    """Cut a candidate down to a hit. Return None if another process has just forgotten its node."""
    if not (node := view.live(candidate.node)):
        return None
    whole = node.kind == "memory" and not brief
    in_table = candidate.passage.place and not has_pages(node)
    if in_table:  # only the best row
        width = min(width, max(map(len, candidate.passage.text.split("\n"))))
    passage = candidate.passage if whole else passages.excerpt(candidate.passage, weights, width)
    hit = Hit(id=node.id, kind=node.kind, text=passage.text, score=round(score, 3))
    if node.kind in ("document", "source"):
        hit.title, hit.path, hit.lines = node.title, node.path, [passage.first_line, passage.last_line]
        hit.file = freshness.of(view, node.id, node.path, node.digest) if node.path else ""
        if in_table:
            hit.row = passage.place + passage.first_line - candidate.passage.first_line
            hit.lines = [hit.row, hit.row + passage.last_line - passage.first_line]
        elif passage.place:
            hit.page = passage.place
    else:
        hit.type, hit.status, hit.tags = node.type, node.status, [] if brief else list(node.tags[:_LISTED])
        hit.version = node.version
        if node.kind == "memory":
            subjects = filter(None, map(view.entry, () if brief else node.about[:_LISTED]))
            hit.about = [clip(each.title, 80) for each in subjects if each.live_until > view.now]
            hit.text = node.text if len(node.text) <= width else passage.text
            hit.date, hit.partial = times.local_iso(node.time)[:10], hit.text != node.text
        else:
            hit.text = ": ".join(filter(None, (clip(node.title, width), passage.text)))
    return hit


def _why_nothing(view: View, *, filtered: bool) -> str:
    project, projects = view.caller.project, view.projects()
    scope = f"project {project!r}" + ("" if project == GLOBAL else f" and {GLOBAL!r}")
    others = [each for each in projects if each not in (project, GLOBAL)]
    if project in projects:
        note = f"Nothing in {scope} matches{' with these filters' if filtered else ''}."
    elif GLOBAL in projects:
        note = f"Project {project!r} is empty, and nothing in {GLOBAL!r} matches."
    else:
        note = f"Searched {scope}: empty, nothing is stored there."
    return note + (f" Other projects, searched by passing project: {listing(others, 10)}." if others else "")
