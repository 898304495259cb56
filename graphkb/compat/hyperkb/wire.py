"""How HyperKB takes arguments and words its replies."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from graphkb import config
from graphkb.errors import Error, InvalidArgument, quote
from graphkb.files import text
from graphkb.model import times
from graphkb.model.access import DEFAULT_AGENT
from graphkb.model.limits import ITEMS, LABEL_CHARACTERS, QUERY_CHARACTERS
from graphkb.model.topics import LAST_EPOCH
from graphkb.operations.arguments import as_list
from graphkb.operations.declare import Declaration
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json, Reply, Tool, Tools, UnknownTool
from graphkb.store.bucket.log import PROTOCOL
from graphkb.sync import status
from graphkb.sync.exchange import Blocked
from graphkb.sync.status import BucketStatus
from graphkb.text import dates
from graphkb.text.phrasing import abridged
from graphkb.topics.model import Entry
from graphkb.topics.read import Selection
from graphkb.topics.settings import TopicSettings
from graphkb.version import __version__

PREVIEW = 150
_OUTPUT = {"type": "object", "properties": {"result": {"type": "string"}}, "required": ["result"]}

_COMMANDS = {
    "upgrade_required": "pip install --upgrade <the path or git URL that graphkb was installed from>",
    "store_upgrade_required": "graphkb sync upgrade-protocol",
    "protocol_unverified": "graphkb sync status",
}
_DURATION = re.compile(r"([0-9]{1,9})([smhdw]?)")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:T[0-9]{2}:[0-9]{2}:[0-9]{2}Z?)?")


class SchemaViolation(InvalidArgument):
    """The one kind of failure that HyperKB marks as a tool error."""


class Checked(Declaration):
    described = {
        "after": "An epoch, an age such as 30m, 4h, 7d or 2w, or a UTC date or time",
        "before": "As after",
        "domain": "Only topics under this dotted name",
        "key": "Any unique string; a retry with the same key stores nothing twice",
    }

    def check(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        try:
            return super().check(arguments)
        except InvalidArgument as error:
            raise SchemaViolation(str(error)) from None


def clamped(least: int, most: int) -> AfterValidator:
    return AfterValidator(lambda value: max(least, min(value, most)))


def _spelt(value: Any) -> Any:
    """Spell out a number or a list, as some clients parse a string that looks like JSON before they send it."""
    return json.dumps(value) if isinstance(value, int | list) and not isinstance(value, bool) else value


Text = Annotated[str, AfterValidator(text.mended)]
Line = Annotated[str, Field(max_length=QUERY_CHARACTERS), AfterValidator(text.mended), AfterValidator(str.strip)]
Spelt = Annotated[Line, BeforeValidator(_spelt)]
JsonText = Annotated[Text, BeforeValidator(_spelt)]
Key = Annotated[Line, Field(max_length=LABEL_CHARACTERS)]
File = Annotated[Line, AfterValidator(lambda name: name.removesuffix(".md"))]
Lines = Annotated[list[Line], BeforeValidator(as_list), Field(max_length=ITEMS)]
Files = Annotated[list[File], BeforeValidator(as_list), Field(max_length=ITEMS)]
Epoch = Annotated[int, clamped(0, LAST_EPOCH)]
Top = Annotated[int, clamped(1, 500)]
Offset = Annotated[int, clamped(0, 1_000_000)]


class _Noticing(Tools):
    """While syncing is blocked, every reply says so."""

    def append(self, tool: Tool) -> None:
        def call(workspace: Workspace, arguments: Mapping[str, Any]) -> Reply:
            try:
                given = tool.call(workspace, arguments)
            except Blocked as error:
                found = error.bucket
                found = replace(found, status="protocol_unverified") if found.status == "offline" else found
                notice = protocol(found)
                return Reply(json.dumps(notice | {"_protocol": notice}, ensure_ascii=False), is_error=True)
            except Error as error:
                given = failure(error)
            if given.is_error or not (more := blocked(workspace)):
                return given
            value = json.loads(given.text)
            if isinstance(value, dict) and "tokens_budget" in value:  # it has counted its own
                return given
            return reply(({"result": value} if isinstance(value, list) else value) | more)

        super().append(replace(tool, call=call, output_schema=_OUTPUT))


def tools() -> Tools:
    return _Noticing(reply, Checked)


def blocked(workspace: Workspace) -> Json:
    return {"_protocol": protocol(found)} if (found := status.last_known(workspace)).is_blocked else {}


def protocol(found: BucketStatus) -> Json:
    if not found.is_blocked:
        return {"status": found.status, "blocked": False}
    notice = {
        "status": found.status,
        "blocked": True,
        "scope": "remote_sync",
        "local_operations_allowed": True,
        "remote_sync_blocked": True,
        "message": found.message,
        "client_protocol_version": PROTOCOL,
    }
    if found.status == "offline":
        return notice
    return notice | {
        "remote_protocol_version": found.remote_protocol,
        "client_version": __version__,
        "upgrade_command": _COMMANDS[found.status],
        "retryable": found.status == "protocol_unverified",
    }


def reply(value: Json | list[Json] | str) -> Reply:
    """Wrap a value as a reply. A string is JSON already."""
    written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return Reply(written, {"result": written})


def failure(error: Error) -> Reply:
    if isinstance(error, SchemaViolation | UnknownTool):
        return Reply(str(error), is_error=True)
    return reply({"status": "error", "message": str(error)})


def signing(workspace: Workspace) -> Workspace:
    """Return the workspace with the author that new entries get."""
    own = workspace.caller.author if workspace.caller.author != DEFAULT_AGENT else "unknown"
    source = config.setting("HKB_SOURCE") or TopicSettings.read(workspace.store.path).default_source or own
    return workspace.as_(author=config.label("author", source))


def require(action: str, **given: object) -> None:
    if missing := [name for name, value in given.items() if not value]:
        raise InvalidArgument(f"{action} needs {' and '.join(missing)}.")


def selection(domain: str = "", after: str = "", before: str = "", **more: Any) -> Selection:
    return Selection(domain.removesuffix("."), after=_epoch("after", after), before=_epoch("before", before), **more)


def anchored(workspace: Workspace) -> dict[str, float]:
    """Return the topics that this client's anchors have found, each with its best score. Its searches favour them."""
    scores = (each for found in workspace.caller.session.get("anchors", {}).values() for each in found.items())
    return dict(sorted(scores, key=lambda each: each[1]))


