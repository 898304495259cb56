"""The assistants' programs, and where each keeps its servers, instructions and hooks."""

import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from graphkb import config
from graphkb.errors import InvalidArgument, quote


@dataclass(frozen=True)
class Files:
    servers: Path
    instructions: Path | None = None
    hooks: Path | None = None

    def all(self) -> list[Path]:
        return [path for path in (self.servers, self.instructions, self.hooks) if path]


@dataclass(frozen=True)
class HookFormat:
    """How a client lists a hook, and what it wants one to print. The defaults are what most of them share."""

    start_event: str = "SessionStart"
    file_fields: Mapping[str, Any] = field(default_factory=dict)  # that its file of hooks must have
    item: Callable[[str], Any] = lambda line: {"hooks": [{"type": "command", "command": line}]}
    output: Callable[[str, str], Any] = lambda event, text: {
        "hookSpecificOutput": {"hookEventName": event, "additionalContext": text}
    }


@dataclass(frozen=True)
class Client:
    name: str
    program: str
    project: Files | None
    user: Files
    signs: tuple[Path, ...]  # of its use, besides its program and its file of servers
    key: str = "mcpServers"
    entry_fields: Mapping[str, str] = field(default_factory=dict)  # that a server's entry must have
    hook: HookFormat = field(default_factory=HookFormat)
    # It fills in ${workspaceFolder}, may start a server in any folder, and names the folder on a hook's input.
    has_workspace: bool = False
    sets_project_dir: bool = False  # its servers get CLAUDE_PROJECT_DIR too. Others may set that for hooks alone
    advice: str = ""

    def files(self, user_wide: bool) -> Files:
        return self.user if user_wide or self.project is None else self.project

    def is_present(self) -> bool:
        signs = (*self.signs, self.user.servers, self.files(False).servers)
        return any(map(os.path.exists, signs)) or bool(shutil.which(self.program))


def known(folder: Path) -> list[Client]:
    """List every client, with its files for the project in this folder."""
    home, apps = Path.home(), user_config_path(roaming=True)
    moved_claude = config.setting("CLAUDE_CONFIG_DIR")
    claude = config.user_path(moved_claude) if moved_claude else home / ".claude"
    codex = config.user_path(config.setting("CODEX_HOME") or home / ".codex")
    copilot, cursor, gemini = home / ".copilot", home / ".cursor", home / ".gemini"

    def here(*names: str) -> Files:
        return Files(*(folder / name for name in names))

    return [
        Client(
            "claude-code",
            "claude",
            here(".mcp.json", "CLAUDE.md", ".claude/settings.json"),
            Files((claude if moved_claude else home) / ".claude.json", claude / "CLAUDE.md", claude / "settings.json"),
            (claude, folder / ".claude", folder / "CLAUDE.md"),
            sets_project_dir=True,
        ),
        Client(
            "claude-desktop",
            "claude-desktop",
            None,
            Files(apps / "Claude/claude_desktop_config.json"),
            (apps / "Claude",),
        ),
        Client(
            "vscode",
            "code",
            here(".vscode/mcp.json", ".github/copilot-instructions.md", ".github/hooks/graphkb.json"),
            Files(
                apps / "Code/User/mcp.json",
                copilot / "instructions/graphkb.instructions.md",
                copilot / "hooks/graphkb.json",
            ),
            (apps / "Code", folder / ".vscode", folder / ".github/copilot-instructions.md"),
            key="servers",
            entry_fields={"type": "stdio"},
            hook=HookFormat(item=lambda line: {"type": "command", "command": line}),
            has_workspace=True,
        ),
        Client(
            "cursor",
            "cursor",
            here(".cursor/mcp.json", "AGENTS.md", ".cursor/hooks.json"),
            Files(cursor / "mcp.json", None, cursor / "hooks.json"),
            (cursor, folder / ".cursor", folder / ".cursorrules"),
            hook=HookFormat(
                start_event="sessionStart",
                file_fields={"version": 1},
                item=lambda line: {"command": line},
                output=lambda _, text: {"additional_context": text},
            ),
            has_workspace=True,
        ),
        Client(
            "codex",
            "codex",
            here(".codex/config.toml", "AGENTS.md", ".codex/hooks.json"),
            Files(codex / "config.toml", codex / "AGENTS.md", codex / "hooks.json"),
            (codex, folder / ".codex"),
            key="mcp_servers",
            advice="Codex ignores a project until you trust it, and a hook until you trust it in /hooks.",
        ),
        Client(
            "gemini",
            "gemini",
            here(".gemini/settings.json", "GEMINI.md", ".gemini/settings.json"),
            Files(gemini / "settings.json", gemini / "GEMINI.md", gemini / "settings.json"),
            (gemini, folder / ".gemini", folder / "GEMINI.md"),
        ),
    ]


NAMES = ("claude-code", "claude-desktop", "vscode", "cursor", "codex", "gemini")

_OTHER_NAMES = {"claude": "claude-code", "copilot": "vscode", "vs-code": "vscode", "gemini-cli": "gemini"}


def named(name: str) -> Client:
    return next(client for client in known(Path()) if client.name == name)


def chosen(folder: Path, given: Iterable[str], user_wide: bool) -> list[Client]:
    """Return the named clients, else those in use, else all. One without project files has to be asked for."""
    names = [name for each in given for part in each.split(",") if (name := "-".join(part.lower().split()))]
    names = [_OTHER_NAMES.get(name, name) for name in names]
    if unknown := [name for name in names if name not in (*NAMES, "all")]:
        raise InvalidArgument(f"There is no client {quote(unknown[0])}. Give all, or any of {', '.join(NAMES)}.")
    clients = known(folder)
    in_scope = [client for client in clients if user_wide or client.project]
    if not names:
        return [client for client in in_scope if client.is_present()] or in_scope
    return [client for client in clients if client.name in names or ("all" in names and client in in_scope)]
