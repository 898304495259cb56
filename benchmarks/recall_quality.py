"""How often recall finds what was meant, beside plain BM25 and the embedding model alone.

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
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy

import graphkb
from graphkb import config
from graphkb.store.vectors import loading

Memories = list[dict[str, Any]]
Search = Callable[[str], list[str]]

NOTES = json.loads((Path(__file__).parent / "data" / "notes.json").read_bytes())
SPLITS = ("tuning", "held_out")


class Quality(NamedTuple):
    """How well the notes are found. tests/search/test_quality.py holds a floor under the first three."""

    top_three: float  # the share of questions whose note is among the first three hits
    reciprocal_rank: float
    restrained: float  # the share of questions without an answer that get three hits at most
    stray_hits: float  # the mean number that those get
    by_kind: dict[str, float]  # `top_three` for each kind of question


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
def model_alone(memories: Memories) -> Iterator[Search]:
    load = loading.begin(config.DEFAULT_MODEL)
    load.ended.wait()
    if not (model := load.model):
        raise SystemExit(load.problem)
    vectors = numpy.array([model.embed(each["text"]) for each in memories])
    yield lambda question: [memories[at]["id"] for at in (-vectors @ model.embed(question, query=True)).argsort()[:10]]


@contextmanager
def recall(memories: Memories, embeddings: str) -> Iterator[Search]:
    with (
        patch.dict(os.environ, GRAPHKB_EMBEDDINGS=embeddings),
        tempfile.TemporaryDirectory() as folder,
        graphkb.open(folder, "benchmark") as kb,
    ):
        labels = {}
        for memory in memories:
            session = str(memory["session"]) if "session" in memory else None
            stored = kb.remember(memory["text"], session=session, created_at=memory.get("created_at"))
            labels.setdefault(stored.id, memory["id"])
        kb.reindex()
        if "keywords only" in (note := kb.recall("is the model there?").note):
            raise SystemExit(note)
        yield lambda question: [labels[hit.id] for hit in kb.recall(question).hits]


def reciprocal_rank(found: list[str], wanted: Collection[str]) -> float:
    return next((1 / at for at, each in enumerate(found, 1) if each in wanted), 0)


def locomo(folder: Path, only: list[str], methods: dict[str, Any]) -> None:
    print("LoCoMo: recall@10, recall@5, MRR")
    for method, opened in methods.items():
        scores: dict[str, list[tuple[float, ...]]] = {}
        for file in sorted(file for file in folder.glob("*.json") if not only or file.stem in only):
            data = json.loads(file.read_bytes())
            with opened(data["memories"]) as search:
                for question in data["questions"]:
                    found, evidence = search(question["question"]), set(question["evidence"])
                    shares = (len(evidence.intersection(found[:most])) / len(evidence) for most in (10, 5))
                    score = (*shares, reciprocal_rank(found, evidence))
                    for group in (file.stem, "all"):
                        scores.setdefault(group, []).append(score)
        for group, some in sorted(scores.items()):
            means = "  ".join(f"{statistics.mean(column):.3f}" for column in zip(*some, strict=True))
            print(f"  {method:15} {group:4} {len(some):4} questions  {means}", flush=True)


def quality(search: Search, splits: Collection[str] = SPLITS) -> Quality:
    ranks: list[float] = []
    right: dict[str, list[bool]] = {}
    for question in (each for each in NOTES["questions"] if each["split"] in splits):
        found = search(question["question"])
        ranks.append(reciprocal_rank(found, [question["note"]]))
        right.setdefault(question["kind"], []).append(question["note"] in found[:3])
    strays = [len(search(each["question"])) for each in NOTES["unanswerable"] if each["split"] in splits]
    return Quality(
        top_three=statistics.mean(each for some in right.values() for each in some),
        reciprocal_rank=statistics.mean(ranks),
        restrained=statistics.mean(count <= 3 for count in strays),
        stray_hits=statistics.mean(strays),
        by_kind={kind: statistics.mean(some) for kind, some in sorted(right.items())},
    )


def notes(only: list[str], methods: dict[str, Any]) -> None:
    print("Notes: the right one in the top three; MRR; and hits for a question that has no answer")
    for method, opened in methods.items():
        with opened(NOTES["notes"]) as search:
            for split in (each for each in SPLITS if not only or each in only):
                got = quality(search, [split])
                kinds = "  ".join(f"{kind} {share:.0%}" for kind, share in got.by_kind.items())
                print(
                    f"  {method:15} {split:9} all {got.top_three:.0%}  {kinds};  {got.reciprocal_rank:.3f};  "
                    f"mean {got.stray_hits:.1f}, at most three for {got.restrained:.0%}"
                )


def main() -> None:
    os.environ.pop("GRAPHKB_JOURNAL", None)  # test data must not reach a team's journal
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path)
    parser.add_argument("--only", nargs="+", default=[], help="conversations, and splits of the notes")
    arguments = parser.parse_args()
    model = os.environ.get("GRAPHKB_EMBEDDINGS", "")
    methods = {
        "plain BM25": bm25,
        "model alone": model_alone,
        "embeddings off": lambda memories: recall(memories, "off"),
        "default": lambda memories: recall(memories, model),
    }
    notes(arguments.only, methods)
    if arguments.locomo:
        locomo(arguments.locomo, arguments.only, methods)


if __name__ == "__main__":
    main()
