"""hkb_sync."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from graphkb.compat.hyperkb import wire
from graphkb.compat.hyperkb.wire import Line
from graphkb.errors import InvalidArgument, quote
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json
from graphkb.store import preferences
from graphkb.sync import conflicts, exchange, status, worker
from graphkb.sync.conflicts import Conflict
from graphkb.sync.run import Busy

tools = wire.tools()

_SETTINGS = (
    *("sync_enabled", "sync_bucket", "sync_prefix", "sync_region", "sync_endpoint_url", "sync_interval"),
    *("sync_squash_threshold", *preferences.SECRETS),
)


class _Settings(preferences.Preferences):
    sync_squash_threshold: int = Field(default=20, gt=0)  # HyperKB's clients read and set it; it has no effect


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, int) else value


@tools.add("changes")  # not among the slow ones, whose turns it would hold while it waits on the network
def hkb_sync(
    workspace: Workspace,
    action: Literal["both", "push", "pull", "status", "config", "conflicts"] = "both",
    dry_run: bool = False,
    key: Line = "",
    value: Annotated[Line, BeforeValidator(_as_text)] = "",
    conflict_action: Literal["list", "clear"] = "list",
) -> Json:
    """Sync with other machines through an S3 bucket, or show its status, settings or conflicts.

    Arguments:
        key: For config: a setting such as sync_bucket; without it, shows them all
        value: For config: the new value; without it, the setting is only shown
    """
    if action == "config":
        return _config(workspace, key, value, dry_run)
    if action == "status":
        return _status(workspace)
    exchange.enabled(workspace)
    if action == "conflicts":
        if conflict_action == "clear" and not dry_run:
            return {"status": "ok", "cleared": conflicts.clear(workspace).cleared}
        found = conflicts.listed(workspace).conflicts
        return {"conflicts": list(map(_conflict, found)), "count": len(found)}
    try:
        done = exchange.sync(workspace, action, dry_run=dry_run)
    except Busy as error:
        return {"status": "locked", "message": str(error)}
    pushed, pulled = _files(done.pushed.topics), _files(done.pulled.topics)
    outside = {"pushed": done.pushed.outside_topics, "pulled": done.pulled.outside_topics}
    more = {"direction": action} | ({"outside_topics": outside} if any(outside.values()) else {})
    if dry_run:
        return {"status": "dry_run", "local_changes": pushed, "remote_changes": pulled} | more
    deleted = _files(sorted({*done.pushed.deleted_topics, *done.pulled.deleted_topics}))
    return {
        "status": "ok",
        "pushed": [name for name in pushed if name not in deleted],
        "pulled": [name for name in pulled if name not in deleted],
        "deleted": deleted,
        "conflicts": list(map(_conflict, done.conflicts)),
    } | more


def _files(topics: list[str]) -> list[str]:
    return [f"{name}.md" for name in topics]


def _conflict(found: Conflict) -> Json:
    strategy = "preserve_modification" if found.outcome == "kept_edit" else "three_way_entry_merge"
    return {
        "file": f"{found.topic}.md" if found.topic else found.id,
        "timestamp": found.time,
        "conflicts": 1,
        "resolutions": [{"strategy": strategy, **found.model_dump(include={"id", "title", "fields", "copy_id"})}],
    }


def _status(workspace: Workspace) -> Json:
    chosen, found, own = preferences.read(workspace.store.path), status.status(workspace), worker.of(workspace.store)
    shown = {
        "sync_enabled": chosen.sync_enabled,
        "bucket": chosen.sync_bucket,
        "prefix": chosen.sync_prefix,
        "region": chosen.sync_region,
        "interval": chosen.sync_interval,
        "worker_running": bool(own and chosen.sync_enabled),
        "worker_is_leader": bool(own and own.is_leader),
        "protocol": wire.protocol(status.last_known(workspace)),
    }
    if not found.unsent:
        return shown
    return shown | {
        "git_initialized": True,  # the journal does what git did
        "last_sync_time": found.last_time or None,
        "last_sync_status": found.last_status,
        "last_sync_error": found.last_error,
        "local_pending_files": _files(found.unsent.topics),
        "local_pending_count": len(found.unsent.topics),
        "commits_since_sync": found.unsent.commits,
    }


def _config(workspace: Workspace, key: str, value: str, dry_run: bool) -> Json:
    store = workspace.store.path
    if not key:
        shown = _Settings.read(store).masked()
        return {name: shown[name] for name in _SETTINGS}
    if key not in _SETTINGS:
        raise InvalidArgument(f"{quote(key)} is not a sync setting. They are {', '.join(_SETTINGS)}.")
    if not value:
        return {"status": "ok", "key": key, "value": _Settings.read(store).masked()[key]}
    if workspace.reach and workspace.reach.is_confined:  # whoever sets the bucket gets every owner's rows
        raise InvalidArgument("A restricted or remote client may not change where the store syncs. Use graphkb config.")
    chosen = (_Settings.read if dry_run else _Settings.write)(store, {key: value})
    stored = "****" if key in preferences.SECRETS else getattr(chosen, key)
    return {"status": "dry_run" if dry_run else "ok", "key": key, "value": stored}
