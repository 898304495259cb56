"""Moves on from a prefix in a bucket that HyperKB synced to: imports its files, and syncs under another prefix."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from graphkb.errors import InvalidArgument
from graphkb.model import topics
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store import preferences
from graphkb.store.bucket import log
from graphkb.store.bucket.bucket import Bucket, Refused
from graphkb.store.preferences import Preferences
from graphkb.sync import exchange
from graphkb.topics import topic_files
from graphkb.transfer.imports import Imported
from graphkb.transfer.topics_import import import_topics

_LAST_OLD_PROTOCOL = 2
_MANIFEST = "_sync/manifest.json"
_OBJECTS = "_sync/objects/"


class Upgraded(Result):
    address: str
    protocol: int
    old_address: str = ""  # empty if there was nothing to upgrade
    files: int = 0
    imported: Imported | None = None
    dry_run: bool = False


def upgrade(workspace: Workspace, prefix: str | None = None, *, dry_run: bool = False) -> Upgraded:
    """Import HyperKB's files from the prefix, which is only read, and carry on under another."""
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
    with workspace.store.cache.scratch() as folder:
        (storage := folder / topic_files.STORAGE).mkdir()
        for name, data in files.items():
            (storage / name).write_bytes(data)
        result.imported = import_topics(replace(workspace.as_(with_global=False), reach=None), storage)
    exchange.setup(workspace, settings)
    exchange.sync(workspace)
    return result


def _old_files(bucket: Bucket, version: int) -> Iterator[tuple[str, bytes]]:
    remedy = "Pull with HyperKB, import its folder with graphkb import, and set another sync_prefix."
    manifest = log.parsed(bucket.get(_MANIFEST)).get("files")
    if version == 1:
        listed: dict[str, Any] = dict.fromkeys(name[len(log.OLD_FILES) :] for name in bucket.names(log.OLD_FILES))
    elif version == _LAST_OLD_PROTOCOL and isinstance(manifest, dict | None):
        listed = manifest or {}
        if manifest is None and bucket.names(_OBJECTS, most=1):
            raise Refused(f"HyperKB's manifest in {bucket.address} is missing or damaged. {remedy}")
    else:
        raise Refused(f"HyperKB's protocol {version} in {bucket.address} cannot be read. {remedy}")
    for name, details in listed.items():
        if name.endswith(".md") and topics.is_name(name.removesuffix(".md")):
            digest = str(details.get("sha256")) if isinstance(details, dict) else None
            found = bucket.get(_OBJECTS + digest if digest else log.OLD_FILES + name)
            if not found or (digest and hashlib.sha256(found.data).hexdigest() != digest):
                raise Refused(f"{name} in {bucket.address} is missing or damaged. {remedy}")
            yield name, found.data
