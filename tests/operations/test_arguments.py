"""Bad input gets a clear error and changes nothing; ordinary slips are forgiven."""

import json
from datetime import UTC, datetime

import pytest
from pydantic import BaseModel
from support import node

import graphkb
from graphkb.operations.declare import Declaration

DEEP = json.loads("[" * 70 + "]" * 70)
UNKNOWN = "m_aaaaaaaaaa"

CASES = [
    ("remember", {}, "needs the argument text"),
    ("remember", {"text": " \n"}, "text cannot be .* blank"),
    ("remember", {"text": 5}, "text cannot be 5: it should be a valid string"),
    ("remember", {"text": "é" * 600_000}, "limit of 1 MiB"),
    ("remember", {"text": "a\ud800"}, "surrogate"),
    ("remember", {"text": "x", "tag": "a"}, "no argument 'tag'.*Did you mean tags"),
    ("remember", {"text": "x", "about": ["a"] * 10_001}, "limit of 10,000"),
    ("remember", {"text": "x", "about": ["New", ""]}, "about cannot be ''"),
    ("remember", {"text": "x", "about": ["a" * 1001]}, "limit of 1,000"),
    ("remember", {"text": "x", "about": ["New", UNKNOWN]}, UNKNOWN),
    ("remember", {"text": "x", "tags": '["a", "b"'}, "looks like JSON"),
    ("remember", {"text": "x", "tags": {"a": 1}}, "should be a list"),
    ("remember", {"text": "x", "tags": ["a\tb"]}, "control character"),
    ("remember", {"text": "x", "about": "New", "expires": "soonish"}, "'soonish' is not a time"),
    ("remember", {"text": "x", "expires": "999999999y"}, "is not a time"),
    ("remember", {"text": "x", "created_at": "2026-02-30"}, "is not a time"),
    ("remember", {"text": "x", "about": "New", "replaces": UNKNOWN}, UNKNOWN),
    ("remember", {"text": "x", "replaces": "Orla"}, "takes memories"),
    ("remember", {"text": "x", "project": "a\nb"}, "project"),
    ("recall", {"query": ""}, "blank"),
    ("recall", {"query": "x" * 10_001}, "limit of 10,000"),
    ("recall", {"query": "x", "limit": 0}, "limit cannot be 0"),
    ("recall", {"query": "x", "limit": True}, "should be a number"),
    ("recall", {"query": "x", "kinds": ["page"]}, "'memory', 'document', 'source' or 'entity'"),
    ("recall", {"query": "x", "after": "2026-02-01", "before": "2026-01-01"}, "not earlier"),
    ("open_nodes", {"names": []}, "empty"),
    ("open_nodes", {"names": ["Orla"], "offset": -1}, "offset cannot be -1"),
    ("update", {"id": UNKNOWN, "text": "x"}, UNKNOWN),
    ("update", {"id": "Orla"}, "nothing to change"),
    ("update", {"id": "Orla", "text": "x" * 1_100_000}, "limit of 1 MiB"),
    ("update", {"id": "Orla", "expires": "1d"}, "for memories"),
    ("update", {"id": "Orla", "restore": 1 << 70}, "restore cannot be"),
    ("link", {"source": "Orla", "target": "Nobody"}, "'Nobody'"),
    ("link", {"source": "Orla", "target": "orla"}, "same node"),
    ("history", {"id": "Orlla"}, "Did you mean 'Orla'"),
    ("ingest", {"path": "nowhere"}, "no file or folder"),
    ("ingest", {"path": "a\0b"}, "not a usable path"),
    ("ingest", {"path": "x" * 3000}, "too long|no file or folder"),
    ("cypher", {"query": "RETURN $a", "parameters": {"a": DEEP}}, "64 levels"),
    ("cypher", {"query": "RETURN $a", "parameters": "[" * 100_000}, "64 levels"),
    ("cypher", {"query": "RETURN $a", "parameters": {"a": 1 << 64}}, "64 bits"),
    ("visualize", {"around": "Nobody"}, "'Nobody'"),
    ("visualize", {"depth": -1}, "depth cannot be -1"),
]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with graphkb.open(tmp_path_factory.mktemp("arguments"), "shop") as kb:
        kb.remember("Runs billing", about="Orla")
        yield kb


@pytest.mark.parametrize(("operation", "arguments", "message"), CASES, ids=[f"{case[0]}: {case[2]}" for case in CASES])
def test_bad_input_is_explained_in_one_short_line_and_changes_nothing(filled, operation, arguments, message):
    with pytest.raises(graphkb.Error, match=message) as raised:
        getattr(filled, operation)(**arguments)
    assert not isinstance(raised.value, graphkb.StorageError)
    assert str(raised.value).isprintable()
    assert len(str(raised.value)) < 500
    assert filled.status().changes == 2


def test_too_many_positional_arguments_are_refused(filled):
    with pytest.raises(graphkb.InvalidArgument, match="by position"):
        filled.forget("Orla", "a reason")


def test_slips_are_forgiven_but_text_stays_text(kb):
    moment = datetime(2026, 1, 2, tzinfo=UTC)
    stored = kb.remember('["a", "b"]', about="[draft] Plan, B", tags="x, y", session=7, type=None, created_at=moment)
    memory = node(kb, stored.id)
    assert (memory.text, memory.about, memory.tags) == ('["a", "b"]', ["[draft] Plan, B"], ["x", "y"])
    assert (memory.session, memory.created_at) == ("7", "2026-01-02T00:00:00Z")
    assert len(kb.recall("plan", limit="1").hits) == 1


@pytest.mark.slow
def test_the_largest_allowed_input_works_and_its_replies_stay_small(kb):
    names = [f"Entity {number}" for number in range(10_000)]
    stored = kb.remember("x" * (1 << 20), about=names, tags=[f"tag{number}" for number in range(10_000)])
    replies = [stored, kb.open_nodes([stored.id]), kb.recall("", kinds="memory"), kb.history(stored.id), kb.overview()]
    assert kb.overview().counts["entities"] == 10_000
    replies += [kb.forget(names), kb.lint()]
    assert max(reply.size() for reply in replies) < 8000
    assert replies[-2].memories_retired == 1


def test_an_optional_model_is_spelt_out_in_a_schema():
    class Cost(BaseModel):
        tokens: int

    def spend(workspace, cost: Cost | None = None, earlier: list[Cost | None] = ()):
        """Spend.

        Arguments:
            cost: What it took
        """

    cost = {"type": "object", "properties": {"tokens": {"type": "integer"}}, "required": ["tokens"]}
    assert Declaration(spend).schema["properties"] == {
        "cost": cost | {"description": "What it took"},
        "earlier": {"type": "array", "items": cost},
    }
