"""The start-of-work hook: its command, its place in a client's settings, and what it reads and prints."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress

from graphkb.assistants.client_settings import Table, part, tables
from graphkb.assistants.clients import HookFormat

_OURS = re.compile(r"graphkb\S* hook overview\b")


def command(launcher: list[str], client: str, settings: Mapping[str, str]) -> str:
    """Spell the hook's command line, which clients pass to a shell."""
    words = [*launcher, "hook", "overview", "--client", client]
    words += [word for name, value in settings.items() for word in (f"--{name}", value)]
    return for_windows(words) if os.name == "nt" else shlex.join(words)


def for_windows(words: list[str]) -> str:
    """Join the words for Bash, PowerShell or cmd. All three take forward slashes and double quotes."""
    slashed = (word.replace("\\", "/").replace('"', '\\"') for word in words)
    return " ".join(word if re.fullmatch(r"[\w./:-]+", word) else f'"{word}"' for word in slashed)


def put(settings: Table, form: HookFormat, line: str, *, replace: bool) -> None:
    """Add the hook. Of one that is there only the command is replaced, so that its matcher and timeout stay."""
    settings.update(form.file_fields | settings)
    listed = part(part(settings, "hooks", dict), form.start_event, list)
    nested = (hook for each in tables(listed) for hook in tables(each.get("hooks")))
    ours = [hook for hook in (*tables(listed), *nested) if _OURS.search(str(hook.get("command")))]
    if not ours:
        new = form.own_fields | {"command": line}
        listed.append({"hooks": [new]} if form.is_grouped else new)
    elif replace:
        for each in ours:
            each["command"] = line


def reply(form: HookFormat, context: str) -> str:
    """Write the hook's output, in ASCII, since PowerShell reads it in the console's code page."""
    usual = {"hookSpecificOutput": {"hookEventName": form.start_event, "additionalContext": context}}
    return json.dumps({form.context_field: context} if form.context_field else usual)


def workspace_folder(event: bytes) -> str | None:
    """Find what ${workspaceFolder} stands for, in the event that the client sends to a hook."""
    with suppress(ValueError, LookupError, AttributeError, TypeError):
        fields = json.loads(event)
        folder = fields["workspace_roots"][0] if fields.get("workspace_roots") else fields["cwd"]
        if isinstance(folder, str) and os.path.isdir(folder):
            return folder
    return None
