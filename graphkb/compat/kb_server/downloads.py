"""A project's documents or memories as one Markdown file."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from starlette.responses import Response

from graphkb.files import escaping, file_names
from graphkb.profile import Json


def documents(project: str, time: str, found: Sequence[Json]) -> Response:
    sections = [
        [f"## {_line(each['title'])}", *_facts(Source=each.get("source"), ID=each["id"]), each["content"]]
        for each in found
    ]
    return _file("kb", "Knowledge Base", project, time, "document" if len(found) == 1 else "documents", sections)


def memories(project: str, time: str, found: Sequence[Json]) -> Response:
    sections = [
        [
            f"### [{_line(each['scope'])}] {each['id']}",
            *_facts(Tags=", ".join(each.get("tags", ())), Created=each["created_at"]),
            escaping.as_text(each["content"]),
        ]
        for each in found
    ]
    return _file("memory", "Memory", project, time, "entry" if len(found) == 1 else "entries", sections)


def _file(prefix: str, heading: str, project: str, time: str, noun: str, sections: list[list[str]]) -> Response:
    blocks = [f"# {heading} — {_line(project)}", f"> Exported {time} · {len(sections)} {noun}"]
    blocks += [block for section in sections for block in ("---", *section)]
    name = f"{prefix}-{file_names.safe(project)}-{time[:10]}.md"
    plain = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)
    disposition = f'attachment; filename="{plain}"' + ("" if plain == name else f"; filename*=UTF-8''{quote(name)}")
    body = "\n\n".join(blocks) + "\n"
    if prefix == "memory":  # a document keeps its own markup
        body = escaping.without_html(body)
    return Response(body, headers={"Content-Disposition": disposition}, media_type="text/markdown")


def _facts(**facts: object) -> list[str]:
    return [f"**{name}:** {_line(str(value))}" for name, value in facts.items() if value]


def _line(text: str) -> str:
    return escaping.as_text(" ".join(text.splitlines()))
