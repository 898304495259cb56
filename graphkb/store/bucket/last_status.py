"""What the last check and the last transfer found, in a file that every process reads without the network."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from graphkb.files import whole_file
from graphkb.store.bucket.bucket import BadLog, Offline, SyncError, address
from graphkb.store.bucket.log import PROTOCOL, Mismatch
from graphkb.store.disk.cache import Cache
from graphkb.store.preferences import Preferences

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


def read(cache: Cache, chosen: Preferences) -> BucketStatus:
    if chosen.sync_enabled:
        with suppress(OSError, ValueError, TypeError):
            return BucketStatus(**json.loads((cache.root / _name(chosen)).read_bytes()))
    return BucketStatus()


def note(cache: Cache, chosen: Preferences, problem: SyncError | None, **more: Any) -> BucketStatus:
    """Save the outcome of a check or a transfer, and return it. A mismatch stands until a check succeeds."""
    with cache.lock("standing"):
        before = now = read(cache, chosen)
        if problem is None:
            now = replace(now, status="compatible", message="", remote_protocol=PROTOCOL)
        elif isinstance(problem, Mismatch):
            status: Status = "upgrade_required" if problem.version > PROTOCOL else "store_upgrade_required"
            now = replace(now, status=status, message=str(problem), remote_protocol=problem.version)
        elif not now.is_mismatch:
            status = "offline" if isinstance(problem, Offline) else "protocol_unverified"
            now = replace(now, status=status, message=str(problem), remote_protocol=None)
        if (now := replace(now, is_stuck=isinstance(problem, BadLog), **more)) != before:
            whole_file.write(cache.root / _name(chosen), json.dumps(asdict(now)).encode())
    return now


def _name(chosen: Preferences) -> str:
    return f"sync/{hashlib.blake2b(address(chosen).encode(), digest_size=8).hexdigest()}.json"
