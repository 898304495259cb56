"""Finding and creating the entities that memories are about, and the placeholders that stand in for missing nodes."""

from collections.abc import Sequence
from dataclasses import replace

from graphkb.errors import InvalidArgument, quote
from graphkb.model import ids, keys
from graphkb.model.access import Space
from graphkb.model.rows import Node
from graphkb.search import resolve
from graphkb.store.transaction import Transaction
from graphkb.text.phrasing import listing

_NAMES_CHECKED = 20  # for near misses, in one call


def subjects(
    transaction: Transaction, space: Space, names: Sequence[str], *, exact: bool = False
) -> tuple[tuple[str, ...], list[str]]:
    """Return the ids of the named entities, creating any that are new, with notes on near misses.

    A name that differs from an entity's only in case or separators is that entity, unless `exact`.
    """
    caller = transaction.caller
    # Both the memory's owner and the caller must be able to read an entity, and new ones are the caller's to make.
    spaces = sorted(set(transaction.spaces_of(caller.as_owner_of(space))) & set(transaction.readable_keys()))
    home = space if caller.may_change(space.agent, space.user) else caller.space
    found, notes = [], []
    for number, name in enumerate(names):
        if ids.is_id(name):
            found.append(_by_id(transaction, name))
            continue
        known = [
            each
            for each in transaction.find(keys.by_name(name), spaces=spaces)
            if each.kind == "entity" and (each.title == name or not exact)
        ]
        if known:
            chosen = min(known, key=lambda each: (each.title != name, each.space != space.key, each.id))
            found.append(chosen.id)
            if chosen.title != name:
                notes.append(f"{quote(name)} was taken as the existing entity {quote(chosen.title)}.")
            continue
        near = transaction.near(name, spaces=spaces) if number < _NAMES_CHECKED else []
        if others := [quote(each.title) for each in near if each.kind == "entity"]:
            notes.append(f"Created the entity {quote(name)}. If you meant {listing(others[:3])}, use update(about).")
        if page := next((each for each in near if each.kind != "entity" and each.title == name), None):
            notes.append(f"{page.id} is a {page.kind} of the same name. Tell the two apart by id, or use [[{name}]].")
        found.append(create(transaction, blank(home, name)).id)
    return tuple(dict.fromkeys(found)), notes


def blank(space: Space, name: str) -> Node:
    return Node(id=ids.derived("entity", space, name), space=space, title=name)


def create(transaction: Transaction, entity: Node) -> Node:
    """Store a new entity. A forgotten name starts afresh under its old ids, so its history stays in one piece."""
    before = transaction.unchecked_row(entity.id)
    return transaction.put(replace(entity, aliases=before.aliases) if before and before.aliases else entity, anew=True)


def await_node(transaction: Transaction, blank: Node) -> str:
    """Return the id of a link's end that may not be there, storing a placeholder for it if nothing has that id."""
    if transaction.unchecked_row(blank.id) is None:
        transaction.put(replace(blank, state="missing"), on_behalf=True)
    return blank.id


def _by_id(transaction: Transaction, node_id: str) -> str:
    found = resolve.entry(transaction, node_id)
    if found.kind != "entity":
        raise InvalidArgument(
            f"about takes entities, and {node_id} is a {found.kind}. Use link, or [[{node_id}]] in the text."
        )
    return found.id
