"""What it saved to read memories instead of finding things out again."""

from collections.abc import Sequence
from typing import NamedTuple

from graphkb.layers.model import Cost

ASSUMED = Cost(tokens=500, tool_calls=2)


class Receipt(NamedTuple):
    tokens: int  # that were returned
    saved: int
    tool_calls: int
    efficiency: int  # per cent
    estimated: bool


def receipt(costs: Sequence[Cost | None], tokens: int) -> Receipt:
    """Add up what was saved. Recorded costs are never mixed with assumed ones, and only they can show a loss."""
    estimated = bool(costs) and not any(costs)
    counted = [ASSUMED] * len(costs) if estimated else list(filter(None, costs))
    spent = sum(cost.tokens for cost in counted)
    saved = max(spent - tokens, 0) if estimated else spent - tokens
    efficiency = round(100 * saved / spent) if spent else 0
    return Receipt(tokens, saved, sum(cost.tool_calls for cost in counted), efficiency, estimated)
