"""Keeps the links that texts spell out pointing at whatever answers to their names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from graphkb.formats import documents, task_text
from graphkb.model import ids, keys
from graphkb.model.access import Space
from graphkb.model.rows import Link, Node, Row
from graphkb.model.topics import Address
from graphkb.operations import filing
from graphkb.rules import targets
from graphkb.store import lookups
from graphkb.store.transaction import Transaction
from graphkb.store.view import View

LINK_TYPE = "links_to"
DEPENDENCY = "depends_on"


class _Reach(NamedTuple):
    """Where a text's links look for their targets."""

    spaces: list[int]
    vault: Path | None


def settle(transaction: Transaction, parsed: Mapping[str, list[str]]) -> None:
    """Reads the links of changed texts, and looks again at every link to a name that came or went."""
    moved: set[str] = set()
    rewritten: set[str] = set()
    for before, node in list(transaction.changes.values()):
        if not isinstance(node, Node) or node.is_placeholder:
            continue
        moved |= _names(before, transaction.now) ^ _names(node, transaction.now)
        if node.id in parsed or not (isinstance(before, Node) and _wording(before) == _wording(node)):
            references = parsed[node.id] if node.id in parsed else documents.references(node)
            if references or before:
                point(transaction, node, references)
                rewritten.add(node.id)
    affected = {link.id: link for key in sorted(moved) for link in transaction.links(keys.by_wanting(key))}
    look_again(transaction, (link for link in affected.values() if link.source not in rewritten))


def spelt_in(view: View, node: Node) -> dict[str, str]:
    """Each name that a node's text links to, with the id that it leads to."""
    links = map(view.stored, view.index.read(lookups.ids, keys.by_link_source(node.id)))
    return {name: link.target for link in links if isinstance(link, Link) for name in link.wanted}


def look_again(transaction: Transaction, links: Iterable[Link]) -> None:
    """Moves each of these links' names to the node that answers to it now."""
    by_source: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for link in links:
        by_source[link.source] += [(name, link.target) for name in link.wanted]
    for source_id, names in by_source.items():
        source = transaction.stored(source_id)
        assert isinstance(source, Node)
        reach = _reach(transaction, source)
        for name, former in names:
            if (target := _target_of(transaction, source, name, reach)) != former:
                _attach(transaction, source, former, _wanted(transaction, source, former) - {name})
                _attach(transaction, source, target, _wanted(transaction, source, target) | {name})


def _target_of(transaction: Transaction, source: Node, reference: str, reach: _Reach) -> str:
    """A forgotten node keeps its links until another takes its name."""
    spaces = reach.spaces

    def file_in(folder: Path | None) -> keys.Entry | None:
        found = transaction.find(keys.by_path(str(folder / reference)), spaces=spaces) if folder else []
        return targets.choose(reference, source, found)

    if ids.is_id(reference) and isinstance(node := transaction.stored(reference), Node) and node.space.key in spaces:
        return node.id
    if address := Address.parse(reference):
        topic = filing.topic_named(transaction, address.topic, spaces)
        if topic and address.epoch > 0:
            entry = filing.entry_at(transaction, address.topic, address.epoch, spaces)
            return entry or _placeholder(transaction, source, reference)
        if topic:
            return topic.id
        reference = address.topic
    # Obsidian tells namesakes apart by their paths from the vault, so a bare name means the one at its top.
    if chosen := file_in(reach.vault):
        return chosen.id
    # A file beside the source would win anyway, and a tree may have thousands called `index`.
    if source.path and (chosen := file_in(Path(source.path).parent)) and chosen.id != source.id:
        return chosen.id
    found = [
        each for key in keys.for_reference(reference) for each in transaction.find(key, spaces=spaces, dead_too=True)
    ]
    live = [each for each in found if each.live_until > transaction.now]
    chosen = targets.choose(reference, source, live) or targets.choose(reference, source, found)
    return chosen.id if chosen else _placeholder(transaction, source, reference)


def _reach(transaction: Transaction, source: Node) -> _Reach:
    """What its owner and maker both see, and no other user's rows: a link that resolves tells that a name exists."""
    owner = transaction.caller.as_owner_of(source.space)
    maker = transaction.caller.as_owner_of(Space(source.space.project, *source.made_by))
    spaces = (transaction.space(key) for key in transaction.spaces_of(owner))
    limiting = maker if maker.may_read(source.space) else owner
    return _Reach(
        [space.key for space in spaces if space.user in ("", source.space.user) and limiting.may_read(space)],
        documents.vault_of(Path(source.path).parent) if source.path else None,
    )


def point(transaction: Transaction, source: Node, references: Iterable[str]) -> None:
    """Gives the source one link for each node that its references mean, and no other link from its text."""
    wanted: dict[str, set[str]] = {link.target: set() for link in transaction.links(keys.by_link_source(source.id))}
    reach = _reach(transaction, source)
    for name in references:
        wanted.setdefault(_target_of(transaction, source, name, reach), set()).add(name)
    for target, names in wanted.items():
        _attach(transaction, source, target, names)


def _link_id(source: Node, target: str) -> str:
    return ids.derived("link", source.space, source.id, target)


def _wanted(transaction: Transaction, source: Node, target: str) -> set[str]:
    link = transaction.stored(_link_id(source, target))
    return set(link.wanted) if isinstance(link, Link) and link.state != "forgotten" else set()


def _attach(transaction: Transaction, source: Node, target: str, names: set[str]) -> None:
    """A text that names itself gets no edge, but its link waits in case another node takes that name."""
    link = Link(
        id=_link_id(source, target),
        space=source.space,
        state="forgotten" if not names else "missing" if target == source.id else "live",
        source=source.id,
        target=target,
        type=DEPENDENCY if names.intersection(_depended_on(source)) else LINK_TYPE,
        wanted=tuple(sorted(names or _wanted(transaction, source, target))),
        # The link is the text's, even when it is another agent's write that makes it attach.
        author=source.author,
        contributor=source.made_by,
    )
    transaction.put(link, on_behalf=True)


def _depended_on(source: Node) -> list[str]:
    return task_text.dependencies(source.text) if source.type.lower() == "task" else []


def _wording(node: Node) -> tuple[object, ...]:
    """All that a node's links are read from."""
    return node.content, node.is_topic and node.fields.get("links"), _depended_on(node)


def _placeholder(transaction: Transaction, source: Node, name: str) -> str:
    """It has the id that an entity of that name would, so creating that entity completes the link."""
    node_id = ids.derived("entity", source.space, name)
    if transaction.stored(node_id) is None:
        transaction.put(Node(id=node_id, space=source.space, state="missing", title=name), on_behalf=True)
    return node_id


def _names(row: Row | None, now: int) -> set[str]:
    return keys.naming(row) if isinstance(row, Node) and row.is_live(now) else set()
