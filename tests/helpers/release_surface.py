"""Reads what graphkb offers, and compares it with `releases/surface.txt`. Run it to record additions there.

A Python name, result field, flag or dashboard route is recorded once the user docs show it, and not before.
"""

import ast
import dataclasses
import inspect
import json
import os
import pkgutil
import re
import subprocess
import sys
import tempfile
import typing
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from unittest import mock

import click
from pydantic import BaseModel
from support import COMMAND, RawServer

import graphkb
from graphkb import config
from graphkb.cli.main import cli
from graphkb.operations.declare import Operation
from graphkb.operations.results import Result
from graphkb.server import service
from graphkb.topics.settings import TopicSettings

ROOT = Path(__file__).parents[2]
FILE = ROOT / "tests" / "releases" / "surface.txt"
HEAD = """\
# What graphkb promises. Nothing here may go, be renamed or become required, unless CHANGELOG.md names it.
# To record an addition: python tests/helpers/release_surface.py
# `name!` is required, `2.name` may be given second by position, and `name=value` is a type or choice that it takes.
"""
SHOWN_FOR_ALL = ("--store", "--project", "--agent", "--json", "--help", "Exception")  # commands, or errors


def offered():
    """Each subject, such as a tool, with its words, such as the tool's arguments."""
    with graphkb.example() as kb:
        parts = (_python(kb), _cypher(kb), _commands(cli, "graphkb"), _settings(kb), _tools(), _http(), _dashboard())
        return {subject: list(words) for part in parts for subject, words in part}


def promised(surface, before):
    """The part of what is offered that the user docs show, or that has been recorded `before`."""
    kept = {}
    for subject, words in surface.items():
        if not subject.startswith(("python", "command", "dashboard")):
            kept[subject] = words  # tools, settings and the schema, which describe themselves
        elif (shown := _shown_with(subject)) or subject in before:
            known = set(before.get(subject, ()))
            kept[subject] = [word for word in words if word in known or _is_shown(word, shown)]
    return kept


def _shown_with(subject):
    """Every name on the pages that show this subject: its method or command, and each field on the way to it."""
    kind, _, rest = subject.partition(" ")
    if kind == "dashboard":
        method, path = rest.split()
        path = re.sub(r"\{[^}]*\}", r":\\w+", path)
        pages = [page for page in _pages() if re.search(rf"`{method} (\S+ `)?{path}`", page)]
    else:
        own = _names(f"`{rest}`") - {"graphkb", "kb", "past", "result", "gives", "is", "caught", "as"}
        pages = [page for page in _pages() if own <= _names(page)]
    return {name for page in pages for name in _names(page)}


def _is_shown(word, names):
    """What is required or has no name cannot be left out of a call, so it goes with its subject."""
    if word.endswith("!") or word.startswith("argument") or word in SHOWN_FOR_ALL:
        return True
    return _names(f"`{re.sub(r'^[0-9]+[.]', '', word)}`") <= names


@cache
def _names(text):
    """The names in a text's code and headings, with `max-tokens` spelt as `max_tokens`."""
    code = " ".join(re.findall(r"```.*?```|`[^`]+`|^#+ [^\n]*", text, re.DOTALL | re.MULTILINE))
    return frozenset(name.replace("-", "_") for name in re.findall(r"\w+(?:-\w+)*", code))


@cache
def _pages():
    pages = [ROOT / "README.md", *(page for page in (ROOT / "docs").rglob("*.md") if "internals" not in page.parts)]
    return [page.read_text(encoding="utf-8") for page in pages]


def recorded():
    lines = (line.partition(" |") for line in FILE.read_text(encoding="utf-8").splitlines() if line[0] != "#")
    return {subject: words.split() for subject, _, words in lines}


def text_of(surface):
    return HEAD + "".join(f"{' '.join([subject, '|', *words])}\n" for subject, words in sorted(surface.items()))


def breaks(before, after, changelog=""):
    """What would fail for somebody who relies on `before`, and is not announced in a changelog."""
    found = []
    for subject, words in before.items():
        if subject not in after:
            found += [] if _is_named(changelog, subject) else [f"{subject} is gone"]
            continue
        lost = _abilities(words) - _abilities(after[subject])
        demanded = _required(after[subject]) - _required(words)
        found += [f"{subject} has lost {word}" for word in sorted(lost) if not _is_named(changelog, subject, word)]
        found += [
            f"{subject} now requires {word}" for word in sorted(demanded) if not _is_named(changelog, subject, word)
        ]
    return found


