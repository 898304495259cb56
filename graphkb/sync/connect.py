"""Choosing the bucket that a store syncs with."""

from collections.abc import Mapping
from typing import Any

from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store import preferences
from graphkb.store.bucket import log, restored
from graphkb.store.bucket.bucket import Bucket
from graphkb.store.bucket.cursor import Cursor


class Connected(Result):
    address: str
    is_new: bool  # no other machine has synced there


def setup(workspace: Workspace, settings: Mapping[str, Any]) -> Connected:
    """Test the settings, then save them and turn sync on."""
    store = workspace.store.path
    bucket = Bucket(preferences.read(store, settings))
    try:
        is_new = log.identify(bucket) is None
    except log.Mismatch:
        preferences.write(store, settings)  # the remedy needs them
        raise
    if is_new:
        log.begin(bucket)
    restored.acknowledge(store, Cursor.of(workspace.store.journal, workspace.store.catch_up().position))
    preferences.write(store, {**settings, "sync_enabled": True})
    return Connected(address=bucket.address, is_new=is_new)
