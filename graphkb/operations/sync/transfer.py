"""Pulling and pushing. The journal's lock is taken only between requests."""

import random
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Literal

from filelock import Timeout

from graphkb.errors import Error, InvalidArgument, quote
from graphkb.formats.segment import Segment, Sent
from graphkb.model import times
from graphkb.model.rows import Link, Node
from graphkb.operations.results import Result, listing
from graphkb.operations.sync import conflicts, reconcile
from graphkb.operations.sync.conflicts import Conflict
from graphkb.operations.workspace import Workspace
from graphkb.rules import redaction
from graphkb.rules.redaction import Redaction
from graphkb.store import preferences
from graphkb.store.journal import END, Mark
from graphkb.store.preferences import Preferences
from graphkb.store.sync import log, standing
from graphkb.store.sync.arrival import arriving
from graphkb.store.sync.bucket import CHECK_SECONDS, Bucket, SyncError
from graphkb.store.sync.cursor import Cursor
from graphkb.store.sync.standing import Standing

Direction = Literal["both", "push", "pull"]

BATCH_ROWS = 2_000  # small segments share a transaction; a large one is never split
WAIT_SECONDS = 30
_ATTEMPTS = 12


class Busy(Error):
    """Another transfer is in the way. Trying again later will do."""


class Blocked(SyncError):
    def __init__(self, message: str, found: Standing) -> None:
        super().__init__(message)
        self.standing = found


class Changes(Result):
    """Of the nodes and the links made by hand that the caller may read."""

    count: int = 0
    commits: int = 0
    topics: list[str] = []
    deleted_topics: list[str] = []
    outside_topics: int = 0


class Synced(Result):
    direction: Direction
    pushed: Changes
    pulled: Changes
    conflicts: list[Conflict] = []
    dry_run: bool = False


class Tally:
    def __init__(self, workspace: Workspace, commits: Iterable[Sent] = ()) -> None:
        self._caller = workspace.caller
        self._topics: dict[str, tuple[str, ...]] = {}
        self._deleted: dict[str, bool] = {}
        self._commits = 0
        self.add(commits)

    def add(self, commits: Iterable[Sent]) -> None:
        for sent in commits:
            counted = [row for row in sent.rows if _counts(row) and self._caller.may_read(row.space)]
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


def sync(workspace: Workspace, direction: Direction = "both", *, dry_run: bool = False) -> Synced:
    """A push goes on top of the log, so it takes in what is new there. It refuses if that would call for a merge."""
    if direction not in ("both", "push", "pull"):
        raise InvalidArgument(f"direction cannot be {quote(direction)}. Give both, push or pull.")
    store, chosen = workspace.store, enabled(workspace)
    try:
        with _alone(workspace):
            run = _Run(workspace, Bucket(chosen))
            run.look(direction) if dry_run else run.exchange(direction)
    except SyncError as error:
        outcome = {} if dry_run else _outcome("error", str(error))
        found = standing.note(store.cache, chosen, error, **outcome)
        raise Blocked(found.message if found.is_mismatch else str(error), found) from None
    standing.note(store.cache, chosen, None, **{} if dry_run else _outcome("ok"))
    visible = [each for each in run.conflicts if _may_read(workspace, each.id)]
    pushed, pulled = run.pushed.changes(), run.pulled.changes()
    return Synced(direction=direction, pushed=pushed, pulled=pulled, conflicts=visible, dry_run=dry_run)


def check(workspace: Workspace, chosen: Preferences) -> Standing:
    """Asks the bucket for its protocol, and does not wait long."""
    cache = workspace.store.cache
    try:
        log.identify(Bucket(chosen, CHECK_SECONDS))
    except SyncError as error:
        return standing.note(cache, chosen, error)
    known = standing.read(cache, chosen)
    # A good marker says nothing about a segment that the last transfer could not read.
    return known if known.is_stuck else standing.note(cache, chosen, None)


