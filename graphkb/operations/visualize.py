"""A picture of the graph, or of one node's neighbourhood."""

import html
from collections import Counter
from pathlib import Path

from graphkb.errors import InvalidArgument, quote
from graphkb.formats import picture
from graphkb.formats.picture import Arrow, Shape
from graphkb.model import ids
from graphkb.operations import resolve
from graphkb.operations.arguments import Count, Depth, FilePath, Reference
from graphkb.operations.declare import operation
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.store.engine import Record
from graphkb.store.queries import NO_LIMIT
from graphkb.store.view import View

MOST_NODES = 2_000


class Picture(Result):
    path: str
    nodes: int
    edges: int
    omitted: int
    broken_links: int = 0
    note: str = ""

    def _repr_html_(self) -> str:
        page = html.escape(Path(self.path).read_text(encoding="utf-8"))
        return f'<iframe srcdoc="{page}" sandbox="allow-scripts" style="width:100%;height:640px;border:0"></iframe>'


@operation("adds")
def visualize(
    workspace: Workspace,
    around: Reference | None = None,
    depth: Depth = 2,
    *,
    output: FilePath | None = None,
    limit: Count = 300,
) -> Picture:
    """Draw the graph as an interactive page that works offline, and return its path for the user to open.

    Arguments:
        around: Id, name or title of the node in the middle; the best-connected nodes if left out
        depth: Steps from that node
        output: Path of the .html file; inside the store if left out
        limit: The most nodes to draw
    """
    if limit > MOST_NODES:
        raise InvalidArgument(f"limit cannot be {limit}: a page stays usable up to {MOST_NODES:,} nodes. Use around.")
    view = workspace.read()
    centre = resolve.entry(view, around) if around else None
    path = _output_path(workspace, output) if output else _default_path(workspace, centre.id if centre else "graph")
    nodes, arrows = _neighbourhood(view, centre.id, depth, limit) if centre else _best_connected(view)
    shown = {each["id"]: each for each in nodes[:limit]}
    arrows = [each for each in dict.fromkeys(arrows) if each.source in shown and each.target in shown]
    shapes = [
        Shape(node_id, ids.kind_of(node_id), each["title"], node_id == (centre and centre.id))
        for node_id, each in shown.items()
    ]
    ghosts, broken = _broken(view, shown, max(limit // 3, 10))
    omitted = len(nodes) - len(shown)
    caption = f"{len(shown):,} nodes and {len(arrows):,} edges"
    if omitted:
        caption += f"; at least {omitted:,} more" if centre else f"; {omitted:,} less connected"
        caption += " nodes are left out"
    title = f"Around {centre.title}" if centre else f"Project {view.caller.project}"
    page = picture.render(title, caption, shapes + ghosts, arrows + broken)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InvalidArgument(f"{path} cannot be written: {error.strerror}. Give another output path.") from error
    note = "Raise limit, or pass around to look at one part." if omitted else ""
    return Picture(
        path=str(path), nodes=len(shown), edges=len(arrows), omitted=omitted, broken_links=len(broken), note=note
    )


def _output_path(workspace: Workspace, output: str) -> Path:
    path = workspace.path(output)
    if path.suffix.lower() not in (".html", ".htm"):  # so that a slip cannot overwrite somebody's notes
        raise InvalidArgument(f"output cannot be {quote(output)}: it must name a file that ends in .html.")
    return path


def _default_path(workspace: Workspace, name: str) -> Path:
    return workspace.store.cache.folder("pictures") / f"{name}-{workspace.caller.space.key % (1 << 32):08x}.html"


def _best_connected(view: View) -> tuple[list[Record], list[Arrow]]:
    """Every node: by its own connections, then by those of its best neighbour, so that a part still hangs together."""
    arrows = [Arrow(each["source"], each["target"], each["type"]) for each in view.ask("all_edges")]
    degree = Counter(end for arrow in arrows for end in (arrow.source, arrow.target))
    beside: Counter[str] = Counter()
    for source, target, *_ in arrows:
        beside[source], beside[target] = max(beside[source], degree[target]), max(beside[target], degree[source])
    return sorted(view.ask("all_nodes"), key=lambda each: (-degree[each["id"]], -beside[each["id"]])), arrows


def _neighbourhood(view: View, centre: str, depth: int, limit: int) -> tuple[list[Record], list[Arrow]]:
    """The nodes within `depth` steps, nearest first. Only the first `limit` are followed."""
    nodes, arrows = view.ask("node", ids.label_of(centre), id=centre), []
    steps = {centre: 0}
    for number, node in enumerate(nodes):  # grows as it goes
        if number == limit:
            break
        for far in _adjacent(view, node["id"]):
            ends = (node["id"], far["id"]) if far["direction"] == "out" else (far["id"], node["id"])
            arrows.append(Arrow(*ends, far["type"]))
            if far["id"] not in steps and steps[node["id"]] < depth:
                steps[far["id"]] = steps[node["id"]] + 1
                nodes.append(far)
    return nodes, arrows


def _adjacent(view: View, node_id: str) -> list[Record]:
    found, kind = view.ask("links_of", ids.label_of(node_id), id=node_id, most=NO_LIMIT), ids.kind_of(node_id)
    if kind == "memory":
        found += [each | {"type": "about", "direction": "out"} for each in view.ask("subjects_of", id=node_id)]
    elif kind == "entity":
        found += [each | {"type": "about", "direction": "in"} for each in view.ask("memory_titles_about", id=node_id)]
    return found


def _broken(view: View, shown: dict[str, Record], most: int) -> tuple[list[Shape], list[Arrow]]:
    """The broken links of the drawn nodes. What was forgotten is drawn without its id or text."""
    ghosts: dict[str, Shape] = {}
    arrows = []
    for link in [each for each in view.ask("broken_links") if shown.keys() & {each["source"], each["target"]}][:most]:
        end = "target" if link["source_live"] else "source"
        if not link[f"{end}_live"]:
            name = Path(link["wanted"]).name if Path(link["wanted"]).is_absolute() else link["wanted"]
            ghost = ghosts.setdefault(link[end], Shape(f"missing-{len(ghosts)}", "missing", name or "(gone)"))
            ends = {"source": link["source"], "target": link["target"], end: ghost.id}
            arrows.append(Arrow(ends["source"], ends["target"], link["type"], broken=True))
    return list(ghosts.values()), arrows
