"""Draws nodes and edges as one HTML page that needs nothing from the network."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from graphkb.model.rows import clip

STYLES = {
    "entity": ("dot", "#2f6fde"),
    "memory": ("diamond", "#e59a18"),
    "document": ("square", "#1f9d74"),
    "source": ("triangle", "#8a5cd0"),
    "missing": ("triangleDown", "#d6453d"),
}

_LABELLED_EDGES = 60  # with more than this, edge types show only on hovering


class Shape(NamedTuple):
    id: str
    kind: str
    title: str
    central: bool = False


class Arrow(NamedTuple):
    source: str
    target: str
    type: str
    broken: bool = False


def render(title: str, caption: str, shapes: Sequence[Shape], arrows: Sequence[Arrow]) -> str:
    from pyvis.network import Network

    network = Network(directed=True, cdn_resources="in_line")  # undirected, pyvis drops a second edge between two nodes
    degree = Counter(end for arrow in arrows for end in (arrow.source, arrow.target))
    for shape in shapes:
        form, colour = STYLES[shape.kind]
        size = min(7 + 3 * degree[shape.id] ** 0.5, 30) + 8 * shape.central
        tooltip = f"{shape.title}\n{shape.kind}" + ("" if shape.kind == "missing" else f" {shape.id}")
        network.add_node(
            shape.id, label=clip(shape.title, 32) or " ", title=tooltip, shape=form, color=colour, size=size
        )
    for arrow in arrows:
        style: dict[str, object] = {"dashes": True, "color": STYLES["missing"][1]} if arrow.broken else {}
        if len(arrows) <= _LABELLED_EDGES and arrow.type not in ("about", "links_to"):
            style["label"] = clip(arrow.type, 24)
        network.add_edge(arrow.source, arrow.target, title=arrow.type, **style)
    # pyvis's own template loads Bootstrap from a CDN. Ours takes only the drawing library from pyvis's folder.
    network.set_template_dir([Path(__file__).parent, network.template_dir], "picture.html")
    kinds = {shape.kind for shape in shapes}
    network.templateEnv.globals.update(
        page_title=title, caption=caption, legend={kind: style for kind, style in STYLES.items() if kind in kinds}
    )
    return str(network.generate_html())
