"""Files that a client hands over one by one, by their content or their path."""

from base64 import b64decode
from pathlib import PurePosixPath

from graphkb.compat.kb_server import write
from graphkb.files import sources, text
from graphkb.files.text import Unreadable
from graphkb.model.rows import Node
from graphkb.operations.workspace import Workspace

FILE_TYPES = ("md", "txt", "csv", "pdf", "json", "yaml", "yml")


def source(workspace: Workspace, name: str, content: str | None, path: str | None, file_type: str | None) -> Node:
    """Draft a source. The path is read only if there is no content, and a PDF's content is in base64."""
    file_type = (file_type or PurePosixPath(name).suffix[1:]).lower()
    file_type = file_type if file_type in FILE_TYPES else "txt"
    if content is not None:
        data = _from_base64(content) if file_type == "pdf" else content.encode()
    elif path is not None:
        data = text.file_bytes(workspace.path(path))
    else:
        raise Unreadable("unreadable", "it has neither content nor file_path; give one of them")
    if file_type in ("csv", "pdf"):
        extracted = sources.extract(data, file_type, short_rows=False)
    else:
        extracted = sources.Extracted(content or text.read(data))
    return write.as_source(write.addressed("source", workspace.caller.space), name, file_type, extracted, path or "")


def _from_base64(content: str) -> bytes:
    try:
        return b64decode("".join(content.split()) + "==")
    except ValueError as error:
        raise Unreadable(
            "damaged", "a PDF's content must be its bytes in base64; encode it, or give file_path"
        ) from error
