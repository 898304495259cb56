"""Shared by the tests of layered memories."""

import re
from pathlib import Path


def card(title, what, **fields):
    return "\n".join([f"### {title}", *(f"- **{name}**: {value}" for name, value in {"what": what, **fields}.items())])


def configure(yaml, project=""):
    folder = Path.home() / ".memorykit" / project
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "memorykit.yaml").write_text(yaml, encoding="utf-8")


def contents(kit, scope="project"):
    layers = kit("list_memories", scope=scope, include_content=True)[scope]
    return [entry for layer in layers.values() for entry in layer["entries"]]


def titles(markdown):
    return re.findall(r"^### (.*)", markdown, re.MULTILINE)
