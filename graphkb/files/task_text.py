"""A task as prose: its title, then a description, what it depends on, and dated notes."""

import re
from typing import NamedTuple

_DEPENDS = re.compile(r"^Depends(?: on)?:(?=.*\[\[)(.*)$", re.MULTILINE | re.IGNORECASE)
_LINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")
_NOTE = re.compile(r"\[(\d{4}-\d\d-\d\d)\] (?:Status → (\w+)(?:: |:?$))?(.*)")


class Note(NamedTuple):
    date: str
    status: str
    note: str


class Task(NamedTuple):
    title: str
    description: str
    dependencies: list[str]
    timeline: list[Note]


def read(text: str) -> Task:
    title, *lines = text.split("\n")
    notes = [Note(found[1], found[2] or "", found[3]) for line in lines if (found := _NOTE.fullmatch(line))]
    prose = [line for line in lines if not (_NOTE.fullmatch(line) or _DEPENDS.fullmatch(line))]
    return Task(title.strip(), "\n".join(prose).strip(), dependencies(text), notes)


def dependencies(text: str) -> list[str]:
    return [name.strip() for line in _DEPENDS.findall(text) for name in _LINK.findall(line)]


def write(title: str, description: str, depends_on: list[str]) -> str:
    depends = f"Depends: {', '.join(f'[[{name}]]' for name in depends_on)}" if depends_on else ""
    return "\n".join(filter(None, (" ".join(title.split()), description.strip(), depends)))


def noted(text: str, note: Note) -> str:
    return f"{text}\n[{note.date}] Status → {note.status}: {' '.join(note.note.split())}"
