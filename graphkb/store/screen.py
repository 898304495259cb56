"""What every row passes on its way to the journal: credentials are masked, and what was purged is kept out."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path

from graphkb.model.rows import Link, Node
from graphkb.redaction import credentials, redacting, wording
from graphkb.redaction.spots import MARK
from graphkb.redaction.wording import R
from graphkb.store import preferences
from graphkb.store.kept_out import KeptOut
from graphkb.store.view import View

# These bring back what a file says. What someone writes anew after a purge is meant.
REREADING = ("ingest", "import")

_SLUGGED = 20  # a shorter password is in a title or a slug by chance


class Screened:
    """What was taken out during one call, for its reply."""

    def __init__(self) -> None:
        self.kinds: set[str] = set()  # of the credentials that were masked
        self.kept_out = False

    @property
    def note(self) -> str:
        sentences = []
        if self.kinds:
            sentences.append(
                f"Credentials are not stored: {credentials.MARK} stands for each ({', '.join(sorted(self.kinds)[:5])})."
            )
        if self.kept_out:
            sentences.append("What was purged stays out, though a file still holds it.")
        return " ".join(sentences)


_screened: ContextVar[Screened] = ContextVar("screened")


@contextmanager
def watching(*, apart: bool = False) -> Iterator[Screened]:
    """Collect what any screen takes out during the block. A block within another shares its record, unless `apart`."""
    token = _screened.set(screened := Screened() if apart else _screened.get(Screened()))
    try:
        yield screened
    finally:
        _screened.reset(token)


def has_marks(node: Node) -> bool:
    """Tell whether the node may differ from its file by something that was masked or purged."""
    return any(mark in each for each in (node.content, node.title) for mark in (credentials.MARK, MARK))


class Screen:
    def __init__(self, store: Path | None, rereading: View | None = None) -> None:
        """Mask as the store's settings say. Only with a view, in which to find the purges, is anything kept out."""
        self._store = store
        self._kept_out = KeptOut(rereading) if rereading else None

    def find(self, text: str) -> list[credentials.Found]:
        """Return the credentials to be masked, which are none if the store's owner has turned masking off."""
        found = credentials.find(text)
        return found if found and self._is_masking else []

    def text(self, text: str) -> str:
        if not (found := self.find(text)):
            return text
        _screened.get(Screened()).kinds.update(each.kind for each in found)
        return credentials.mask(text, found)

    def row(self, row: R) -> R:
        """Return the row as it may be stored: the very same object, if nothing is taken out."""
        masked = self._masked(row)
        kept = self._kept_out.cut(masked) if self._kept_out else masked
        if kept is not masked:
            _screened.get(Screened()).kept_out = True
        return kept

    def bars(self, stored: Node | Link) -> bool:
        """Tell whether this row was purged by its id, so that no file may fill it again."""
        if self._kept_out and redacting.is_emptied(stored):
            _screened.get(Screened()).kept_out = True
            return True
        return False

    def _masked(self, row: R) -> R:
        fields = wording.by_field(row)
        fields.pop("path", None)  # the file could not be found again
        written = "\0\n".join(fields.values())
        if not (found := self.find(written)):
            return row
        masked = wording.reworded(row, self.text, [each for each in wording.FIELDS[type(row)] if each != "path"])
        if masked == row:
            return row
        secrets = {wording.fold(written[start:end]) for start, end, _ in found if end - start >= _SLUGGED}
        return wording.without_traces(masked, sorted(secrets), credentials.MARK)

    @cached_property
    def _is_masking(self) -> bool:
        return self._store is not None and preferences.read(self._store).mask_credentials
