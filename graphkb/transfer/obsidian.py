"""Entities and relations as an Obsidian vault: notes, Dataview notes and a canvas."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, get_args

from graphkb.errors import InvalidArgument, quote
from graphkb.files import escaping, file_names
from graphkb.files.front_matter import quoted
from graphkb.model import times
from graphkb.operations import entity_lists
from graphkb.operations.entity_lists import Entity, EntityGraph, Relation
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.transfer import folders, unrecorded

Style = Literal["markdown", "dataview", "canvas", "all"]
STYLES = get_args(Style)

_INDEX = "Knowledge Graph Index"
_DASHBOARD = "Business Intelligence"
_CANVAS = "Entity Network.canvas"
_PLACES = {  # where an export in each style removes its files once they are obsolete
    "markdown": ("Entities/", _INDEX),
    "dataview": ("Insights/", _DASHBOARD),
    "canvas": (_CANVAS,),
    "all": ("Entities/", _INDEX, "Analytics/", "Visual/"),
}
_TAG = "memory-entity"
_COLUMNS = 'entity_type AS "Type", observation_count AS "Observations"'
_COLOURS = {
    "person": "#4CAF50",
    "organization": "#2196F3",
    "drive_folder": "#FF9800",
    "kpi_process": "#9C27B0",
    "test": "#607D8B",
}
_MARKUP = re.compile(
    r"(?P<code>`[^`\n]+`)|(?P<markup>!?\[\[(?P<name>[^\[\]\n]+)\]\]|\[\[|%%|```|~~~)|" + escaping.HAZARD
)


class Exported(Result):
    path: str
    style: str
    entities: int
    relations: int
    files: int
    time: str
    removed: int = 0  # files of an earlier export
    notes: list[str] = []


def export(workspace: Workspace, folder: folders.Folder, style: str, *, index: bool = True) -> Exported:
    if style not in STYLES:
        raise InvalidArgument(f"The style {quote(style)} is not known. Give one of {', '.join(STYLES)}.")
    view = workspace.read()
    graph, time = entity_lists.whole(view, dangling=True), times.iso(view.now, "milliseconds")
    files, shapes = dict(_files(graph, style, index=index, time=time)), unrecorded.shapes_of(__file__)
    # Several projects, and the styles of one, may share a vault.
    notes = folders.Export(f"obsidian {view.caller.project}", files, shapes, covers=_PLACES[style])
    done = folders.mirror(workspace, folder, notes)
    return Exported(
        path=str(done.root),
        style=style,
        entities=len(graph.entities),
        relations=len(graph.relations),
        files=done.written,
        time=time,
        removed=done.removed,
        notes=done.notes,
    )


def _files(graph: EntityGraph, style: str, *, index: bool, time: str) -> Iterator[tuple[str, str]]:
    """Yield each file's path inside the vault, and its content."""
    vault = _Vault(graph)
    analytics, visual = ("Analytics/", "Visual/") if style == "all" else ("", "")
    if style in ("markdown", "all"):
        yield from ((f"Entities/{vault.stems[each.id]}.md", vault.note(each, time[:10])) for each in graph.entities)
        if index:
            yield f"{_INDEX}.md", vault.index(time)
    if style in ("dataview", "all"):
        yield from ((f"{analytics}Insights/{vault.stems[each.id]}.md", vault.insight(each)) for each in graph.entities)
        if index:
            yield f"{analytics}{_DASHBOARD}.md", _dashboard()
    if style in ("canvas", "all"):
        yield f"{visual}{_CANVAS}", vault.canvas()


