"""Erasing a secret that was stored by mistake, from history too."""

import os
from collections.abc import Iterator, Sequence

from graphkb import config
from graphkb.errors import Error, Forbidden, InvalidArgument, NotFound, quote
from graphkb.model import ids as row_ids
from graphkb.model.limits import MEMORY_BYTES
from graphkb.model.rows import Link, Node
from graphkb.operations import forget
from graphkb.operations.results import Result, listing
from graphkb.operations.sync import transfer
from graphkb.operations.workspace import Workspace
from graphkb.rules import redaction
from graphkb.rules.redaction import Redaction
from graphkb.store import preferences
from graphkb.store.journal import END
from graphkb.store.store import JOURNAL_FILE

_SHOWN = 100
_QUOTED = 12  # a shorter text is in other rows by chance


class Purged(Result):
    """It never holds the text."""

    ids: list[str]  # the first hundred of the nodes and links that held it
    rows: int
    versions: int
    reasons: int
    dry_run: bool = False
    bucket: str = ""  # what became of the synced copy
    unreached: list[str] = []
    notes: list[str] = []


def purge(workspace: Workspace, ids: Sequence[str] = (), text: str | None = None, *, dry_run: bool = False) -> Purged:
    """Empties every version of the rows with these ids, and cuts the text, in any case, out of every row."""
    if not workspace.caller.every_owner:
        raise Forbidden("purge reaches every owner's rows, so an agent may not use it. Run it without an agent.")
    wanted = _checked(workspace, [ids] if isinstance(ids, str) else ids, text)
    wanted = wanted.with_what_follows(workspace.store.journal.commits(END))
    result = _survey(workspace, wanted)
    if dry_run:
        return result.model_copy(update={"dry_run": True})
    with workspace.as_(every_project=True).write("purge") as transaction:
        # An entity takes its own memories out of use with it, as when it is forgotten.
        entities = (transaction.live(each) for each in sorted(wanted.rows) if each[0] == "e")
        forget.retire(transaction, [each for each in entities if each])
    workspace.store.rewrite(wanted.entry, [wanted.notice()], workspace.progress)
    if preferences.read(workspace.store.path).sync_enabled:
        try:
            transfer.sync(workspace)
            result.bucket = "purged; each other machine follows at its next sync"
        except Error as error:
            result.bucket = f"not purged until the next sync, as this one failed: {error}"
    return result


def _checked(workspace: Workspace, ids: Sequence[str], text: str | None) -> Redaction:
    if not ids and text is None:
        raise InvalidArgument("purge was given nothing. Pass the ids of nodes or links, or the text.")
    workspace.read()
    for row_id in ids:
        if not row_ids.is_id(row_id):  # not quoted, in case it is the secret
            raise InvalidArgument("purge takes ids such as m_7k2xq9d4fa, not names. To purge a text, give it as text.")
        if not workspace.store.journal.latest(row_id):
            raise NotFound(f"There is no {quote(row_id)}. Nothing was purged. Find the id with recall or history.")
    if text is None:
        return Redaction(rows=frozenset(ids))
    secret = text.strip()
    if any("\ud800" <= each <= "\udfff" for each in secret):
        raise InvalidArgument("The text is not valid Unicode. Pipe it in as UTF-8.")
    if not redaction.SHORTEST <= len(secret) <= MEMORY_BYTES or redaction.fold(secret) in redaction.MARK:
        raise InvalidArgument(
            f"The text must have {redaction.SHORTEST} to {MEMORY_BYTES:,} characters, and not be part of "
            f"{redaction.MARK}. Give the whole secret, or purge by id."
        )
    return Redaction(redaction.spellings(secret), frozenset(ids))


def _rows(workspace: Workspace) -> Iterator[Node | Link]:
    return (row for _, rows in workspace.store.journal.commits(END) for row in rows)


def _survey(workspace: Workspace, wanted: Redaction) -> Purged:
    touched, quoted, owners = dict[str, None](), set[str](), set[str]()
    versions = reasons = 0
    for commit, rows in workspace.store.journal.commits(END):
        told, redacted = wanted.entry(commit, rows)
        reasons += told != commit
        owners.update(commit[1:3], *(row.space for row in rows))
        for row in (old for old, new in zip(rows, redacted, strict=True) if old != new):
            touched[row.id], versions = None, versions + 1
            if row.id in wanted.rows and isinstance(row, Node):
                quoted.update(each for each in (row.text, row.title) if len(each) >= _QUOTED)
    notes = []
    if quoted:
        others = (row for row in map(wanted.row, _rows(workspace)) if isinstance(row, Node))
        if holders := sorted({row.id for row in others if any(each in row.text for each in quoted)}):
            notes.append(f"The same words stay in {listing(holders, 10)}. Purge those too, or purge by text.")
    unreached = _unreached(workspace)
    if any(text in redaction.fold(name) for name in owners for text in wanted.texts):
        unreached.insert(0, "the name of a project, agent or user that holds the text")
    shown = list(touched)[:_SHOWN]
    return Purged(ids=shown, rows=len(touched), versions=versions, reasons=reasons, unreached=unreached, notes=notes)


def _unreached(workspace: Workspace) -> list[str]:
    store, chosen = workspace.store.path, preferences.read(workspace.store.path)
    found = [
        "backups, exports, Obsidian vaults, and pictures saved outside the store",
        "the files that were ingested or imported, and vectors sent to Qdrant",
        *(f"{each}, which restore kept aside" for each in sorted(store.glob("replaced-*"))),
    ]
    if config.journal_url():
        found.append("PostgreSQL's write-ahead log, standbys and backups; other servers' caches until their next call")
        found += [f"{store / JOURNAL_FILE}, which is not in use"] * os.path.exists(store / JOURNAL_FILE)
    if chosen.sync_bucket:
        found.append("old versions of objects, if the bucket keeps them, and any prefix that was used before")
        found.append("machines that never sync again" if chosen.sync_enabled else "the bucket, until sync is on")
    return found
