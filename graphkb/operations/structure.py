"""The shape of the graph: paths, hubs and communities. Edges count in either direction."""

from collections.abc import Collection
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from pydantic import Field

from graphkb.model import ids
from graphkb.model.ids import Kind
from graphkb.model.rows import clip
from graphkb.operations.arguments import Count, Kinds, Reference, WholeNumber
from graphkb.operations.declare import operation
from graphkb.operations.results import Result, with_origin
from graphkb.operations.workspace import Workspace
from graphkb.search import resolve
from graphkb.store.graph.engine import Record
from graphkb.store.view import View

if TYPE_CHECKING:
    import networkx

SEED = 0
_NAMED_KINDS: tuple[Kind, ...] = ("entity", "document", "source")
_NAMES_IN_LABEL = 3
_BETWEENNESS_WORK = 2_000_000  # nodes and edges to visit; a larger graph is sampled
_LEAST_SAMPLES = 20


class Step(Result):
    """A node, with the edge that led to it. The direction is `out` if that edge points here."""

    id: str
    kind: Kind
    title: str
    link: str = ""
    direction: Literal["in", "out", ""] = ""


class Route(Result):
    steps: list[Step]  # from the source to the target; empty if nothing connects them
    note: str = ""


class Hub(Result):
    id: str
    kind: Kind
    title: str
    connections: int
    betweenness: float | None = None


class Hubs(Result):
    hubs: list[Hub]
    note: str = ""


class Community(Result):
    label: str
    nodes: int
    ids: list[str]  # the best connected first


class Communities(Result):
    communities: list[Community]
    unconnected: int  # nodes without an edge, which are in none


class _Network(NamedTuple):
    """Nodes are numbered in the order of their creation. Ids would make results vary with Python's string hashes."""

    graph: "networkx.Graph[int]"
    nodes: list[Record]
    numbers: dict[str, int]
    types: dict[tuple[int, int], str]  # of an edge from one node to another

    def kind(self, number: int) -> Kind:
        return ids.kind_of(self.nodes[number]["id"])

    def describe(self, number: int) -> Record:
        node = self.nodes[number]
        return {"id": node["id"], "kind": self.kind(number), "title": clip(node["title"], 120)}


@operation("reads")
def shortest_path(workspace: Workspace, source: Reference, target: Reference) -> Route:
    """Find a shortest chain of edges between two nodes, in either direction. Its steps are empty if there is none.

    Arguments:
        source: Id, name or title
        target: Id, name or title
    """
    import networkx

    view = workspace.read()
    first, last = resolve.entry(view, source), resolve.entry(view, target)
    network = _read(view)
    try:
        way = networkx.shortest_path(network.graph, network.numbers[first.id], network.numbers[last.id])
    except (networkx.NetworkXNoPath, KeyError):  # an end may have been forgotten this moment
        return Route(steps=[], note=f"Nothing connects {clip(first.title, 120)} with {clip(last.title, 120)}.")
    steps = [Step(**network.describe(way[0]))]
    for here, there in pairwise(way):
        forward = (here, there) in network.types
        link = network.types[(here, there) if forward else (there, here)]
        steps.append(Step(**network.describe(there), link=link, direction="out" if forward else "in"))
    return Route(steps=steps)


@operation("reads")
def hubs(
    workspace: Workspace,
    limit: Count = 10,
    *,
    by: Literal["connections", "betweenness"] = "connections",
    kinds: Kinds | None = None,
) -> Hubs:
    """List the most central nodes.

    Arguments:
        by: The number of edges, or the share of shortest paths that pass through a node, which finds bridges
        kinds: Entities, documents and sources if left out
    """
    import networkx

    network = _read(workspace.read())
    graph, note = network.graph, ""
    degrees = dict(graph.degree(weight="weight"))
    shares: dict[int, float] = {}
    if by == "betweenness":
        samples = max(_BETWEENNESS_WORK // (len(graph) + graph.number_of_edges() + 1), _LEAST_SAMPLES)
        if samples < len(graph):
            note = f"Betweenness is estimated from the paths of {samples:,} of the {len(graph):,} nodes."
        found = networkx.betweenness_centrality(graph, k=samples if note else None, seed=SEED)
        shares = {number: round(share, 6) for number, share in found.items()}
    eligible = (number for number in graph if degrees[number] and network.kind(number) in (kinds or _NAMED_KINDS))
    best = sorted(eligible, key=lambda number: (-shares.get(number, 0), -degrees[number]))[:limit]
    return Hubs(
        hubs=[Hub(**network.describe(each), connections=degrees[each], betweenness=shares.get(each)) for each in best],
        note=note,
    )


@operation("reads")
def communities(
    workspace: Workspace,
    *,
    resolution: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1.0,
    seed: WholeNumber = SEED,
) -> Communities:
    """Find groups of nodes that have more edges among themselves than to the rest, by Louvain's method, largest first.
    Each is labelled with its best-connected names.

    Arguments:
        resolution: Above 1 gives smaller groups, and below 1 larger ones
        seed: The same graph and seed give the same groups
    """
    import networkx

    network = _read(workspace.read())
    graph = network.graph
    alone = [number for number in graph if not graph[number].keys() - {number}]
    graph.remove_nodes_from(alone)
    groups = networkx.community.louvain_communities(graph, resolution=resolution, seed=seed)
    ordered = sorted(groups, key=lambda group: (-len(group), min(group)))
    return Communities(
        communities=[with_origin(_community(network, group), workspace) for group in ordered], unconnected=len(alone)
    )


def _community(network: _Network, group: Collection[int]) -> Community:
    members = sorted(group, key=lambda number: (-sum(far in group for far in network.graph[number]), number))
    named = [number for number in members if network.kind(number) != "memory"] or members[:1]
    titles = list(dict.fromkeys(clip(network.nodes[number]["title"], 60) for number in named))
    return Community(
        label=", ".join(titles[:_NAMES_IN_LABEL]),
        nodes=len(members),
        ids=[network.nodes[number]["id"] for number in members],
    )


def _read(view: View) -> _Network:
    import networkx

    nodes = view.ask("all_nodes")
    numbers = {node["id"]: number for number, node in enumerate(nodes)}
    edges = sorted(
        (numbers[edge["source"]], numbers[edge["target"]], edge["type"])
        for edge in view.ask("all_edges")
        if edge["source"] in numbers and edge["target"] in numbers  # another thread may have written in between
    )
    graph: networkx.Graph[int] = networkx.empty_graph(len(nodes))
    for source, target, _ in edges:
        graph.add_edge(source, target, weight=graph.get_edge_data(source, target, {"weight": 0})["weight"] + 1)
    return _Network(graph, nodes, numbers, {(source, target): link for source, target, link in reversed(edges)})
