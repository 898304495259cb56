"""Topics from Python."""

from collections.abc import Sequence

from graphkb.errors import InvalidArgument
from graphkb.model.topics import Entry, Topic
from graphkb.operations.results import listing
from graphkb.operations.topics import briefing, compaction, context, read, search, write
from graphkb.operations.workspace import Workspace
from graphkb.rules import budget


class Topics:
    """An entry has `topic`, `epoch`, `text`, `type`, `status`, `tags` and `fields`, and its memory as `node`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def names(self) -> list[str]:
        return [each.name for each in read.by_id(self._workspace.read()).values()]

    def create(self, name: str, description: str = "", keywords: Sequence[str] = (), links: Sequence[str] = ()) -> None:
        write.create(self._workspace, Topic(name, description, _several(keywords), _several(links)))

    def add(self, content: str, to: str = "", *, epoch: int = 0, key: str = "") -> Entry:
        """Without `to`, the entry is routed by its words. That fails, storing nothing, if no topic clearly fits."""
        added = write.add(self._workspace, content, to, max(epoch, 0), key)
        if not added.entry:
            likely = listing([each.topic.name for each in added.candidates], 3) or "none"
            raise InvalidArgument(f"No topic clearly fits (candidates: {likely}). Name one in `to`.")
        return added.entry

    def entries(self, name: str) -> list[Entry]:
        view = self._workspace.read()
        return read.entries(view, read.topic(view, name))

    def search(self, query: str, limit: int = 10, *, domain: str = "", archived: bool = False) -> list[Entry]:
        selection = read.Selection(domain, archived=archived)
        return [hit.entry for hit in search.find(self._workspace, query, selection, limit)]

    def pack(self, query: str, max_tokens: int = budget.DEFAULT_TOKENS, *, domain: str = "") -> list[Entry]:
        """The best whole entries whose texts together stay within the budget."""

        def fits(packed: context.Packed) -> bool:
            return sum(len(hit.entry.text.encode()) for hit in packed.hits) <= max_tokens * budget.BYTES_PER_TOKEN

        return [hit.entry for hit in context.pack(self._workspace, query, read.Selection(domain), fits).hits]

    def narrative(self, query: str, depth: int = 1, *, seeds: int = 10) -> list[Entry]:
        """The best hits and what they link to, oldest first."""
        steps = context.narrative(self._workspace, query, read.Selection(), seeds, depth)
        return sorted((step.entry for step in steps), key=lambda entry: entry.epoch)

    def briefing(self, focus: str = "", limit: int = 10, *, domain: str = "") -> briefing.Briefing:
        return briefing.briefing(self._workspace, read.Selection(domain), limit, focus)

    def archive(self, name: str, epoch: int) -> Entry:
        return write.archive(self._workspace, name, epoch)

    def compact(self, name: str, *, dry_run: bool = False) -> list[list[Entry]]:
        """Joins each run of old entries into one, and returns the runs."""
        rule, workspace = compaction.Rule(), self._workspace
        planned = (
            compaction.plan(workspace.read(), name, rule) if dry_run else compaction.compact(workspace, name, rule)
        )
        return [cluster.entries for cluster in planned.clusters if cluster.is_eligible]

    def uncompact(self, name: str) -> int:
        """Undoes the topic's last compaction. Returns how many entries came back."""
        return compaction.undo(self._workspace, name)


def _several(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
