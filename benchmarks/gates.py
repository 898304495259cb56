"""How often the write gates are right, with and without the embedding model, beside plain word overlap.

    python benchmarks/gates.py benchmarks/data/gates_tuning.json [more files] [--among benchmarks/data/notes.json]

A file has `pairs` of an existing and a new text, labelled duplicate, contradiction or distinct, and `singles`, labelled
junk or keep. Each case gets a project of its own.
"""

import argparse
import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import graphkb
from graphkb import config
from graphkb.store.vectors import loading

LABELS = ("duplicate", "contradiction", "distinct", "junk", "keep")
FACTS = ("contradiction", "distinct", "keep")


class Outcome(NamedTuple):
    label: str
    judged: str
    stored: bool
    text: str


def by_graphkb(cases: dict, notes: list[str], *, model: bool) -> Iterator[Outcome]:
    os.environ.pop("GRAPHKB_EMBEDDINGS", None)
    if not model:
        os.environ["GRAPHKB_EMBEDDINGS"] = "off"
    with tempfile.TemporaryDirectory() as folder, graphkb.open(Path(folder) / "store", "global") as kb:
        for note in notes:
            kb.remember(note, force=True)
        kb.reindex()  # returns once the model is loaded
        if model and not loading.begin(config.DEFAULT_MODEL).model:
            raise SystemExit("The embedding model could not be loaded. Run: graphkb doctor")
        for number, pair in enumerate(cases["pairs"]):
            project = kb.in_project(f"pair-{number}")
            old, new = project.remember(pair["existing"], force=True), project.remember(pair["new"])
            if new.status == "rejected":
                judged = "junk"
            elif old.id in [each.id for each in new.conflicts]:
                judged = "contradiction"
            else:
                judged = "duplicate" if old.id in [new.id, *(each.id for each in new.similar)] else "distinct"
            yield Outcome(pair["label"], judged, new.status == "stored", f"{pair['existing']} | {pair['new']}")
        for number, single in enumerate(cases["singles"]):
            status = kb.in_project(f"single-{number}").remember(single["text"]).status
            judged = "junk" if status == "rejected" else "keep"
            yield Outcome(single["label"], judged, status == "stored", single["text"])


def by_overlap(cases: dict) -> Iterator[Outcome]:
    """Texts that share half their words are repeats, unless a number or a negation differs. Short ones are junk."""
    for pair in cases["pairs"]:
        old, new = (set(re.findall(r"\w+", pair[side].lower())) for side in ("existing", "new"))
        changed = any(word in ("no", "not", "never", "t") or word.isdigit() for word in old ^ new)
        judged = "distinct" if 2 * len(old & new) < len(old | new) else "contradiction" if changed else "duplicate"
        yield Outcome(pair["label"], judged, judged != "duplicate", pair["new"])
    for single in cases["singles"]:
        kept = len(single["text"].split()) > 3
        yield Outcome(single["label"], "keep" if kept else "junk", kept, single["text"])


def row(name: str, outcomes: list[Outcome]) -> str:
    total = Counter(each.label for each in outcomes)
    right = Counter(each.label for each in outcomes if each.judged == each.label)
    cells = [f"{right[label]}/{total[label]} ({right[label] / (total[label] or 1):.0%})" for label in LABELS]
    dropped = sum(each.label in FACTS and not each.stored for each in outcomes)
    return f"| {name} | {' | '.join(cells)} | {dropped} |"


def main() -> None:
    os.environ.pop("GRAPHKB_JOURNAL", None)  # test data must not reach a team's journal
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--among", type=Path, help="a file of notes to store first, which every case then sees")
    parser.add_argument("--misses", action="store_true", help="list the cases that graphkb got wrong")
    arguments = parser.parse_args()
    notes = [each["text"] for each in json.loads(arguments.among.read_bytes())["notes"]] if arguments.among else []
    for path in arguments.files:
        cases = json.loads(path.read_bytes())
        runs = {
            "graphkb": list(by_graphkb(cases, notes, model=True)),
            "graphkb, no model": list(by_graphkb(cases, notes, model=False)),
        }
        print(f"\n{path.name}\n\n| | {' | '.join(LABELS)} | facts dropped |\n{'|---' * (len(LABELS) + 2)}|")
        for name, outcomes in (runs | {"word overlap": list(by_overlap(cases))}).items():
            print(row(name, outcomes))
        for name, outcomes in runs.items() if arguments.misses else ():
            for each in outcomes:
                if each.judged != each.label:
                    print(f"{name}: {each.label} taken as {each.judged}: {each.text}")


if __name__ == "__main__":
    main()
