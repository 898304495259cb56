"""Finds purged texts in what is read from files again, by what the purges' notices remember of them."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import cast

from graphkb.model import bookkeeping, keys
from graphkb.model.rows import Link, Node
from graphkb.redaction import fingerprints, redacting, wording
from graphkb.redaction.fingerprints import Fingerprint
from graphkb.redaction.redacting import Notice, Redaction
from graphkb.redaction.spots import MARK, Surroundings
from graphkb.redaction.wording import R
from graphkb.store import purging
from graphkb.store.view import View

_ANYWHERE = ""  # in place of a row's id
_DISTINCT_BYTES = 12  # a shorter text is in other files by chance
_VERSIONS = 10  # that are searched for a mark


class KeptOut:
    """Cuts purged texts out of rows. A short one is sought only where it was, or ingest would test guesses."""

    def __init__(self, view: View) -> None:
        self._view = view

    def cut(self, row: R) -> R:
        if not self._notices:
            return row
        written = wording.all_folded(row)
        places = [*self._surroundings.get(row.id, ()), *self._surroundings[_ANYWHERE]]
        found = {written[at : at + each.size] for each in places for at in each.places(written)}
        keyed = {each for home in (_ANYWHERE, *_homes(row)) for each in self._keyed.get(home, ())}
        unwrapped = wording.squeezed(written)
        found |= _found(keyed, unwrapped, self._key)
        found |= _found(self._open, fingerprints.around_long_words(unwrapped, self._open))
        texts = [spelt for text in sorted(found, key=len, reverse=True) for spelt in redacting.spellings(text)]
        return cast(R, Redaction(texts).row(row))

    @cached_property
    def _notices(self) -> list[Notice]:
        return _notices(self._view, redacting.KEEPS_OUT)

    @cached_property
    def _open(self) -> list[Fingerprint]:
        return [each for notice in self._notices for each in notice.fingerprints]

    @cached_property
    def _key(self) -> bytes:
        return purging.read_key()

    @cached_property
    def _keyed(self) -> dict[str, list[Fingerprint]]:
        """Return the fingerprints that this account's key opens, by where they are sought."""
        by_row = defaultdict[str, list[Fingerprint]](list)
        for notice in self._notices:
            opened = notice.keyed_by(self._key)
            by_row[_ANYWHERE] += [each for each in opened if each.size >= _DISTINCT_BYTES]
            held = filter(None, map(self._view.journal.latest, {spot.row for spot in notice.spots}))
            for home in {home for row in held for home in _homes(row)}:
                by_row[home] += opened
        return by_row

    @cached_property
    def _surroundings(self) -> dict[str, set[Surroundings]]:
        """Return those for each row that held a short text. The wider ones serve anywhere, as its file may move."""
        by_row = defaultdict[str, set[Surroundings]](set, {_ANYWHERE: set()})
        for row_id, size in {(spot.row, spot.size) for notice in self._notices for spot in notice.spots}:
            for each in Surroundings.in_text(self._last_marked(row_id), size):
                by_row[row_id].add(each.within_line())
                by_row[_ANYWHERE].add(each)
        return by_row

    def _last_marked(self, row_id: str) -> str:
        """Return the latest text that has a mark, as a line that was taken out of a file may be put back."""
        if not isinstance(latest := self._view.journal.latest(row_id), Node):
            return ""
        if MARK in latest.content:
            return wording.fold(latest.content)
        recent = (row for _, row in reversed(self._view.journal.versions(row_id, latest.version, _VERSIONS)))
        return next((wording.fold(row.content) for row in recent if isinstance(row, Node) and MARK in row.content), "")


class Remains:
    """What purges remember of whole things: the pages that they emptied, and the files and lines that they changed."""

    def __init__(self, view: View) -> None:
        notices = _notices(view, redacting.REMEMBERS)
        pages = {each for notice in notices for each in notice.rows if redacting.is_page_id(each)}
        self.pages = {row.id: row.space for row in map(view.journal.latest, pages) if row and redacting.is_emptied(row)}
        self._seals = {each for notice in notices for each in notice.seals}
        self._key = purging.read_key() if self._seals else b""

    def knows(self, text: str) -> bool:
        """Tell whether a purge by this account sealed the text."""
        return bool(self._key) and fingerprints.seal(text, self._key) in self._seals


def _notices(view: View, alias: str) -> list[Notice]:
    return [Notice.of(row) for row in view.unchecked_rows(keys.by_alias(alias)) if bookkeeping.is_notice(row)]


def _homes(row: Node | Link) -> tuple[str, ...]:
    """Return a row's id and its subjects'. An imported memory that was reworded comes back under another id."""
    return (row.id, *row.about) if isinstance(row, Node) else (row.id,)


def _found(sought: Collection[Fingerprint], text: str, key: bytes = b"") -> set[str]:
    data = text.encode(errors="replace") if sought else b""
    return {found for each in sought if (found := each.find(data, key))}
