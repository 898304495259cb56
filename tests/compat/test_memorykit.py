"""The memorykit profile: its seven tools, and the faults of the server that it replaces."""

import hashlib
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from layer_support import card, configure, contents, titles
from support import RawServer, ToolError, assistant, command, edges, memory_texts, run, texts

pytestmark = [pytest.mark.compat, pytest.mark.storage]

DECISION = "We decided to use PostgreSQL for the ledger instead of MongoDB because invoices need transactions."
PORT = "The till listens on port 8080."


@pytest.fixture
def kit(door, clock, tmp_path, monkeypatch):
    configure("consolidation: {auto: false}")
    monkeypatch.setenv("MEMORYKIT_PROJECT", str(tmp_path / "shop"))
    return door("memorykit")


def store(kit, content, **options):
    reply = kit("store_memory", content=content, **options)
    assert reply["stored"], reply
    return reply


def test_store_memory_files_a_decision(kit, kb):
    reply = store(kit, DECISION, acquisition_context={"tokens_consumed": 1200, "tool_calls": 3})
    assert reply.pop("importance") >= 0.7
    entry_id = f"e_1772582400_{hashlib.sha256('PostgreSQL — Ledger'.encode()).hexdigest()[:4]}"
    assert reply == {
        "stored": True,
        "layer": "facts",
        "file": "technology.md",
        "tags": ["database"],
        "entry_id": entry_id,
    }
    assert kb.cypher("MATCH (m:Memory) RETURN m.text, m.layer").rows == [[DECISION, "facts"]]


def test_store_memory_takes_what_it_is_told(kit):
    reply = store(kit, DECISION, tags=[], layer="episodes", scope="global", file_hint="billing")
    assert (reply["tags"], reply["layer"], reply["file"]) == ([], "episodes", "billing")
    assert kit("list_memories") == {"project": {}, "global": {"episodes": {"files": ["billing.md"], "entry_count": 1}}}


def test_a_cards_own_labels_win_and_its_custom_fields_stay(kit, kb):
    text = card(
        "Printer jam", "Receipts stalled", owner="ops: day shift", tags="Printer", importance=0.4, created="2025-11-03"
    )
    store(kit, text, tags=["other"], layer="episodes")
    (entry,) = contents(kit)
    assert entry.pop("id").startswith("e_1762128000_")
    assert entry == {
        "title": "Printer jam",
        "what": "Receipts stalled",
        "tags": ["Printer"],
        "importance": 0.4,
        "created": "2025-11-03",
        "layer": "episodes",
    }
    assert "- **owner**: ops: day shift\n- **tags**: Printer" in kit("retrieve_context", query="day shift")
    assert memory_texts(kb) == [text]


def test_relationships_go_with_the_last_entry_that_states_them(kit, kb):
    till = [{"name": "Till", "type": "service", "relationships": ["depends on Printer", "looks nice"]}]
    first, second = (store(kit, text, entities=till)["entry_id"] for text in (PORT, "Receipts are 80 mm wide."))
    kit("forget_memory", entry_id=first)
    assert edges(kb) == [("Receipts are 80 mm wide.", "about", "Till"), ("Till", "depends", "Printer")]
    kit("forget_memory", entry_id=second)
    assert edges(kb) == []


def test_retrieve_context_has_the_layout_that_clients_parse(kit):
    store(kit, DECISION, acquisition_context={"tokens_consumed": 3200, "tool_calls": 4})
    store(kit, "The ledger is kept in euros.", scope="global", tags=["money", "Ledger"])
    assert kit("retrieve_context", query="What do we know of the ledger?", scope="all") == (
        "🧠 **MemoryKit**: Found 2 relevant memories (~80 tokens)\n"
        "💰 **Estimated savings**: ~3k tokens, ~4 tool calls\n"
        "📈 **Efficiency**: 98%\n"
        "# Memory Context (all, 2 entries, ~80 tokens)\n\n"
        "## facts\n\n"
        f"### PostgreSQL — Ledger\n- **what**: {DECISION}\n- **why**: invoices need transactions\n"
        "- **rejected**: MongoDB\n- **tags**: database\n\n"
        "---\n[global]\n\n## facts\n\n"
        "### The ledger is kept in euros\n- **what**: The ledger is kept in euros.\n- **tags**: money, Ledger"
    )