def enabled(workspace: Workspace) -> Preferences:
    if not (chosen := preferences.read(workspace.store.path)).sync_enabled:
        raise InvalidArgument("Sync is off. Run graphkb sync setup, or set sync_bucket and then sync_enabled.")
    return chosen


def unsent(workspace: Workspace) -> Changes:
    journal = workspace.store.journal
    head = journal.head().position
    return Tally(workspace, Cursor.of(journal, head).outgoing(journal, head)).changes()


def has_unsent(workspace: Workspace) -> bool:
    journal = workspace.store.journal
    head = journal.head().position
    return next(Cursor.of(journal, head).pending(journal, head), None) is not None


def _counts(row: Node | Link) -> bool:
    return not (row.is_placeholder or (isinstance(row, Link) and row.wanted))


def _may_read(workspace: Workspace, row_id: str) -> bool:
    return (row := workspace.store.journal.latest(row_id)) is not None and workspace.caller.may_read(row.space)


def _outcome(status: str, error: str = "") -> dict[str, str]:
    return {"last_time": times.iso(times.now()), "last_status": status, "last_error": error}


@contextmanager
def _alone(workspace: Workspace) -> Iterator[None]:
    """This only saves doing the work twice. The cursor is what keeps two transfers from harming each other."""
    lock = workspace.store.cache.lock("transfer")
    try:
        lock.acquire(timeout=WAIT_SECONDS)
    except Timeout:
        raise Busy("Another process is still syncing this store. Try again when it has finished.") from None
    try:
        yield
    finally:
        lock.release()


class _Overtaken(Exception):
    """The log or the cursor has moved since it was read."""


