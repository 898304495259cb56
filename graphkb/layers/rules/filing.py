"""The tags, the layer and the file that a memory's wording suggests."""

import re
from collections.abc import Collection

from graphkb.layers.model import Card, Layer
from graphkb.layers.rules import wording
from graphkb.layers.rules.wording import cue
from graphkb.model import times

LASTING_IMPORTANCE = 0.7

_NAMED = "python typescript javascript java kotlin ruby php docker kubernetes vue angular svelte django flask fastapi"
_TAGS = {name: cue(name) for name in _NAMED.split()} | {
    "database": cue("databases?|db|sql|sqlite|postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|dynamodb"),
    "api": cue("apis?|endpoints?|graphql|grpc|restful|(?-i:REST)|webhooks?"),
    "architecture": cue("architecture|architectural|microservices?|monolith"),
    "design": cue("design"),
    "authentication": cue("auth|authentication|oauth2?|jwt|login|sso"),
    "security": cue("security|vulnerabilit(?:y|ies)|encrypt(?:ed|ion)|xss|csrf"),
    "testing": cue("tests?|testing|pytest|jest|vitest"),
    "deployment": cue("deploy(?:s|ed|ing|ments?)?|rollout|rollback"),
    "performance": cue("performance|latency|throughput"),
    "caching": cue("cach(?:e[sd]?|ing)|redis|memcached"),
    "frontend": cue("front-?end|css|ui"),
    "backend": cue("back-?end"),
    "logging": cue("logging|monitoring"),
    "configuration": cue("config|configuration"),
    "git": cue("git|github|gitlab"),
    "ci": cue("ci"),
    # These are everyday words too.
    "go": cue(r"golang|(?<=[a-z,]\s)(?-i:Go)(?!-)|(?-i:Go)(?= (?:[0-9]|is|modules?|services?|code))"),
    "rust": cue("(?-i:Rust)"),
    "react": cue("(?-i:React)|reactjs"),
    "rails": cue("(?-i:Rails)"),
    "express": cue(r"(?-i:Express)|express\.js"),
}
_EVENT = cue(
    """yesterday|today|tonight|this (?:morning|afternoon)|last (?:night|week|month|sprint)|ago|earlier|recently
    |discovered|found (?:out|that)|noticed|reali[sz]ed|learn(?:ed|t)|turn(?:s|ed) out|happened|fixed|debugged
    |root cause|bugs?|crash(?:ed|es)?|failed|broke|outage|incident|regression|went down|timed out"""
)
_TASK = cue("todo|to-do|wip|in progress|working on|halfway|next step|next up|still need to|currently \\w+ing")
_STATEMENT = cue(
    """is|are|uses?|has|have|runs?|lives?|listens?|owns?|stores?|holds?|keeps?|requires?|depends?|supports?|prefers?
    |belongs?|expires?|contains?|serves?|handles?|sends?|comes? from|defaults? to|built (?:on|with)|written in
    |stack|framework|library|database|architecture|version"""
)
# A verb in the present tense after a subject, as in "The till prints two copies".
_PRESENT = re.compile(r"\s*(?:The|Our|Each|Every|This)\s(?:[\w-]+\s){1,3}[a-z]{2,}[^s\W]s\s")
_TEAM = cue("teams?|process|stand-?ups?|meetings?|sprints?|on-?call|owns?|owner")
_PROCEDURE_FILES = {
    "code-style.md": cue("style|naming|format(?:ting)?|lint(?:er|ing)?|indent(?:ation)?|conventions?"),
    "debugging.md": cue("debug(?:ging)?|troubleshoot(?:ing)?|diagnose"),
    "workflows.md": cue("deploy(?:s|ing|ments?)?|releas(?:es?|ing)|workflows?|publish(?:ing)?"),
}


def tags(card: Card) -> tuple[str, ...]:
    text = _text(card)
    return tuple(name for name, pattern in _TAGS.items() if pattern.search(text))


def layer(card: Card, importance: float) -> Layer:
    if (lasting := lasting_layer(card)) != "facts" or importance > LASTING_IMPORTANCE:
        return lasting
    text = _text(card)
    is_fact = _STATEMENT.search(text) or _PRESENT.match(text) or wording.DECIDED.search(text) or "why" in card.fields
    return "facts" if is_fact and not _TASK.search(text) else "working"


def lasting_layer(card: Card) -> Layer:
    """Where a memory goes if it is not to stay in `working`."""
    if wording.is_rule(card.what) or card.fields.keys() & {"do", "dont"}:
        return "procedures"
    said = wording.without_reason(card.what)
    if wording.DECIDED.search(said):  # it holds until it is changed, whenever it was taken
        return "facts"
    return "episodes" if _EVENT.search(said) or card.fields.keys() & {"symptom", "fix", "root-cause"} else "facts"


def file(card: Card, layer: str, tags: Collection[str], time: int) -> str:
    if layer == "working":
        return "session.md"
    if layer == "episodes":
        return f"{times.iso(time)[:10]}.md"
    text, folded = _text(card), {tag.casefold() for tag in tags}
    if layer == "procedures":
        return next((name for name, pattern in _PROCEDURE_FILES.items() if pattern.search(text)), "general.md")
    if folded & {"architecture", "design"}:
        return "architecture.md"
    if folded & {"database", "api"}:
        return "technology.md"
    return "team.md" if _TEAM.search(text) else "general.md"


def _text(card: Card) -> str:
    return "\n".join([card.what[: wording.SCANNED], card.title, *card.fields.values()])[: 2 * wording.SCANNED]
