"""hkb_sync."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from graphkb.errors import InvalidArgument, quote
from graphkb.operations.workspace import Workspace
from graphkb.profiles.hyperkb import wire
from graphkb.profiles.hyperkb.wire import Json, Line
from graphkb.store import preferences

tools = wire.tools()


def _spelt(value: Any) -> Any:
    return str(value).lower() if isinstance(value, int) else value


@tools.add("changes", output_schema=wire.OUTPUT, slow=True)
def hkb_sync(
    workspace: Workspace,
    action: Literal["both", "push", "pull", "status", "config", "conflicts"] = "both",
    dry_run: bool = False,
    key: Line = "",
    value: Annotated[Line, BeforeValidator(_spelt)] = "",
    conflict_action: Literal["list", "clear"] = "list",
) -> Json:
    """Show or set the settings for syncing with an S3 bucket.

    Arguments:
        key: For config: a setting such as sync_bucket; without it, shows them all
    """
    if action == "config":
        return _config(workspace, key, value)
    chosen = preferences.read(workspace.store.path)
    if action == "status":
        return {
            "sync_enabled": chosen.sync_enabled,
            "bucket": chosen.sync_bucket,
            "prefix": chosen.sync_prefix,
            "region": chosen.sync_region,
            "interval": chosen.sync_interval,
            "worker_running": False,
            "worker_is_leader": False,
            "protocol": protocol(workspace),
        }
    raise InvalidArgument("This version cannot sync. To move a store, use graphkb export --format jsonl.")


def protocol(workspace: Workspace) -> Json:
    return {"status": "local", "blocked": False}


def _config(workspace: Workspace, key: str, value: str) -> Json:
    names = [name for name in preferences.Preferences.model_fields if name.startswith("sync_")]
    if not key:
        shown = preferences.read(workspace.store.path).masked()
        return {name: shown[name] for name in names}
    if key not in names:
        raise InvalidArgument(f"{quote(key)} is not a sync setting. They are {', '.join(names)}.")
    if workspace.allowed_paths is not None:  # whoever sets the bucket gets every owner's rows
        raise InvalidArgument("A restricted or remote client may not change where the store syncs. Use graphkb config.")
    stored = getattr(preferences.write(workspace.store.path, {key: value}), key)
    return {"status": "ok", "key": key, "value": "****" if key in preferences.SECRETS else stored}