class _Run:
    def __init__(self, workspace: Workspace, bucket: Bucket) -> None:
        self.pushed, self.pulled = Tally(workspace), Tally(workspace)
        self.conflicts: list[Conflict] = []
        self._workspace, self._bucket = workspace, bucket
        self._store, self._journal = workspace.store, workspace.store.journal
        self._stored = self._cursor = Cursor()  # as the journal has it, and as it holds for this log

    def look(self, direction: Direction) -> None:
        head = self._find_place()
        if direction != "push" and self._cursor.log:
            for segment in self._unseen():
                self.pulled.add(segment.commits[len(own := self._own(segment)) :])
                self._cursor = self._cursor.sent(own[-1].origin[0]) if own else self._cursor
        if direction != "pull":
            self.pushed.add(self._cursor.outgoing(self._journal, head))

    def exchange(self, direction: Direction) -> None:
        for attempt in range(_ATTEMPTS):
            try:
                self._find_place()
                if not self._cursor.log and direction != "pull":
                    log.begin(self._bucket)
                    self._find_place()
                if self._cursor.log:
                    self._pull(self._unmerged() if direction == "push" else self._unseen())
                if direction != "pull":
                    self._push()
                return
            except _Overtaken:
                time.sleep(random.uniform(0, 0.05 * attempt))
        raise Busy("Other machines kept pushing first. Nothing is lost; try again.")

    def _find_place(self) -> int:
        """In another log, or one that was set back, nothing counts as sent. Returns the journal's head."""
        head = self._journal.head().position
        self._stored = cursor = Cursor.of(self._journal, head)
        log_id = log.identify(self._bucket) or ""
        is_known = cursor.log == log_id and log.holds(self._bucket, cursor.number, cursor.segment)
        self._cursor = cursor if is_known else Cursor(log_id, 0, log_id)
        return head

    def _unseen(self) -> Iterator[Segment]:
        return log.after(self._bucket, self._cursor.number, self._cursor.segment)

    def _unmerged(self) -> list[Segment]:
        segments = list(self._unseen())
        theirs = Tally(self._workspace, (sent for each in segments for sent in each.commits[len(self._own(each)) :]))
        ours = self._cursor.outgoing(self._journal, self._journal.head().position) if segments else []
        if both := theirs.shared_with(Tally(self._workspace, ours)):
            raise InvalidArgument(
                f"Nothing was pushed, as another machine has changed {listing(both, 5)} too. Pull first."
            )
        return segments

    def _own(self, segment: Segment) -> Sequence[Sent]:
        """The commits that this journal has made itself: its reply was lost, or a copy of the store sent them."""
        count = 0
        while count < len(segment.commits) and self._journal.has(Mark(*segment.commits[count].origin)):
            count += 1
        return segment.commits[:count]

    def _pull(self, segments: Iterable[Segment]) -> None:
        batch, size = list[Segment](), 0
        for segment in segments:
            if batch and (size >= BATCH_ROWS or self._own(segment)):
                self._take(batch)
                batch, size = [], 0
            batch.append(segment)
            size += sum(len(sent.rows) for sent in segment.commits)
        if batch:
            self._take(batch)

    def _take(self, batch: list[Segment]) -> None:
        own = self._own(batch[0])
        cursor = replace(self._cursor, number=batch[-1].number, segment=batch[-1].id)
        cursor = cursor.sent(own[-1].origin[0]) if own else cursor
        commits = [sent for segment in batch for sent in segment.commits][len(own) :]
        if notices := [each for each in _notices(commits) if not self._journal.latest(each.id)]:
            wanted = Redaction.told_by(notices, self._journal.commits(END))
            wanted = wanted.with_what_follows(self._journal.commits(END))
            self._store.rewrite(wanted.entry, progress=self._workspace.progress)
        with arriving(self._store) as arrival:
            self._require_unmoved()
            pending = cursor.outgoing(self._journal, arrival.position) if commits else []
            purged, more = self._purged(commits, _notices(pending))
            arrival.receive(purged)
            found = reconcile.reconcile(arrival, cursor, pending) if pending else []
            if more:
                arrival.put(more.notice())
            cursor = arrival.finish(cursor)
        self._stored = self._cursor = cursor
        self.pulled.add(commits)
        self.conflicts += found

    def _purged(self, commits: list[Sent], unsent: list[Node | Link]) -> tuple[list[Sent], Redaction | None]:
        """Without what this store has purged. Also what others made from that, which needs a notice of its own."""
        heeded = {each.id for each in _notices(commits)}  # by their sender, so what follows them was written anew
        if not (notices := [each for each in unsent if each.id not in heeded]):
            return commits, None
        entries = [sent[1:] for sent in commits]
        told = Redaction.told_by(notices, entries)
        wanted = told.with_what_follows(chain(self._journal.commits(END), entries))
        return [Sent(sent.origin, *wanted.entry(*sent[1:])) for sent in commits], wanted.beyond(told)

    def _push(self) -> None:
        head = self._journal.head().position
        self._require_unmoved()
        cursor = self._cursor
        if not next(cursor.pending(self._journal, head), None):
            return
        if commits := cursor.outgoing(self._journal, head):
            if notices := _notices(commits):  # first, so that whoever finds the notice finds a clean log before it
                for number in range(1, cursor.number + 1):
                    log.rewrite(self._bucket, number, lambda old: old._replace(commits=_redacted(old.commits, notices)))
                    self._workspace.report("Purging the bucket", number, cursor.number)
            segment = Segment(cursor.number + 1, secrets.token_hex(16), cursor.segment, commits)
            if not log.append(self._bucket, segment):
                raise _Overtaken
            self.pushed.add(commits)
            cursor = replace(cursor, number=segment.number, segment=segment.id)
        with arriving(self._store) as arrival:
            self._require_unmoved()
            arrival.finish(cursor.sent(head))

    def _require_unmoved(self) -> None:
        if Cursor.of(self._journal) != self._stored:
            raise _Overtaken


def _notices(commits: Iterable[Sent]) -> list[Node | Link]:
    return [row for sent in commits for row in sent.rows if redaction.is_notice(row)]


def _redacted(commits: Sequence[Sent], notices: Sequence[Node | Link]) -> Sequence[Sent]:
    wanted = Redaction.told_by(notices, (sent[1:] for sent in commits))
    return [Sent(sent.origin, *wanted.entry(*sent[1:])) for sent in commits]
