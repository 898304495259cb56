"""The seven tools."""

from collections.abc import Sequence

from graphkb.compat.memorykit import context, wire
from graphkb.compat.memorykit.wire import OneScope
from graphkb.layers import consolidate as consolidating
from graphkb.layers import entries, folders, write
from graphkb.layers.entries import LayeredMemory
from graphkb.layers.model import LAYERS, Cost, Layer, Scope
from graphkb.model.access import GLOBAL
from graphkb.operations import projects
from graphkb.operations.arguments import MemoryText, Positive, Tag, Tags
from graphkb.operations.edit import forgetting
from graphkb.operations.workspace import Workspace
from graphkb.profile import Array, Json, Tools

tools = Tools(wire.reply, wire.Checked)


@tools.add("adds")
def store_memory(
    workspace: Workspace,
    content: MemoryText,
    tags: Tags | None = None,
    layer: Layer | None = None,
    scope: OneScope = "project",
    file_hint: wire.FileHint | None = None,
    acquisition_context: wire.Spent | None = None,
    entities: Array[write.NamedEntity] | None = None,
) -> Json:
    """Store one decision, fact, rule, incident or current task, with its reason. Chatter and repeats are refused; a
    statement that contradicts an older one is stored with a warning.

    Arguments:
        tags: Detected if left out
        layer: working lasts about a week and episodes are shortened after a month; detected if left out
        scope: global is for what holds in every project
        file_hint: A name to group it under
        acquisition_context: What it cost to find this out
        entities: The things that it concerns
    """
    there, spent = wire.scoped(workspace, scope, writing=True), acquisition_context
    cost = Cost(spent.tokens_consumed, spent.tool_calls) if spent else None
    outcome = write.store(there, content, tags=tags, layer=layer, file=file_hint, cost=cost, subjects=entities or ())
    entry = outcome.entry
    if outcome.is_stored:
        consolidating.when_due(there, entry.node.id)
    return {
        "stored": outcome.is_stored,
        "layer": entry.node.layer,
        "file": entry.file,
        "importance": outcome.importance,
        "tags": entry.node.tags,
        "entry_id": entry.id if outcome.is_stored else "",
    } | _advice(outcome)


@tools.add("reads")
def retrieve_context(
    workspace: Workspace,
    query: wire.Query,
    max_tokens: Positive | None = None,
    layers: wire.Layers | None = None,
    scope: Scope | None = None,
) -> str:
    """Get the memories that bear on a question or task, as Markdown. Call it before starting work.

    Arguments:
        query: A question, a task or keywords
        max_tokens: From 200 to 2000 if left out, by the kind of query
        layers: Only these; otherwise the kind of query decides which to prefer
        scope: all if left out
    """
    return context.markdown(wire.scoped(workspace).read(), query, scope, layers or (), max_tokens)


@tools.add("changes")
def update_memory(
    workspace: Workspace,
    entry_id: Tag,
    content: MemoryText | None = None,
    tags: Tags | None = None,
    importance: wire.Importance | None = None,
) -> Json:
    """Change an entry. It keeps its id, and the earlier version stays in history.

    Arguments:
        content: The new statement
        tags: Replaces the tags
        importance: From 0 to 1; new content is scored afresh without it
    """
    entry = write.change(wire.scoped(workspace), entry_id, content, tags, importance)
    is_scored = content is not None or importance is not None
    return {
        "updated": entry is not None,
        "entry_id": entry_id,
        "file": wire.path(workspace, entry),
        "new_importance": entry.importance if entry and is_scored else None,
    }


@tools.add("changes")
def forget_memory(workspace: Workspace, entry_id: Tag) -> Json:
    """Remove an entry, and the relationships that only it stated. It stays in history."""
    with wire.scoped(workspace).write("forget") as transaction:
        if entry := entries.find(transaction, entry_id):
            forgetting.retire(transaction, entry.node)
    return {"forgotten": entry is not None, "entry_id": entry_id, "was_in": wire.path(workspace, entry)}


