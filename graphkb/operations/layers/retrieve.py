"""The entries that a query needs, within a budget."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from graphkb.formats import cards
from graphkb.model.access import GLOBAL
from graphkb.model.layers import LAYERS, Layer, Policy, Scope
from graphkb.model.limits import ITEMS
from graphkb.operations import retrieval
from graphkb.operations.layers import entries, policy
from graphkb.operations.layers.entries import Entry
from graphkb.operations.workspace import Workspace
from graphkb.rules.budget import BYTES_PER_TOKEN
from graphkb.rules.layers import queries, savings
from graphkb.store import search
from graphkb.store.view import View

_LEAST_SOUGHT = 100
_SMALLEST_ENTRY_TOKENS = 8
_BOOKKEEPING = ("updated", "decay_rate", "promoted_from")


class Context(NamedTuple):
    entries: list[Entry]  # best first
    receipt: savings.Receipt
    omitted: int
    tokens_for_next: int  # the budget that would admit one more


def retrieve(
    workspace: Workspace,
    query: str,
    scope: Scope = "all",
    layers: Collection[Layer] = (),
    max_tokens: int | None = None,
) -> Context:
    """The query's class sets the budget and the preferred layers, unless they are given."""
    view, kind = workspace.read(), queries.classify(query)
    settings, budget = policy.of(view, view.caller.space), max_tokens or kind.tokens
    projects = entries.projects_in(view, "project" if scope == "all" and not settings.with_global else scope)
    spaces, sought = entries.spaces_in(view, projects), queries.sought(query, kind)
    most = min(max(budget // _SMALLEST_ENTRY_TOKENS, _LEAST_SOUGHT), ITEMS)
    where = search.Filter(spaces, view.now, kinds=["memory"], layers=layers or LAYERS)
    found = _matches(view, sought, where, most, None if layers else kind, settings) if sought.strip() else []
    if kind is queries.CONTINUATION or not queries.has_subject(sought):
        found += reversed(entries.ids_in(view, spaces, layers or kind.listed))
    found = list(dict.fromkeys(found))
    packed, used = [], 0
    for entry in entries.of(view, found[:most]):
        if used + (tokens := math.ceil(len(shown(entry)) / BYTES_PER_TOKEN)) > budget:
            break
        packed.append(entry)
        used += tokens
    else:
        tokens = _SMALLEST_ENTRY_TOKENS
    receipt = savings.receipt([entry.cost for entry in packed], used)
    return Context(packed, receipt, len(found) - len(packed), used + tokens)


def shown(entry: Entry) -> str:
    """An entry as an assistant reads it, which is what it costs."""
    fields = {name: value for name, value in entry.card.fields.items() if name not in _BOOKKEEPING}
    return cards.write(
        replace(entry.card, fields=fields | ({"tags": ", ".join(entry.node.tags)} if entry.node.tags else {}))
    )


def _matches(
    view: View, query: str, where: search.Filter, most: int, kind: queries.QueryClass | None, settings: Policy
) -> list[str]:
    scores = {each.node: score for score, each in retrieval.find(view, query, where, most).ranked[:most]}
    found = sorted(entries.of(view, scores), key=lambda entry: entry.is_global != (settings.wins_ties == GLOBAL))

    def is_preferred(entry: Entry) -> bool:
        return kind is None or entry.node.layer in (kind.in_global if entry.is_global else kind.in_project)

    return queries.favour([(scores[each.node.id], is_preferred(each), each.node.id) for each in found])
