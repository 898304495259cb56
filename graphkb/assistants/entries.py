"""graphkb's entry among a client's servers. What the user added to it is kept."""

import os
import re
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from graphkb.assistants.client_settings import Table, part
from graphkb.errors import InvalidArgument

NAME = "graphkb"
WORKSPACE = "${workspaceFolder}"
SETTINGS = ("store", "project", "agent")

_AS_MODULE = ["-m", "graphkb"]


def launcher() -> list[str]:
    """Return this installation's command by absolute path, because clients start servers with a trimmed PATH."""
    folders = [sysconfig.get_path("scripts")]
    if Path(sys.argv[0]).stem == NAME:
        folders.append(str(Path(sys.argv[0]).absolute().parent))
    # Not `shutil.which`, which on Windows looks in the working directory first.
    scripts = (Path(folder, NAME + (".exe" if os.name == "nt" else "")) for folder in folders)
    script = next((each for each in scripts if each.is_file() and os.access(each, os.X_OK)), None)
    return [str(script.absolute())] if script else [sys.executable, *_AS_MODULE]


def expanded(value: str, folder: Path) -> str:
    """Fill in the client's own variables, or spell them as graphkb's settings do."""
    return value.replace("${env:", "${").replace("${userHome}", str(Path.home())).replace(WORKSPACE, str(folder))


@dataclass(frozen=True)
class ServerEntry:
    fields: Table

    @classmethod
    def within(cls, settings: Table, key: str) -> "ServerEntry":
        """Find or add the entry in a client's settings. Changing it changes them."""
        entry = cls(part(part(settings, key, dict), NAME, dict))
        args, env = entry.fields.get("args") or [], entry.fields.get("env") or {}
        if not (isinstance(args, list) and all(isinstance(each, str) for each in args) and isinstance(env, dict)):
            raise InvalidArgument(f"{NAME} needs a list of strings as args and an object as env. Repair it.")
        return entry

    @property
    def args(self) -> list[str]:
        return self.fields.get("args") or []

    @property
    def env(self) -> dict[str, Any]:
        return self.fields.get("env") or {}

    def is_direct(self) -> bool:
        """Tell whether it starts graphkb itself. Behind a URL or Docker, say, the store may be out of reach."""
        if not (command := self.fields.get("command")):
            return not self.fields.keys() & {"url", "httpUrl", "serverUrl"}
        return PureWindowsPath(str(command)).stem == NAME or self.args[:2] == _AS_MODULE

    def stands_in(self) -> bool:
        """Tell whether it serves another server's profile, which has its own default store and project."""
        return bool(re.search(r"--profile[= ](?!native( |$))", " ".join(self.args)))

    def get(self, setting: str) -> str | None:
        if (at := self._position(setting)) is not None:
            return self.args[at].removeprefix(f"--{setting}=")
        return str(self.env.get(_variable(setting)) or "").strip() or None

    def set(self, setting: str, value: str) -> None:
        """Write a setting, in the place and the spelling that the entry uses already."""
        if (at := self._position(setting)) is not None:
            self.args[at] = f"--{setting}={value}" if self.args[at].startswith(f"--{setting}=") else value
        elif _variable(setting) in self.env:
            self.env[_variable(setting)] = value
        else:
            self.args.extend([f"--{setting}", value])

    def start_with(self, command: list[str]) -> None:
        own = self.args[2:] if self.args[:2] == _AS_MODULE else self.args
        self.fields["command"] = command[0]
        self.fields["args"] = [*command[1:], *([] if "serve" in own else ["serve"]), *own]

    def export_to(self, vault: Path) -> None:
        part(self.fields, "env", dict).update(OBSIDIAN_AUTO_EXPORT="true", OBSIDIAN_VAULT_PATH=str(vault))

    def vault(self) -> str | None:
        return self.env.get("OBSIDIAN_VAULT_PATH") if self.env.get("OBSIDIAN_AUTO_EXPORT") == "true" else None

    def _position(self, setting: str) -> int | None:
        """Find the argument that holds the setting's value. The last one counts."""
        for at in reversed(range(len(self.args))):
            if self.args[at].startswith(f"--{setting}=") or (at and self.args[at - 1] == f"--{setting}"):
                return at
        return None


def _variable(setting: str) -> str:
    return f"GRAPHKB_{setting.upper()}"
