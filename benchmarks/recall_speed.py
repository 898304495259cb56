"""Times hybrid recall and the write gates in a large store, beside recall without the model and plain BM25.

    python benchmarks/recall_speed.py [SIZE] [--store FOLDER]

Embedding takes some minutes. With --store, a second run uses the store that the first one made.
"""

import argparse
import json
import os
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from common import Prose, milliseconds, spread
from recall_quality import bm25
from tokenizers import Tokenizer

import graphkb
from graphkb import config
from graphkb.gates import gating
from graphkb.store.vectors import hub, loading

CALLS = 300
MEMORIES_PER_ENTITY = 5
TURNS = 2_000


def english() -> Prose:
    """Real words, since the model reads invented ones slowly. Its vocabulary lists them from the commonest down."""
    loading.begin(config.DEFAULT_MODEL).ended.wait()
    vocabulary = Tokenizer.from_file(str(hub.folder_for(config.DEFAULT_MODEL) / hub.TOKENIZER)).get_vocab()
    prose = Prose(1)
    known = sorted((word for word in vocabulary if word.isascii() and word.isalpha() and word[1:]), key=vocabulary.get)
    prose.words = known[: len(prose.words)]
    return prose


def fill(kb: graphkb.KnowledgeBase, texts: list[str], names: list[str], file: Path) -> None:
    """Most memories are about an entity, and each entity has a link. The last ones are turns of conversations."""
    with file.open("w") as lines:
        for number, name in enumerate(names):
            about = texts[number * MEMORIES_PER_ENTITY : (number + 1) * MEMORIES_PER_ENTITY]
            entity = {"type": "entity", "name": name, "entityType": "thing", "observations": about}
            relation = {"type": "relation", "from": name, "to": names[number // 2], "relationType": "knows"}
            lines.write(f"{json.dumps(entity)}\n{json.dumps(relation)}\n")
    kb.import_store(file)
    for number, text in enumerate(texts[len(names) * MEMORIES_PER_ENTITY :]):
        kb.remember(text, session=str(number // 20), force=True)
    began = time.perf_counter()
    kb.reindex()
    print(f"reindex, with embedding: {time.perf_counter() - began:.0f} s")


def report(name: str, samples: list[float]) -> float:
    median, slow = spread(samples)
    print(f"  {name:44} {median:5.1f} ms median, {slow:6.1f} ms at the 99th percentile", flush=True)
    return median


def measure(size: int, store: Path, scratch: Path) -> None:
    prose = english()
    texts = [prose.sentence(14) for _ in range(size)]
    names = [f"{prose.sentence(2)[:-1]} {number}" for number in range((size - TURNS) // MEMORIES_PER_ENTITY)]
    sample, choice = prose.random.sample, prose.random.choice
    with graphkb.open(store, "global") as kb:
        if not kb.status().counts["memories"]:
            fill(kb, texts, names, scratch / "memory.jsonl")
        kb.recall("warm up the model")
        os.environ["GRAPHKB_EMBEDDINGS"] = "off"
        with graphkb.open(store, "global") as plain, bm25([{"id": "", "text": text} for text in texts]) as search:
            questions = {
                "3 words of a note": lambda: " ".join(sample(choice(texts).split(), 3)),
                "8 words of a note": lambda: " ".join(sample(choice(texts).split(), 8)),
                "a question naming an entity": lambda: f"What did {choice(names)} say about {prose.sentence(3)}?",
            }
            for name, question in questions.items():
                asked = [question() for _ in range(CALLS)]
                for method, call in (("hybrid", kb.recall), ("embeddings off", plain.recall), ("plain BM25", search)):
                    report(f"{name}, {method}", [next(milliseconds(lambda: call(each), 1)) for each in asked])  # noqa: B023
        prose.random.seed()  # a second run must not repeat the writes of the first
        pairs = [(write(kb, prose, texts, gated=False), write(kb, prose, texts)) for _ in range(CALLS)]
        bare, gated = zip(*pairs, strict=True)
        without = report("remember, with the gates taken out", list(bare))
        print(f"  the gates add {report('remember', list(gated)) - without:.1f} ms")


def write(kb: graphkb.KnowledgeBase, prose: Prose, texts: list[str], *, gated: bool = True) -> float:
    """Half of the texts are stored ones with a word changed, so that the gates have something to compare."""
    changed = f"{prose.sentence(1)[:-1]} {prose.random.choice(texts).partition(' ')[2]}"
    text = prose.random.choice([prose.sentence(14), changed])
    time.sleep(0.02)  # lets the last write's vector be made
    without = patch.multiple(gating, prepare=lambda *_: None, examine=lambda *_: gating.Verdict())
    with nullcontext() if gated else without:
        return next(milliseconds(lambda: kb.remember(text), 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=100_000)
    parser.add_argument("--store", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        measure(arguments.size, arguments.store or Path(folder, "store"), Path(folder))


if __name__ == "__main__":
    main()