def unreleased_changes():
    return re.split(r"^## ", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), flags=re.MULTILINE)[1]


def _is_named(changelog, subject, word=""):
    """Whether one entry under a heading "Removed" has the subject's own name, and the word, as code."""
    removed = "".join(re.findall(r"^### Removed\n(.*?)(?=^#|\Z)", changelog, re.MULTILINE | re.DOTALL))
    own = [each for each in subject.split() if each != "gives"][-1]
    wanted = {re.sub(r"^.*\.|\(\)$", "", own), *([_name(word)] if word else [])}
    spans = (" ".join(re.findall(r"`([^`]+)`", entry)) for entry in removed.split("\n- "))
    return any(wanted <= set(re.split(r"[\s.(),=]+", each)) for each in spans)


def additions(before, after):
    return [subject for subject, words in after.items() if subject not in before or set(words) != set(before[subject])]


def _abilities(words):
    return {form for word in words for form in (word.rstrip("!"), _name(word))}


def _required(words):
    return {_name(word) for word in words if word.endswith("!")}


def _name(word):
    return re.sub(r"^\d+\.|(=.*)?!?$", "", word)


def _word(name, required=False, position=None):
    return f"{f'{position}.' if position else ''}{name}{'!' if required else ''}"


def _python(kb):
    yield "python graphkb", graphkb.__all__
    for name in graphkb.__all__:
        value = getattr(graphkb, name)
        if inspect.isfunction(value):
            yield f"python graphkb.{name}()", _parameters(value)
        elif inspect.isclass(value) and issubclass(value, Exception):
            yield f"python graphkb.{name} is caught as", [each.__name__ for each in value.__mro__[1:-2]]
    for subject, cls in (("kb", type(kb)), ("kb.topics", type(kb.topics)), ("past", graphkb.PastGraph)):
        yield from _members(f"python {subject}", cls, _public(cls))
        for name, method in inspect.getmembers(cls, inspect.isfunction) if subject != "past" else ():
            if name[0] != "_":
                yield from _fields(f"python {subject}.{name}() gives", _returned(method))
    yield from _members("python result", Result, _public(Result, BaseModel))
    yield from _fields("command graphkb doctor gives", _returned(graphkb.doctor))
    yield from _fields("command graphkb restore gives", _returned(graphkb.restore))


def _public(cls, base=object):
    return [name for name in dir(cls) if name[0] != "_" and not hasattr(base, name)]


def _members(subject, cls, names):
    yield subject, (names := list(dict.fromkeys(names)))
    for name in names:
        if inspect.isfunction(method := getattr(cls, name, None)):
            common = Operation.common if hasattr(method, "operation") else ()
            yield f"{subject}.{name}()", [*_parameters(method, skip=1), *common]


def _fields(subject, annotation, above=()):
    """By the way to them, since the names of the result classes are not exported."""
    for inner in typing.get_args(annotation):
        yield from _fields(subject, inner, above)
    if not (inspect.isclass(annotation) and _field_types(annotation)) or annotation in above:
        return
    own = _public(annotation, Result if issubclass(annotation, Result) else tuple)
    yield from _members(subject, annotation, [*_field_types(annotation), *own])
    for name, kind in _field_types(annotation).items():
        yield from _fields(f"{subject} .{name}", kind, (*above, annotation))


def _field_types(cls):
    if issubclass(cls, BaseModel):
        return {name: field.annotation for name, field in cls.model_fields.items()}
    return typing.get_type_hints(cls) if dataclasses.is_dataclass(cls) or hasattr(cls, "_fields") else {}


def _returned(function):
    annotation = inspect.signature(function).return_annotation
    return None if isinstance(annotation, str) else annotation  # another library's type, imported on first use


def _parameters(function, skip=0):
    for position, each in enumerate(list(inspect.signature(function).parameters.values())[skip:], 1):
        yield _word(each.name, each.default is each.empty, each.kind is not each.KEYWORD_ONLY and position)


