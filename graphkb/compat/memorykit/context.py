"""What `retrieve_context` returns: the entries that a query needs, within a budget. Clients may parse its layout."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from graphkb.layers import cards, entries, policy
from graphkb.layers.entries import LayeredMemory
from graphkb.layers.model import LAYERS, Cost, Layer, Scope
from graphkb.layers.rules import queries
from graphkb.model.limits import ITEMS
from graphkb.search import retrieval
from graphkb.store.index import search
from graphkb.store.view import View
from graphkb.text.budget import BYTES_PER_TOKEN

# A match outside the preferred layers counts a little less, and is shown only if it is near the best.
OTHER_LAYER_WEIGHT = 0.85
NEAR_THE_BEST = 0.7
ASSUMED_COST = Cost(tokens=500, tool_calls=2)

_LEAST_SOUGHT = 100
_SMALLEST_ENTRY_TOKENS = 8
_RELATED = 0.25  # the least closeness of a weak match; below it, one shares a word by chance
_BOOKKEEPING = ("updated", "decay_rate", "promoted_from")


def markdown(view: View, query: str, scope: Scope | None, layers: Collection[Layer], max_tokens: int | None) -> str:
    """Find and pack entries. The query's class sets the budget and the preferred layers, unless they are given."""
    kind, settings = queries.classify(query), policy.of(view, view.caller.space)
    budget = max_tokens or kind.tokens
    widest: Scope = "all" if settings.with_global else "project"
    spaces = entries.spaces_in(view, entries.projects_in(view, widest if scope is None or scope == "all" else scope))
    sought, most = queries.sought(query, kind), min(max(budget // _SMALLEST_ENTRY_TOKENS, _LEAST_SOUGHT), ITEMS)
    where = search.Filter(spaces, view.now, kinds=["memory"], layers=layers or LAYERS)
    searched = retrieval.find(view, sought, where, most) if sought.strip() else retrieval.Found()
    matches = _matches(view, searched, most, None if layers else kind, settings.wins_ties)
    is_listing = kind is queries.CONTINUATION or not queries.has_subject(sought)
    listed = entries.ids_in(view, spaces, layers or kind.listed) if is_listing else []
    if not (found := list(dict.fromkeys([*matches, *reversed(listed)]))):
        ending = "No relevant memories found. Try other words, or look through list_memories."
        return f"{_receipt(0, 0, [])}\n# Memory Context\n\n{ending} {searched.caveat}".rstrip()

    packed, used, needed = _packed(entries.of(view, found[:most]), budget)
    # By words alone, most questions look weak: one word that no entry holds is enough.
    weak = set(matches).difference(listed) if searched.is_weak and searched.closeness else set()
    costs = [entry.cost for entry in packed if entry.node.id not in weak]
    blocks = [f"# Memory Context ({scope or 'project'}, {len(packed)} entries, ~{used} tokens)"]
    blocks += _sections([each for each in packed if not each.is_global])
    if shared := [each for each in packed if each.is_global]:
        blocks += ["---\n[global]", *_sections(shared)]
    if omitted := len(found) - len(packed):
        blocks.append(f"[+{omitted} more entries available. Raise max_tokens to {needed} or more to see the next.]")
    if len(costs) < len(packed):
        blocks.append("[Weak matches, which may not answer the query, count for no savings.]")
    if searched.caveat:
        blocks.append(f"[{searched.caveat}]")
    return f"{_receipt(len(packed), used, costs)}\n" + "\n\n".join(blocks)


def _matches(
    view: View, searched: retrieval.Found, most: int, kind: queries.QueryClass | None, wins_ties: Scope
) -> list[str]:
    """Order the ids of the matching entries, favouring the layers that the query's class prefers."""
    scores = {
        each.node: score
        for score, each in searched.ranked[:most]
        if not searched.is_weak or searched.closeness.get(each.id, _RELATED) >= _RELATED
    }
    found = sorted(entries.of(view, scores), key=lambda entry: entry.is_global != (wins_ties == "global"))
    best = max((scores[entry.node.id] for entry in found), default=0.0)
    weighed = {}
    for entry in found:
        score = scores[entry.node.id]
        if kind is None or entry.node.layer in (kind.in_global if entry.is_global else kind.in_project):
            weighed[entry.node.id] = score
        elif score >= NEAR_THE_BEST * best:
            weighed[entry.node.id] = score * OTHER_LAYER_WEIGHT
    return sorted(weighed, key=lambda node_id: -round(weighed[node_id], 6))


def _packed(found: list[LayeredMemory], budget: int) -> tuple[list[LayeredMemory], int, int]:
    """Return the first entries that fit, their tokens, and the budget that would admit one more."""
    used = 0
    for count, entry in enumerate(found):
        if (needed := used + math.ceil(len(_shown(entry)) / BYTES_PER_TOKEN)) > budget:
            return found[:count], used, needed
        used = needed
    return found, used, used + _SMALLEST_ENTRY_TOKENS


def _shown(entry: LayeredMemory) -> str:
    fields = {name: value for name, value in entry.card.fields.items() if name not in _BOOKKEEPING}
    tags = {"tags": ", ".join(entry.node.tags)} if entry.node.tags else {}
    return cards.write(replace(entry.card, fields=fields | tags))


def _sections(packed: Sequence[LayeredMemory]) -> Iterator[str]:
    for layer in ("facts", "procedures", "episodes", "working"):
        if shown := [_shown(each) for each in packed if each.node.layer == layer]:
            yield f"## {layer}"
            yield from shown


def _receipt(count: int, tokens: int, costs: Sequence[Cost | None]) -> str:
    """Say what it saved to read the entries instead of finding things out again.

    Recorded costs are never mixed with assumed ones, and only they can show a loss.
    """
    is_estimate = bool(costs) and not any(costs)
    counted = [ASSUMED_COST] * len(costs) if is_estimate else list(filter(None, costs))
    spent, calls = sum(cost.tokens for cost in counted), sum(cost.tool_calls for cost in counted)
    saved = spent - tokens if any(costs) else max(spent - tokens, 0)
    mark = " *(estimated)*" if is_estimate else ""
    return (
        f"🧠 **MemoryKit**: Found {count} relevant memories (~{_short(tokens)} tokens)\n"
        f"💰 **Estimated savings**: ~{_short(saved)} tokens, ~{calls} tool calls{mark}\n"
        f"📈 **Efficiency**: {round(100 * saved / spent) if spent else 0}%"
    )


def _short(tokens: int) -> str:
    return f"{(tokens + 500) // 1000}k" if tokens >= 1000 else str(tokens)