@tools.add("reads")
def list_memories(
    workspace: Workspace,
    scope: Scope = "all",
    layer: Layer | None = None,
    tags: Tags | None = None,
    include_content: bool = False,
    max_entries: Positive = 50,
) -> Json:
    """Count the entries of each layer or, with tags or include_content, list them with their ids.

    Arguments:
        tags: Entries that have any of these
        max_entries: For each layer, with include_content
    """
    view = wire.scoped(workspace).read()

    def shape(held: Sequence[LayeredMemory]) -> Json:
        if not (tags or include_content):
            return {"files": sorted(set(map(wire.file_name, held))), "entry_count": len(held)}
        shown = [_listed(each, include_content) for each in (held[:max_entries] if include_content else held)]
        return {"entry_count": len(shown), "entries": shown, "truncated": len(shown) < len(held)}

    def by_layer(project: str) -> Json:
        found = entries.listed(view, project, [layer] if layer else LAYERS, tags or ())
        held = {name: [each for each in found if each.node.layer == name] for name in LAYERS}
        # A scope that was initialized has a `session.md`, however empty.
        is_declared = projects.is_declared(view, view.caller.space._replace(project=project))
        is_blank = is_declared and layer in (None, "working") and not (tags or include_content)
        blank = {"working": {"files": ["session.md"], "entry_count": 0}} if is_blank else {}
        return blank | {name: shape(some) for name, some in held.items() if some}

    scopes = {"project": view.caller.project, "global": GLOBAL}
    return {name: by_layer(project) for name, project in scopes.items() if scope in (name, "all")}


@tools.add("changes")
def consolidate(workspace: Workspace, scope: Scope = "project", dry_run: bool = False) -> Json:
    """Promote important working entries, prune stale ones and shorten old episodes. The command
    `graphkb consolidate --undo` takes it back.

    Arguments:
        dry_run: Report the same, and change nothing
    """
    done = consolidating.consolidate(wire.scoped(workspace), scope, dry_run=dry_run)
    details = [
        {"action": each.action, "entry_id": each.entry_id}
        | ({"from": "working", "to": each.to, "importance": each.importance} if each.to else {"reason": each.reason})
        for each in done.details
    ]
    return {"pruned": done.pruned, "promoted": done.promoted, "compacted": done.compacted, "details": details}


@tools.add("adds", idempotent=True)
def initialize_memory(workspace: Workspace, scope: OneScope = "project") -> Json:
    """Create the project's memory, or the global one. Storing works without this."""
    there = wire.scoped(workspace, scope, writing=True)
    with there.write("declare") as transaction:
        space = transaction.caller.space
        held = entries.ids_in(transaction, entries.spaces_in(transaction, [space.project]))
        is_new = projects.record(transaction, space, declared=True) and not held
    return {
        "initialized": is_new,
        "already_existed": not is_new,
        "root": str(folders.root(there.read(), space)),
        "scope": scope,
        "message": f"The memory of {space.project} {'is ready' if is_new else 'exists already'}, in graphkb's store.",
    }


def _advice(outcome: write.Outcome) -> Json:
    if outcome.refusal:
        suggestion = "Store a specific fact, decision or rule, with its reason."
        return {"layer": "working", "file": "", "reason": outcome.refusal, "suggestion": suggestion}
    if old := outcome.repeat:
        return {
            "reason": f'Near-duplicate of "{old.card.title}", which is in {old.node.layer}.',
            "suggestion": f'To add to it or correct it, call update_memory with entry_id "{old.id}".',
        }
    if not outcome.conflicts:
        return {}
    old = min(outcome.conflicts, key=lambda each: not each.node.layer)
    remedy = f'call forget_memory with entry_id "{old.id}"' if old.node.layer else f'run: graphkb forget "{old.id}"'
    return {
        "warning": f'Potential conflict with "{old.card.title}". Both are kept.',
        "suggestion": f"If the older one no longer holds, {remedy}.",
    }


def _listed(entry: LayeredMemory, with_content: bool) -> Json:
    brief = {"id": entry.id, "title": entry.card.title, "tags": entry.node.tags, "importance": entry.importance}
    return brief | (
        {"what": entry.card.what, "created": entry.created, "layer": entry.node.layer} if with_content else {}
    )
