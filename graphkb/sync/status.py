"""Where syncing stands. What the last check and transfer found is in a file, which any process reads offline."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from graphkb.errors import InvalidArgument
from graphkb.files import whole_file
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store import preferences
from graphkb.store.bucket import log
from graphkb.store.bucket.bucket import CHECK_SECONDS, BadLog, Bucket, Offline, SyncError, address
from graphkb.store.disk.cache import Cache
from graphkb.store.preferences import Preferences
from graphkb.sync import conflicts
from graphkb.sync.run import Changes, unsent

Status = Literal["local", "compatible", "offline", "upgrade_required", "store_upgrade_required", "protocol_unverified"]


@dataclass(frozen=True)
class BucketStatus:
    status: Status = "local"
    message: str = ""
    remote_protocol: int | None = None
    is_stuck: bool = False  # on a segment
    last_time: str = ""
    last_status: str = "never"
    last_error: str = ""

    @property
    def is_blocked(self) -> bool:
        return self.status not in ("local", "compatible")

    @property
    def is_mismatch(self) -> bool:
        return self.status in ("upgrade_required", "store_upgrade_required")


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
        return SyncStatus(enabled=False, protocol="local")
    found = check(workspace.store.cache, chosen)
    lacks_leader = (lead := workspace.store.cache.lock("syncing")).take()
    lead.release()
    return SyncStatus(
        enabled=True,
        protocol=found.status,
        address=address(chosen),
        problem=found.message,
        last_time=found.last_time,
        last_status=found.last_status,
        last_error=found.last_error,
        unsent=unsent(workspace),
        conflicts=len(conflicts.listed(workspace).conflicts),
        in_background=not lacks_leader,
    )


def last_known(workspace: Workspace) -> BucketStatus:
    """Return the bucket's status as it was last noted, without waiting on the network."""
    try:
        return _read(workspace.store.cache, preferences.read(workspace.store.path))
    except InvalidArgument:  # a call that needs the settings says what is wrong with them
        return BucketStatus()


def check(cache: Cache, chosen: Preferences) -> BucketStatus:
    """Ask the bucket for its protocol, without waiting long."""
    try:
        log.identify(Bucket(chosen, CHECK_SECONDS))
    except SyncError as error:
        return note(cache, chosen, error)
    known = _read(cache, chosen)
    # A good marker says nothing about a segment that the last transfer could not read.
    return known if known.is_stuck else note(cache, chosen, None)


def note(cache: Cache, chosen: Preferences, problem: SyncError | None, **more: Any) -> BucketStatus:
    """Save the outcome of a check or a transfer, and return it. A mismatch stands until a check succeeds."""
    with cache.lock("standing"):
        before = now = _read(cache, chosen)
        if problem is None:
            now = replace(now, status="compatible", message="", remote_protocol=log.PROTOCOL)
        elif isinstance(problem, log.Mismatch):
            found: Status = "upgrade_required" if problem.version > log.PROTOCOL else "store_upgrade_required"
            now = replace(now, status=found, message=str(problem), remote_protocol=problem.version)
        elif not now.is_mismatch:
            found = "offline" if isinstance(problem, Offline) else "protocol_unverified"
            now = replace(now, status=found, message=str(problem), remote_protocol=None)
        if (now := replace(now, is_stuck=isinstance(problem, BadLog), **more)) != before:
            whole_file.write(_file(cache, chosen), json.dumps(asdict(now)).encode())
    return now


def _read(cache: Cache, chosen: Preferences) -> BucketStatus:
    if chosen.sync_enabled:
        with suppress(OSError, ValueError, TypeError):
            return BucketStatus(**json.loads(_file(cache, chosen).read_bytes()))
    return BucketStatus()


def _file(cache: Cache, chosen: Preferences) -> Path:
    return cache.root / "sync" / f"{hashlib.blake2b(address(chosen).encode(), digest_size=8).hexdigest()}.json"
