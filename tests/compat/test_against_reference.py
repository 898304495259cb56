"""The `official` profile and the real reference server give the same replies to the same calls."""

import json
import random

import pytest
from support import SEEDS, RawServer, entity, node_program, relation

pytestmark = [pytest.mark.compat, pytest.mark.slow]

NAMES = ["Ada", "ada", " Ada", "", "Ünal", "Ü̈nal", "山田", "a/b", "İstanbul", "ΟΔΟΣ", "m_aaaaaaaaaa", "x_INDEX", "🎻"]
TEXTS = [
    "",
    " ",
    "Likes tea",
    "likes tea",
    "Likes tea ",
    'Says "hi"\nthen\\',
    "see [[Ada]]",
    "弦の仕入れ先",
    "a\u2028b\0c",
    "50%_*",
]
KINDS = ["person", "Person", "", "links_to"]


def calls(seed, count):
    """Without repeats inside one call: the reference server stores those, which is a fault."""
    chance = random.Random(seed)

    def some(items, most=3):
        return chance.sample(items, chance.randint(0, most))

    def relations():
        triples = {(*chance.choices(NAMES[:7], k=2), chance.choice(KINDS[2:])) for _ in range(chance.randint(0, 6))}
        return [relation(*triple) for triple in sorted(triples)]

    def query():
        text = chance.choice(NAMES + TEXTS + KINDS)
        start = chance.randint(0, len(text))
        return chance.choice([str, str.upper, str.lower])(text[start : start + chance.randint(1, 6)])

    makers = {
        "create_entities": lambda: {
            "entities": [entity(name, chance.choice(KINDS), *some(TEXTS)) for name in some(NAMES)]
        },
        "create_relations": lambda: {"relations": relations()},
        "add_observations": lambda: {
            "observations": [{"entityName": name, "contents": some(TEXTS)} for name in chance.choices(NAMES, k=2)]
        },
        "delete_entities": lambda: {"entityNames": some(NAMES)},
        "delete_observations": lambda: {
            "deletions": [{"entityName": name, "observations": some(TEXTS, 5)} for name in some(NAMES)]
        },
        "delete_relations": lambda: {"relations": relations()},
        "read_graph": dict,
        "search_nodes": lambda: {"query": query()},
        "open_nodes": lambda: {"names": chance.choices(NAMES, k=chance.randint(0, 9))},
    }
    for tool in chance.choices(list(makers), [3, 2, 3, 1, 1, 1, 1, 4, 2], k=count):
        yield {"name": tool, "arguments": makers[tool]()}


@pytest.fixture
def both(tmp_path):
    program, file = [node_program("mcp-server-memory")], {"MEMORY_FILE_PATH": str(tmp_path / "reference.jsonl")}
    with RawServer(program=program, env=file) as reference, RawServer("--profile", "official") as ours:
        yield reference, ours


def result(server, method, parameters):
    return {"isError": False} | server.request(method, parameters)["result"]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_calls_get_the_same_replies(both, seed):
    reference, ours = both
    for call in calls(seed, 600):
        assert result(ours, "tools/call", call) == result(reference, "tools/call", call), call
    read = {"uri": "memory://knowledge-graph"}
    assert result(ours, "resources/read", read) == result(reference, "resources/read", read)
    assert json.loads(result(ours, "resources/read", read)["contents"][0]["text"])["entities"]


def test_the_same_tools_are_listed_with_the_same_shapes_and_hints(both):
    def shape(schema):
        inner = {name: shape(each) for name, each in schema.get("properties", {}).items()}
        return schema["type"], inner, "items" in schema and shape(schema["items"])

    def described(server):
        tools = server.request("tools/list", {})["result"]["tools"]
        return [
            (each["name"], shape(each["inputSchema"]), shape(each["outputSchema"]), each["annotations"])
            for each in tools
        ]

    assert described(both[1]) == described(both[0])
