"""The entities that an entry names, and the links between them that it states."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from graphkb.model.access import Space
from graphkb.model.rows import Node
from graphkb.operations.edit import entities, links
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
    """Make a memory about entities, and state their relationships. One that begins with no known verb is skipped."""
    for subject in subjects:
        source = entity(transaction, memory.space, subject.name, subject.type)
        memory = replace(memory, about=tuple(dict.fromkeys([*memory.about, source])))
        for found in filter(None, map(_RELATIONSHIP.fullmatch, subject.relationships)):
            target = entity(transaction, memory.space, found[2])
            if target != source:
                memory = links.stating(
                    transaction, memory, links.between(memory.space, source, target, found[1].lower())
                )
    return memory


def entity(transaction: Transaction, space: Space, name: str, type: str = "") -> str:
    """Return an entity's id, creating it if need be. One that is there already keeps its type, if it has one."""
    (entity_id,), _ = entities.subjects(transaction, space, [name])
    node = transaction.unchecked_row(entity_id)
    if type and isinstance(node, Node) and not node.type and transaction.may_change(node):
        transaction.put(replace(node, type=type))
    return entity_id