def _cypher(kb):
    for query in kb.queries().queries:
        yield f"cypher query {query.name}", [_word(each, True) for each in sorted(query.parameters)]
    for label in ("Memory", "Document", "Source", "Entity"):
        columns = kb.cypher(f"MATCH (n:{label}) RETURN n.* LIMIT 1").columns
        yield f"cypher node {label}", [each.removeprefix("n.") for each in columns]
    for label in ("LINK", "ABOUT"):
        columns = kb.cypher(f"MATCH ()-[n:{label}]->() RETURN n.* LIMIT 1").columns
        yield f"cypher edge {label}", [each.removeprefix("n.") for each in columns]


def _commands(command, path):
    words, position, context = [], 0, click.Context(command)
    for each in command.get_params(context):
        is_argument = isinstance(each, click.Argument)
        position += is_argument
        for name in [f"argument{position}"] if is_argument else [*each.opts, *each.secondary_opts]:
            words += [_word(name, each.required), *(f"{name}={it}" for it in getattr(each.type, "choices", ()))]
    yield f"command {path}", words
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _commands(command.get_command(context, name), f"{path} {name}")


def _settings(kb):
    trees = (ast.parse(file.read_bytes()) for file in (ROOT / "graphkb").rglob("*.py"))
    named = {node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    with mock.patch.object(config, "setting", wraps=config.setting) as setting:  # for names that are put together
        stored = TopicSettings.read(kb.path)
    composed = {call.args[0] for call in setting.call_args_list}
    for name in composed | (named & set(re.findall(r"\b[A-Z]+(?:_[A-Z]+)+\b", "".join([*_pages(), *recorded()])))):
        yield f"variable {name}", []
    yield "stored settings", stored.model_dump()


def _tools():
    def listed(profile):
        with tempfile.TemporaryDirectory() as store, RawServer("--profile", profile, "--store", store) as server:
            return [
                server.request(f"{kind}/list", {}).get("result", {}).get(kind, []) for kind in ("tools", "resources")
            ]

    with ThreadPoolExecutor(2) as pool:
        for profile, (tools, resources) in zip(service.NAMES, pool.map(listed, service.NAMES), strict=True):
            for tool in tools:
                yield from _schema(f"profile {profile} tool {tool['name']}", tool["inputSchema"])
            yield from ((f"profile {profile} resource {each['uri']}", []) for each in resources)
            yield from ((f"profile {profile} alias {it.alias}", []) for it in service.load(profile).tools if it.alias)


def _schema(subject, schema):
    words = []
    for name, each in schema.get("properties", {}).items():
        item = each.get("items", each)
        words.append(_word(f"{name}={each.get('type', 'any')}", name in schema.get("required", ())))
        words += [f"{name}={choice}" for choice in item.get("enum", ()) if choice]
        if "properties" in item:
            yield from _schema(f"{subject} .{name}", item)
    yield subject, words


def _http():
    """A server says where it answers when it is asked for something else."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.addheaders = [("Authorization", "Bearer token")]
    environment = os.environ | {"AGENT_CREDENTIALS": "agent:token"}
    for flag in ("--http", "--sse"):
        with tempfile.TemporaryDirectory() as store:
            arguments = [*COMMAND, "serve", flag, "--port", "0", "--store", store]
            with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, env=environment) as server:
                try:
                    address = re.search(r"http://[^/]+", server.stderr.readline())[0]
                    with direct.open(f"{address}/health") as health:
                        yield f"http {flag} /health gives", json.load(health)
                    direct.open(f"{address}/nothing")
                except urllib.error.HTTPError as refusal:
                    with refusal:
                        yield f"http {flag}", re.findall(r"/\w+", json.load(refusal)["error"])
                finally:
                    server.terminate()


def _dashboard():
    for module in ("dashboard", "compat.kb_server"):
        for route in pkgutil.resolve_name(f"graphkb.{module}.routes:routes"):
            fields = route.declaration.arguments.model_fields
            yield (
                f"dashboard {route.method} {route.path}",
                [_word(name, each.is_required()) for name, each in fields.items()],
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, USERPROFILE=home, GRAPHKB_EMBEDDINGS="off", GRAPHKB_JOURNAL="")
        now = offered()
    if broken := breaks(recorded(), now, unreleased_changes()):
        sys.exit("\n".join(["Nothing was recorded, because this would break what has been released:", *broken]))
    FILE.write_bytes(text_of(promised(now, recorded())).encode())
