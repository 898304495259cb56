"""The patterns of a .gitignore file, matched as git matches them."""

import re
import string
from typing import NamedTuple

_CLASSES = {
    "alnum": string.ascii_letters + string.digits,
    "alpha": string.ascii_letters,
    "blank": " \t",
    "cntrl": "".join(map(chr, [*range(32), 127])),
    "digit": string.digits,
    "graph": string.ascii_letters + string.digits + string.punctuation,
    "lower": string.ascii_lowercase,
    "print": string.ascii_letters + string.digits + string.punctuation + " ",
    "punct": string.punctuation,
    "space": " \t\n\r",
    "upper": string.ascii_uppercase,
    "xdigit": string.hexdigits,
}
_LINE = re.compile(r"(?:\\.?|[^\\ ]| +(?=[^ ]))*", re.DOTALL)  # without the spaces that end it, unless escaped
_MEMBER = r"\[:(?P<named>[^\]]*):\]|(?P<first>\\.|[^\\])(?:-(?P<last>\\.|[^\\\]]))?"
_TOKEN = re.compile(r"\*+|\[[!^]?+\]?+(?:\[:[^\]]*:\]|\\.|[^\\\]])*+\]|\\.|.", re.DOTALL)
_NOTHING = "(?!)"


class Pattern(NamedTuple):
    expression: re.Pattern[str]
    ignores: bool  # if not, it takes a path back in
    folders_only: bool
    anchored: bool  # it is matched with the path from its own folder, and otherwise with a name at any depth

    def matches(self, path: str, is_folder: bool) -> bool:
        """Tell whether the pattern is about this very path, which has forward slashes."""
        compared = path if self.anchored else path.rpartition("/")[2]
        return (is_folder or not self.folders_only) and self.expression.fullmatch(_bytewise(compared)) is not None


def parse(content: str) -> list[Pattern]:
    """Return a file's patterns. As in git, a malformed one matches nothing."""
    patterns = []
    for line in content.split("\n"):
        (written, *_) = _LINE.findall(_bytewise(line))
        body = written.removeprefix("!").removesuffix("/")
        if body and not written.startswith("#"):
            expression = re.compile(_translated(body.removeprefix("/")), re.DOTALL)
            patterns.append(Pattern(expression, not written.startswith("!"), written.endswith("/"), "/" in body))
    return patterns


def _bytewise(text: str) -> str:
    """Give each byte a character of its own. git compares bytes, so its `?` is only half of an `é`."""
    return text if text.isascii() else text.encode(errors="surrogateescape").decode("latin-1")


def _translated(pattern: str) -> str:
    names: list[list[str]] = [[]]
    for token in _TOKEN.findall(pattern):
        if token in ("/", "\\/"):
            names.append([])
        else:
            names[-1].append(token)
    *folders, last = names
    above = "".join("(?:[^/]+/)*" if _is_any_depth(name) else f"{_name(name)}/" for name in folders)
    return above + (".*" if _is_any_depth(last) else _name(last))


def _is_any_depth(tokens: list[str]) -> bool:
    return len(tokens) == 1 and tokens[0].startswith("**")


def _name(tokens: list[str]) -> str:
    """Translate one name's pattern. What lies between two stars is never tried again, so matching stays quick."""
    runs = [""]
    for token in tokens:
        if token.startswith("*"):
            runs.append("")
        else:
            runs[-1] += _character(token)
    if len(runs) == 1:
        return runs[0]
    return runs[0] + "".join(f"(?>[^/]*?{run})" for run in runs[1:-1]) + f"[^/]*{runs[-1]}"


def _character(token: str) -> str:
    if token in ("[", "\\"):  # left open
        return _NOTHING
    if token.startswith("["):
        return _one_of(token[1:-1])
    return "[^/]" if token == "?" else re.escape(token[-1])


def _one_of(written: str) -> str:
    negated = written.startswith(("!", "^"))
    members = set[str]()
    for member in re.finditer(_MEMBER, written[1:] if negated else written, re.DOTALL):
        if member["named"] is None:
            first, last = member["first"][-1], (member["last"] or member["first"])[-1]
            members.update(first, map(chr, range(ord(first), ord(last) + 1)))
        elif member["named"] in _CLASSES:
            members.update(_CLASSES[member["named"]])
        else:
            return _NOTHING
    return f"(?!/)[{'^' if negated else ''}{re.escape(''.join(sorted(members)))}]"
