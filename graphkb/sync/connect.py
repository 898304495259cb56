"""Choosing a bucket, and moving on from a prefix that HyperKB used."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from graphkb.errors import InvalidArgument
from graphkb.model import topics
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store import preferences
from graphkb.store.bucket import log, restored
from graphkb.store.bucket.bucket import Bucket, Refused
from graphkb.store.bucket.cursor import Cursor
from graphkb.store.preferences import Preferences
from graphkb.store.replacing import scratch_folder
from graphkb.sync import exchange
from graphkb.topics import topic_files
from graphkb.transfer.batches import Imported
from graphkb.transfer.topics_import import import_topics

_LAST_OLD_PROTOCOL = 2


class Connected(Result):
    address: str
    is_new: bool  # no other machine has synced there


class Upgraded(Result):
    address: str
    protocol: int
    old_address: str = ""  # empty if there was nothing to upgrade
    files: int = 0
    imported: Imported | None = None
    dry_run: bool = False


def setup(workspace: Workspace, settings: Mapping[str, Any]) -> Connected:
    """Tests the settings, then saves them and turns sync on."""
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


def configure(workspace: Workspace, settings: Mapping[str, Any], *, dry_run: bool = False) -> Preferences:
    """Saves settings untested. Returns all of them, as they then are."""
    if workspace.reach and workspace.reach.is_confined:  # whoever sets the bucket gets every owner's rows
        raise InvalidArgument("A restricted or remote client may not change where the store syncs. Use graphkb config.")
    return (preferences.read if dry_run else preferences.write)(workspace.store.path, settings)


def upgrade(workspace: Workspace, prefix: str | None = None, *, dry_run: bool = False) -> Upgraded:
    """Imports HyperKB's files from the prefix, which is only read, and carries on under another."""
    chosen = preferences.read(workspace.store.path)
    old = Bucket(chosen)
    try:
        log.identify(old)
        return Upgraded(address=old.address, protocol=log.PROTOCOL, dry_run=dry_run)
    except log.Mismatch as found:
        if old.get(log.MARKER):
            raise
        version = found.version
    settings = {"sync_prefix": prefix or Preferences().sync_prefix}
    new = Bucket(preferences.read(workspace.store.path, settings))
    if new.address.partition(" at ")[0].startswith(old.address.partition(" at ")[0]) and chosen.sync_prefix.strip("/"):
        raise InvalidArgument(f"{new.address} is within HyperKB's prefix. Give another with --prefix.")
    log.identify(new)
    files = dict(_old_files(old, version))
    result = Upgraded(
        address=new.address, protocol=log.PROTOCOL, old_address=old.address, files=len(files), dry_run=dry_run
    )
    if dry_run:
        return result
    with scratch_folder(workspace.store.cache) as folder:
        (storage := folder / topic_files.STORAGE).mkdir()
        for name, data in files.items():
            (storage / name).write_bytes(data)
        result.imported = import_topics(replace(workspace.as_(with_global=False), reach=None), storage)
    setup(workspace, settings)
    exchange.sync(workspace)
    return result


def _old_files(bucket: Bucket, version: int) -> Iterator[tuple[str, bytes]]:
    remedy = "Pull with HyperKB, import its folder with graphkb import, and set another sync_prefix."
    manifest = log.parsed(bucket.get(log.OLD_MANIFEST)).get("files")
    if version == 1:
        listed: dict[str, Any] = dict.fromkeys(name[len(log.OLD_FILES) :] for name in bucket.names(log.OLD_FILES))
    elif version == _LAST_OLD_PROTOCOL and isinstance(manifest, dict | None):
        listed = manifest or {}
        if manifest is None and bucket.names(log.OLD_OBJECTS, most=1):
            raise Refused(f"HyperKB's manifest in {bucket.address} is missing or damaged. {remedy}")
    else:
        raise Refused(f"HyperKB's protocol {version} in {bucket.address} cannot be read. {remedy}")
    for name, details in listed.items():
        if name.endswith(".md") and topics.is_name(name.removesuffix(".md")):
            digest = str(details.get("sha256")) if isinstance(details, dict) else None
            found = bucket.get(log.OLD_OBJECTS + digest if digest else log.OLD_FILES + name)
            if not found or (digest and hashlib.sha256(found.data).hexdigest() != digest):
                raise Refused(f"{name} in {bucket.address} is missing or damaged. {remedy}")
            yield name, found.data
