"""How well recall follows names, changes and languages, and whether remember shows what a write outdates.

    python benchmarks/connections.py [--multihop FILE ...] [--weeks FILE] [--pairs FILE] [--languages FILE]

The data is not part of graphkb. Each option's help says what its file holds.
"""

import argparse
import itertools
import json
import os
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch

import graphkb
from graphkb.model import times
from graphkb.operations.recall import Recalled

TOP = 5
NOTES = json.loads((Path(__file__).parent / "data" / "notes.json").read_bytes())["notes"]


@contextmanager
def store() -> Iterator[graphkb.KnowledgeBase]:
    with tempfile.TemporaryDirectory() as folder, graphkb.open(Path(folder, "store"), "benchmark") as kb:
        yield kb


def multihop(file: Path) -> None:
    data = json.loads(file.read_bytes())
    with store() as kb, tempfile.TemporaryDirectory() as folder:
        for passage in data["passages"]:
            Path(folder, f"{passage['id']}.md").write_text(f"# {passage['title']}\n\n{passage['text']}\n", "utf-8")
        kb.ingest(folder)
        shares = []
        for question in data["questions"]:
            found = {Path(hit.path).stem for hit in kb.recall(question["question"]).hits[:TOP]}
            shares.append(len(found.intersection(question["evidence"])) / len(question["evidence"]))
    print(f"{file.stem}: recall@{TOP} {statistics.mean(shares):.3f} on {len(shares)} questions")


def weeks(file: Path, pages: Path | None, *, stating: bool) -> None:
    """Play an assistant's weeks. A `stating` one passes `about` and `replaces`."""
    data, ids, listed = json.loads(file.read_bytes()), dict[str, str](), defaultdict[bool, list[bool]](list)
    with store() as kb:
        if pages:
            kb.ingest(pages)
        for memory in data["memories"]:
            changed = ids.get(memory.get("changes"))
            stated = {"about": memory["about"], "replaces": [changed] if changed else None} if stating else {}
            when = times.to_datetime(times.now()) - timedelta(days=memory["day"])
            arguments = {"type": memory["type"], "project": memory.get("project"), "created_at": when, **stated}
            ids[memory["key"]] = (reply := kb.remember(memory["text"], **arguments)).id
            related = [each.id for each in reply.related]
            listed[bool(changed)].append(changed in related if changed else bool(related))
        wrong = [each for each in data["questions"] if not is_right(each, ask(kb, each), ids)]
        graph = kb.to_networkx(inferred=True)
    count = len(data["questions"])
    print(f"{file.stem}, {'with' if stating else 'without'} about and replaces: {count - len(wrong)} of {count} right")
    print("".join(f"    wrong: {each['question']}\n" for each in wrong), end="")
    if not stating:
        inferred = [node for node, is_inferred in graph.nodes(data="inferred") if is_inferred]
        groups = ({each for each in graph.predecessors(node) if each in ids.values()} for node in inferred)
        sharing = set[str]().union(*(group for group in groups if len(group) > 1))
        print(f"  memories that share an inferred entity: {len(sharing)} of {len(ids)}")
        print(f"  changes shown their fact: {share(listed[True])}; other writes with a list: {share(listed[False])}")


def ask(kb: graphkb.KnowledgeBase, question: dict[str, Any]) -> Recalled:
    return kb.recall(question["question"], **question.get("args", {}))


def is_right(question: dict[str, Any], reply: Recalled, ids: dict[str, str]) -> bool:
    """Tell whether all that is needed is at the top, with nothing obsolete above it that does not point to it."""
    needed, stale = ({ids[key] for key in question[side]} for side in ("needs", "stale"))
    if not needed:
        return not reply.hits or "weak" in reply.note
    top = [hit.id for hit in (reply.hits if len(needed) >= TOP else reply.hits[:TOP])]  # a long list needs more room
    if not needed.issubset(top):
        return False
    above = reply.hits[: min(map(top.index, needed))]
    return all(needed.intersection(hit.later) for hit in above if hit.id in stale)


def pairs(file: Path) -> None:
    cases, listed = json.loads(file.read_bytes())["pairs"], defaultdict[str, list[bool]](list)
    with store() as kb:
        first = [
            kb.remember(text) for text in (*(each["text"] for each in NOTES), *(each["existing"] for each in cases))
        ]
        listed["notes and first wordings with a list"] = [bool(each.related) for each in first]
        for case, old in zip(cases, first[len(NOTES) :], strict=True):
            reply = kb.remember(case["new"])
            if case["label"] == "contradiction":
                listed["contradictions shown their fact"].append(old.id in [each.id for each in reply.related])
            else:
                listed[f"{case['label']} with a list"].append(bool(reply.related))
            listed[f"{case['label']} dropped as a repeat"].append(reply.status != "stored")
            if reply.status == "stored":
                kb.forget(reply.id)
    print(f"{file.stem}:", *(f"\n  {name}: {share(each)}" for name, each in listed.items()), sep="")


def languages(file: Path) -> None:
    items = json.loads(file.read_bytes())["items"]
    for language in dict.fromkeys(each["lang"] for each in items):
        with store() as kb:
            notes = {kb.remember(each["text"]).id: each for each in items if each["lang"] == language}
            model = kb.reindex().embeddings
            found = [note in [hit.id for hit in kb.recall(each["question"]).hits[:3]] for note, each in notes.items()]
        print(f"{file.stem}, {language}: in the top three {share(found)}, with {model}")


def share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"


def main() -> None:
    os.environ.pop("GRAPHKB_JOURNAL", None)  # test data must not reach a team's journal
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "--multihop",
        type=Path,
        nargs="+",
        default=[],
        help="passages (id, title, text), questions (question, evidence)",
    )
    add(
        "--weeks", type=Path, help="memories (key, day, type, text, about, changes), questions (question, needs, stale)"
    )
    add("--pages", type=Path, help="a folder to ingest before those weeks")
    add("--today", type=datetime.fromisoformat, default=datetime.now(), help="the day that those weeks end on")
    add("--pairs", type=Path, help="pairs (existing, new, label)")
    add("--languages", type=Path, help="items (lang, text, question)")
    given = parser.parse_args()
    for file in given.multihop:
        multihop(file)
    clock = itertools.count(times.from_datetime(given.today.replace(hour=12)), 1000)
    with patch.object(times, "now", clock.__next__):
        for stating in (False, True) if given.weeks else ():
            weeks(given.weeks, given.pages, stating=stating)
    if given.pairs:
        pairs(given.pairs)
    if given.languages:
        languages(given.languages)


if __name__ == "__main__":
    main()