class _Vault:
    def __init__(self, graph: EntityGraph) -> None:
        self.graph = graph
        places = file_names.Places(reserved=(_INDEX, _DASHBOARD))
        self.stems = {each.id: places.take((), each.name, "", each.id) for each in graph.entities}
        self._by_name = {each.name: each.id for each in reversed(graph.entities)}
        self._touching: defaultdict[str, list[Relation]] = defaultdict(list)
        for relation in graph.relations:
            for end in {relation.source_id, relation.target_id}:
                self._touching[end].append(relation)

    def note(self, entity: Entity, date: str) -> str:
        related = [
            f"- **{self._line(each.type)}** → {self._link(each.target_id, each.target)}"
            if each.source_id == entity.id
            else f"- **{self._line(each.type)}** ← {self._link(each.source_id, each.source)}"
            for each in self._touching[entity.id]
        ]
        return _page(
            f"# {self._line(entity.name)}",
            f"**Type:** {self._line(entity.type)}\n**Created:** {date}",
            "## Observations",
            "\n".join(self._item("- ", text) for text in entity.observations),
            *(["## Relationships", "\n".join(related)] if related else []),
            "---\nTags: " + " ".join(f"#{tag}" for tag in _tags(entity)),
        )

    def index(self, time: str) -> str:
        entities, relations = self.graph
        by_type: defaultdict[str, list[str]] = defaultdict(list)
        for entity in entities:
            by_type[entity.type].append(f"- {self._link(entity.id, entity.name)}")
        related = [
            f"- {self._link(source_id, source)} **{self._line(kind)}** {self._link(target_id, target)}"
            for source, target, kind, source_id, target_id in relations
        ]
        statistics = {"Total Entities": len(entities), "Total Relations": len(relations), "Last Updated": time}
        return _page(
            f"# {_INDEX}",
            "*Exported from graphkb*",
            "## Statistics",
            "\n".join(f"- **{name}:** {value}" for name, value in statistics.items()),
            "## Entities by Type",
            *(f"### {self._line(kind)} ({len(links)})\n\n" + "\n".join(links) for kind, links in by_type.items()),
            *(["## Relationships", "\n".join(related)] if related else []),
        )

    def insight(self, entity: Entity) -> str:
        front_matter = (
            f"---\nentity_name: {quoted(entity.name)}\nentity_type: {quoted(entity.type)}\n"
            f"observation_count: {len(entity.observations)}\ntags: [{', '.join(map(quoted, _tags(entity)))}]\n---"
        )
        return f"{front_matter}\n\n" + _page(
            f"# {self._line(entity.name)}",
            "## Overview",
            f"**Entity Type:** `{' '.join(entity.type.replace('`', ' ').split()) or ' '}`",
            "## Observations",
            "\n".join(self._item(f"{number}. ", text) for number, text in enumerate(entity.observations, 1)),
            "## Related Entities",
            _dataview(_COLUMNS, "WHERE file.path != this.file.path"),
        )

    def canvas(self) -> str:
        entities, relations = self.graph
        card_ids = {
            each.id: each.name if each.name and self._by_name[each.name] == each.id else each.id for each in entities
        }
        cards = [
            {
                "id": card_ids[entity.id],
                "type": "text",
                "text": self._card(entity),
                "x": number % 4 * 300,
                "y": number // 4 * 200,
                "width": 250,
                "height": 150,
                "color": _COLOURS.get(entity.type, "#757575"),
            }
            for number, entity in enumerate(entities)
        ]
        edges, taken = [], set(card_ids.values())
        for number, each in enumerate(relations):
            if each.source_id in card_ids and each.target_id in card_ids:
                source, target = card_ids[each.source_id], card_ids[each.target_id]
                edge_id = f"{source}-{target}"
                while edge_id in taken:
                    edge_id += f"-{number}"
                taken.add(edge_id)
                edges.append({"id": edge_id, "fromNode": source, "toNode": target, "label": each.type})
        return json.dumps({"nodes": cards, "edges": edges}, indent=2, ensure_ascii=False) + "\n"

    def _card(self, entity: Entity) -> str:
        shown = [self._line(text if len(text) <= 50 else text[:47] + "...") for text in entity.observations[:3]]
        more = [f"... and {len(entity.observations) - 3} more"] if len(entity.observations) > 3 else []
        head = f"**{self._line(entity.name)}**\n*{self._line(entity.type)}*"
        return _page(head, "\n".join([*(f"• {text}" for text in shown), *more])).removesuffix("\n")

    def _link(self, entity_id: str, name: str) -> str:
        """Link to an entity's note. A relation's missing end has none, so it is plain text."""
        if entity_id not in self.stems:
            return self._line(name)
        stem, shown = self.stems[entity_id], " ".join(re.sub(r"[\[\]|<`]", " ", name).split())
        return f"[[{stem}]]" if shown in (stem, "") else f"[[{stem}|{shown}]]"

    def _item(self, bullet: str, text: str) -> str:
        return bullet + ("\n" + " " * len(bullet)).join(self._text(text, links=True).splitlines())

    def _line(self, text: str) -> str:
        return self._text(" ".join(text.split()), links=False)

    def _text(self, text: str, *, links: bool) -> str:
        """Escape what Obsidian would hide, run or follow to nowhere. A link to an exported entity stays."""

        def escaped(found: re.Match[str]) -> str:
            if links and found["name"] in self._by_name:
                return self._link(self._by_name[found["name"]], found["name"])
            if found["markup"]:
                return re.sub(r"[\\\[<%`~&]", r"\\\g<0>", found[0])
            return found["code"] or escaping.escaped(found)

        return _MARKUP.sub(escaped, text)


def _dashboard() -> str:
    return _page(
        f"# {_DASHBOARD}",
        "## Entities by type",
        _dataview('length(rows) AS "Count"', "GROUP BY entity_type"),
        "## Most observed",
        _dataview(_COLUMNS, "SORT observation_count DESC\nLIMIT 10"),
        "## Newest",
        _dataview('entity_type AS "Type", file.ctime AS "Created"', "SORT file.ctime DESC\nLIMIT 5"),
    )


def _dataview(columns: str, rest: str) -> str:
    return f"```dataview\nTABLE {columns}\nFROM #{_TAG}\nWHERE entity_name\n{rest}\n```"


def _tags(entity: Entity) -> list[str]:
    return [*filter(None, [re.sub(r"[\s\[\]<>`#%]+", "-", entity.type.strip())]), _TAG]


def _page(*blocks: str) -> str:
    return escaping.without_html("\n\n".join(filter(None, blocks)) + "\n")
