"""The readable form of each operation's result."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from graphkb.cli.render.layout import Aside, Heading, counts, indented, joined, lines, section, tags
from graphkb.operations.cypher import Rows
from graphkb.operations.forget import Forgotten
from graphkb.operations.history import History
from graphkb.operations.ingest import Ingested
from graphkb.operations.link import Linked
from graphkb.operations.lint import Findings
from graphkb.operations.open_nodes import Opened, OpenedNodes
from graphkb.operations.overview import Overview
from graphkb.operations.recall import Recalled
from graphkb.operations.remember import Remembered
from graphkb.operations.results import Item, Picture
from graphkb.operations.update import Updated
from graphkb.operations.write_page import WrittenPage
from graphkb.text.phrasing import counted, listing


@lines.register
def _remembered(result: Remembered) -> Iterator[str]:
    outcome = {"stored": "Stored", "duplicate": "Already stored as", "rejected": "Not stored."}[result.status]
    yield f"{outcome} {result.id or result.reason}"
    yield from (f"  may conflict with {each.id}: {each.text}" for each in result.conflicts)
    yield from (f"  similar to {each.id}: {each.text}" for each in result.similar)


@lines.register
def _recalled(result: Recalled) -> Iterator[str]:
    if result.corrected:
        yield Aside("Searched for " + ", ".join(f"{word} instead of {typo}" for typo, word in result.corrected.items()))
    if result.dates:
        yield Aside(f"From {result.dates[0]} to {result.dates[1]}")
    for hit in result.hits:
        within = (
            f", page {hit.page}" if hit.page else f", row {hit.row}" if hit.row else ":" + "-".join(map(str, hit.lines))
        )
        place = (hit.path + within).lstrip(",: ")
        about = f"about {', '.join(hit.about)}" if hit.about else ""
        name = hit.title or hit.type or hit.kind
        yield Heading(joined(hit.id, name, hit.status, hit.date, about, tags(hit.tags), place, _file(hit.file)))
        yield indented(hit.text)
    if result.hits and result.omitted:
        yield Aside(f"{result.omitted} more in project {result.project}.")


@lines.register
def _opened(result: OpenedNodes) -> Iterator[str]:
    for node in result.nodes:
        yield from _node(node)
        yield ""
    if result.missing:
        yield f"Not found: {', '.join(result.missing)}"


def _file(state: str) -> str:
    return f"(file {state})" if state else ""


def _node(node: Opened) -> Iterator[str]:
    yield Heading(joined(node.id, node.name or node.title, node.type or node.kind, node.status, tags(node.tags)))
    expiry = f"expires {node.expires_at}" if node.expires_at else ""
    made = (f"version {node.version}", f"by {node.author}", node.created_at)
    yield Aside(joined(*made, expiry, node.path, _file(node.file)))
    if node.about:
        yield f"About: {', '.join(node.about)}"
    if node.front_matter or node.text:
        yield indented(node.front_matter + node.text)
    yield from section("Memories", (joined(each.id, each.date, each.status, each.text) for each in node.memories))
    arrows = {"out": "→", "in": "←"}
    yield from section("Links", (joined(arrows[each.direction], each.type, each.id, each.title) for each in node.links))
    if node.omitted:
        more = {"--offset": node.next_offset, "--text-offset": node.next_text_offset}
        yield Aside(joined(f"Left out: {counts(node.omitted)}.", *(f"{flag} {at}" for flag, at in more.items() if at)))


@lines.register
def _overview(result: Overview) -> Iterator[str]:
    yield f"Project {result.project}: {counts(result.counts)}"
    yield from section("Indexes", map(_item, result.indexes))
    yield from section("Hubs", map(_item, result.hubs))
    yield from section("Recent", map(_item, result.recent))
    yield from section("Open tasks", map(_item, result.open_tasks))
    waiting = (
        joined(_item(each), f"waits for {listing(each.waits_for)}" if each.waits_for else "") for each in result.blocked
    )
    yield from section("Blocked", waiting)


@lines.register
def _updated(result: Updated | WrittenPage) -> Iterator[str]:
    yield f"{result.id} is at version {result.version}"


@lines.register
def _forgotten(result: Forgotten) -> Iterator[str]:
    yield f"Forgot {', '.join(result.forgotten) or 'nothing'}"
    if result.memories_retired:
        yield f"Memories that went with them: {result.memories_retired}"
    if result.missing:
        yield f"Not found: {', '.join(result.missing)}"
    if result.omitted:
        yield Aside(f"Not listed: {counts(result.omitted)}")


@lines.register
def _linked(result: Linked) -> Iterator[str]:
    yield f"{result.id} {result.status}: {result.source} {result.type} {result.target}"


@lines.register
def _history(result: History) -> Iterator[str]:
    yield from (f"Replaces {each.id} of {each.time}: {each.text}" for each in result.replaces)
    for each in result.versions:
        state = "" if each.state == "live" else f"({each.state})"
        yield Heading(
            joined(f"version {each.version}", each.time, f"{each.action} by {each.author}", state, each.reason)
        )
        yield indented(joined(each.text, each.status and f"[{each.status}]", tags(each.tags)))
    if successor := result.replaced_by:
        yield f"Replaced by {successor.id} of {successor.time}: {successor.text}"


@lines.register
def _ingested(result: Ingested) -> Iterator[str]:
    done = {name: getattr(result, name) for name in ("added", "updated", "unchanged", "removed")}
    yield f"{counts(done)} in project {result.project}"
    if result.skipped:
        yield f"Skipped: {counts(result.skipped)}"
    yield from map(indented, result.problems)


@lines.register
def _findings(result: Findings) -> Iterator[str]:
    if result.fixed:
        yield f"Fixed: {counts(result.fixed)}"
    yield counts(result.totals)
    found: dict[str, list[tuple[str, str]]] = {
        "Orphans": [(_item(each), each.remedy) for each in result.orphans],
        "Broken links": [
            (
                f"{_place(each.path, each.line) or each.source} → {each.target}: {each.problem}"
                + (f". Did you mean {' or '.join(each.did_you_mean)}?" if each.did_you_mean else ""),
                each.remedy,
            )
            for each in result.broken_links
        ],
        "Stale sources": [(_item(each), each.remedy) for each in result.stale_sources],
        "Changed files": [(f"{each.path}: {each.problem}", each.remedy) for each in result.changed_files],
        "Unlinked mentions": [
            (f"{_place(each.path, each.line) or each.source} → {each.target}  {each.target_title}", each.remedy)
            for each in result.unlinked_mentions
        ],
        "Duplicates": [(f"{', '.join(each.ids)}: {each.text}", each.remedy) for each in result.duplicates],
        "Conflicts": [
            (f"{each.older.id}: {each.older.text}\n{each.newer.id}: {each.newer.text}", each.remedy)
            for each in result.conflicts
        ],
        "Secrets": [(f"{each.id}: {', '.join(each.kinds)} ({each.where})", each.remedy) for each in result.secrets],
    }
    for title, findings in found.items():
        if findings:
            yield Heading(title)
        for remedy, alike in groupby(findings, key=lambda each: each[1]):
            yield from (indented(text) for text, _ in alike)
            yield Aside(f"    {remedy}")
    if result.next_offset:
        yield Aside(f"There are more: pass --offset {result.next_offset}, or raise --max-tokens.")


@lines.register
def _rows(result: Rows) -> Iterator[str]:
    table = [result.columns, *([_cell(value) for value in row] for row in result.model_dump(mode="json")["rows"])]
    widths = [min(max(map(len, column)), 60) for column in zip(*table, strict=True)]
    for number, row in enumerate(table):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        yield line if number else Heading(line)
    if result.omitted:
        yield Aside(f"{result.omitted} more rows.")
    if result.omitted_columns:
        yield Aside(f"{result.omitted_columns} more columns.")


@lines.register
def _picture(result: Picture) -> Iterator[str]:
    yield f"Drew {counted(result.nodes, 'node')} and {counted(result.edges, 'edge')}" + (
        f", leaving out {result.omitted}" if result.omitted else ""
    )
    yield result.path


def _item(item: Item) -> str:
    connections = f"({counted(item.connections, 'connection')})" if item.connections else ""
    return joined(item.id, item.time, item.status, item.title, connections, item.path)


def _place(path: str, line: int | None) -> str:
    return f"{path}:{line}" if line else path


def _cell(value: Any) -> str:
    return " ".join(value.split("\n")) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