def seconds(name: str, value: str) -> int:
    if not (found := _DURATION.fullmatch(value.lower())):
        raise InvalidArgument(f"{name}: {quote(value)} is not a duration. Give seconds, or one such as 30m, 4h or 7d.")
    return dates.seconds(int(found[1]), found[2] or "s")


def shown(entry: Entry, names: str) -> Json:
    """Return these fields of an entry, under HyperKB's names."""
    renamed = {"file": entry.topic, "file_name": entry.topic, "content": entry.text}
    renamed["preview"] = abridged(entry.text, PREVIEW)
    return {name: renamed[name] if name in renamed else getattr(entry, name) for name in names.split()}


def grouped(pairs: Iterable[tuple[str, Json]]) -> dict[str, list[Json]]:
    groups: dict[str, list[Json]] = {}
    for name, item in pairs:
        groups.setdefault(name, []).append(item)
    return groups


def _epoch(name: str, value: str) -> int | None:
    if not value:
        return None
    if re.fullmatch("[0-9]{9,30}", value):
        return min(int(value), LAST_EPOCH)
    if (found := _DURATION.fullmatch(value.lower())) and found[2] not in ("", "s"):
        return max(times.now() // times.SECOND - seconds(name, value), 0)
    if _DATE.fullmatch(value) and (moment := dates.iso_time(value)) is not None:
        return moment // times.SECOND
    raise InvalidArgument(
        f"{name}: {quote(value)} is not a time. Give an epoch, an age such as 4h or 7d, "
        "or a UTC time such as 2026-03-04 or 2026-03-04T10:00:00Z."
    )
