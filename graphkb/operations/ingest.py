"""Reading a file or a tree into the graph. The files are only ever read."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from graphkb.errors import InvalidArgument, NotFound, quote
from graphkb.files import sources, text, tree
from graphkb.files.text import Unreadable
from graphkb.model import limits
from graphkb.model.limits import FILE_BYTES
from graphkb.model.rows import Node, clip
from graphkb.operations import masking
from graphkb.operations.arguments import FilePath, whole_characters
from graphkb.operations.declare import operation
from graphkb.operations.edit import forgetting
from graphkb.operations.pages import absence, edits, freshness, reading
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.redaction import redacting
from graphkb.store import files_read, screen
from graphkb.store.graph.engine import Record
from graphkb.store.screen import Remains
from graphkb.store.transaction import Transaction
from graphkb.store.view import View
from graphkb.text.phrasing import counted

# Each batch is one transaction: other writers get their turn between them, and a killed run keeps what it finished.
BATCH_FILES = 500
BATCH_CHARACTERS = 4 << 20

_PROBLEMS_SHOWN = 10
_PRUNE = "If the files are gone for good, ingest it with prune."


class Ingested(Result):
    added: int
    updated: int
    unchanged: int
    removed: int
    skipped: dict[str, int] = {}
    project: str = ""
    problems: list[str] = []  # the first few things that need a person's attention, each with its file or folder
    notes: list[str] = []


@operation("changes")
def ingest(workspace: Workspace, path: FilePath, *, prune: bool = False) -> Ingested:
    """Read a file or a folder into the graph with its links. Takes Markdown, text, PDF, CSV, JSON and YAML. Honours
    .gitignore and .graphkbignore, and never changes the files. Run it again to pick up changes and deletions.

    Arguments:
        path: Absolute path of a file or folder
        prune: Also remove pages whose files are unreachable; only if the user says they are gone
    """
    root = workspace.path(path)
    try:
        whole_characters(str(root))
    except ValueError:
        raise InvalidArgument(f"The name of {quote(str(root), 300)} is not valid Unicode. Rename it.") from None
    run = _Run(workspace, _pages_under(workspace.read(), root))
    if os.path.isdir(root):
        if root == workspace.store.path or root.is_relative_to(workspace.store.cache.root):
            raise InvalidArgument(f"{root} is inside the store. Give a folder of your own files.")
        files = run.walk(root)
    elif os.path.isfile(root):
        if root.stat().st_size > FILE_BYTES:
            raise InvalidArgument(f"{root} is over the limit of 50 MiB for a file. Split it.")
        files = [root]
    elif run.live:
        files, run.obsolete = [], list(run.live)
    else:
        raise NotFound(
            f"There is no file or folder at {quote(str(root), 300)}, or it cannot be reached. "
            "Give the absolute path of one."
        )
    with workspace.store.graph.loading():
        run.read(files)
    run.remove_obsolete(root, prune=prune)
    return run.result()


def refresh(workspace: Workspace, records: Iterable[Record]) -> int:
    """Read these pages' files again, and count the updated. One whose file gives no text now stays as it is."""
    run = _Run(workspace, ({**each, "state": "live"} for each in records))
    run.read(list(run.live))
    return run.result().updated


def _pages_under(view: View, root: Path) -> list[Record]:
    return [
        each
        for label in ("Document", "Source")
        for each in view.ask("files_under", label, space=view.caller.space.key, prefix=str(root))
        if Path(each["path"]).is_relative_to(root)
    ]


def _says_the_same(view: View, stored: Node, read: Node) -> bool:
    if not freshness.is_same(view, stored, read) or masking.is_unmasked(view, stored):
        return False
    # What was masked or purged is no misreading, and must not come back.
    return screen.has_marks(stored) or edits.as_read(view, stored).content == read.content


