"""Imports a folder of topic files, and later the edits made to it by hand."""

import json
import os
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from graphkb.errors import Error, InvalidArgument
from graphkb.formats import text, topic_files
from graphkb.formats.topic_files import TopicFile, Written
from graphkb.model import keys, topics
from graphkb.model.limits import MEMORY_BYTES
from graphkb.model.rows import Node
from graphkb.model.topics import Entry, Topic
from graphkb.operations import filing
from graphkb.operations.imports.report import BATCH, Imported
from graphkb.operations.topics import read, write
from graphkb.operations.workspace import Workspace
from graphkb.store import preferences
from graphkb.store.journal import Mark
from graphkb.store.queries import NO_LIMIT
from graphkb.store.transaction import Transaction

# Never a secret, and never the switch or the prefix: those would point graphkb at the old server's part of the bucket.
_SETTINGS = (
    *("default_source", "max_entry_size", "route_confidence_threshold", "rg_weight", "bm25_weight"),
    *("recency_half_life_days", "sync_bucket", "sync_region", "sync_endpoint_url", "sync_interval"),
)


def storage_of(path: Path) -> Path | None:
    """The folder of topic files, given it, the `.hkb` folder or the one above that."""
    inner = [path / topic_files.FOLDER / topic_files.STORAGE, path / topic_files.STORAGE]
    if os.path.isdir(inner[0]):
        return inner[0]
    for folder in (inner[1], path):
        if folder.name == topic_files.STORAGE and os.path.isdir(folder):
            named = (topics.is_name(each.stem) for each in folder.glob("*.md"))
            if folder.parent.name == topic_files.FOLDER or any(named):
                return folder
    return None


def import_topics(workspace: Workspace, storage: Path) -> Imported:
    """What a file says wins only if it is new: the store's own later changes are never undone by an old file."""
    run = _Import(_exported_at(workspace, storage.parent / topic_files.EXPORTED))
    files = [each for path in sorted(storage.glob("*.md")) if (each := run.read(path))]
    for step in (run.header, run.entries):  # so that links find their topics at once
        waiting = list(reversed(files))
        while waiting:
            with workspace.write("import") as transaction:
                while waiting and len(transaction.changes) < BATCH:
                    step(transaction, *waiting.pop())
            workspace.report("Importing topics", len(files) - len(waiting), len(files))
    run.settings(workspace, storage.parent / "config.json")
    return Imported.of(workspace, "hyperkb", run.counts, run.problems)