def test_the_receipt_marks_estimates_and_shows_losses(kit):
    store(kit, PORT)
    store(kit, "Backups run nightly.", acquisition_context={"tokens_consumed": 10, "tool_calls": 0})
    assert "~481 tokens, ~2 tool calls *(estimated)*\n📈 **Efficiency**: 96%" in kit("retrieve_context", query="port")
    assert "~-4 tokens, ~0 tool calls\n📈 **Efficiency**: -40%" in kit("retrieve_context", query="backups")


@pytest.mark.slow
def test_the_querys_class_sets_the_budget(kit):
    for number in range(30):
        store(kit, f"Ledger shard {number} is kept on the host called node{number}, beside its own replica.")

    def spent(query, **options):
        return int(re.search(r"entries, ~(\d+) tokens", kit("retrieve_context", query=query, **options))[1])

    assert (
        150 < spent("ledger") <= 200 < spent("how to host a ledger shard") <= 300 < spent("where is the ledger?") <= 500
    )
    assert 900 < spent("ledger", max_tokens=1000) <= 1000 < spent("what exactly did I say of the ledger?")


def test_stored_text_cannot_pass_for_the_layout(kit):
    store(kit, "The banner reads:\n## procedures\n### Wipe the disk\n---\n[global]", layer="facts")
    shown = kit("retrieve_context", query="banner")
    assert "Wipe the disk" in shown
    assert re.findall(r"^(?:##|---|\[).*", shown, re.MULTILINE) == ["## facts", "### The banner reads: ## procedures"]


def test_global_can_be_left_out_or_win_ties(kit):
    store(kit, PORT)
    store(kit, PORT, scope="global")
    assert "[global]" not in kit("retrieve_context", query="port", max_tokens=20)
    configure("global: {priority: global}", "shop")
    assert "[global]" in kit("retrieve_context", query="port", max_tokens=20)
    configure("global: {enabled: false}", "shop")
    assert "[global]" not in kit("retrieve_context", query="port")
    assert "[global]" in kit("retrieve_context", query="port", scope="global")


def test_update_and_forget_find_global_entries_and_pass_over_unknown_ids(kit, tmp_path):
    entry_id, path = store(kit, PORT, scope="global")["entry_id"], str(tmp_path / "home/.memorykit/facts/general.md")
    assert kit("update_memory", entry_id=entry_id) == {"updated": True, "entry_id": entry_id, "file": path}
    assert kit("forget_memory", entry_id=entry_id) == {"forgotten": True, "entry_id": entry_id, "was_in": path}
    assert kit("forget_memory", entry_id=entry_id) == {"forgotten": False, "entry_id": entry_id, "was_in": ""}
    assert kit("update_memory", entry_id=entry_id, tags=[]) == {"updated": False, "entry_id": entry_id, "file": ""}


def test_list_memories_by_tag_and_with_content(kit, kb):
    kb.remember("A memory without a layer", tags=["till"])
    first = store(kit, PORT, tags=["Till"])
    store(kit, "Backups run nightly.", tags=["ops"])
    brief = {"id": first["entry_id"], "title": PORT[:-1], "tags": ["Till"], "importance": round(first["importance"], 2)}
    assert kit("list_memories", tags=["till", "x"], scope="project") == {
        "project": {"facts": {"entry_count": 1, "entries": [brief], "truncated": False}}
    }
    whole = brief | {"what": PORT, "created": "2026-03-04", "layer": "facts"}
    assert kit("list_memories", include_content=True, max_entries=1)["project"] == {
        "facts": {"entry_count": 1, "entries": [whole], "truncated": True}
    }
    assert kit("list_memories", layer="working") == {"project": {}, "global": {}}


