"""Keeps the links that texts spell out pointing at whatever answers to their names."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from graphkb.formats import documents
from graphkb.model import ids, keys
from graphkb.model.access import Caller
from graphkb.model.rows import Link, Node, Row
from graphkb.rules import targets
from graphkb.store.transaction import Transaction

LINK_TYPE = "links_to"


def settle(transaction: Transaction, parsed: Mapping[str, list[str]]) -> None:
    """Reads the links of changed texts, and looks again at every link to a name that came or went."""
    moved: set[str] = set()
    rewritten: set[str] = set()
    for before, node in list(transaction.changes.values()):
        if not isinstance(node, Node) or node.state == "missing":
            continue
        moved |= _names(before, transaction.now) ^ _names(node, transaction.now)
        if node.id in parsed or not (isinstance(before, Node) and _content(before) == _content(node)):
            references = parsed[node.id] if node.id in parsed else documents.references(node)
            if references or before:
                _point(transaction, node, references)
                rewritten.add(node.id)
    waiting = {link.source for key in moved for link in transaction.links(keys.by_wanting(key))}
    for source_id in sorted(waiting - rewritten):
        look_again(transaction, source_id, moved)


def look_again(transaction: Transaction, source_id: str, only: Collection[str] | None = None) -> None:
    """Resolves a node's links afresh: all of them, or those that want one of the keys in `only`."""
    source = transaction.stored(source_id)
    assert isinstance(source, Node)
    current = {name: link.target for link in transaction.links(keys.by_link_source(source_id)) for name in link.wanted}
    settled = {
        name: target
        for name, target in current.items()
        if only is not None and not any(key in only for key in keys.for_reference(name))
    }
    _point(transaction, source, current, settled)


def target_of(transaction: Transaction, source: Node, reference: str) -> str | None:
    """A text reaches what its own owner sees, whoever edits it. A forgotten node keeps its links until succeeded."""
    spaces = transaction.spaces_of(Caller.of(source.space))
    if ids.is_id(reference) and isinstance(node := transaction.stored(reference), Node) and node.space.key in spaces:
        return node.id
    found = [
        each for key in keys.for_reference(reference) for each in transaction.find(key, spaces=spaces, dead_too=True)
    ]
    live = [each for each in found if each.live_until > transaction.now]
    chosen = targets.choose(reference, source, live) or targets.choose(reference, source, found)
    return chosen.id if chosen else None


def _point(
    transaction: Transaction, source: Node, references: Iterable[str], settled: Mapping[str, str] | None = None
) -> None:
    """Gives the source one link for each node that its references mean, and no other link from its text."""
    wanted: defaultdict[str, list[str]] = defaultdict(list)
    for name in references:
        target = (settled or {}).get(name) or target_of(transaction, source, name)
        wanted[target or _placeholder(transaction, source, name)].append(name)
    wanted.pop(source.id, None)
    for link in transaction.links(keys.by_link_source(source.id)):
        if link.target not in wanted:
            transaction.put(link.forgotten())
    for target, names in wanted.items():
        link_id = ids.derived("link", source.space, source.id, target)
        transaction.put(
            Link(
                id=link_id,
                space=source.space,
                source=source.id,
                target=target,
                type=LINK_TYPE,
                wanted=tuple(sorted(names)),
            )
        )


def _placeholder(transaction: Transaction, source: Node, name: str) -> str:
    """It has the id that an entity of that name would, so creating that entity completes the link."""
    node_id = ids.derived("entity", source.space, name)
    if transaction.stored(node_id) is None:
        transaction.put(Node(id=node_id, space=source.space, state="missing", title=name))
    return node_id


def _names(row: Row | None, now: int) -> set[str]:
    return keys.naming(row) if isinstance(row, Node) and row.is_live(now) else set()


def _content(node: Node) -> tuple[str, str]:
    return node.front_matter, node.text
