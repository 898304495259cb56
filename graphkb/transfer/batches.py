"""What every import shares: its batches and its result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store.transaction import Transaction

BATCH = 1_000
_MOST_BATCHES = 15  # in one commit, as other writers wait for it
ADDED = ("entities", "observations", "relations", "comments", "memories", "documents", "sources", "links")

T = TypeVar("T")


class Imported(Result):
    format: str
    project: str  # of the rows for which the file names none
    agent: str  # likewise
    entities: int
    observations: int
    relations: int
    comments: int
    known: int  # records that the store had already
    memories: int = 0  # other than observations
    documents: int = 0
    sources: int = 0
    links: int = 0  # other than relations
    projects: list[str] = []  # that the file names
    updated: int = 0  # records that were edited in their files
    removed: int = 0  # and those deleted from them
    renumbered: int = 0  # ids that were taken, and gave way to new ones
    problems: list[str] = []
    notes: list[str] = []

    def added(self) -> dict[str, int]:
        return {name: count for name in ADDED if (count := getattr(self, name))}


def outcome(
    workspace: Workspace, format: str, counts: Mapping[str, int], problems: Sequence[str], projects: Iterable[str] = ()
) -> Imported:
    caller = workspace.caller
    return Imported(
        format=format,
        project=caller.project,
        agent=caller.agent,
        projects=sorted(set(projects)),
        problems=list(problems),
        notes=[],
        **{name: counts.get(name, 0) for name in (*ADDED, "known", "updated", "removed", "renumbered")},
    )


def in_batches(workspace: Workspace, doing: str, items: Sequence[T], add: Callable[[Transaction, T], None]) -> None:
    done = 0
    while done < len(items):
        with workspace.write("import") as transaction:
            least = done + BATCH
            while done < len(items) and (done < least or len(transaction.changes) < batch_rows(transaction)):
                add(transaction, items[done])
                done += 1
        workspace.report(doing, done, len(items))


def batch_rows(transaction: Transaction) -> int:
    """A commit rewrites a page of each index for each row, unless it has so many rows that they share pages."""
    return min(max(BATCH, transaction.position // 10), _MOST_BATCHES * BATCH)
