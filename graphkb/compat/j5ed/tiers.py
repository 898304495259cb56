"""The search: entities in tiers, by how many of a query's words they hold."""

from collections import defaultdict

from graphkb.compat.entity_graph import read
from graphkb.operations import entity_lists
from graphkb.operations.entity_lists import Entity
from graphkb.profile import Json
from graphkb.store.index.substring import Fragment
from graphkb.store.view import View
from graphkb.text.phrasing import abridged

SNIPPET = 120

_FIELD_POINTS = {"name": 30, "type": 20, "observation": 10}
_INDEX_POINTS = 1000

Held = dict[str, Fragment]  # where an entity first holds a word, in each field that has it


def search(view: View, words: list[str]) -> list[Json]:
    """Return the tiers, the best last. Within one, the best entity comes first."""
    found = {word: _by_entity(read.fragments(view, word)) for word in set(words)}
    ids = {entity for holders in found.values() for entity in holders}
    grouped: defaultdict[int, list[tuple[Entity, list[Held]]]] = defaultdict(list)
    for entity in entity_lists.entities(view, ids, observations=False):
        held = [found[word][entity.id] for word in words if entity.id in found[word]]
        grouped[len(held)].append((entity, held))
    tiers = []
    for count, matches in sorted(grouped.items()):
        cap = 20 if len(words) == 1 else 10 + 5 * (count - 1)
        stubs = [_stub(view, *each) for each in sorted(matches, key=lambda each: -_score(*each))[:cap]]
        tier = {"matchCount": count, "label": _label(count, words), "entities": stubs}
        tiers.append(tier | {"total": len(matches), "capped": len(matches) > cap})
    return tiers


def _by_entity(found: list[Fragment]) -> dict[str, Held]:
    first: dict[str, Held] = {}
    for each in sorted(found, key=lambda fragment: fragment.position):
        for entity in each.entities:
            first.setdefault(entity, {}).setdefault(each.field, each)
    return first


def _score(entity: Entity, held: list[Held]) -> int:
    points = sum(max(_FIELD_POINTS[field] for field in word) for word in held)
    return points + _INDEX_POINTS if entity.is_index else points


def _label(count: int, words: list[str]) -> str:
    if len(words) == 1:
        return f'matches "{words[0]}"'
    return f"matches {'all' if count == len(words) else f'{count} of'} {len(words)} tokens"


def _stub(view: View, entity: Entity, held: list[Held]) -> Json:
    """Describe a match. One whose name holds no word comes with an observation that does."""
    fields = list(dict.fromkeys(field for word in held for field in _FIELD_POINTS if field in word))
    stub: Json = {"name": entity.name, "type": entity.type, "matchedIn": fields}
    if "observation" in fields and "name" not in fields:
        memory = view.node(next(word["observation"] for word in held if "observation" in word).node)
        if memory and memory.text:
            stub["snippet"] = abridged(memory.text, SNIPPET)
    return stub
