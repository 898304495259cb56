"""Every mention among some nodes, in memory. It serves what reads the whole graph, now or in the past."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from graphkb.mentions import finding, spotting
from graphkb.mentions.finding import Name
from graphkb.mentions.web import LEAST_TEXTS, Holder, Web, spotted_in
from graphkb.model import keys
from graphkb.model.access import Space
from graphkb.model.rows import Node

_FEW_NAMES = 20  # for more new ones than these, it is quicker to read every text than to search for each


class Moved(NamedTuple):
    """What may have changed: the texts whose mentions have, and the inferred entities that came or went."""

    texts: set[str]
    gone: list[Node]
    came: list[Node]


class WholeWeb(Web):
    def __init__(self, home: Space) -> None:
        super().__init__(home)
        self.inferred_entities: dict[str, Node] = {}  # by key
        self._texts: dict[str, Node] = {}
        self._keys: dict[str, tuple[str, ...]] = {}  # by text
        self._stated: dict[str, list[str]] = {}  # by text
        self._holders = defaultdict[str, dict[str, Holder]](dict)
        self._names_of: dict[str, set[Name]] = {}  # by node
        self._names = defaultdict[str, set[Name]](set)  # by head

    def called(self, heads: Collection[str]) -> list[Name]:
        return [name for head in self._names.keys() & heads for name in self._names[head]]

    def holders(self, key: str, most: int) -> list[Holder]:
        return heapq.nsmallest(most, self._holders.get(key, {}).values())

    def recurring(self) -> dict[str, int]:
        return {key: len(holders) for key, holders in self._holders.items() if len(holders) >= LEAST_TEXTS}

    def is_taken(self, node_id: str) -> bool:
        return node_id in self._names_of

    def targets(self, node_id: str) -> list[str]:
        """Return the ids of all that a text mentions."""
        inferred = filter(None, map(self.inferred_entities.get, self._keys.get(node_id, ())))
        return [*self._stated.get(node_id, ()), *(entity.id for entity in inferred)]

    def edges(self) -> Iterator[tuple[str, str]]:
        return ((source, target) for source in self._texts for target in self.targets(source))

    def follow(self, changes: Iterable[tuple[str, Node | None]], now: int) -> Moved:
        """Take in each node's new state, which is None if the caller sees no such node."""
        texts, spotted, renamed, has_new_ids = set[str](), set[str](), set[Name](), False
        for node_id, node in changes:
            was_taken = self.is_taken(node_id)
            renamed |= self._rename(node_id, node)
            has_new_ids |= was_taken != self.is_taken(node_id) and node_id.startswith("e")
            spotted |= self._rewrite(node_id, node if node and node.text and node.is_live(now) else None)
            texts.add(node_id)
        texts |= self._holding(renamed)
        for node_id in texts:
            self._stated.pop(node_id, None)
            if node_id in self._texts and self._names and (stated := self.stated_in(self._texts[node_id])):
                self._stated[node_id] = stated
        moved = Moved(texts, [], [])
        for key in spotted | (self._affected(renamed) if renamed or has_new_ids else set()):
            old, new = self.inferred_entities.pop(key, None), self.entity(key)
            if new:
                self.inferred_entities[key] = new
            if old != new:
                moved.gone.extend(filter(None, [old]))
                moved.came.extend(filter(None, [new]))
                texts.update(self._holders.get(key, ()))
        return moved

    def _rename(self, node_id: str, node: Node | None) -> set[Name]:
        """Return the names that a node has gained or lost."""
        old, new = self._names_of.pop(node_id, set()), finding.names_of(node) if node else set()
        if node and node.kind != "memory" and not node.is_placeholder:
            self._names_of[node_id] = new
        for name in old ^ new:
            self._names[name.head] ^= {name}
        return old ^ new

    def _rewrite(self, node_id: str, node: Node | None) -> set[str]:
        """Return the keys that a text held or holds."""
        old, new = self._keys.pop(node_id, ()), spotted_in(node) if node else {}
        self._texts.pop(node_id, None)
        for key in old:
            del self._holders[key][node_id]
        for key, holder in new.items():
            self._holders[key][node_id] = holder
        if node:
            self._texts[node_id], self._keys[node_id] = node, tuple(new)
        return {*old, *new}

    def _holding(self, names: set[Name]) -> set[str]:
        """Return the texts that may hold one of these names."""
        if len(names) > _FEW_NAMES:
            return set(self._texts)
        sought = {max(spotting.key(name.text).split(), key=lambda word: (word.isascii(), len(word))) for name in names}
        if not all(map(str.isascii, sought)):  # an accent can be composed in two ways
            return set(self._texts)
        texts = ((node_id, node.text.casefold()) for node_id, node in self._texts.items()) if sought else ()
        return {node_id for node_id, text in texts if any(word in text for word in sought)}

    def _affected(self, names: set[Name]) -> set[str]:
        """Return the recurring names that a node which came or went may answer to."""
        if any(name.path or keys.is_file_name(name.text) for name in names) or not names:
            return set(self.recurring())
        return {spotting.key(name.text) for name in names}
