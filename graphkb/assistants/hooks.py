"""The start-of-work hook: how each client lists it, and what each wants it to print."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from graphkb.assistants.client_settings import Table, part

_OURS = re.compile(r"graphkb\S* hook overview\b")


def command(launcher: list[str], client: str, settings: Mapping[str, str]) -> str:
    """Clients pass it to a shell."""
    words = [*launcher, "hook", "overview", "--client", client]
    words += [word for name, value in settings.items() for word in (f"--{name}", value)]
    return for_windows(words) if os.name == "nt" else shlex.join(words)


def for_windows(words: list[str]) -> str:
    """The shell may be Bash, PowerShell or cmd. All three take forward slashes and double quotes."""
    slashed = (word.replace("\\", "/").replace('"', '\\"') for word in words)
    return " ".join(word if re.fullmatch(r"[\w./:-]+", word) else f'"{word}"' for word in slashed)


def put(settings: Table, client: str, line: str, *, replace: bool) -> None:
    """Of a hook that is there, only the command is replaced, so that the user's matcher and timeout stay."""
    if client == "cursor":
        settings.setdefault("version", 1)
    listed = part(part(settings, "hooks", dict), "sessionStart" if client == "cursor" else "SessionStart", list)
    nested = (hook for each in _tables(listed) for hook in _tables(each.get("hooks")))
    ours = [hook for hook in (*_tables(listed), *nested) if _OURS.search(str(hook.get("command")))]
    if not ours:
        hook = {"type": "command", "command": line}
        listed.append({"cursor": {"command": line}, "vscode": hook}.get(client, {"hooks": [hook]}))
    elif replace:
        for each in ours:
            each["command"] = line


def reply(client: str, context: str) -> str:
    """In ASCII, since PowerShell reads a command's output in the console's code page."""
    shared = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": context}}
    return json.dumps({"additional_context": context} if client == "cursor" else shared)


def workspace_folder(event: bytes) -> str | None:
    """What ${workspaceFolder} stands for, from the event that Cursor or VS Code sends to a hook."""
    with suppress(ValueError, LookupError, AttributeError, TypeError):
        fields = json.loads(event)
        folder = fields["workspace_roots"][0] if fields.get("workspace_roots") else fields["cwd"]
        if isinstance(folder, str) and os.path.isdir(folder):
            return folder
    return None


def _tables(items: Any) -> list[Table]:
    return [each for each in items if isinstance(each, dict)] if isinstance(items, list) else []
