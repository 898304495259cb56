"""Where syncing stands."""

from graphkb.errors import InvalidArgument
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store import preferences
from graphkb.store.bucket import bucket, last_status
from graphkb.store.bucket.last_status import BucketStatus
from graphkb.sync import conflicts, exchange, worker
from graphkb.sync.tally import Changes, unsent


class SyncStatus(Result):
    enabled: bool
    protocol: str
    address: str = ""
    problem: str = ""
    last_time: str = ""
    last_status: str = ""
    last_error: str = ""
    unsent: Changes | None = None
    conflicts: int = 0
    in_background: bool = False  # some server is syncing this store


def status(workspace: Workspace) -> SyncStatus:
    chosen = preferences.read(workspace.store.path)
    if not chosen.sync_enabled:
        return SyncStatus(enabled=False, protocol=BucketStatus().status)
    found = exchange.check(workspace, chosen)
    return SyncStatus(
        enabled=True,
        protocol=found.status,
        address=bucket.address(chosen),
        problem=found.message,
        last_time=found.last_time,
        last_status=found.last_status,
        last_error=found.last_error,
        unsent=unsent(workspace),
        conflicts=len(conflicts.listed(workspace).conflicts),
        in_background=worker.has_leader(workspace.store),
    )


def last_known(workspace: Workspace) -> BucketStatus:
    """Return the bucket's status as it was last noted, without waiting on the network."""
    try:
        return last_status.read(workspace.store.cache, preferences.read(workspace.store.path))
    except InvalidArgument:  # a call that needs the settings says what is wrong with them
        return BucketStatus()
