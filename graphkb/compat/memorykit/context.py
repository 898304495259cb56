"""The Markdown that `retrieve_context` returns. Clients may parse its layout."""

from collections.abc import Iterator, Sequence

from graphkb.layers import retrieve
from graphkb.layers.entries import LayeredMemory
from graphkb.layers.rules.savings import Receipt

_ORDER = ("facts", "procedures", "episodes", "working")


def markdown(context: retrieve.Context, scope: str) -> str:
    count = len(context.entries)
    if not (count or context.omitted):
        ending = "No relevant memories found. Try other words, or look through list_memories."
        return f"{_receipt(0, context.receipt)}\n# Memory Context\n\n{ending} {context.caveat}".rstrip()
    blocks = [f"# Memory Context ({scope}, {count} entries, ~{context.receipt.tokens} tokens)"]
    blocks += _sections([each for each in context.entries if not each.is_global])
    if shared := [each for each in context.entries if each.is_global]:
        blocks += ["---\n[global]", *_sections(shared)]
    if context.omitted:
        remedy = f"Raise max_tokens to {context.tokens_for_next} or more to see the next"
        blocks.append(f"[+{context.omitted} more entries available. {remedy}.]")
    if context.is_weak:
        blocks.append("[Weak matches, which may not answer the query, count for no savings.]")
    if context.caveat:
        blocks.append(f"[{context.caveat}]")
    return f"{_receipt(count, context.receipt)}\n" + "\n\n".join(blocks)


def _sections(entries: Sequence[LayeredMemory]) -> Iterator[str]:
    for layer in _ORDER:
        if shown := [retrieve.shown(each) for each in entries if each.node.layer == layer]:
            yield f"## {layer}"
            yield from shown


def _receipt(count: int, receipt: Receipt) -> str:
    mark = " *(estimated)*" if receipt.estimated else ""
    return (
        f"🧠 **MemoryKit**: Found {count} relevant memories (~{_short(receipt.tokens)} tokens)\n"
        f"💰 **Estimated savings**: ~{_short(receipt.saved)} tokens, ~{receipt.tool_calls} tool calls{mark}\n"
        f"📈 **Efficiency**: {receipt.efficiency}%"
    )


def _short(tokens: int) -> str:
    return f"{(tokens + 500) // 1000}k" if tokens >= 1000 else str(tokens)
