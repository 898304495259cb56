"""Writes each client's server entry, instructions and hook. A file that fails does not stop the others."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from graphkb import config
from graphkb.assistants import client_settings, clients, discovery, entries, hooks
from graphkb.assistants.client_settings import Table
from graphkb.assistants.clients import Client
from graphkb.assistants.entries import ServerEntry
from graphkb.errors import Error, Forbidden, InvalidArgument
from graphkb.files.edited_file import EditedFile
from graphkb.model.access import GLOBAL
from graphkb.operations.results import Result

# One text for every client, because several may read one file.
_INSTRUCTIONS = Path(__file__).with_name("instructions.md")
_BEGIN, _END = "<!-- graphkb:begin -->", "<!-- graphkb:end -->"
_MARKER = re.compile(rf"^[ \t]*({_BEGIN}|{_END})(?=[ \t\r]*$)", re.MULTILINE)
_ALWAYS_APPLY = '---\napplyTo: "**"\n---\n'  # VS Code leaves out an instructions file that does not ask for it


class FileChange(Result):
    path: str
    action: Literal["created", "updated", "unchanged", "failed"]
    holds: list[str]
    problem: str = ""


@dataclass
class Choices:
    folder: Path
    clients: list[Client]
    user_wide: bool
    given: dict[str, str]  # the store, project and agent that were asked for; they replace an entry's own
    imports: list[Path]
    vault: Path | None
    dry_run: bool

    def writes_here(self) -> bool:
        return not self.user_wide and any(client.project for client in self.clients)


@dataclass
class _Draft:
    path: Path
    holds: list[str] = field(default_factory=list)
    file: EditedFile | None = None
    text: str = ""
    problem: str = ""


class Connector:
    """Gathers the edits by real file, as one may serve several clients or purposes, and then writes each once."""

    def __init__(self, choices: Choices) -> None:
        self.choices, self.launcher = choices, entries.launcher()
        self.settings: dict[str, dict[str, str]] = {}  # each client's store, project and agent
        self.notes: list[str] = []
        self.drafts: dict[str, _Draft] = {}
        self.user_files = {os.path.realpath(path) for each in clients.known(choices.folder) for path in each.user.all()}
        self.store = choices.given.get("store") or str(discovery.usual_store(choices.folder, choices.user_wide))

    def add(self, client: Client) -> None:
        files = client.files(self.choices.user_wide)
        entry = self._add_entry(client, files.servers)
        if path := files.instructions:
            start = _ALWAYS_APPLY if path.name.endswith(".instructions.md") else ""
            content = _INSTRUCTIONS.read_text(encoding="utf-8").strip()
            self._edit(client, path, "instructions", lambda text: with_block(path, text or start, content))
        if entry and not entry.is_direct():
            self.notes.append(
                f"The graphkb entry in {files.servers} has a URL or a command of your own. It was left as it is, and "
                "gets no hook."
            )
            return
        settings = self.settings[client.name] = self._settings_of(client, entry)
        if entry and "store" not in settings and entry.env.keys() & discovery.OLD_FILE_VARIABLES:
            self.notes.append(
                f"The graphkb entry in {files.servers} keeps its store beside another server's file. To get a hook "
                "too, name that store with --store."
            )
        elif files.hooks:
            line = hooks.command(self.launcher, client.name, settings)
            # While the entry cannot be read, a hook that is there is likelier to match it than a new one.
            put = partial(hooks.put, form=client.hook, line=line, replace=entry is not None)
            self._edit(client, files.hooks, "hook", partial(client_settings.edited, files.hooks, change=put))

    def save(self) -> list[FileChange]:
        return [self._save(draft) for draft in self.drafts.values()]

    def _add_entry(self, client: Client, path: Path) -> ServerEntry | None:
        merged: list[ServerEntry] = []

        def merge(settings: Table) -> None:
            entry = ServerEntry.within(settings, client.key)
            if entry.is_direct():
                self._fill(client, entry)
            elif self.choices.given or self.choices.vault:
                raise Forbidden(
                    f"The graphkb entry in {path} has a URL or a command of your own, so its settings cannot be "
                    "changed. Change them by hand, or remove the entry."
                )
            merged.append(entry)

        self._edit(client, path, "server", partial(client_settings.edited, path, change=merge))
        return merged[0] if merged else None

    def _fill(self, client: Client, entry: ServerEntry) -> None:
        entry.fields.update(client.entry_fields | entry.fields)
        entry.start_with(self.launcher)
        defaults = {} if entry.stands_in() else self._defaults(client)
        for name in entries.SETTINGS:
            if value := self.choices.given.get(name) or entry.get(name) or defaults.get(name):
                entry.set(name, value)
        if self.choices.vault:
            entry.export_to(self.choices.vault)

    def _defaults(self, client: Client) -> dict[str, str | None]:
        """Choose a new entry's settings. They are written out, as a server and a hook may get other environments."""
        if self._is_user_wide(client):
            project = entries.WORKSPACE if client.has_workspace else None
        else:
            project = config.project_name(config.setting("GRAPHKB_PROJECT"))
            if project == GLOBAL and not config.setting("GRAPHKB_PROJECT"):
                project = config.project_name(".")
        return {"store": self.store, "project": project, "agent": config.setting("GRAPHKB_AGENT")}

    def _settings_of(self, client: Client, entry: ServerEntry | None) -> dict[str, str]:
        if entry is None:
            self._fill(client, entry := ServerEntry({}))
        settings = {name: value for name in entries.SETTINGS if (value := entry.get(name))}
        if self._is_user_wide(client) and settings.get("project") == entries.WORKSPACE:
            del settings["project"]  # the hook is told the folder each time
        return {name: entries.expanded(value, self.choices.folder) for name, value in settings.items()}

    def _is_user_wide(self, client: Client) -> bool:
        return self.choices.user_wide or client.project is None

    def _edit(self, client: Client, path: Path, holds: str, change: Callable[[str], str]) -> None:
        real = os.path.realpath(path)
        draft = self.drafts.setdefault(real, _Draft(path))
        if holds not in draft.holds:
            draft.holds.append(holds)
        try:
            if real in self.user_files and not self._is_user_wide(client):
                raise Forbidden(f"{path} is the user-wide file {real}. Pass --user to change it.")
            if draft.file is None:
                draft.file = EditedFile.read(path)
                draft.text = draft.file.text
            draft.text = change(draft.text)
        except (Error, OSError) as error:
            draft.problem = draft.problem or _problem(path, error)

    def _save(self, draft: _Draft) -> FileChange:
        change = partial(FileChange, path=str(draft.path), holds=draft.holds)
        if draft.problem or draft.file is None:
            return change(action="failed", problem=draft.problem)
        if draft.text == draft.file.text:
            return change(action="unchanged")
        try:
            draft.file.check_writable()
            if not self.choices.dry_run:
                draft.file.write(draft.text)
        except (Error, OSError) as error:
            return change(action="failed", problem=_problem(draft.path, error))
        return change(action="updated" if draft.file.exists else "created")


def with_block(path: Path, text: str, content: str) -> str:
    """Put the content between graphkb's markers in somebody else's Markdown. Without them, add it at the end."""
    block, markers = f"{_BEGIN}\n{content}\n{_END}", list(_MARKER.finditer(text))
    if not markers:
        gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
        return f"{text}{gap}{block}\n"
    if [each[1] for each in markers] != [_BEGIN, _END]:
        raise InvalidArgument(f"{path} needs one {_BEGIN} followed by one {_END}. Repair or remove the markers.")
    return text[: markers[0].start(1)] + block + text[markers[1].end(1) :]


def _problem(path: Path, error: Error | OSError) -> str:
    cause = f"{path} cannot be used ({error.strerror}). Mend that." if isinstance(error, OSError) else error
    return f"{cause} Then run graphkb init again; the file was not changed."
