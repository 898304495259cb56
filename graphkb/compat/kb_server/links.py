"""Links between memories, documents and sources, which may be made before their ends and made twice."""

import uuid
from dataclasses import replace
from typing import NamedTuple

from graphkb.compat.kb_server import addresses, read
from graphkb.errors import InvalidArgument, quote
from graphkb.model import ids, times
from graphkb.model.access import Space
from graphkb.model.ids import Kind
from graphkb.model.rows import Link, Node
from graphkb.operations.edit import links
from graphkb.operations.lint import STALE_DAYS
from graphkb.operations.workspace import Workspace
from graphkb.store.view import View


class End(NamedTuple):
    kind: Kind
    address: str
    exists: bool = True  # live, and in the link's project


class Described(NamedTuple):
    address: str
    source: End
    target: End
    relation: str | None
    created_at: int


class Health(NamedTuple):
    """Each list is newest first."""

    lone_memories: list[Node]
    lone_documents: list[str]  # ids
    stale_sources: list[Node]
    broken: list[Described]


def blank(space: Space, address: str, source_id: str, target_id: str, relation: str | None) -> Link:
    link = links.between(space, source_id, target_id, relation or links.DEFAULT_TYPE, address=address)
    return link if relation else replace(link, extra={"untyped": True})


def add(workspace: Workspace, source: End, target: End, relation: str | None) -> Described:
    space = workspace.caller.space
    with workspace.as_(with_global=True).write("link") as transaction:
        ends = [
            found.id
            if (found := addresses.find(transaction, kind, address, dead_too=True))
            else addresses.awaited(transaction, addresses.node_id(kind, space, address), space, address)
            for kind, address, _ in (source, target)
        ]
        if source.address == target.address or ends[0] == ends[1]:
            raise InvalidArgument(f"Both ends of the link are {quote(source.address)}. Give two different ids.")
        link = blank(space, str(uuid.uuid4()), ends[0], ends[1], relation)
        links.create(transaction, link)
    return Described(addresses.of(link), source, target, relation, transaction.now)


def touching(workspace: Workspace, address: str) -> tuple[list[Described], list[Described]]:
    """The links from and to whatever has this address, newest first."""
    view = workspace.read()
    node_ids = addresses.everything_at(workspace.as_(with_global=True).read(), address)
    records = [each for one in node_ids for each in view.ask("page_links_of", ids.label_of(one), id=one)]
    records.sort(key=lambda each: -each["position"])
    outbound, inbound = (
        _described(view, [each["id"] for each in records if each[end] in node_ids]) for end in ("source", "target")
    )
    return outbound, inbound


def every(view: View) -> list[Described]:
    return _described(view, [each["id"] for each in view.ask("page_links")])


def health(view: View) -> Health:
    """A broken link still counts as a connection here, since it is reported in its own right."""
    records = view.ask("page_links")
    linked = {each[end] for each in records for end in ("source", "target")}
    lone = {each["id"] for each in view.ask("unconnected")} - linked
    sources = read.nodes(view, (each for each in read.source_ids(view) if each in lone))
    return Health(
        lone_memories=read.nodes(view, (each for each in read.memory_ids(view) if each in lone)),
        lone_documents=[each for each in read.document_ids(view) if each in lone],
        stale_sources=[each for each in sources if each.updated_at < view.now - STALE_DAYS * times.DAY],
        broken=_described(view, [each["id"] for each in records if not each["whole"]]),
    )


def _described(view: View, link_ids: list[str]) -> list[Described]:
    ends: dict[str, End] = {}

    def end(node_id: str) -> End:
        if node_id not in ends:
            node = view.unchecked_node(node_id)
            address = addresses.of(node) if view.caller.may_read(node.space) else node.id
            ends[node_id] = End(node.kind, address, node.is_live(view.now) and view.caller.sees(node.space))
        return ends[node_id]

    return [
        Described(
            addresses.of(link),
            end(link.source),
            end(link.target),
            None if link.extra.get("untyped") else link.type,
            link.created_at or 0,
        )
        for link in map(view.row, link_ids)
        if isinstance(link, Link) and (not link.wanted or end(link.source).exists)
    ]
