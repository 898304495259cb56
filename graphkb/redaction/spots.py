"""Describes a purged text by where it stood, which tells nothing of it but its length."""

from collections.abc import Iterator
from typing import NamedTuple, Self

MARK = "(purged)"

_CONTEXT = 24  # characters on each side
_LEAST_CONTEXT = 4


class Spot(NamedTuple):
    """A place in one version of a row. A machine that still has that version reads the text from its own copy."""

    row: str
    time: int  # the version's, since each machine numbers the versions for itself
    field: str
    start: int
    size: int
    rest: int  # characters after it
    marks_before: int  # that earlier purges left
    marks_after: int

    @classmethod
    def of(cls, row: str, time: int, field: str, written: str, text: str) -> Self:
        before, _, after = written.partition(text)
        return cls(row, time, field, len(before), len(text), len(after), before.count(MARK), after.count(MARK))

    def read(self, written: str) -> str | None:
        """Return the text at this place, unless it is gone or its place is in doubt."""
        end, marks = self.start + self.size, written.count(MARK)
        if marks == self.marks_before + self.marks_after:
            return written[self.start : end] if len(written) == end + self.rest else None
        # Another purge has shifted the text here or there. The distance to an end that it did not touch still holds.
        if not self.marks_before and len(written) >= end and MARK not in written[: end + len(MARK) - 1]:
            return written[self.start : end]
        start = len(written) - self.rest - self.size
        if not self.marks_after and start >= 0 and MARK not in written[max(start - len(MARK) + 1, 0) :]:
            return written[start : start + self.size]
        return None


class Surroundings(NamedTuple):
    """The words around a mark, by which its place is known in a later text of the file."""

    before: str
    size: int
    after: str

    @classmethod
    def in_text(cls, marked: str, size: int) -> set[Self]:
        parts = marked.split(MARK)
        return {cls(parts[at][-_CONTEXT:], size, parts[at + 1][:_CONTEXT].rstrip()) for at in range(len(parts) - 1)}

    def within_line(self) -> Self:
        """Let the lines above and below change, unless the line itself has too little to go by."""
        above, newline, before = self.before.rpartition("\n")
        after = self.after.partition("\n")[0].rstrip()
        if len((before + after).strip()) < _LEAST_CONTEXT:
            before = above + newline + before
        return self._replace(before=before, after=after)

    def places(self, text: str) -> Iterator[int]:
        """Yield each offset at which whole words of the purged length stand between the same words."""
        if len((self.before + self.after).strip()) < _LEAST_CONTEXT:
            return
        if len(self.before) >= len(self.after):
            anchor, shift = self.before, len(self.before)
        else:
            anchor, shift = self.after, -self.size
        at = -1
        while (at := text.find(anchor, at + 1)) >= 0:
            start, end = at + shift, at + shift + self.size
            if (
                start < 0
                or end > len(text)
                or not (text.endswith(self.before, 0, start) and text.startswith(self.after, end))
            ):
                continue
            is_cut = (not self.before and text[start - 1 : start].isalnum()) or (
                not self.after and text[end : end + 1].isalnum()
            )
            found = text[start:end]
            if (
                not is_cut
                and found == found.strip()
                and MARK not in text[max(start - len(MARK) + 1, 0) : end + len(MARK) - 1]
            ):
                yield start
