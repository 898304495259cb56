"""Reads the word lists that a module keeps in the `.txt` file of its own name.

Such a file has sections, whose lines are words, groups of words, patterns or pairs:

    # A comment takes a whole line.
    [greetings]
    hello hi hey

    [scales]
    thousand k -> 1000
"""

import re
from pathlib import Path

_HEADING = re.compile(r"\[([a-z ]+)\]")


class WordLists:
    """The sections of one file. Asking for one that is not there raises KeyError."""

    def __init__(self, module_file: str) -> None:
        self.lines: dict[str, list[str]] = {}
        section: list[str] = []
        for line in map(str.strip, Path(module_file).with_suffix(".txt").read_text("utf-8").splitlines()):
            if heading := _HEADING.fullmatch(line):
                section = self.lines.setdefault(heading[1], [])
            elif line and not line.startswith("#"):
                section.append(line)

    def words(self, section: str) -> frozenset[str]:
        return frozenset(" ".join(self.lines[section]).split())

    def groups(self, section: str) -> list[list[str]]:
        """Return the words of each line."""
        return [line.split() for line in self.lines[section]]

    def pattern(self, section: str) -> str:
        """Join lines that are regular expressions into one that matches any of them."""
        return "|".join(self.lines[section])

    def pairs(self, section: str) -> list[tuple[str, str]]:
        """Return what stands before and after the arrow of each line."""
        sides = (line.split("->") for line in self.lines[section])
        return [(written.strip(), meaning.strip()) for written, meaning in sides]

    def meanings(self, section: str) -> dict[str, str]:
        """Map each word before an arrow to what follows the arrow."""
        return {word: meaning for written, meaning in self.pairs(section) for word in written.split()}
