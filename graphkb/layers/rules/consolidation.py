"""Which memories a consolidation promotes, prunes and compacts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from graphkb.layers.model import Card, Policy
from graphkb.layers.rules import filing, passing, wording
from graphkb.model.times import DAY

KEPT_ON_OVERFLOW = 0.5  # above this importance, a memory that `working` has no room for is promoted
KEPT_WHOLE = 0.6  # from this importance, an episode is never compacted
KEPT_SENTENCES = 2

Action = Literal["pruned", "promoted", "compacted"]


class Held(NamedTuple):
    id: str
    layer: str
    card: Card
    importance: float
    time: int
    is_declared: bool = False  # whoever stored it chose its layer


class Step(NamedTuple):
    action: Action
    id: str
    reason: str
    layer: str = ""  # after a promotion
    card: Card | None = None  # after a compaction


def plan(memories: Sequence[Held], policy: Policy, now: int) -> list[Step]:
    """List the steps for one scope's memories, given oldest first. Once they are taken, there are no more."""
    steps = list(_leaving([each for each in memories if each.layer == "working"], policy, now))
    moved = {step.id: step.layer for step in steps}
    for each in memories:
        is_old = now - each.time > policy.compaction_days * DAY
        if moved.get(each.id, each.layer) == "episodes" and is_old and each.importance < KEPT_WHOLE:
            short = wording.sentences(each.card.what, KEPT_SENTENCES)
            if short != each.card.what.strip():
                reason = f"an episode older than {policy.compaction_days:g} days"
                steps.append(Step("compacted", each.id, reason, card=replace(each.card, what=short)))
    return steps


def _leaving(working: Sequence[Held], policy: Policy, now: int) -> Iterator[Step]:
    staying = []
    for each in working:
        if each.importance >= policy.promotion_threshold:
            yield _promotion(each, f"importance of at least {policy.promotion_threshold:g}")
        elif now - each.time > policy.working_days * DAY:
            yield _departure(each, f"in working memory for more than {policy.working_days:g} days")
        else:
            staying.append(each)
    full = f"working memory holds more than {policy.most_working} entries"
    for each in sorted(staying, key=lambda each: each.importance)[: max(len(staying) - policy.most_working, 0)]:
        yield _promotion(each, full) if each.importance > KEPT_ON_OVERFLOW else _departure(each, full)


def _departure(memory: Held, reason: str) -> Step:
    """Prune a passing task and promote anything else, since `working` also gets all that no other layer claims."""
    if memory.is_declared or passing.is_task(memory.card):
        return Step("pruned", memory.id, reason)
    return _promotion(memory, f"{reason}, and not a passing task")


def _promotion(memory: Held, reason: str) -> Step:
    return Step("promoted", memory.id, reason, layer=filing.lasting_layer(memory.card))
