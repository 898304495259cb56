"""Where to start: counts, indexes and hubs, never the whole graph."""

from collections import defaultdict

from graphkb.model import ids, times
from graphkb.model.access import GLOBAL
from graphkb.model.limits import ITEMS
from graphkb.model.rows import CLOSED_STATUSES
from graphkb.operations import masking
from graphkb.operations.arguments import Positive, QueryText
from graphkb.operations.declare import operation
from graphkb.operations.results import Item, Result, fitted
from graphkb.operations.workspace import Workspace
from graphkb.search import retrieval
from graphkb.store.index import search
from graphkb.store.view import View
from graphkb.text import budget
from graphkb.text.phrasing import listing

_TOKENS_PER_ROW = 170  # of the budget, for one item in each list
_FOCUS_HITS = 200
_AWAITED = 5
_PLURALS = {"Memory": "memories", "Document": "documents", "Source": "sources", "Entity": "entities"}


class Blocked(Item):
    waits_for: list[str] = []  # the open tasks that it depends on


class Overview(Result):
    project: str
    counts: dict[str, int]
    indexes: list[Item] = []
    hubs: list[Item] = []
    recent: list[Item] = []
    open_tasks: list[Item] = []
    blocked: list[Blocked] = []  # those of the open tasks that cannot go on
    note: str = ""

    _list_column = "section"


@operation("reads")
def overview(
    workspace: Workspace, focus: QueryText | None = None, *, max_tokens: Positive = budget.DEFAULT_TOKENS
) -> Overview:
    """Get a short briefing to start from. Gives counts, the index pages and best-connected nodes to open next, recent
    changes, and open and blocked tasks, never the whole graph.

    Arguments:
        focus: Only what relates to these words
    """
    view, most = workspace.read(), max(max_tokens // _TOKENS_PER_ROW, 1)
    related, caveat = _related(view, focus) if focus and focus.strip() else (None, "")
    wanted = most if related is None else max(ITEMS, most)
    lists = {name: view.ask(name, most=wanted) for name in ("indexes", "hubs")}
    (oldest,) = view.ask("time_of_recent", "Source", most=wanted)
    lists["recent"] = view.ask("recent_changes", most=wanted, since=oldest["since"])
    lists["open_tasks"] = view.ask("open_tasks", closed=list(CLOSED_STATUSES))
    awaited: defaultdict[str, list[str]] = defaultdict(list)
    for each in view.ask("open_dependencies", closed=list(CLOSED_STATUSES)) if lists["open_tasks"] else ():
        awaited[each["task"]].append(each["needed"])
    if related is not None:
        lists = {name: [each for each in records if each["id"] in related] for name, records in lists.items()}
    totals = counts(view) | {"open_tasks": len(lists["open_tasks"])}
    items = {
        name: [Item.of(each, time=times.iso(each["updated_at"]) if name == "recent" else "") for each in records[:most]]
        for name, records in lists.items()
    }
    stuck = [each for each in lists["open_tasks"] if each["status"].lower() == "blocked" or each["id"] in awaited]
    blocked = [Blocked.of(each, waits_for=awaited[each["id"]][:_AWAITED]) for each in stuck[:most]]
    totals |= {"blocked_tasks": len(stuck)} if stuck else {}
    note = _note(view, has_items=any(items.values()), has_focus=related is not None, caveat=caveat)

    def reply(count: int) -> Overview:
        shown = {name: some[:count] for name, some in items.items()}
        return Overview(project=view.caller.project, counts=totals, note=note, blocked=blocked[:count], **shown)

    return masking.concealed(view, fitted(reply, most, max_tokens))


def counts(view: View) -> dict[str, int]:
    found = {each["label"]: each["count"] for each in view.ask("count_nodes")}
    links = view.ask("count_links")[0]["count"]
    return {plural: found.get(label, 0) for label, plural in _PLURALS.items()} | {"links": links}


def _note(view: View, *, has_items: bool, has_focus: bool, caveat: str) -> str:
    if has_items:
        note = "These lists show only the top: read on with open_nodes, search with recall, "
        note += "or list everything with cypher."
    elif has_focus:
        note = "Nothing here relates to the focus."
    else:
        note = "Nothing to list yet. Add with remember or ingest."
    if others := [each for each in view.projects() if each not in (view.caller.project, GLOBAL)]:
        note += f" Other projects: {listing(others, 10)}."
    return f"{note} {caveat}".rstrip()


def _related(view: View, focus: str) -> tuple[set[str], str]:
    """Return what matches the focus, with the entities that those memories are about, and how the search fell short."""
    searched = retrieval.find(view, focus, search.Filter(view.spaces, view.now), _FOCUS_HITS)
    found = {candidate.node for _, candidate in searched.ranked[:_FOCUS_HITS]}
    memories = (view.node(node_id) for node_id in found if ids.kind_of(node_id) == "memory")
    return found.union(*(memory.about for memory in memories if memory)), searched.caveat
