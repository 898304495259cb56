"""Cards in Markdown: a `### Title` line, then `- **name**: value` lines, each of which may run on."""

import re
from collections.abc import Mapping

from graphkb.layers.model import Card, Cost, Labels
from graphkb.model import times
from graphkb.model.limits import LABEL_CHARACTERS
from graphkb.text.dates import iso_time

TITLE = "### "

_LABELS = ("tags", "importance", "created", "acquisition")  # as a card names the fields of `Labels`
_YEAR_9999 = 253_370_764_800 * times.SECOND
_FIELD = re.compile(r"-\s\*\*([^*\n]{1,100})\*\*:\s?(.*)")
_COST = re.compile(r"([0-9]{1,15})t,\s*([0-9]{1,15})tc")
_SPACING = re.compile(r"[\s\x00-\x1f\x7f]+")
_LAYOUT = re.compile(r"(?<=[\n\r])(?=#|---|-\s\*\*|\[global\]|\[\+)")


def is_card(text: str) -> bool:
    return text.lstrip().startswith((TITLE, "- **"))


def read(text: str) -> tuple[Card, Labels]:
    """Read a card whole. A label that cannot be read stays among the fields; a missing title or `what` is blank."""
    lines = text.strip().replace("\r\n", "\n").split("\n")
    title = lines.pop(0).removeprefix(TITLE).strip() if lines[0].startswith(TITLE) else ""
    parts: dict[str, list[str]] = {"what": []}
    name = "what"
    for line in lines:
        if found := _FIELD.fullmatch(line):
            name, line = found[1].strip(), found[2]
        elif name in Labels._fields or name == "acquisition":  # a label has one line, so this is a remark
            name = "note" if line.strip() else name
        parts.setdefault(name, []).append(line)
    fields = {name: "\n".join(values).strip() for name, values in parts.items()}
    labels = _labels(fields)
    taken = {"what", *(name for name, value in zip(_LABELS, labels, strict=True) if value is not None)}
    rest = {name: value for name, value in fields.items() if value and name not in taken}
    return Card(title, fields["what"], rest), labels


def write(card: Card) -> str:
    """Write a card. A line of a value that would pass for part of the layout is indented."""
    fields = {"what": card.what, **card.fields}
    lines = [f"- **{name}**: {_LAYOUT.sub('  ', value)}" for name, value in fields.items()]
    return "\n".join([TITLE + card.title, *lines] if card.title else lines)


def moment(created: str) -> int | None:
    """Read a `created` label. A date or time without a zone is UTC."""
    found = iso_time(created)
    return found if found is not None and 0 <= found < _YEAR_9999 else None


def _labels(fields: Mapping[str, str]) -> Labels:
    tags = (_SPACING.sub(" ", tag).strip()[:LABEL_CHARACTERS] for tag in re.split("[,\n]", fields.get("tags", "")))
    cost = _COST.fullmatch(fields.get("acquisition", ""))
    return Labels(
        tags=tuple(dict.fromkeys(filter(None, tags))) if "tags" in fields else None,
        importance=_importance(fields.get("importance", "")),
        created=fields["created"] if moment(fields.get("created", "")) is not None else None,
        cost=Cost(int(cost[1]), int(cost[2])) if cost else None,
    )


def _importance(value: str) -> float | None:
    if not re.fullmatch(r"-?([0-9]++[.,]?[0-9]*|[.,][0-9]+)", value):
        return None
    return min(max(float(value.replace(",", ".")), 0.0), 1.0)
