"""hkb_health."""

import time
from typing import Annotated, Literal

from graphkb.compat.hyperkb import health, wire
from graphkb.compat.hyperkb.wire import File, Line, Spelt
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json
from graphkb.store import preferences
from graphkb.sync.status import last_known
from graphkb.topics import compaction
from graphkb.topics.model import minute
from graphkb.upkeep import maintenance
from graphkb.version import __version__

tools = wire.tools()


@tools.add("changes", slow=True)
def hkb_health(
    workspace: Workspace,
    action: Literal["check", "reindex", "compact", "uncompact"] = "check",
    checks: Line = "all",
    fix: bool = False,
    file: File = "",
    gap: Spelt = "4h",
    min_cluster: Annotated[int, wire.clamped(2, 50)] = 3,
    min_age: Spelt = "7d",
    dry_run: bool | None = None,
) -> Json:
    """Check the topics' health, rebuild the index, or compact a topic: runs of old entries become one, and the
    originals are archived. uncompact undoes a topic's last compaction.

    Arguments:
        checks: all, quick, links, sync or quality
        fix: Repair the stored links
        gap: The longest pause within a run
        dry_run: Only show what would be done; true for compact unless you pass false
    """
    if action == "check":
        return _check(workspace, checks or "all", fix=fix)
    if action == "reindex":
        counts = maintenance.reindex(workspace, with_vectors=False).counts
        message = f"Rebuilt the index of {counts['memories']} memories. To take in edited files, run graphkb import."
        return {"status": "ok", "message": message}
    wire.require(action, file=file)
    workspace = wire.signing(workspace)
    if action == "uncompact":
        restored = compaction.undo(workspace, file, dry_run=bool(dry_run))
        return {"status": "preview" if dry_run else "ok", "file": file, "entries_restored": restored}
    dry_run = dry_run is not False
    rule = compaction.Rule(wire.seconds("gap", gap), min_cluster, wire.seconds("min_age", min_age))
    planned = compaction.compact(workspace, file, rule, dry_run=dry_run)
    sizes = list(map(len, planned.runs))
    if dry_run:
        return {
            "status": "preview",
            "file": file,
            "total_entries": planned.entries,
            "clusters": list(map(_cluster, planned.clusters)),
            "eligible_clusters": len(sizes),
            "total_entries_to_compact": sum(sizes),
        }
    is_synced = preferences.read(workspace.store.path).sync_enabled
    return {
        "status": "ok",
        "file": file,
        "compacted_clusters": len(sizes),
        "entries_archived": sum(sizes),
        "summaries_created": len(sizes),
        "entries_remaining": planned.entries - sum(sizes) + len(sizes),
    } | ({"sync_warning": "Sync before another machine compacts this topic too."} if is_synced else {})


def _cluster(cluster: compaction.Cluster) -> Json:
    epochs = [each.epoch for each in cluster.entries]
    return {
        "size": len(epochs),
        "time_range": [minute(epochs[0]), minute(epochs[-1])],
        "epochs": epochs,
        "eligible": cluster.is_eligible,
        **wire.shown(cluster.entries[0], "preview"),
    }


def _check(workspace: Workspace, groups: str, *, fix: bool) -> Json:
    began = time.perf_counter()
    names = health.chosen(groups)
    mended = health.relink(workspace) if fix else 0
    survey = health.Survey(workspace.read())
    checks = [health.run(survey, name) for name in names]
    journal, cache = maintenance.sizes(workspace)
    fixes = [{"name": "entry_links_coverage", "action": f"Read the links of {mended} entries again."}] if mended else []
    return {
        "summary": {"checks_run": len(checks)}
        | {status: sum(each["status"] == status for each in checks) for status in ("ok", "warning", "error")}
        | {"total_issues": sum(each["count"] for each in checks)},
        "checks": checks,
        "version": {"current": __version__, "update_available": ""},
        "stats": {
            "total_files": len(survey.sizes),
            "total_entries": sum(each.entries for each in survey.sizes),
            "total_entry_links": len(survey.links),
            "storage_size_bytes": journal,
            "storage_size_human": _human(journal),
            "db_size_bytes": cache,
            "db_size_human": _human(cache),
            "sync": {"enabled": preferences.read(workspace.store.path).sync_enabled},
        },
        "protocol": wire.protocol(last_known(workspace)),
        "duration_ms": round(1000 * (time.perf_counter() - began)),
    } | ({"fixes_applied": fixes} if fix else {})


def _human(size: int) -> str:
    return f"{size / (1 << 20):.1f} MB" if size >= 1 << 20 else f"{size / 1024:.1f} KB"
