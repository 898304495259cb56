"""What a run of commits changes, as far as one caller may read it."""

from collections.abc import Iterable

from graphkb.model.bookkeeping import is_derived
from graphkb.model.rows import Node
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store.bucket.cursor import Cursor
from graphkb.store.bucket.segment import Sent
from graphkb.sync import conflicts


class Changes(Result):
    """Counts of the nodes, and the links made by hand, that the caller may read."""

    count: int = 0
    commits: int = 0
    topics: list[str] = []
    deleted_topics: list[str] = []
    outside_topics: int = 0


class Tally:
    def __init__(self, workspace: Workspace, commits: Iterable[Sent] = ()) -> None:
        self._caller = workspace.caller
        self._topics: dict[str, tuple[str, ...]] = {}
        self._deleted: dict[str, bool] = {}
        self._commits = 0
        self.add(commits)

    def add(self, commits: Iterable[Sent]) -> None:
        for sent in commits:
            counted = [row for row in sent.rows if not is_derived(row) and self._caller.may_read(row.space)]
            self._commits += bool(counted)
            for row in counted:
                self._topics[row.id] = (*self._topics.get(row.id, ()), *conflicts.topics_of(row))
                if isinstance(row, Node) and row.is_topic:
                    self._deleted[row.title] = row.state != "live"

    def shared_with(self, other: "Tally") -> list[str]:
        both = (self._topics.keys() & other._topics.keys()) | set(self.changes().topics) & set(other.changes().topics)
        return sorted(both)

    def changes(self) -> Changes:
        return Changes(
            count=len(self._topics),
            commits=self._commits,
            topics=sorted({name for names in self._topics.values() for name in names}),
            deleted_topics=sorted(name for name, is_deleted in self._deleted.items() if is_deleted),
            outside_topics=sum(not names for names in self._topics.values()),
        )


def unsent(workspace: Workspace) -> Changes:
    journal = workspace.store.journal
    head = journal.head().position
    return Tally(workspace, Cursor.of(journal, head).outgoing(journal, head)).changes()


def has_unsent(workspace: Workspace) -> bool:
    journal = workspace.store.journal
    head = journal.head().position
    return next(Cursor.of(journal, head).pending(journal, head), None) is not None
