"""Times pictures: building the page in Python, and using it in headless Chromium.

python benchmarks/picture.py [NODES ...]
"""

import argparse
import random
import shutil
import statistics
import tempfile
from pathlib import Path

from common import Prose, milliseconds
from playwright.sync_api import Browser, sync_playwright

import graphkb

RUNS = 5
CLUSTER = 60
RELATIONS = ("owns", "depends_on", "works_on", "part_of")

# Each waits for a second frame, by when the first is on the screen.
PAINTED = "await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));"
USABLE = f"async () => {{ while (!document.body.dataset.ready) {{ {PAINTED} }} {PAINTED} return performance.now(); }}"
ACTIONS = {
    "search": "modules.panel.searchFor(modules.graph.ranked[run].label.slice(0, 3))",
    "open": "modules.panel.pick(modules.graph.ranked[run])",
    "zoom": "modules.panel.close(); modules.camera.zoom(run % 2 ? 1 / 1.5 : 1.5)",
    "filter": "document.querySelectorAll('#kinds button')[1].click()",
}


def fill(kb: graphkb.KnowledgeBase, folder: Path, size: int) -> None:
    """Clusters of entities with memories and linked pages, some edges between clusters, orphans and broken links."""
    prose, chance = Prose(size), random.Random(size)
    names = [f"{word.capitalize()} {number}" for number, word in enumerate(prose.words[: size // 5])]
    clusters = max(size // CLUSTER, 2)

    def near(number: int, count: int) -> int:
        return (
            chance.randrange(count) if chance.random() < 0.08 else chance.randrange(number % clusters, count, clusters)
        )

    for number, name in enumerate(names):
        kb.remember(prose.sentence(), about=[name], force=True)
        for other in {near(number, len(names)) for _ in range(2)}:
            if other < number:
                kb.link(name, names[other], chance.choice(RELATIONS))
    pages = size // 6
    folder.mkdir()
    for number in range(pages):
        links = [f"Page {near(number, pages)}", f"Page {near(number, pages)}", names[near(number, len(names))]]
        links += [f"Draft {number}"] if number % 20 == 0 else []
        text = f"# Page {number}\n\n{prose.sentence(200)}\n\n" + " ".join(f"[[{link}]]" for link in links)
        (folder / f"page{number}.md").write_text(text, encoding="utf-8")
    kb.ingest(str(folder))
    for number in range(size - 2 * len(names) - pages):
        about = [names[near(number, len(names))] for _ in range(chance.choice((1, 1, 2)))]
        kb.remember(prose.sentence(), about=about if number % 30 else [], force=True)


def in_browser(browser: Browser, path: str) -> dict[str, float]:
    loads = []
    for _ in range(RUNS):
        with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
            page = context.new_page()
            page.goto(Path(path).as_uri())
            loads.append(page.evaluate(USABLE))
    times = {"usable": statistics.median(loads)}
    with browser.new_context(viewport={"width": 1280, "height": 800}, reduced_motion="reduce") as context:
        page = context.new_page()
        page.goto(Path(path).as_uri())
        page.evaluate(USABLE)
        for name, action in ACTIONS.items():
            timed = (
                f"async (run) => {{ const t = performance.now(); {action}; {PAINTED} return performance.now() - t; }}"
            )
            times[name] = statistics.median(page.evaluate(timed, run) for run in range(RUNS))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[30, 300, 2_000])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for size in parser.parse_args().sizes:
            with tempfile.TemporaryDirectory() as folder, graphkb.open(Path(folder, "store"), "global") as kb:
                fill(kb, Path(folder, "pages"), size)
                kb.reindex()  # so that no snapshot is being built meanwhile
                picture = kb.visualize(limit=2_000)  # the first call also imports pyvis and numpy
                times = {"build": statistics.median(milliseconds(lambda: kb.visualize(limit=2_000), RUNS))}
                times |= in_browser(browser, picture.path)
                megabytes = Path(picture.path).stat().st_size / 1e6
            figures = ", ".join(f"{name} {time:,.0f} ms" for name, time in times.items())
            print(f"{picture.nodes:,} nodes, {picture.edges:,} edges, {megabytes:.1f} MB: {figures}")


if __name__ == "__main__":
    main()
