"""What the layers hold, in numbers."""

import json

from graphkb.layers import consolidate, entries
from graphkb.layers.model import LAYERS, Cost
from graphkb.operations import projects
from graphkb.operations.results import Result
from graphkb.store.view import View


class Run(Result):
    time: str
    pruned: int
    promoted: int
    compacted: int
    automatic: bool
    undone: bool = False

    def __str__(self) -> str:
        marks = (" (automatic)" if self.automatic else "") + (" (undone)" if self.undone else "")
        return f"{self.time}, pruned {self.pruned}, promoted {self.promoted}, compacted {self.compacted}{marks}"


class Layers(Result):
    counts: dict[str, int]
    characters: dict[str, int]
    last_consolidation: Run | None = None


class Tally(Result):
    memories: int
    acquisition_tokens: int


def by_project(view: View) -> dict[str, Layers]:
    """Count the layers of each readable project that has entries, or had some pruned."""
    sizes = {(each["project"], each["layer"]): each for each in view.ask("count_layers", spaces=view.readable_keys())}
    recorded = [
        (space.project, projects.details(view, space).get(consolidate.LAST)) for space in view.readable_spaces()
    ]
    runs = dict(sorted(((name, Run(**run)) for name, run in recorded if run), key=lambda each: each[1].time))

    def column(project: str, name: str) -> dict[str, int]:
        return {layer: int(sizes[project, layer][name]) if (project, layer) in sizes else 0 for layer in LAYERS}

    return {
        name: Layers(
            counts=column(name, "count"), characters=column(name, "characters"), last_consolidation=runs.get(name)
        )
        for name in sorted({project for project, _ in sizes} | set(runs))
    }


def tally(view: View) -> Tally:
    """Count the entries of the project and of `global`, and what it cost to learn them."""
    extras = (json.loads(each["extra"]) for each in view.ask("extras_of_layered", field=json.dumps(entries.COST)))
    return Tally(
        memories=sum(each["count"] for each in view.ask("count_layers")),
        acquisition_tokens=sum(Cost(*extra[entries.COST]).tokens for extra in extras if entries.COST in extra),
    )