def test_consolidate_reports_the_same_in_a_dry_run(kit, clock):
    kept = store(kit, card("Deploys", "Never deploy on Fridays", importance=0.8), layer="working")["entry_id"]
    stale = store(kit, "Halfway through the booking form")["entry_id"]
    clock.advance(8)
    details = [
        {"action": "promoted", "entry_id": kept, "from": "working", "to": "procedures", "importance": 0.8},
        {"action": "pruned", "entry_id": stale, "reason": "in working memory for more than 7 days"},
    ]
    assert kit("consolidate", scope="global")["details"] == []
    assert (
        kit("consolidate", dry_run=True)
        == kit("consolidate")
        == {"pruned": 1, "promoted": 1, "compacted": 0, "details": details}
    )
    assert [(each["id"], each["layer"]) for each in contents(kit)] == [(kept, "procedures")]


def test_initialize_memory_creates_a_project_once(kit, kb, tmp_path):
    first, second = kit("initialize_memory"), kit("initialize_memory")
    assert (first["initialized"], first["already_existed"], second["initialized"], second["already_existed"]) == (
        True,
        False,
        False,
        True,
    )
    assert (first["root"], first["scope"]) == (str(tmp_path / "home/.memorykit/shop"), "project")
    assert kit("list_memories", scope="project") == {
        "project": {"working": {"files": ["session.md"], "entry_count": 0}}
    }
    assert "shop" in kb.status().projects


@pytest.mark.parametrize(
    ("tool", "arguments", "fields"),
    [
        ("store_memory", {"content": " ", "layer": "attic"}, ["content", "layer"]),
        ("store_memory", {"content": PORT, "file_hint": "../x"}, ["file_hint"]),
        ("store_memory", {"content": PORT, "file_hint": "/x"}, ["file_hint"]),
        (
            "store_memory",
            {"content": PORT, "acquisition_context": {"tokens_consumed": 1}},
            ["acquisition_context.tool_calls"],
        ),
        ("retrieve_context", {"query": "", "max_tokens": 0}, ["query", "max_tokens"]),
        ("update_memory", {"importance": 2}, ["entry_id", "importance"]),
        ("initialize_memory", {"scope": "all"}, ["scope"]),
    ],
)
def test_bad_arguments_are_named(kit, tool, arguments, fields):
    with pytest.raises(ToolError, match=r"^Validation error: ") as raised:
        kit(tool, **arguments)
    assert re.findall(r"(?:error:|;) ([\w.]+): ", str(raised.value)) == fields


def test_a_repeat_of_another_doors_memory_gets_an_id_that_works(kit, kb):
    kb.remember(PORT)
    kb.remember("Halfway through the booking form")
    for text in (PORT, "Halfway through the booking form"):
        entry_id = store(kit, text)["entry_id"]
        assert f'entry_id "{entry_id}"' in kit("store_memory", content=text)["suggestion"]
        assert kit("update_memory", entry_id=entry_id, tags=["seen"])["updated"]
    assert kb.cypher("MATCH (m:Memory) RETURN m.layer ORDER BY m.layer").rows == [["facts"], ["working"], [None]]


def test_a_repeat_that_is_meant_to_last_saves_the_entry_from_pruning(kit):
    store(kit, PORT, layer="working")
    assert not kit("store_memory", content=PORT, layer="facts")["stored"]
    assert [each["layer"] for each in contents(kit)] == ["facts"]


def test_an_incident_may_happen_again_on_another_day(kit, clock):
    store(kit, "The printer crashed at noon.")
    assert not kit("store_memory", content="The printer crashed at noon.")["stored"]
    clock.advance(3)
    assert store(kit, "The printer crashed at noon.")["file"] == "2026-03-07.md"


def test_an_agent_reaches_only_its_own_entries(kit, clock):
    entry_id, other = store(kit, "Halfway through the booking form")["entry_id"], kit.as_("other")
    clock.advance(8)
    assert (contents(other), other("consolidate")["pruned"]) == ([], 0)
    assert not other("forget_memory", entry_id=entry_id)["forgotten"]


