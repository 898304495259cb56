"""The entries that a query needs, within a budget."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from graphkb.layers import cards, entries, policy
from graphkb.layers.entries import LayeredMemory
from graphkb.layers.model import LAYERS, Layer, Policy, Scope
from graphkb.layers.rules import queries, savings
from graphkb.model.access import GLOBAL
from graphkb.model.limits import ITEMS
from graphkb.operations.workspace import Workspace
from graphkb.search import retrieval
from graphkb.store.index import search
from graphkb.store.view import View
from graphkb.text.budget import BYTES_PER_TOKEN

_LEAST_SOUGHT = 100
_SMALLEST_ENTRY_TOKENS = 8
_RELATED = 0.25  # the least closeness of a weak match; below it, one shares a word by chance
_BOOKKEEPING = ("updated", "decay_rate", "promoted_from")


class Context(NamedTuple):
    entries: list[LayeredMemory]  # best first
    receipt: savings.Receipt
    omitted: int
    tokens_for_next: int  # the budget that would admit one more
    is_weak: bool = False  # some entries are only the nearest that there are, and count for no savings
    caveat: str = ""  # how the search fell short of using meaning


def retrieve(
    workspace: Workspace,
    query: str,
    scope: Scope = "all",
    layers: Collection[Layer] = (),
    max_tokens: int | None = None,
) -> Context:
    """Find and pack entries. The query's class sets the budget and the preferred layers, unless they are given."""
    view, kind = workspace.read(), queries.classify(query)
    settings, budget = policy.of(view, view.caller.space), max_tokens or kind.tokens
    projects = entries.projects_in(view, "project" if scope == "all" and not settings.with_global else scope)
    spaces, sought = entries.spaces_in(view, projects), queries.sought(query, kind)
    most = min(max(budget // _SMALLEST_ENTRY_TOKENS, _LEAST_SOUGHT), ITEMS)
    where = search.Filter(spaces, view.now, kinds=["memory"], layers=layers or LAYERS)
    searched = retrieval.find(view, sought, where, most) if sought.strip() else retrieval.Found()
    matches = _matches(view, searched, most, None if layers else kind, settings)
    is_listing = kind is queries.CONTINUATION or not queries.has_subject(sought)
    listed = entries.ids_in(view, spaces, layers or kind.listed) if is_listing else []
    found = list(dict.fromkeys([*matches, *reversed(listed)]))
    # By words alone, most questions look weak: one word that no entry holds is enough.
    weak = set(matches).difference(listed) if searched.is_weak and searched.closeness else set()
    packed, used = [], 0
    for entry in entries.of(view, found[:most]):
        if used + (tokens := math.ceil(len(shown(entry)) / BYTES_PER_TOKEN)) > budget:
            break
        packed.append(entry)
        used += tokens
    else:
        tokens = _SMALLEST_ENTRY_TOKENS
    costs = [entry.cost for entry in packed if entry.node.id not in weak]
    receipt = savings.receipt(costs, used) if costs else savings.receipt([], 0)._replace(tokens=used)
    return Context(packed, receipt, len(found) - len(packed), used + tokens, len(costs) < len(packed), searched.caveat)


def shown(entry: LayeredMemory) -> str:
    """Return an entry as an assistant reads it, which is what it costs."""
    fields = {name: value for name, value in entry.card.fields.items() if name not in _BOOKKEEPING}
    return cards.write(
        replace(entry.card, fields=fields | ({"tags": ", ".join(entry.node.tags)} if entry.node.tags else {}))
    )


def _matches(
    view: View, searched: retrieval.Found, most: int, kind: queries.QueryClass | None, settings: Policy
) -> list[str]:
    scores = {
        each.node: score
        for score, each in searched.ranked[:most]
        if not searched.is_weak or searched.closeness.get(each.id, _RELATED) >= _RELATED
    }
    found = sorted(entries.of(view, scores), key=lambda entry: entry.is_global != (settings.wins_ties == GLOBAL))

    def is_preferred(entry: LayeredMemory) -> bool:
        return kind is None or entry.node.layer in (kind.in_global if entry.is_global else kind.in_project)

    return queries.favour([(scores[each.node.id], is_preferred(each), each.node.id) for each in found])
