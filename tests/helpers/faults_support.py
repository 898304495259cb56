"""What the fault tests share: a model of what was acknowledged, and a comparison of real answers with it.

For a longer run, set FAULT_SEEDS, FAULTS (for each seed) and FAULT_FLIPS (for each seed and file).
"""

import os
import string
from dataclasses import dataclass, field

from support import Door, entity, relation

from graphkb.knowledge_base import KnowledgeBase
from graphkb.server.service import Service

SEEDS = range(int(os.environ.get("FAULT_SEEDS", "1")))
FAULTS = int(os.environ.get("FAULTS", "40"))
FLIPS = int(os.environ.get("FAULT_FLIPS", "8"))

ALL_TEXTS = "MATCH (m:Memory) RETURN m.text"


def word(chance):
    return "".join(chance.choices(string.ascii_lowercase, k=12))


def some_entities(chance, count):
    return {word(chance).title(): [word(chance), word(chance)] for _ in range(count)}


def as_arguments(entities):
    return [entity(name, "thing", *observations) for name, observations in entities.items()]


@dataclass
class Model:
    """Every name and text is one random word."""

    entities: dict = field(default_factory=dict)  # name: observations
    relations: set = field(default_factory=set)
    documents: set = field(default_factory=set)
    gone: set = field(default_factory=set)  # observations

    @property
    def texts(self):
        return sorted(text for texts in self.entities.values() for text in texts)

    def forget(self, name, text):
        self.entities[name] = [each for each in self.entities[name] if each != text]
        self.gone.add(text)


class User:
    """The official profile and the library, on one opening of a store."""

    def __init__(self, store):
        self.service = Service(["official"], str(store))
        self.official = Door(self.service)
        self.kb = KnowledgeBase(self.service.workspace())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.service.close()

    def add(self, model, chance, count=3):
        """Some entities in a chain, of which the first loses an observation."""
        made = some_entities(chance, count)
        self.official("create_entities", entities=as_arguments(made))
        model.entities |= made
        pairs = list(zip(made, list(made)[1:], strict=False))
        self.official("create_relations", relations=[relation(*pair) for pair in pairs])
        model.relations.update(pairs)
        name = next(iter(made))
        self.official("delete_observations", deletions=[{"entityName": name, "observations": made[name][:1]}])
        model.forget(name, made[name][0])

    def held(self, names):
        found = self.official("open_nodes", names=list(names))
        return {each["name"]: each["observations"] for each in found["entities"]}

    def check_entities(self, entities, gone=()):
        assert self.held(entities) == entities
        for name, texts in entities.items():
            (opened,) = self.kb.open_nodes([name]).nodes
            assert sorted(each.text for each in opened.memories) == sorted(texts), name
            for text in texts:
                assert self._searches(text) == ([text], [name])
        for text in gone:
            assert self._searches(text) == ([], [])

    def check(self, model, *, cypher=False):
        self.check_entities(model.entities, model.gone)
        graph = self.official("read_graph")
        assert {(each["from"], each["to"]) for each in graph["relations"]} == model.relations
        for text in model.documents:
            assert [(hit.kind, hit.text.strip()) for hit in self.kb.recall(text).hits] == [("document", text)]
        counts = self.kb.overview().counts
        assert [counts[name] for name in ("entities", "memories", "links", "documents")] == [
            *map(len, (model.entities, model.texts, model.relations, model.documents))
        ]
        if cypher:
            assert sorted(text for (text,) in self.kb.cypher(ALL_TEXTS, max_tokens=10**6).rows) == model.texts

    def _searches(self, text):
        holders = self.official("search_nodes", query=text[1:-1])["entities"]
        return [hit.text for hit in self.kb.recall(text).hits], [each["name"] for each in holders]


def flip(file, position, bit=0):
    data = bytearray(file.read_bytes())
    data[position] ^= 1 << bit
    file.write_bytes(data)


def damage(file, chance, words=()):
    """Mostly one flipped bit: anywhere, in a byte that is in use, or in one of these words. Says what it did."""
    data = file.read_bytes()
    kind = chance.choice(["anywhere", "used", "used", "word", "word", "word", "cut", "zeroed"])
    position = chance.randrange(len(data))
    if kind == "cut":
        file.write_bytes(data[: chance.choice([position, position // 4096 * 4096])])
    elif kind == "zeroed":
        start = position // 4096 * 4096
        file.write_bytes(data[:start] + bytes(len(data[start : start + 4096])) + data[start + 4096 :])
    else:
        if kind == "word" and (held := [each.encode() for each in words if each.encode() in data]):
            chosen = chance.choice(held)
            position = max(data.find(chosen, position), data.find(chosen)) + chance.randrange(len(chosen))
        while kind == "used" and not data[position]:
            position = chance.randrange(len(data))
        flip(file, position, chance.randrange(8))
    return f"{file.name}: {kind} at {position}"