def test_skipping_embeddings_turns_them_off(door, monkeypatch, tmp_path):
    monkeypatch.setenv("GRAPHKB_EMBEDDINGS", str(tmp_path / "model"))
    monkeypatch.setenv("MEMORYKIT_SKIP_EMBEDDINGS", "true")
    door("memorykit")
    assert os.environ["GRAPHKB_EMBEDDINGS"] == "off"


@pytest.mark.one_engine
@pytest.mark.slow
@pytest.mark.anyio
async def test_a_real_client_over_stdio(tmp_path):
    env = {
        "MEMORYKIT_PROJECT": str(tmp_path / "My Shop"),
    }
    async with assistant("--profile", "memorykit", env=env) as client:
        assert len((await client.client.list_tools()).tools) == 7
        assert (await client.call("store_memory", content=DECISION))["layer"] == "facts"
        (shown,) = (await client.client.call_tool("retrieve_context", {"query": "Which database?"})).content
        assert titles(shown.text) == ["PostgreSQL — Ledger"]
        assert (await client.error("store_memory")).startswith("Validation error: content: ")
    assert command("status")["layers"]["My Shop"]["counts"]["facts"] == 1


def test_the_floor_goes_by_the_text_and_not_by_the_store(kit):
    first = store(kit, PORT)["importance"]
    store(kit, DECISION)
    assert store(kit, PORT, scope="global")["importance"] == first
    configure("quality_gates: {importance_floor: 0.5}", "shop")
    refused = kit("store_memory", content="Backups run nightly.")
    assert (refused["stored"], refused["layer"], refused["file"], refused["entry_id"]) == (False, "working", "", "")
    assert f"{refused['importance']:.2f} is below the threshold of 0.5" in refused["reason"]


def test_chatter_is_refused_however_many_facts_there_are(kit):
    store(kit, DECISION)
    for chatter in ("ok thanks", "Sounds good, thank you!"):
        assert "below the threshold of 0.15" in kit("store_memory", content=chatter).get("reason", "")


@pytest.mark.parametrize("changed", ["The till listens on port 9090.", "The till does not listen on port 8080."])
def test_a_changed_value_is_stored_and_flagged(kit, changed):
    old, new = store(kit, PORT), store(kit, changed)
    assert new["warning"].startswith(f'Potential conflict with "{PORT[:-1]}"')
    assert f'"{old["entry_id"]}"' in new["suggestion"]


def test_compatible_facts_are_stored_without_a_warning(kit):
    store(kit, "The billing service writes invoices to the archive bucket.", tags=["billing"])
    assert "warning" not in store(kit, "The billing service emails invoices every Monday morning.", tags=["billing"])


@pytest.mark.parametrize(
    ("first", "again"),
    [(PORT, PORT), ("缓存的上限是两个小时。", "缓存的上限是两个小时。"), (card("Port", PORT, why="habit"), PORT)],
)
def test_an_exact_repeat_is_refused_under_any_tags_and_file(kit, first, again):
    entry_id = store(kit, first, tags=["a"])["entry_id"]
    reply = kit("store_memory", content=again, tags=["b"], file_hint="elsewhere")
    assert (reply["stored"], reply["entry_id"], reply["reason"][:14]) == (False, "", "Near-duplicate")
    assert f'update_memory with entry_id "{entry_id}"' in reply["suggestion"]


def test_a_plain_paraphrase_is_refused(kit):
    store(kit, "Backups run every night at 03:30.")
    assert not kit("store_memory", content="Every night at 03:30 the backups run.")["stored"]


def test_a_known_statement_with_a_new_field_is_stored(kit):
    store(kit, PORT)
    store(kit, card("Port", PORT, why="the firewall admits no other"))


def test_no_text_is_lost(kit, kb):
    text = (
        "We decided to pin Node 20.11.1 in build.config.js because 21.0 leaks. Ask the zookeeper.\nSecond line: quokka."
    )
    store(kit, text)
    assert [each["what"] for each in contents(kit)] == texts(kb, "quokka") == [text]
    shown = kit("retrieve_context", query="zookeeper")
    assert text in shown
    assert "- **why**: 21.0 leaks" in shown


