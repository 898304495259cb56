"""Moves our entries off the epochs that the other side took, and rewrites the links that our side made to them."""

from collections import defaultdict
from dataclasses import replace

from graphkb.model import keys, topics
from graphkb.model.rows import Node
from graphkb.operations.edit import filing, readdressing
from graphkb.sync.merge_state import Sides


def refile(sides: Sides) -> None:
    arrival = sides.arrival
    moved: dict[str, int] = {}
    readdressed: defaultdict[str, dict[str, str]] = defaultdict(dict)  # by the id of the text
    for node in [each for each in map(arrival.unchecked_row, sides.ours) if isinstance(each, Node) and each.filed]:
        if node.state != "live" or not _collides(sides, node):
            continue
        moved[node.id] = epoch = free_epoch(sides, node)
        _place(sides, node.id, epoch)
        for name in _with_archives(node):
            for link in arrival.links(keys.by_wanting(keys.by_entry(name, node.epoch or 0))):
                if link.target == node.id and not sides.theirs(link.id):
                    readdressed[link.source][f"{name}#{node.epoch}"] = f"{name}#{epoch}"
    # Our side of a text is rewritten and merged again, since the same address in theirs means their entry.
    for source_id, addresses in readdressed.items():
        if isinstance(source := sides.ours.get(source_id) or sides.base(source_id), Node):
            sides.ours[source_id] = replace(source, text=readdressing.rewritten(source.text, addresses))
            before = arrival.unchecked_row(source_id)
            sides.merge(source_id)
            if isinstance(before, Node) and before.state == "live" and (now := arrival.unchecked_row(source_id)):
                arrival.put(now.revived())
            if source_id in moved:
                _place(sides, source_id, moved[source_id])


def free_epoch(sides: Sides, node: Node) -> int:
    """Return the next free epoch after an entry's. An archived one's is not reused, so its links stay with it."""
    names, wanted = _with_archives(node), (node.epoch or 0) + 1
    first, last = sides.epochs.get(names, (0, 0))
    first, start = (first, last + 1) if first <= wanted <= last else (wanted, wanted)
    sides.epochs[names] = first, (epoch := filing.free_epoch(sides.arrival, names, start))
    return epoch


def _place(sides: Sides, node_id: str, epoch: int) -> None:
    node = sides.arrival.unchecked_row(node_id)
    assert isinstance(node, Node)
    fields = dict(node.fields)
    if "archived-from" in fields:
        fields["archived-from"] = f"{fields['archived-from'].partition('#')[0]}#{epoch}"
    sides.arrival.put(replace(node, epoch=epoch, fields=fields))


def _with_archives(node: Node) -> tuple[str, ...]:
    homes = (name.removesuffix(topics.ARCHIVE) for name in node.filed)
    return tuple(dict.fromkeys(name for home in homes for name in (home, home + topics.ARCHIVE)))


def _collides(sides: Sides, node: Node) -> bool:
    """Tell whether another entry has this one's place. A topic and its archive may share one only on purpose."""

    def is_newcomer(row: Node) -> bool:
        base = sides.base(row.id)
        return not isinstance(base, Node) or base.epoch != row.epoch

    arrival = sides.arrival
    others = (
        row for name in _with_archives(node) for row in arrival.unchecked_rows(keys.by_entry(name, node.epoch or 0))
    )
    for other in others:
        if not isinstance(other, Node) or other.id == node.id or other.state != "live":
            continue
        if set(other.about) & set(node.about) and set(other.filed) & set(node.filed):
            return True
        by_chance = sides.theirs(other.id) and not sides.theirs(node.id) and other.id not in sides.ours
        if by_chance and other.space == node.space and is_newcomer(node) and is_newcomer(other):
            return True
    return False
