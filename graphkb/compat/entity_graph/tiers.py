"""Groups entities by how many of a query's words they hold."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from graphkb.operations.entity_lists import Entity

FIELD_POINTS = {"name": 30, "type": 20, "observation": 10}
INDEX_POINTS = 1000


class Match(NamedTuple):
    entity: Entity
    fields: list[str]  # in the order in which the words meet them
    snippet: str | None = None


class Tier(NamedTuple):
    words: int
    matches: list[Match]
    total: int


def cap(words: int, of: int) -> int:
    return 20 if of == 1 else 10 + 5 * (words - 1)


def tiers(entities: Sequence[Entity], found: Sequence[Mapping[str, Collection[str]]]) -> list[Tier]:
    """`found` has, for each word, the fields that hold it by entity id. The best tier comes last."""
    grouped: defaultdict[int, list[tuple[int, Match]]] = defaultdict(list)
    for entity in entities:
        held = [[field for field in FIELD_POINTS if field in word[entity.id]] for word in found if entity.id in word]
        score = INDEX_POINTS * entity.is_index + sum(FIELD_POINTS[fields[0]] for fields in held)
        grouped[len(held)].append((score, Match(entity, list(dict.fromkeys(field for each in held for field in each)))))
    return [
        Tier(
            words,
            [match for _, match in sorted(scored, key=lambda each: -each[0])[: cap(words, len(found))]],
            len(scored),
        )
        for words, scored in sorted(grouped.items())
    ]