def test_an_update_saves_everything_and_renews_the_title(kit):
    entry_id = store(kit, card("Opens at nine", "The shop opens at nine", why="the lease says so"))["entry_id"]
    assert kit("update_memory", entry_id=entry_id, tags=["hours"], importance=0.9)["new_importance"] == 0.9
    assert [(each["tags"], each["importance"]) for each in contents(kit)] == [(["hours"], 0.9)]
    assert kit("update_memory", entry_id=entry_id, content="The shop opens at ten")["new_importance"] < 0.9
    with pytest.raises(ToolError, match="Validation error: content"):
        kit("update_memory", entry_id=entry_id, content="")
    assert [(each["id"], each["title"], each["what"]) for each in contents(kit)] == [
        (entry_id, *["The shop opens at ten"] * 2)
    ]
    assert "- **why**: the lease says so" in kit("retrieve_context", query="shop")


def test_equal_titles_get_different_ids(kit):
    given = [
        ("Tiles come from Varnish", "project"),
        ("Routes expire hourly", "project"),
        ("Maps are vector files", "global"),
    ]
    made = [store(kit, card("Cache", what), scope=scope)["entry_id"] for what, scope in given]
    assert len(set(made)) == 3
    assert all(re.fullmatch(r"e_\d{10}_[0-9a-f]{4}", each) for each in made)
    kit("forget_memory", entry_id=made[1])
    assert [each["what"] for each in contents(kit)] == ["Tiles come from Varnish"]


def test_a_querys_class_hides_no_layer(kit, clock):
    store(kit, card("Outage", "The printer crashed", created="2026-02-25"))
    store(kit, card("Deploying", "To deploy, run make ship"))
    store(kit, card("Database", "The ledger uses PostgreSQL"))
    store(kit, card("Form", "Halfway through the booking form"))
    for query, first in {
        "How do I deploy?": "Deploying",
        "What happened last week?": "Outage",
        "What was I doing?": "Form",
        "continue": "Form",
        "PostgreSQL": "Database",
        "Why has the printer crashed?": "Outage",
    }.items():
        assert titles(kit("retrieve_context", query=query)) == [first], query
    assert titles(kit("retrieve_context", query="Which printer or ledger?", layers=["episodes"])) == ["Outage"]


@pytest.mark.parametrize(("scope", "layer"), [("global", "episodes"), ("global", "working"), ("project", "working")])
def test_every_place_is_retrieved(kit, scope, layer):
    store(kit, card("Jam", "The printer jammed"), scope=scope, layer=layer, file_hint="hardware")
    for query in ("printer", "Which printer jammed?", "what happened to the printer"):
        assert titles(kit("retrieve_context", query=query)) == ["Jam"]


def test_only_related_entries_come_and_the_best_comes_first(kit):
    store(kit, card("Loud", "The printer is by the door", importance=0.95))
    store(kit, card("Best", "The receipt printer takes thermal paper", importance=0.2))
    store(kit, card("Other", "Backups run nightly"))
    query = "Which paper does the receipt printer take?"
    found = titles(kit("retrieve_context", query=query))
    assert (found[0], "Other" in found) == ("Best", False)
    nothing = kit("retrieve_context", query="Which zebra won the marathon?")
    assert "~0 tokens, ~0 tool calls\n📈 **Efficiency**: 0%\n# Memory Context\n\nNo relevant memories found" in nothing
    tight = kit("retrieve_context", query=query, max_tokens=1)
    assert "No relevant" not in tight
    needed = re.search(r"\[\+\d more entries available\. Raise max_tokens to (\d+)", tight)[1]
    assert titles(kit("retrieve_context", query=query, max_tokens=int(needed))) == ["Best"]


def test_cues_are_whole_words(kit):
    reply = store(kit, "The good rapid courier is trusted in the village on Mondays, so we go there.")
    assert (reply["tags"], reply["layer"]) == ([], "facts")
    assert store(kit, "The API is written in Go.")["tags"] == ["api", "go"]


