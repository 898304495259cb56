"""A project's documents or memories as one Markdown file."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from starlette.responses import Response

from graphkb.files import escaping, file_names
from graphkb.model import times
from graphkb.operations.browse import Stored


def documents(project: str, found: Sequence[Stored]) -> Response:
    sections = [
        [f"## {_line(each.title)}", *_facts(Source=each.source or each.path, ID=each.address), each.content]
        for each in found
    ]
    noun = "document" if len(found) == 1 else "documents"
    return _attachment("kb", project, _markdown("Knowledge Base", project, noun, sections))


def memories(project: str, found: Sequence[Stored]) -> Response:
    sections = [
        [
            f"### [{_line(each.scope or 'default')}] {each.address}",
            *_facts(Tags=", ".join(each.tags), Created=each.created_at),
            escaping.as_text(each.text),
        ]
        for each in found
    ]
    noun = "entry" if len(found) == 1 else "entries"
    return _attachment("memory", project, escaping.without_html(_markdown("Memory", project, noun, sections)))


def _markdown(heading: str, project: str, noun: str, sections: list[list[str]]) -> str:
    now = times.iso(times.now(), "milliseconds")
    blocks = [f"# {heading} — {_line(project)}", f"> Exported {now} · {len(sections)} {noun}"]
    blocks += [block for section in sections for block in ("---", *section)]
    return "\n\n".join(blocks) + "\n"


def _attachment(prefix: str, project: str, body: str) -> Response:
    name = f"{prefix}-{file_names.safe(project)}-{times.iso(times.now())[:10]}.md"
    plain = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)
    disposition = f'attachment; filename="{plain}"' + ("" if plain == name else f"; filename*=UTF-8''{quote(name)}")
    return Response(body, headers={"Content-Disposition": disposition}, media_type="text/markdown")


def _facts(**facts: str) -> list[str]:
    return [f"**{name}:** {_line(value)}" for name, value in facts.items() if value]


def _line(text: str) -> str:
    return escaping.as_text(" ".join(text.splitlines()))
