"""Merging memories into one, in the words that a person has chosen."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import reduce

from graphkb.errors import InvalidArgument
from graphkb.model import ids
from graphkb.model.access import GLOBAL
from graphkb.model.rows import Link, Node, Row
from graphkb.operations import remember
from graphkb.operations.link import between_nodes
from graphkb.store.transaction import Transaction

# What describes one wording, or is combined in its own way. Any other field that is blank is taken from the others.
_NOT_TAKEN = {"text", "vector", "lookalikes", "expires_at", *(each.name for each in fields(Row))}


def merge(transaction: Transaction, memories: Sequence[Node], text: str) -> Node:
    """Give one memory the text and all that the others have, their links included, and retire the others.

    The newest is kept, or one in `global`, on which other projects rely. It lives as long as the longest-lived.
    """
    for memory in memories:
        if memory.kind != "memory" or not memory.is_live(transaction.now):
            raise InvalidArgument(f"{memory.id} is not a live memory, so nothing was merged. Look at them again.")
    kept, *others = sorted(memories, key=lambda each: (each.space.project != GLOBAL, -each.position))
    kept = transaction.put(replace(reduce(_absorb, others, kept), text=text))
    for other in others:
        transaction.put(replace(other, state="replaced", retired_by=kept.id))
    _move_links(transaction, {other.id for other in others}, kept)
    return kept


def _absorb(kept: Node, other: Node) -> Node:
    blank = Node(id=kept.id, space=kept.space)
    taken = {
        name: getattr(other, name)
        for name in (each.name for each in fields(Node))
        if name not in _NOT_TAKEN and getattr(kept, name) == getattr(blank, name)
    }
    return replace(
        remember.merged(replace(kept, **taken), other),
        importance=max((each.importance for each in (kept, other) if each.importance is not None), default=None),
        extra={**other.extra, **kept.extra},
        fields={**other.fields, **kept.fields},
        replaces=(*kept.replaces, other.id),
    )


def _move_links(transaction: Transaction, retired: set[str], kept: Node) -> None:
    """Move the links that were made by hand. Those in a text follow that text."""
    found = [
        each["id"] for old in sorted(retired) for each in transaction.ask("page_links_of", ids.label_of(old), id=old)
    ]
    for link in map(transaction.row, dict.fromkeys(found)):
        if isinstance(link, Link) and not link.wanted and transaction.may_change(link):
            source, target = (kept.id if end in retired else end for end in (link.source, link.target))
            transaction.put(link.forgotten())
            if source != target:
                transaction.put(between_nodes(transaction, transaction.unchecked_node(source), target, link.type))