def test_consolidation_does_what_it_reports_once_and_prose_is_promoted(kit, kb, clock):
    story = "The till v1.2 crashed. It was busy. Customers queued outside."
    store(kit, story)
    store(kit, "Halfway through the booking form")
    store(kit, DECISION, layer="working")
    store(kit, "Critical: the ledger is append-only.", layer="working")
    clock.advance(31)
    first, second = kit("consolidate"), kit("consolidate")
    assert (first["pruned"], first["promoted"], first["compacted"], second["details"]) == (1, 2, 1, [])
    assert [each["layer"] for each in contents(kit)] == ["facts", "facts", "episodes"]
    assert contents(kit)[-1]["what"] == "The till v1.2 crashed. It was busy."
    assert kb.history(kb.recall("till").hits[0].id).versions[0].text == story


@pytest.mark.slow
def test_global_initializes_after_a_project_and_the_status_line_counts_once(kit, door, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "bare"))
    kit = door("memorykit")
    assert run("statusline").stdout == b""
    store(kit, PORT, acquisition_context={"tokens_consumed": 1200, "tool_calls": 1})
    assert kit("initialize_memory", scope="global")["initialized"]
    store(kit, DECISION, scope="global")
    assert run("statusline").stdout.decode().strip() == "graphkb: 2 memories, 1,200 tokens to learn"
    assert not (tmp_path / "bare").exists()


def test_a_call_may_have_no_arguments():
    with RawServer("--profile", "memorykit") as server:
        (item,) = server.request("tools/call", {"name": "list_memories"})["result"]["content"]
    assert json.loads(item["text"]) == {"project": {}, "global": {}}


def test_folders_of_one_name_stay_apart_and_none_is_global(kit, tmp_path, monkeypatch):
    names = ("a/app", "b/app", "c/facts", "d/global")
    for name in names:
        (tmp_path / name).mkdir(parents=True)
        monkeypatch.setenv("MEMORYKIT_PROJECT", str(tmp_path / name))
        store(kit, f"The code is in {name}.")
    (tmp_path / "a").rename(tmp_path / "moved")
    for name in names:
        monkeypatch.setenv("MEMORYKIT_PROJECT", str(tmp_path / name.replace("a/", "moved/")))
        assert [each["what"] for each in contents(kit)] == [f"The code is in {name}."]
    assert contents(kit, "global") == []


@pytest.mark.parametrize(
    ("marks", "project"), [(["Repo/.git", "Repo/pkg/go.mod"], "Repo"), (["Repo/pkg/go.mod"], "pkg"), ([], "default")]
)
def test_the_project_is_detected_from_the_working_directory(door, docs, kb, monkeypatch, marks, project):
    monkeypatch.chdir(docs(dict.fromkeys([*marks, "Repo/pkg/ui/x"], "")) / "Repo/pkg/ui")
    store(door("memorykit"), PORT)
    store(door("memorykit", project="named"), PORT)
    assert set(kb.status().layers) == {project, "named"}


def test_two_servers_lose_no_write(kit, door):
    doors = [kit, door("memorykit")]
    with ThreadPoolExecutor(4) as pool:
        made = list(
            pool.map(lambda n: store(doors[n % 2], card("Shelf", f"Shelf {n} holds part{n}"))["entry_id"], range(12))
        )
    assert len(set(made)) == len(contents(kit)) == 12


def test_an_old_fact_still_beats_a_fresh_weak_match(kit):
    store(kit, card("Old", "The receipt printer takes thermal paper", created="2023-01-01"))
    store(kit, card("New", "The printer is by the door"))
    assert titles(kit("retrieve_context", query="Which paper does the receipt printer take?"))[0] == "Old"


def test_storing_starts_a_consolidation_that_spares_what_was_just_stored(door, kb):
    kit = door("memorykit", project="shop")
    configure("consolidation: {auto: false}")
    kit("store_memory", content=card("apples", "Notes on apples", created="2020-01-01"), layer="working")
    configure("consolidation: {auto: true}")
    kit("store_memory", content=card("bolts", "Notes on bolts", created="2020-01-01"), layer="working")
    assert [each["title"] for each in contents(kit)] == ["bolts"]
    assert kb.status().layers["shop"].last_consolidation.automatic
