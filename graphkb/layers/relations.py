"""The entities that an entry names, and the links between them that it states."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from graphkb.model import ids
from graphkb.model.access import Space
from graphkb.model.rows import Link, Node
from graphkb.operations.edit import entities
from graphkb.store.transaction import Transaction

_RELATIONSHIP = re.compile(
    r"(uses|depends|requires|needs|calls|extends|implements|imports|contains|owns|manages|provides|replaces|connects"
    r"|reads|writes|runs|belongs)(?:[ _](?:on|upon|to|from|with))? +(\S.*)",
    re.IGNORECASE,
)


class Subject(NamedTuple):
    name: str
    type: str = ""
    relationships: Sequence[str] = ()  # such as "depends on Printer"


def with_subjects(transaction: Transaction, memory: Node, subjects: Sequence[Subject]) -> Node:
    """A relationship that begins with no known verb is passed over."""
    for subject in subjects:
        source = entity(transaction, memory.space, subject.name, subject.type)
        memory = replace(memory, about=tuple(dict.fromkeys([*memory.about, source])))
        for found in filter(None, map(_RELATIONSHIP.fullmatch, subject.relationships)):
            target = entity(transaction, memory.space, found[2])
            if target != source:
                memory = stating(transaction, memory, between(memory.space, source, found[1].lower(), target))
    return memory


def entity(transaction: Transaction, space: Space, name: str, type: str = "") -> str:
    """Its id. One that is there already keeps its type, if it has one."""
    (entity_id,), _ = entities.subjects(transaction, space, [name])
    node = transaction.unchecked_row(entity_id)
    if type and isinstance(node, Node) and not node.type and transaction.may_change(node):
        transaction.put(replace(node, type=type))
    return entity_id


def between(space: Space, source: str, type: str, target: str) -> Link:
    return Link(
        id=ids.derived("link", space, source, target, type), space=space, source=source, target=target, type=type
    )


def stating(transaction: Transaction, memory: Node, link: Link) -> Node:
    """Makes the link, and returns the memory with a note of it. A link that was made by hand stays independent."""
    known = transaction.unchecked_row(link.id)
    if known and known.state == "live":
        if "stated_by" not in known.extra:
            return memory
        transaction.put(replace(known, extra={"stated_by": sorted({*known.extra["stated_by"], memory.id})}))
    else:
        transaction.put(replace(link, extra={"stated_by": [memory.id]}), anew=True)
    return replace(memory, extra={**memory.extra, "states": sorted({*memory.extra.get("states", ()), link.id})})


def withdraw(transaction: Transaction, forgotten: Node) -> None:
    """Forgets the links that a memory stated, unless a live one states them too."""
    for link in map(transaction.row, forgotten.extra.get("states", ())):
        if link and "stated_by" in link.extra and not any(map(transaction.live, link.extra["stated_by"])):
            transaction.put(link.forgotten(along_with=forgotten.id))
