"""How often recall finds what was meant, beside plain BM25.

    python benchmarks/recall_quality.py [--locomo FOLDER] [--only NAME ...]

The notes are `data/notes.json`, which is model-labelled. LoCoMo is not part of graphkb: give a folder of files, each
with a conversation's `memories` (id, text, session, created_at) and `questions` (question, evidence).
"""

import argparse
import json
import os
import re
import sqlite3
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import graphkb

Memories = list[dict[str, Any]]
Search = Callable[[str], list[str]]


@contextmanager
def bm25(memories: Memories) -> Iterator[Search]:
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE VIRTUAL TABLE texts USING fts5(id UNINDEXED, text, tokenize = 'porter unicode61')")
    connection.executemany("INSERT INTO texts VALUES (:id, :text)", memories)

    def search(question: str) -> list[str]:
        any_word = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        query = "SELECT id FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT 10"
        return [found for (found,) in connection.execute(query, (any_word,))]

    yield search
    connection.close()


@contextmanager
def recall(memories: Memories, embeddings: str) -> Iterator[Search]:
    os.environ["GRAPHKB_EMBEDDINGS"] = embeddings
    with tempfile.TemporaryDirectory() as folder, graphkb.open(folder, "benchmark") as kb:
        labels = {}
        for memory in memories:
            session = str(memory["session"]) if "session" in memory else None
            stored = kb.remember(memory["text"], session=session, created_at=memory.get("created_at"))
            labels.setdefault(stored.id, memory["id"])
        kb.reindex()
        if "keywords only" in (note := kb.recall("is the model there?").note):
            raise SystemExit(note)
        yield lambda question: [labels[hit.id] for hit in kb.recall(question).hits]


def locomo(folder: Path, only: list[str], methods: dict[str, Any]) -> None:
    print("LoCoMo: recall@10, recall@5, MRR")
    for method, opened in methods.items():
        scores: dict[str, list[tuple[float, ...]]] = {}
        for file in sorted(file for file in folder.glob("*.json") if not only or file.stem in only):
            data = json.loads(file.read_bytes())
            with opened(data["memories"]) as search:
                for question in data["questions"]:
                    found, evidence = search(question["question"]), set(question["evidence"])
                    first = next((1 / at for at, each in enumerate(found, 1) if each in evidence), 0)
                    shares = (len(evidence.intersection(found[:most])) / len(evidence) for most in (10, 5))
                    score = (*shares, first)
                    for group in (file.stem, "all"):
                        scores.setdefault(group, []).append(score)
        for group, some in sorted(scores.items()):
            means = "  ".join(f"{statistics.mean(column):.3f}" for column in zip(*some, strict=True))
            print(f"  {method:15} {group:4} {len(some):4} questions  {means}", flush=True)


def notes(only: list[str], methods: dict[str, Any]) -> None:
    print("Notes: the right one in the top three; and hits for a question that has no answer")
    data = json.loads((Path(__file__).parent / "data" / "notes.json").read_bytes())
    for method, opened in methods.items():
        with opened(data["notes"]) as search:
            for split in (each for each in ("tuning", "held_out") if not only or each in only):
                right: dict[str, list[bool]] = {}
                for question in (each for each in data["questions"] if each["split"] == split):
                    for kind in ("all", question["kind"]):
                        right.setdefault(kind, []).append(question["note"] in search(question["question"])[:3])
                hits = [len(search(each["question"])) for each in data["unanswerable"] if each["split"] == split]
                shares = "  ".join(f"{kind} {statistics.mean(some):.0%}" for kind, some in sorted(right.items()))
                few = f"mean {statistics.mean(hits):.1f}, at most three for {sum(n <= 3 for n in hits)} of {len(hits)}"
                print(f"  {method:15} {split:9} {shares};  {few}")


def main() -> None:
    os.environ.pop("GRAPHKB_JOURNAL", None)  # test data must not reach a team's journal
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path)
    parser.add_argument("--only", nargs="+", default=[], help="conversations, and splits of the notes")
    arguments = parser.parse_args()
    model = os.environ.get("GRAPHKB_EMBEDDINGS", "")
    methods = {
        "plain BM25": bm25,
        "embeddings off": lambda memories: recall(memories, "off"),
        "default": lambda memories: recall(memories, model),
    }
    notes(arguments.only, methods)
    if arguments.locomo:
        locomo(arguments.locomo, arguments.only, methods)


if __name__ == "__main__":
    main()
