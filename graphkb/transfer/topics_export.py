"""Topics as Markdown files that can be edited by hand and imported again."""

import json
import os
from pathlib import Path

from graphkb.errors import InvalidArgument
from graphkb.files import export_record, text, whole_file
from graphkb.model.rows import Node
from graphkb.operations.workspace import Workspace
from graphkb.store.graph.queries import NO_LIMIT
from graphkb.text.phrasing import listing
from graphkb.topics import read, topic_files
from graphkb.topics.model import Topic
from graphkb.transfer import folders
from graphkb.transfer.topics_import import as_written


def write(workspace: Workspace, folder: str | os.PathLike[str]) -> tuple[folders.Mirrored, int, int]:
    """Write the files, and count the topics and entries. No edit that has not been imported is ever overwritten."""
    given = folders.checked(workspace, folder)
    root = given if given.name == topic_files.FOLDER else given / topic_files.FOLDER
    view, files, read_before, count = workspace.read(), dict[str, str](), set[str](), 0
    mark = view.journal.mark_from(view.position)
    for home in filter(None, map(view.live, read.by_id(view))):
        entries = read.entries(view, home)
        files[f"{topic_files.STORAGE}/{home.title}.md"] = topic_files.write(Topic.of(home), map(as_written, entries))
        if os.path.exists(root / topic_files.STORAGE / f"{home.title}.md"):
            versions = view.journal.versions(home.id, home.version, NO_LIMIT)  # other folders may have been read since
            read_before |= {row.digest for _, row in versions if isinstance(row, Node)}
        count += len(entries)
    if edited := _edited(root, files, read_before):
        raise InvalidArgument(
            f"{listing(edited)} in {root} would be overwritten, with edits that are not in the store. "
            f"Run graphkb import {root} first, or export to another folder."
        )
    scope = {"project": view.caller.project, "spaces": view.spaces}
    marked = {topic_files.EXPORTED: json.dumps(mark._asdict() | scope)} if mark else {}
    done = folders.mirror(workspace, root, folders.Export("hyperkb", files | marked, expendable=read_before))
    whole_file.make_folder(root / topic_files.STORAGE)
    return done, len(files), count


def _edited(root: Path, files: dict[str, str], read_before: set[str]) -> list[str]:
    earlier = export_record.read(root)
    found = {name: text.digest((root / name).read_bytes()) for name in files if os.path.isfile(root / name)}
    ours = {name: (*earlier.get(name, ()), text.digest(files[name].encode())) for name in found}
    return [name for name, digest in found.items() if digest not in ours[name] and digest not in read_before]
