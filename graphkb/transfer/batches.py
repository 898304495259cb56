"""What every import shares: its batches, its counts and its result."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from graphkb.model import keys
from graphkb.model.rows import Row
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store.screen import Screen
from graphkb.store.transaction import Transaction

BATCH = 1_000
_MOST_BATCHES = 15  # in one commit, as other writers wait for it
ADDED = ("entities", "observations", "relations", "comments", "memories", "documents", "sources", "links")
PLURALS = {"m": "memories", "d": "documents", "s": "sources", "e": "entities", "l": "links"}  # by an id's letter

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


class Run:
    """One import. Each format's subclass adds its records, and counts them under the names of `Imported`."""

    def __init__(self, workspace: Workspace, problems: Iterable[str] = ()) -> None:
        self.workspace, self.screen = workspace, Screen(workspace.store.path)
        self.counts: Counter[str] = Counter()
        self.problems = list(problems)
        self.projects: set[str] = set()
        self.highest: Counter[str] = Counter()  # of the numbers in the file, by scheme

    def is_new(self, transaction: Transaction, row: Row) -> bool:
        """Tell whether the store has never had a row, and count it as added or as known."""
        before = transaction.unchecked_row(row.id)
        is_new = before is None or before.is_placeholder
        self.counts[PLURALS[row.id[0]] if is_new else "known"] += 1
        return is_new

    def number(self, transaction: Transaction, scheme: str, number: int, own: str = "") -> int:
        """Return a record's number or, if a row other than `own` has that, one above all that are still to come."""
        if all(row.id == own for row in transaction.unchecked_rows(keys.by_alias(keys.numbered(scheme, number)))):
            return number
        self.counts["renumbered"] += 1
        return transaction.next_number(scheme, above=self.highest[scheme])

    def result(self, format: str) -> Imported:
        return Imported(
            format=format,
            project=self.workspace.caller.project,
            agent=self.workspace.caller.agent,
            projects=sorted(self.projects),
            problems=self.problems,
            notes=[],
            **{name: self.counts[name] for name in (*ADDED, "known", "updated", "removed", "renumbered")},
        )


def in_batches(
    workspace: Workspace,
    doing: str,
    items: Sequence[T],
    add: Callable[[Transaction, T], None],
    *,
    reason: str = "",
    are_large: bool = False,
) -> None:
    """Add the items in a series of commits, each of which takes at least `BATCH` of them unless they `are_large`."""
    done = 0
    while done < len(items):
        with workspace.write("import", reason) as transaction:
            least = done if are_large else done + BATCH
            # A commit rewrites a page of each index for each row, unless it has so many rows that they share pages.
            rows = min(max(BATCH, transaction.position // 10), _MOST_BATCHES * BATCH)
            while done < len(items) and (done < least or len(transaction.changes) < rows):
                add(transaction, items[done])
                done += 1
        workspace.report(doing, done, len(items))
