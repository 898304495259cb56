"""Finding entities by a piece of text, in any case, anywhere inside a name, a type or an observation."""

from collections import defaultdict

from graphkb.compat.entity_graph import tiers
from graphkb.operations import entity_lists
from graphkb.operations.entity_lists import Entity
from graphkb.store.graph.queries import NO_LIMIT
from graphkb.store.index import substring
from graphkb.store.index.substring import Fragment, Scope
from graphkb.store.view import View

_SELECTIVE = 500
_PIECES_TRIED = 8


def containing(view: View, text: str) -> list[Entity]:
    """Those that hold the text within one field."""
    return entity_lists.entities(view, _holders(_fragments(view, text)) if text else None)


def containing_across(view: View, text: str) -> list[Entity]:
    """Those that hold the text in their name, type and observations joined by spaces."""
    # A piece without a space lies within one field, so each selective piece narrows the candidates.
    pieces = sorted(set(filter(None, text.lower().split(" "))), key=len, reverse=True)[:_PIECES_TRIED]
    candidates: set[str] | None = None
    for piece in pieces:
        if len(piece) < 3 and candidates is not None:
            break
        if len(found := _fragments(view, piece, _SELECTIVE)) < _SELECTIVE:
            candidates = _holders(found) if candidates is None else candidates & _holders(found)
    entities = entity_lists.entities(view, candidates)
    return [each for each in entities if text.lower() in " ".join([each.name, each.type, *each.observations]).lower()]


def tiered(view: View, words: list[str]) -> list[tiers.Tier]:
    """Entities by how many of the words they hold. One whose name holds none comes with an observation that does."""
    found = {word: _first_by_field(_fragments(view, word)) for word in set(words)}
    entities = entity_lists.entities(view, {entity for word in found.values() for entity in word}, observations=False)

    def with_snippet(match: tiers.Match) -> tiers.Match:
        if "name" in match.fields or "observation" not in match.fields:
            return match
        fields = (found[word].get(match.entity.id, {}) for word in words)
        memory = view.node(next(each["observation"] for each in fields if "observation" in each).node)
        return match._replace(snippet=memory.text if memory else None)

    grouped = tiers.tiers(entities, [found[word] for word in words])
    return [tier._replace(matches=list(map(with_snippet, tier.matches))) for tier in grouped]


def _fragments(view: View, text: str, most: int = NO_LIMIT) -> list[Fragment]:
    return view.index.read(substring.holding, text, Scope(view.spaces, view.now), most)


def _holders(found: list[Fragment]) -> set[str]:
    return {entity for each in found for entity in each.entities}


def _first_by_field(found: list[Fragment]) -> dict[str, dict[str, Fragment]]:
    first: defaultdict[str, dict[str, Fragment]] = defaultdict(dict)
    for each in sorted(found, key=lambda fragment: fragment.position):
        for entity in each.entities:
            first[entity].setdefault(each.field, each)
    return dict(first)
