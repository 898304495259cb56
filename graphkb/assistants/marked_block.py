"""graphkb's own block in a Markdown file that belongs to somebody else."""

import re
from pathlib import Path

from graphkb.errors import InvalidArgument

BEGIN, END = "<!-- graphkb:begin -->", "<!-- graphkb:end -->"

_MARKER = re.compile(rf"^[ \t]*({BEGIN}|{END})(?=[ \t\r]*$)", re.MULTILINE)


def put(path: Path, text: str, content: str) -> str:
    """Put the content between the markers. Without markers, the block is added at the end."""
    block, markers = f"{BEGIN}\n{content}\n{END}", list(_MARKER.finditer(text))
    if not markers:
        gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
        return f"{text}{gap}{block}\n"
    if [each[1] for each in markers] != [BEGIN, END]:
        raise InvalidArgument(f"{path} does not have one {BEGIN} followed by one {END}. Repair or remove the markers.")
    return text[: markers[0].start(1)] + block + text[markers[1].end(1) :]
