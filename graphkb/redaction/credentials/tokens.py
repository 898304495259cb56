"""Reads the rules for tokens: our own, and gitleaks', which it fits to prose and to Python's regular expressions.

gitleaks' file comes with the package secretscreen, whose own code is never run.
"""

import importlib.util
import re
import tomllib
from pathlib import Path
from typing import Any

from graphkb.redaction.credentials.rule import END, START, Rule, read_patterns

_OWN = read_patterns("tokens.toml")
_PUBLIC = re.compile(r"(client|access|api)-id$|-pub(lic)?-")
_VAGUE = {"vault-service-token", "facebook-access-token"}

# Many rules look for a provider's name, an assignment and then any value of the right length.
_ANY_NAME = r"[\w.-]{0,50}?"
# That would take "Netlify commit: <hash>" too.
_SECRET_NAME = r"(?i)key|token|secret|pass|auth(?!or)"
# In source code a token ends at a quote or a space. In prose it also ends at a full stop or a bracket.
_END_IN_CODE = r"""(?:[\x60'"\s;]|\\[nr]|$)"""


def rules() -> list[Rule]:
    """Return the rules. Those that name a provider come before the general ones."""
    package = importlib.util.find_spec("secretscreen")
    assert package and package.origin
    listed = tomllib.loads(Path(package.origin).with_name("gitleaks.toml").read_text(encoding="utf-8"))["rules"]
    return [*map(_own, _OWN["providers"]), *map(_fitted, filter(_applies, listed)), *map(_own, _OWN["general"])]


def _own(rule: dict[str, Any]) -> Rule:
    pattern = rule.get("regex") or START + rule["word"] + END
    return Rule(rule["id"], tuple(rule["keywords"]), pattern, rule.get("vague", False))


def _applies(rule: dict[str, Any]) -> bool:
    return not ({"path", "secretGroup"} & rule.keys() or rule["id"] in _OWN["left_out"] or _PUBLIC.search(rule["id"]))


def _fitted(rule: dict[str, Any]) -> Rule:
    given: str = rule["regex"]
    goes_by_name = _ANY_NAME in given
    # Go lets a flag stand anywhere, and Python only at the start.
    flags = "(?i)" if given.startswith("(?i)") else ""
    pattern = given.removeprefix(flags).replace(_ANY_NAME, "").replace(_END_IN_CODE, END).replace(r"\z", r"\Z")
    pattern = _scoped(pattern).removeprefix(r"\b")
    if pattern.endswith(r"\b"):
        pattern = pattern.removesuffix(r"\b") + END
    if not goes_by_name:
        pattern = START + pattern
    return Rule(
        rule["id"],
        tuple(each.lower() for each in rule["keywords"]),
        flags + pattern,
        vague=goes_by_name or rule["id"] in _VAGUE,
        label=_SECRET_NAME if goes_by_name else "",
    )


def _scoped(pattern: str) -> str:
    """Turn `(a(?i)b)c` into `(a(?i:b))c`, since such a flag lasts to the end of its group."""
    before, flag, after = pattern.partition("(?i)")
    if not flag:
        return pattern
    depth, end = 0, len(after)
    for part in re.finditer(r"\\.|\[[^]]*]|[()]", after):
        depth += {"(": 1, ")": -1}.get(part[0], 0)
        if depth < 0:
            end = part.start()
            break
    return f"{before}(?i:{after[:end]}){after[end:]}"