class _Import:
    def __init__(self, base: int | None) -> None:
        self.counts: Counter[str] = Counter()
        self.problems: list[str] = []
        self._base = base  # the journal's position that the files showed before any edit by hand
        self._filled: set[str] = set()  # topics that were there before

    def read(self, path: Path) -> tuple[TopicFile, str] | None:
        try:
            data = path.read_bytes()
            file = topic_files.read(text.read(data), path.stem)
        except (Error, OSError, text.Unreadable) as error:
            self.problems.append(f"{path.name}: {error}")
            return None
        self.problems += [f"{path.name}: {each}" for each in file.problems]
        return file, text.digest(data)

    def header(self, transaction: Transaction, file: TopicFile, _: str) -> None:
        name = file.topic.name
        known = filing.topic_named(transaction, name) or transaction.node(
            write.blank(transaction.caller.space, name).id
        )
        if known is None:
            write.new_topic(transaction, file.topic)
            self.counts["entities"] += 1
            return
        self._filled.add(name)
        header = replace(file.topic, created=file.topic.created or Topic.of(known).created)
        is_readable = not any("header" in each for each in file.problems)
        if known.state == "live" and is_readable and header not in map(Topic.of, self._earlier(transaction, known)):
            transaction.put(header.onto(known))
            self.counts["updated"] += 1
        else:
            self.counts["known"] += 1

    def entries(self, transaction: Transaction, file: TopicFile, digest: str) -> None:
        if not (home := filing.topic_named(transaction, file.topic.name)):
            return  # it has been forgotten
        is_new, seen = home.title not in self._filled, set[str]()
        self._filled.add(home.title)
        for written in file.entries:
            if len(written.text.encode()) > MEMORY_BYTES:
                self.problems.append(f"{home.title}#{written.epoch} is left out, as it is over 1 MiB. Split it.")
            else:
                seen.add(self._entry(transaction, home, written, seen))
        if self._base is not None and not is_new:
            for node in (each.node for each in read.entries(transaction, home) if each.node.id not in seen):
                if transaction.journal.latest(node.id, self._base) == node:  # exported, and then deleted by hand
                    transaction.put(node.forgotten())
                    self.counts["removed"] += 1
        transaction.put(replace(home, digest=digest))

    def settings(self, workspace: Workspace, path: Path) -> None:
        with suppress(OSError, ValueError, AttributeError, text.Unreadable):
            given, defaults = json.loads(text.read(path.read_bytes())), preferences.Preferences()
            for name in (each for each in _SETTINGS if given.get(each) not in (None, getattr(defaults, each))):
                try:
                    preferences.write(workspace.store.path, {name: given[name]}, only_unset=True)
                except InvalidArgument as error:
                    self.problems.append(f"{path.name}: {error}")

    def _entry(self, transaction: Transaction, home: Node, written: Written, seen: set[str]) -> str:
        """Returns the id of the memory that stands for it."""
        name = home.title
        # The memories that have been at this place, whatever has become of them since.
        found = [
            node
            for key in (keys.by_alias(_origin(name, written.epoch)), *keys.for_reference(f"{name}#{written.epoch}")[:2])
            for each in transaction.find(key, dead_too=True)
            if each.id not in seen and (node := transaction.node(each.id))
        ]
        past = {node.id: [old for old in self._earlier(transaction, node) if name in old.filed] for node in found}
        for node in found:
            if _as_read(written) in (_as_read(as_written(Entry(name, old))) for old in past[node.id]):
                self.counts["known"] += 1
                return node.id
        # Only what came from a file, or went into one, can have been edited there. The rest just share its second.
        for node in found:
            is_from_file = _origin(name, written.epoch) in node.aliases or (self._base and node.position <= self._base)
            if is_from_file and name in node.filed:
                self.counts["updated"] += 1
                return transaction.put(
                    topics.with_fields(replace(node.revived(), text=written.text), written.fields)
                ).id
        epoch = filing.free_epoch(transaction, [name], written.epoch)
        self.counts.update(memories=1, renumbered=epoch != written.epoch)
        node = write.new_entry(transaction, home, epoch, dict(written.fields), written.text)
        return transaction.put(replace(node, aliases=(_origin(name, written.epoch),))).id

    def _earlier(self, transaction: Transaction, node: Node) -> list[Node]:
        """The states in which an unedited file may show a node."""
        if self._base is not None and (then := transaction.journal.latest(node.id, self._base)):
            return [each for each in (then, node) if isinstance(each, Node)]
        versions = transaction.journal.versions(node.id, node.version, NO_LIMIT) if node.version > 1 else []
        return [node, *(row for _, row in versions if isinstance(row, Node))]


def as_written(entry: Entry) -> Written:
    return Written(entry.epoch, entry.fields, entry.text)


def _as_read(written: Written) -> tuple[dict[str, str], str]:
    """What a file would give back for it."""
    return topics.parse(topic_files.block(written).replace("\r\n", "\n").partition("\n")[2].removesuffix("<<<\n"))


def _origin(name: str, epoch: int) -> str:
    return f"filed:{name}#{epoch}"


def _exported_at(workspace: Workspace, path: Path) -> int | None:
    with suppress(OSError, ValueError, TypeError):
        mark = Mark(**json.loads(path.read_bytes()))
        if isinstance(mark.position, int) and isinstance(mark.stamp, str) and workspace.store.journal.has(mark):
            return mark.position
    return None
