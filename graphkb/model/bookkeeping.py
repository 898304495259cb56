"""What sync and purge keep in the journal. Each is a placeholder that no name leads to, so no search shows it."""

from collections.abc import Mapping
from typing import Any

from graphkb.model import ids
from graphkb.model.access import DEFAULT_AGENT, GLOBAL, Space
from graphkb.model.rows import Node

HOME = Space(GLOBAL, DEFAULT_AGENT)

SYNC_CURSOR = ids.derived("entity", HOME, "", "sync cursor")
LAST_REWRITE = ids.derived("entity", HOME, "", "last rewrite")
LOCAL = (SYNC_CURSOR, LAST_REWRITE)  # these describe one journal, and mean nothing in another


def blank(record_id: str, extra: Mapping[str, Any], space: Space = HOME) -> Node:
    return Node(id=record_id, space=space, state="missing", extra=extra, created_at=0)