class _Run:
    """One ingest, with what it has found and done so far."""

    def __init__(self, workspace: Workspace, pages: Iterable[Record]) -> None:
        self._workspace, self._seen = workspace, files_read.load(workspace.store.path)
        self._known = {Path(each["path"]): each for each in sorted(pages, key=lambda each: each["state"] == "live")}
        self.live = {path: each for path, each in self._known.items() if each["state"] == "live"}
        self.obsolete: list[Path] = []  # live pages for which no readable file was found
        self._present: dict[Path, str] = {}  # with their pages' ids
        self._done, self._skipped = Counter[str](), Counter[str]()
        self._problems: list[str] = []
        self._notes: list[str] = []

    def result(self) -> Ingested:
        return Ingested(
            **{outcome: self._done[outcome] for outcome in ("added", "updated", "unchanged", "removed")},
            skipped=dict(+self._skipped),
            project=self._workspace.caller.project,
            problems=self._problems[:_PROBLEMS_SHOWN],
            notes=self._notes,
        )

    def walk(self, root: Path) -> list[Path]:
        """Return the files to read."""
        files, skipped = [], {}
        for found in tree.walk(root, excluding=self._workspace.store.path):
            if found.skipped == "unreadable":
                self._skip(found.path, "unreadable", "the folder cannot be read; check its permissions")
            elif found.skipped:
                self._skipped[found.skipped] += found.files
            else:
                files.append(found.path)
            skipped[found.path] = found.skipped
        for path in sorted(self.live.keys() - set(files)):
            reason = next((skipped[each] for each in (path, *path.parents) if each in skipped), None)
            if reason in ("hidden", "unsupported") and os.path.isfile(path):  # once ingested by name, it stays current
                self._skipped[reason] -= 1
                files.append(path)
            elif reason != "unreadable":
                self.obsolete.append(path)
        return files

    def read(self, files: list[Path]) -> None:
        changed = self._changed(files)
        for batch in limits.batches(changed, lambda read: len(read[0].text), BATCH_CHARACTERS, BATCH_FILES):
            references = {page.id: links for page, links in batch}
            with self._workspace.write("ingest", references=references) as transaction:
                purged = Remains(transaction)
                for page, _ in batch:
                    if not self._put(transaction, page, purged):
                        del references[page.id]
        self._workspace.report("Ingesting", len(files), len(files))

    def remove_obsolete(self, root: Path, *, prune: bool) -> None:
        """Remove the pages whose files are known to have gone, and report those that are only out of reach."""
        view = self._workspace.read()
        witness = absence.Witness(self._workspace.store.path, self._seen, root, len(self.live))
        gone, obstacles, elsewhere = [], Counter[Path](), 0
        for path in self.obsolete:
            page_id = self.live[path]["id"]
            if not prune and not witness.has_read(view, view.unchecked_node(page_id)):
                elsewhere += 1
            elif not prune and (obstacle := witness.obstacle(path)):
                obstacles[obstacle] += 1
            else:
                gone.append(page_id)
        if gone:
            with self._workspace.write("ingest", absence.REASON) as transaction:
                for page in filter(None, map(transaction.live, gone)):
                    self._set_edit_aside(transaction, page)
                    forgetting.retire(transaction, page)
                    self._done["removed"] += 1
            if not os.path.exists(root):
                self._report(root, "it is gone, so its files were removed. Ingest it again if it comes back.")
        for folder, count in obstacles.items():
            self._keep(folder, count, "it is empty, not mounted or cannot be entered")
        if elsewhere:
            self._keep(root, elsewhere, "this store did not read some files that it lacks")
        witness.note(self._present, gone, obstacles)

    def _changed(self, files: list[Path]) -> Iterator[tuple[Node, list[str]]]:
        """Yield the new and changed files as pages, each with what it links to."""
        view = self._workspace.read()
        for number, path in enumerate(files):
            self._workspace.report("Ingesting", number, len(files))
            if not self._workspace.may_reach(path):
                self._skipped["not_allowed"] += 1
                continue
            known = self._known.get(path)
            if known and path not in self.live and absence.stays_out(view, page := view.unchecked_node(known["id"])):
                self._leave_out(page)
                continue
            page_id = known["id"] if known else reading.page_id(view.caller.space, path)
            try:
                data = text.file_bytes(path)
                self._present[path] = page_id
                if self._is_as_read(view, path, data):
                    self._done["unchanged"] += 1
                else:
                    yield reading.parse(page_id, view.caller.space, path, data)
            except Unreadable as skip:
                self._skip(path, skip.reason, skip.detail)
                if path in self.live and skip.reason != "unreadable":
                    self.obsolete.append(path)

    def _is_as_read(self, view: View, path: Path, data: bytes) -> bool:
        """Tell whether a file needs no parsing again.

        A page that is not on this store's record may be from an older release, which guessed, and masked nothing.
        """
        known = self.live.get(path)
        if not known or text.digest(data) != known["digest"]:
            return False
        if known["id"] in self._seen.pages:
            return True
        return not (reading.takes_guessing(path, data) or masking.is_unmasked(view, view.unchecked_node(known["id"])))

    def _put(self, transaction: Transaction, page: Node, purged: Remains) -> bool:
        """Store a page unless another process has read or forgotten it meanwhile. Return whether it was stored."""
        before = transaction.node(page.id)
        was_live = before is not None and before.state == "live"
        if before and absence.stays_out(transaction, before):
            self._leave_out(before)
            return False
        if not was_live and absence.was_purged(transaction, purged, page):
            self._skipped["purged"] += 1
            return False
        if before and was_live and _says_the_same(transaction, before, page):
            self._done["unchanged"] += 1
            return False
        if before:
            self._set_edit_aside(transaction, before)
        # Without its version it differs from the stored page even if the file is the same, and so is screened.
        stored = transaction.put(replace(reading.refreshed(before, page), version=0) if before else page)
        is_stored = before is None or stored.version != before.version
        self._done["unchanged" if not is_stored else "updated" if was_live else "added"] += 1
        for gap in sources.gaps(page):
            self._report(Path(page.path), gap)
        return is_stored

    def _set_edit_aside(self, transaction: Transaction, page: Node) -> None:
        if copy := edits.set_aside(transaction, page):
            kept = f"its page had been edited with update. That text is now {copy.id}, and version {page.version}"
            self._report(Path(page.path), f"{kept} in the history of {page.id}.", first=True)

    def _leave_out(self, page: Node) -> None:
        reason = "purged" if redacting.is_emptied(page) else "forgotten"
        self._skipped[reason] += 1
        if reason == "forgotten" and self._skipped[reason] == 1:
            remedy = f"update(id={page.id!r}, restore={page.version})"
            self._notes.append(f"A forgotten page stays out until it is restored. For {page.path}: {remedy}.")

    def _keep(self, folder: Path, count: int, cause: str) -> None:
        self._skipped["unreachable"] += count
        self._report(folder, f"{cause}, so it keeps {counted(count, 'page')}. {_PRUNE}", first=True)

    def _skip(self, path: Path, reason: str, detail: str) -> None:
        self._skipped[reason] += 1
        self._report(path, detail)

    def _report(self, path: Path, detail: str, *, first: bool = False) -> None:
        problem = clip(f"{path}: {detail}".encode(errors="replace").decode(), 400)
        self._problems.insert(0 if first else len(self._problems), problem)
