"""Projects as such. One exists while it holds something, or once it has been declared."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from graphkb.model import ids
from graphkb.model.access import Space
from graphkb.model.rows import Node
from graphkb.store.transaction import Transaction
from graphkb.store.view import View


def details(view: View, space: Space) -> Mapping[str, Any]:
    """What is recorded about a project itself."""
    return (view.stored(_record(space).id) or _record(space)).extra


def record(transaction: Transaction, space: Space, **changes: Any) -> bool:
    """Returns whether anything was new."""
    known = details(transaction, space)
    if changed := {**known, **changes} != known:
        transaction.put(replace(_record(space), extra={**known, **changes}))
    return changed


def sizes(view: View) -> dict[str, int]:
    """Every project that the caller may read, with its number of nodes, largest first."""
    found = {each["project"]: each["count"] for each in view.ask("count_nodes_by_space", readable=view.readable_keys())}
    declared = [space.project for space in view.readable_spaces() if details(view, space).get("declared")]
    return found | {name: 0 for name in declared if name not in found}


def _record(space: Space) -> Node:
    """A placeholder that no name leads to, so that it is in the journal and in no search, count or picture."""
    return Node(id=ids.derived("entity", space, "", "project"), space=space, state="missing")
