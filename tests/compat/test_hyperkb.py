"""The hyperkb profile: each tool, action and known fault."""

import json
import socket
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import ToolError, entity

import graphkb
from graphkb.model import keys

pytestmark = [pytest.mark.compat, pytest.mark.storage]

NOW = 1772625600  # the clock fixture's time
DAY = 86_400
OLD = NOW - 100 * DAY


@pytest.fixture
def hkb(door, clock, monkeypatch):
    monkeypatch.setenv("HKB_SOURCE", "editor")
    opened = door("native", "official", "hyperkb")
    topic(opened, "garden.pumps", description="Irrigation pumps", keywords=["pump", "irrigation"])
    return opened


def topic(hkb, name, **more):
    reply = hkb("hkb_add", to=name, create_file=True, **more)
    assert reply["status"] == "ok", reply
    return reply


def add(hkb, content, to="garden.pumps", **more):
    return hkb("hkb_add", content=content, to=to, **more)["epoch"]


def failure(hkb, tool, **arguments):
    reply = hkb(tool, **arguments)
    assert reply.keys() == {"status", "message"} and reply["status"] == "error", reply
    return reply["message"]


def found(hkb, query="", **arguments):
    return [hit["content"] for hit in hkb("hkb_search", query=query, **arguments)]


def contents(hkb, name="garden.pumps", **arguments):
    return [each["content"] for each in hkb("hkb_show", name=name, **arguments)["entries"]]


def checks(hkb, **arguments):
    return {each["name"]: each for each in hkb("hkb_health", **arguments)["checks"]}


def test_there_are_ten_tools_and_only_schema_violations_are_tool_errors(door):
    hkb = door("hyperkb")
    names = ["add", "search", "show", "update", "task", "session", "view", "context", "health", "sync"]
    assert list(hkb.service.tools) == [f"hkb_{name}" for name in names]
    reply = hkb.reply("hkb_view")
    assert reply.structured == {"result": reply.text}
    for tool, arguments in [
        ("hkb_context", {}),
        ("hkb_search", {"mode": "fuzzy"}),
        ("hkb_search", {"top": "many"}),
        ("hkb_task", {"action": "delete"}),
        ("hkb_sync", {"conflict_action": "drop"}),
    ]:
        with pytest.raises(ToolError):
            hkb(tool, **arguments)


# hkb_add


@pytest.mark.parametrize("name", ["one", "A.b", "a.b.c.d.e", "a.-b", "a..b", "../a.b", "a.b c", "garden.pumps"])
def test_a_bad_or_taken_name_is_refused(hkb, name):
    assert name in failure(hkb, "hkb_add", to=name, create_file=True)


def test_a_new_topic_names_similar_ones(hkb):
    assert "garden.pumps" in topic(hkb, "farm.irrigation.md", keywords=["pump"])["message"]
    assert "garden" not in topic(hkb, "a.b.c.d.archive")["message"]
    assert hkb("hkb_show", name="farm.irrigation")["header"] == {
        "name": "farm.irrigation",
        "description": "",
        "keywords": ["pump"],
        "links": [],
        "created": "2026-03-04T12:00:00+00:00",
        "compacted": "",
    }


def test_an_entry_keeps_its_metadata_apart_from_its_prose(hkb):
    reply = hkb("hkb_add", to="garden.pumps", content="@type: finding\r\n@ticket: G-1\r\nStalls. [[no.where]]\n@a: b")
    assert reply == {"status": "ok", "file": "garden.pumps", "epoch": NOW, "broken_links": ["no.where"]}
    metadata = {"type": "finding", "ticket": "G-1", "author": "editor", "hostname": socket.gethostname()}
    assert hkb("hkb_show", name="garden.pumps")["entries"] == [
        {"epoch": NOW, "content": "Stalls. [[no.where]]\n@a: b", "metadata": metadata}
    ]


def test_a_taken_epoch_is_raised_within_its_topic_and_only_a_key_makes_a_retry_safe(hkb):
    topic(hkb, "garden.beds")
    assert [add(hkb, "same") for _ in range(3)] + [add(hkb, "same", "garden.beds")] == [NOW, NOW + 1, NOW + 2, NOW]
    assert [add(hkb, "then", epoch=OLD) for _ in range(2)] == [OLD, OLD + 1]
    assert [add(hkb, "once", key="k") for _ in range(2)] == [NOW + 3, NOW + 3]
    assert contents(hkb).count("once") == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"content": " \n"}, "blank"),
        ({"content": "@type: note"}, "blank"),
        ({"content": "a\n<<<\nb"}, "Indent"),
        ({"content": "a\n>>> 12\nb"}, "Indent"),
        ({"content": "é" * 600_000}, "max_entry_size"),
        ({"content": "a", "epoch": NOW * 1000}, "milliseconds"),
        ({"content": "a", "to": "garden.pump"}, "Did you mean 'garden.pumps'"),
    ],
)
def test_a_bad_entry_is_refused_with_its_cause(hkb, arguments, cause):
    assert cause in failure(hkb, "hkb_add", **{"to": "garden.pumps"} | arguments)
    assert contents(hkb) == []


def test_routing_is_sure_with_one_topic_and_saves_nothing_when_unsure(hkb):
    assert hkb("hkb_add", content="The pump is noisy")["file"] == "garden.pumps"
    topic(hkb, "house.heating", description="All of the heat in the house", keywords=["pump"])
    unsure = hkb("hkb_add", content="A pump broke")
    assert unsure["status"] == "low_confidence"
    assert [each["name"] for each in unsure["candidates"]] == ["garden.pumps", "house.heating"]
    assert hkb("hkb_add", content="It is the end of the day")["status"] == "no_match"
    assert found(hkb, mode="recent") == ["The pump is noisy"]
    (best,) = hkb("hkb_search", query="house.heat", mode="check")
    assert (best["name"], best["keywords"]) == ("house.heating", ["pump"]) and best["score"] >= 0.8


def test_the_author_falls_back_to_the_setting_and_then_to_unknown(hkb, monkeypatch, store):
    monkeypatch.delenv("HKB_SOURCE")
    add(hkb, "first")
    (store / "config.json").write_text('{"default_source": "laptop"}')
    add(hkb, "second")
    assert [each["author"] for each in hkb("hkb_search", mode="recent")] == ["laptop", "unknown"]


# hkb_search


def test_each_mode_finds_what_it_should_and_never_a_header(hkb):
    add(hkb, "@tags: a,b\n@weight: high\nRecalibrated the valves 🔥")
    add(hkb, "小麦粉は北海道産です。 Café (x+y)")
    (hit,) = hkb("hkb_search", query="valves")
    assert hit | {"score": 0} == {
        **dict.fromkeys(("content", "snippet"), "Recalibrated the valves 🔥"),
        "file_name": "garden.pumps",
        "epoch": NOW,
        "score": 0,
        "source": "rg+bm25",
        "status": "active",
        "type": "note",
        "tags": "a,b",
        "weight": "high",
        "author": "editor",
        "hostname": socket.gethostname(),
    }
    counts = {
        query: [len(found(hkb, query, mode=mode)) for mode in ("rg", "bm25", "hybrid")]
        for query in ("CALIB", "recalibrating", "🔥", "北海道", "cafe", "(x+y)", ".*", "irrigation", "pumps", "vlaves")
    }
    assert counts == {
        "CALIB": [1, 0, 1],
        "recalibrating": [0, 1, 1],
        "🔥": [1, 1, 1],
        "北海道": [1, 1, 1],
        "cafe": [0, 1, 1],
        "(x+y)": [1, 1, 1],
        ".*": [0, 0, 0],
        "irrigation": [0, 0, 0],
        "pumps": [0, 0, 0],
        "vlaves": [0, 0, 0],
    }
    assert "query" in failure(hkb, "hkb_search")


def test_a_snippet_surrounds_the_match_and_the_content_is_whole(hkb):
    add(hkb, text := "a " * 300 + "needle\n" + "b " * 300 + "end")
    (hit,) = hkb("hkb_search", query="needle", mode="rg")
    assert hit["content"] == text and "needle" in hit["snippet"] and len(hit["snippet"]) == 206


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["rg", "bm25", "hybrid"])
def test_filters_bind_every_source_before_the_limit(hkb, monkeypatch, mode):
    monkeypatch.setattr("graphkb.topics.search._POOL", 4)
    for name in ("garden.beds", "garden.beds.north", "garden.bedside"):
        topic(hkb, name)
        add(hkb, f"leak in {name}", name, epoch=OLD + 5)
    add(hkb, "@type: decision\n@status: resolved\n@author: bo\n@hostname: shed\nthe old leak, long ago", epoch=OLD)
    for _ in range(12):
        add(hkb, "leak leak")
    for one in ({"type": "decision"}, {"status": "resolved"}, {"author": "bo"}, {"hostname": "shed"}):
        assert found(hkb, "leak", mode=mode, top=1, **one) == ["the old leak, long ago"]
    assert found(hkb, "leak", mode=mode, before=str(OLD + 5)) == ["the old leak, long ago"]
    assert len(found(hkb, "leak", mode=mode, after=str(OLD), before="2026-01-01")) == 3
    assert sorted(found(hkb, "leak", mode=mode, domain="garden.beds")) == [
        "leak in garden.beds",
        "leak in garden.beds.north",
    ]


def test_pages_follow_on_and_numbers_are_clamped(hkb):
    for number in range(7):
        add(hkb, f"leak {'x ' * number}{number}")
    pages = [found(hkb, "leak", top=3, offset=offset) for offset in (0, 3, 6)]
    assert sum(pages, []) == found(hkb, "leak", top=10**9) and len(pages[2]) == 1  # noqa: RUF017
    assert len(found(hkb, "leak", top=-4, offset=-1)) == 1


def test_type_status_weight_and_age_order_equal_matches(hkb):
    heads = ["@weight: high", "@type: decision", "@type: note", "@status: superseded", "@status: cancelled"]
    epochs = [add(hkb, f"{head}\nleak") for head in heads]
    ancient = add(hkb, "leak", epoch=NOW - 2000 * DAY)
    assert [hit["epoch"] for hit in hkb("hkb_search", query="leak")] == [*epochs, ancient]


def test_recent_lists_active_entries_under_a_domain(hkb):
    topic(hkb, "garden.pumps.spare")
    for content, to in (("a", "garden.pumps"), ("@status: resolved\nb", "garden.pumps"), ("c", "garden.pumps.spare")):
        add(hkb, content, to, epoch=OLD + ord(content[-1]))
    assert found(hkb, mode="recent") == ["c", "a"]
    assert found(hkb, mode="recent", domain="garden.pumps") == ["c"]
    assert found(hkb, mode="recent", after="2w") == []


@pytest.mark.parametrize("time", ["yesterday", "12345", "2026-13-01", "3y", "2026-03-04 10:00"])
def test_a_time_in_another_form_is_an_error(hkb, time):
    assert "is not a time" in failure(hkb, "hkb_search", mode="recent", after=time)


# hkb_show


def test_the_listing_and_the_last_entries_go_by_time(hkb, clock):
    clock.advance(1)
    topic(hkb, "gardening.books", file_links=["garden.pumps"])
    add(hkb, "new\nsecond line")
    add(hkb, "backdated", epoch=OLD)
    files = hkb("hkb_show", domain="garden", sort="recent")["files"]
    assert [(each["path"], each["entry_count"], each["latest_epoch"], each["links"]) for each in files] == [
        ("gardening.books.md", 0, None, ["garden.pumps"]),
        ("garden.pumps.md", 2, NOW + DAY, []),
    ]
    assert contents(hkb, compact=True) == ["new", "backdated"]
    assert contents(hkb, last=1) == ["new\nsecond line"]
    assert contents(hkb, before="1d") == contents(hkb, epoch=OLD) == ["backdated"]
    assert "no.such" in failure(hkb, "hkb_show", name="no.such")


@pytest.mark.slow
def test_links_are_shown_for_a_topic_and_for_an_entry(hkb):
    topic(hkb, "garden.power", file_links=["garden.pumps", "garden.later"])
    first = add(hkb, "Pump two stalls, see [[garden.power#notes]] and [[garden.pumps]]")
    add(hkb, "Newer")
    cause = add(hkb, f"[[garden.pumps#{first}]] [[garden.pumps#latest]] [[garden.pumps]] [[x.y#5]]", "garden.power")
    topic(hkb, "garden.later")
    assert hkb("hkb_show", name="garden.pumps", links=True)["link_graph"] == {
        "outbound": [],
        "outbound_entries": ["garden.power"],
        "inbound_header": ["garden.power"],
        "inbound_entries": ["garden.power"],
    }
    assert hkb("hkb_show", name="garden.later", links=True)["link_graph"]["inbound_header"] == ["garden.power"]
    assert [
        tuple(each.values()) for each in hkb("hkb_show", name="garden.power", epoch=cause, links=True)["outbound"]
    ] == [
        ("garden.pumps", first, "entry"),
        ("garden.pumps", -1, "latest"),
        ("garden.pumps", 0, "file"),
        ("x.y", 5, "entry"),
    ]
    inbound = hkb("hkb_show", name="garden.pumps", epoch=first, links=True)["inbound"]
    assert [each["link_type"] for each in inbound if each["source_file"] == "garden.power"] == [
        "file",
        "entry",
    ]


# hkb_update


@pytest.mark.slow
def test_an_update_keeps_epoch_and_metadata_and_reads_links_again(hkb):
    epoch = add(hkb, "@tags: z, old\n@ticket: G-1\nSee [[a.b]]")
    change = {"new_content": "See [[c.d]]", "set_status": "resolved", "add_tags": "m, x", "remove_tags": "old,x"}
    assert hkb("hkb_update", file="garden.pumps", epoch=epoch, **change) == {
        "status": "ok",
        "file": "garden.pumps",
        "epoch": epoch,
    }
    (entry,) = hkb("hkb_show", name="garden.pumps")["entries"]
    assert (
        entry["metadata"].items() >= {"tags": "m, z", "ticket": "G-1", "status": "resolved", "author": "editor"}.items()
    )
    assert [each["target"] for each in checks(hkb)["broken_outbound_links"]["details"]] == ["c.d"]
    assert "nothing to change" in failure(hkb, "hkb_update", file="garden.pumps", epoch=epoch)
    assert "not a status" in failure(hkb, "hkb_update", file="garden.pumps", epoch=epoch, set_status="odd")
    assert "no entry 5" in failure(hkb, "hkb_update", file="garden.pumps", epoch=5, set_status="active")


def test_archiving_keeps_links_and_can_be_undone(hkb):
    old = add(hkb, "Old table", epoch=OLD)
    add(hkb, f"Decided because of [[garden.pumps#{old}]]")
    assert hkb("hkb_update", action="archive", file="garden.pumps", epoch=old)["archived_to"] == "garden.pumps.archive"
    shelf = hkb("hkb_show", name="garden.pumps.archive")
    assert (shelf["header"]["keywords"], shelf["header"]["links"]) == (["pump", "irrigation"], ["garden.pumps"])
    assert (
        shelf["entries"][0]["metadata"].items()
        >= {"status": "archived", "archived-from": f"garden.pumps#{old}"}.items()
    )
    assert (found(hkb, "table"), found(hkb, "table", include_archived=True)) == ([], ["Old table"])
    story = hkb("hkb_context", topic="decided", mode="narrative")["timeline"]
    assert [(each["file_name"], each["relation"]) for each in story] == [
        ("garden.pumps.archive", "linked-hop1"),
        ("garden.pumps", "seed"),
    ]
    assert len(hkb("hkb_show", name="garden.pumps.archive", epoch=old, links=True)["inbound"]) == 1
    assert checks(hkb)["broken_outbound_links"]["count"] == 0
    hkb("update", id=f"garden.pumps#{old}", restore=1)
    assert hkb("hkb_show", name="garden.pumps", epoch=old)["entries"][0]["metadata"].keys() == {"author", "hostname"}


def test_archiving_never_overwrites_and_a_status_alone_moves_nothing(hkb):
    hkb("hkb_update", action="archive", file="garden.pumps", epoch=add(hkb, "first"))
    assert add(hkb, "fresh") == NOW + 1
    assert add(hkb, "second", epoch=NOW) == NOW
    assert "different entry" in failure(hkb, "hkb_update", action="archive", file="garden.pumps", epoch=NOW)
    hkb("hkb_update", file="garden.pumps", epoch=NOW, set_status="archived")
    assert (contents(hkb), contents(hkb, "garden.pumps.archive")) == (["fresh", "second"], ["first"])
    assert checks(hkb)["misplaced_archived"]["fix_commands"] == [
        f'hkb_update(file="garden.pumps", epoch={NOW}, action="archive")'
    ]


def test_a_batch_runs_fifty_items_independently_and_owns_up_to_the_rest(hkb):
    good = {"file": "garden.pumps", "epoch": add(hkb, "a"), "add_tags": "x"}

    def batch(*items):
        return hkb("hkb_update", action="batch", updates=json.dumps(items))

    mixed = batch(good | {"epoch": 5}, "junk", good | {"set_status": 7}, good)
    assert [sorted(each) for each in mixed["results"][:2]] == [
        ["epoch", "file", "message", "status"],
        ["message", "status"],
    ]
    assert (mixed["status"], mixed["updated"], mixed["failed"]) == ("partial", 1, 3)
    assert (
        batch(*[good] * 52).items()
        >= {"status": "partial", "requested": 52, "processed": 50, "skipped": 2, "truncated": True}.items()
    )
    assert (batch(good)["status"], batch({})["status"]) == ("ok", "error")
    for updates in ("[]", "{}", "[oops"):
        assert "updates" in failure(hkb, "hkb_update", action="batch", updates=updates)


# hkb_task


@pytest.mark.slow
def test_a_task_has_a_timeline_and_its_dependency_is_an_edge(hkb):
    first = hkb("hkb_task", action="create", title="Order the seal", priority="high")
    assert first == {"status": "ok", "file": "tasks.default", "epoch": NOW}
    details = {"title": "@fit: the seal", "description": "Two\nlines", "blocked_by": f"tasks.default#{NOW}", "key": "t"}
    second = [hkb("hkb_task", action="create", file="tasks.shed", **details) for _ in range(2)][-1]
    where = {"file": "tasks.shed", "epoch": second["epoch"]}
    for _ in range(2):
        hkb("hkb_task", action="update", status="in_progress", note="started", key="u", **where)
    hkb("hkb_task", action="update", note="half way", **where)
    assert hkb("hkb_task", action="show", **where) == where | {
        "title": "@fit: the seal",
        "description": "Two\nlines",
        "status": "in_progress",
        "tags": "",
        "dependencies": [f"tasks.default#{NOW}"],
        "timeline": [{"date": "2026-03-04", "status": "in_progress", "note": note} for note in ("started", "half way")],
    }
    edges = hkb("cypher", query="MATCH (:Memory)-[l:LINK]->(m:Memory) RETURN l.type, m.text")["rows"]
    assert edges == [["depends_on", "Order the seal"]]
    (blocked,) = hkb("overview")["blocked"]
    assert len(blocked["waits_for"]) == 1
    hkb("hkb_task", action="update", file="tasks.default", epoch=NOW, status="completed")
    assert "blocked" not in hkb("overview")


def test_tasks_are_paged_and_the_summary_counts_them_all(hkb):
    for number in range(5):
        hkb("hkb_task", action="create", title=f"Task {number}", file="tasks.shed.roof" if number else "")
    hkb("hkb_task", action="update", file="tasks.default", epoch=NOW, status="cancelled")
    page = hkb("hkb_task", top=3)
    assert [each["content"] for each in page.pop("tasks")] == ["Task 1", "Task 2", "Task 3"]
    summary = {"pending": 4, "in_progress": 0, "blocked": 0, "completed": 0, "cancelled": 0}
    assert page == {"_summary": summary, "total": 4, "offset": 0, "has_more": True, "next_offset": 3}
    assert hkb("hkb_task", offset=3)["next_offset"] is None
    narrowed = [
        {"status": "all"},
        {"status": "cancelled, blocked"},
        {"domain": "tasks.shed"},
        {"file": "tasks.default"},
    ]
    assert [hkb("hkb_task", **each)["total"] for each in narrowed] == [5, 1, 4, 0]


def test_a_task_needs_a_title_and_other_entries_are_not_tasks(hkb):
    assert "title" in failure(hkb, "hkb_task", action="create", title=" ")
    where = {"file": "garden.pumps", "epoch": add(hkb, "A note")}
    for action in ("show", "update"):
        assert "not a task" in failure(hkb, "hkb_task", action=action, status="blocked", **where)


# hkb_session and hkb_view


@pytest.mark.slow
def test_a_briefing_is_current_and_can_be_focused_or_limited_to_a_view(hkb):
    topic(hkb, "house.roof")
    add(hkb, "Seal leaks " + "x" * 200, epoch=OLD)
    assert hkb("hkb_session")["health_hints"]["highlights"] == ["empty_files: 1"]
    add(hkb, "@author: bo\nTiles slipped", "house.roof")
    hkb("hkb_task", action="create", title="Buy a seal", file="garden.pumps", epoch=OLD + 1)
    whole = hkb("hkb_session")
    assert whole["summary"] == {
        "total_files": 2,
        "total_entries": 3,
        "recent_entry_count": 2,
        "open_task_count": 1,
        "provenance": {"authors": ["bo", "editor"], "hostnames": [socket.gethostname()]},
    }
    assert whole["health_hints"]["issues"] == 0 and [each["name"] for each in whole["files"]] == [
        "house.roof",
        "garden.pumps",
    ]
    assert len(whole["recent_activity"]["garden.pumps"][0]["preview"]) == 153
    focused = hkb("hkb_session", focus="tiles")
    (item,) = focused["recent_activity"]["house.roof"]
    assert (focused["focus"], focused["open_tasks"], item["author"]) == ("tiles", [], "bo") and item["relevance"]
    hkb("hkb_view", action="set", name="indoors", files=["house.roof"])
    viewed = hkb("hkb_session", view="indoors")
    assert (viewed["view"], list(viewed["recent_activity"]), viewed["summary"]["total_entries"]) == (
        "indoors",
        ["house.roof"],
        1,
    )
    assert "indoors" in failure(hkb, "hkb_session", view="outdoors")


def test_a_review_sees_every_status(hkb):
    old = add(hkb, "Seal leaks", epoch=OLD)
    add(hkb, "@status: resolved\n@tags: seal\nSEAL LEAKS")
    review = hkb("hkb_session", action="review", group_by="status")
    assert list(review["entries_by_status"]) == ["resolved", "active"]
    assert review["summary"] == {"total_entries": 2, "groups": 2, "time_range": {"earliest": old, "latest": NOW}}
    place = [{"file": "garden.pumps", "epoch": old}]
    assert review["diagnostics"] == {
        "untagged_count": 1,
        "untagged": place,
        "stale_active_count": 1,
        "stale_active": place,
        "potential_duplicates": [{"file": "garden.pumps", "epochs": [old, NOW], "preview": "SEAL LEAKS"}],
    }
    assert review["author_distribution"] == {"editor": 2}
    assert "entries_by_file" in hkb("hkb_session", action="review", group_by="colour")


@pytest.mark.slow
def test_anchors_apply_before_paging_and_belong_to_one_client(hkb, monkeypatch):
    monkeypatch.setattr("graphkb.topics.search._POOL", 4)
    topic(hkb, "house.roof")
    add(hkb, "Tiles leak a bit", "house.roof", epoch=NOW - DAY)
    for _ in range(40):
        add(hkb, "leak")
    anchored = hkb("hkb_session", action="anchor", topics="tiles, nothing")
    assert (anchored["anchors"], list(anchored["anchor_files"])) == (["tiles", "nothing"], ["house.roof"])
    assert hkb("hkb_session", action="anchor") == anchored
    assert (found(hkb, "leak", top=1), found(hkb.as_(None), "leak", top=1)) == (["Tiles leak a bit"], ["leak"])
    assert hkb("hkb_context", topic="leak")["entries"][0]["content"] == "leak"
    assert hkb("hkb_session", action="anchor", clear=True) == {"status": "ok", "anchors": [], "anchor_files": {}}


@pytest.mark.slow
def test_a_view_replaces_its_namesake(hkb):
    hkb("hkb_view", action="set", name="wet", files=["a.b"])
    saved = {"name": "wet", "files": ["garden.pumps", "c.d"], "description": "Water: all of it"}
    assert hkb("hkb_view", action="set", **saved) == {"status": "ok"} | saved
    assert (hkb("hkb_view"), hkb("hkb_view", name="wet")) == ({"views": [saved], "count": 1}, saved)
    assert contents(hkb, "views.workspaces.archive") == ["name: wet\nfiles: a.b"]
    assert "wet" in failure(hkb, "hkb_view", name="dry")
    assert "at least one" in failure(hkb, "hkb_view", action="set", name="dry")


# hkb_context


def test_packing_passes_over_what_does_not_fit_and_favours_decisions(hkb):
    add(hkb, "leak noted")
    add(hkb, "@type: decision\nleak accepted")
    huge = add(hkb, "@type: decision\n" + "leak " * 2000)
    packed = hkb("hkb_context", topic="leak", max_tokens=400)
    assert [each["content"] for each in packed["entries"]] == ["leak accepted", "leak noted"]
    assert [(each["epoch"], each["tokens"]) for each in packed["truncated"]] == [(huge, 2499)]
    assert packed["file_summaries"] == [{"name": "garden.pumps", "description": "Irrigation pumps"}]
    assert max(len(each["content"]) for each in hkb("hkb_context", topic="leak", depth="shallow")["entries"]) == 200
    assert "Raise max_tokens" in failure(hkb, "hkb_context", topic="leak " * 100, max_tokens=1)


@pytest.mark.slow
@given(
    st.lists(st.tuples(st.text(min_size=1, max_size=12), st.integers(1, 150)), max_size=2),
    st.integers(0, 3000),
    st.booleans(),
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@pytest.mark.one_engine
def test_a_packed_reply_never_exceeds_its_budget(hkb, more, max_tokens, shallow):
    for piece, times in more:
        hkb("hkb_add", to="garden.pumps", content=f"leak {piece * times}")
    text = hkb.reply("hkb_context", topic="leak", max_tokens=max_tokens, depth="shallow" if shallow else "deep").text
    packed = json.loads(text)
    assert packed["tokens_used"] == len(text) // 4
    assert len(text.encode()) <= 4 * packed["tokens_budget"] == 4 * max(max_tokens, 100)


def test_suggestions_include_linked_topics(hkb):
    for name in ("garden.power", "garden.wells"):
        topic(hkb, name)
    topic(hkb, "garden.beds", file_links=["garden.wells"])
    add(hkb, "Drought plan, see [[garden.power]]", "garden.beds")
    direct, *linked = hkb("hkb_context", topic="drought", mode="suggest")["suggestions"]
    assert (direct["file_name"], direct["reason"], direct["entry_count"]) == ("garden.beds", "direct", 1)
    assert [(each["file_name"], each["reason"]) for each in linked] == [
        ("garden.power", "linked"),
        ("garden.wells", "linked"),
    ]
    assert linked[0]["score"] == pytest.approx(0.6 * direct["score"], abs=1e-3)


def test_a_narrative_follows_entry_links_and_latest(hkb):
    topic(hkb, "garden.power")
    add(hkb, "Superseded reading", "garden.power", epoch=OLD)
    add(hkb, f"Symptom, from [[garden.pumps#{OLD + 2}]] in [[garden.power]]")
    add(hkb, "Cause: [[garden.power#latest]]", epoch=OLD + 2)  # the link to it attaches now
    add(hkb, "Voltage dips", "garden.power", epoch=OLD + 1)

    def story(**arguments):
        return hkb("hkb_context", topic="symptom", mode="narrative", **arguments)["timeline"]

    assert [[each["relation"] for each in story(depth=depth)] for depth in ("0", "deep", "9")] == [
        ["seed"],
        ["linked-hop1", "seed"],
        ["linked-hop2", "linked-hop1", "seed"],
    ]
    seed, _, last = story(depth="2", chronological=False)
    assert last["content"] == "Voltage dips" and last["score"] == pytest.approx(seed["score"] / 4, abs=1e-3)


# hkb_health


@pytest.mark.slow
def test_a_check_that_needs_no_texts_counts_the_links_without_reading_any(hkb, monkeypatch):
    hkb("hkb_add", create_file=True, to="shop.tills")
    hkb("hkb_add", to="shop.tills", content="See [[shop.ovens]] and [[shop.doors]]")
    monkeypatch.delattr("graphkb.compat.hyperkb.health.Survey.spelt")
    assert hkb("hkb_health", checks="quality")["stats"]["total_entry_links"] == 2


def test_a_store_without_links_is_healthy(hkb):
    add(hkb, "@tags: a\nFine")
    assert hkb("hkb_health")["summary"] == {"checks_run": 13, "ok": 13, "warning": 0, "error": 0, "total_issues": 0}
    assert [len(checks(hkb, checks=group)) for group in ("quick", "links", "sync", "quality")] == [10, 5, 3, 6]
    assert "quick" in failure(hkb, "hkb_health", checks="some")


@pytest.mark.slow
def test_each_of_the_thirteen_checks_can_fail_and_the_repairs_work(hkb, monkeypatch):
    monkeypatch.setattr("graphkb.compat.hyperkb.health.CROWDED", 3)
    topic(hkb, "garden.empty", file_links=["no.where"])
    add(hkb, "Twice", epoch=OLD)
    add(hkb, "@status: archived\ntwice")
    epoch = add(hkb, "[[garden.empty]]")
    add(hkb, "[[garden.pumps]] [[no.such]]")
    with monkeypatch.context() as patch:
        patch.setattr("graphkb.operations.edit.text_links.settle", lambda *_: None)
        hkb("hkb_update", file="garden.pumps", epoch=epoch, new_content="[[garden.pumps#latest]]")
    with hkb.service.workspace().store.index._database.write() as connection:
        lost = (keys.by_topic("garden.empty"), keys.by_facet("shelf", "current"))
        connection.execute("DELETE FROM keys WHERE key IN (?, ?)", lost)
    assert [name for name, each in checks(hkb).items() if each["status"] == "ok" or not each["fix_hint"]] == []
    assert hkb("hkb_health", action="reindex")["status"] == "ok"
    mended = hkb("hkb_health", fix=True)
    assert len(mended["fixes_applied"]) == 1
    assert [each["name"] for each in mended["checks"] if each["status"] == "ok"] == [
        *("entry_links_coverage", "orphan_entry_links", "db_vs_disk_file_count", "disk_db_entry_drift")
    ]


@pytest.mark.slow
def test_compaction_joins_old_runs_and_can_be_undone(hkb):
    for at, content in enumerate(
        ["@tags: b\nOne", "@type: decision\nKept", "@tags: a\nTwo", "@status: pending\nThree"]
    ):
        add(hkb, content, epoch=OLD + 600 * at)
    for content in ("Too", "new", f"yet, see [[garden.pumps#{OLD + 1200}]]"):
        add(hkb, content)
    before = hkb("hkb_show", name="garden.pumps")["entries"]
    preview = hkb("hkb_health", action="compact", file="garden.pumps")
    assert [(each["size"], each["eligible"]) for each in preview["clusters"]] == [(3, True), (3, False)]
    assert preview["clusters"][0]["time_range"] == ["2025-11-24T12:00Z", "2025-11-24T12:30Z"]
    assert hkb("hkb_health", action="compact", file="garden.pumps", gap="10m")["eligible_clusters"] == 0
    assert hkb("hkb_show", name="garden.pumps")["entries"] == before
    done = hkb("hkb_health", action="compact", file="garden.pumps", dry_run=False)
    assert done.items() >= {"entries_archived": 3, "summaries_created": 1, "entries_remaining": 5}.items()
    assert hkb("hkb_show", name="garden.pumps", epoch=OLD)["entries"] == [
        {
            "epoch": OLD,
            "content": "[Compacted 3 entries from 2025-11-24T12:00Z to 2025-11-24T12:30Z]\n\nOne\n---\nTwo\n---\nThree"
            f"\n\n[archived: {OLD}, {OLD + 1200}, {OLD + 1800}]",
            "metadata": {"type": "note", "tags": "a, b", "compacted": "true"},
        }
    ]
    assert checks(hkb)["broken_outbound_links"]["count"] == 0
    assert hkb("hkb_health", action="compact", file="garden.pumps", dry_run=False)["compacted_clusters"] == 0
    for more, status in (({"dry_run": True}, "preview"), ({}, "ok")):
        undone = hkb("hkb_health", action="uncompact", file="garden.pumps", **more)
        assert undone == {"status": status, "file": "garden.pumps", "entries_restored": 3}
    assert hkb("hkb_show", name="garden.pumps")["entries"] == before
    assert "archive" in failure(hkb, "hkb_health", action="compact", file="garden.pumps.archive")
    assert "duration" in failure(hkb, "hkb_health", action="compact", file="garden.pumps", gap="soon")


# hkb_sync


def test_sync_settings_are_typed_and_secrets_are_masked(hkb, monkeypatch):
    assert hkb("hkb_sync", action="config", key="sync_interval", value="30") == {
        "status": "ok",
        "key": "sync_interval",
        "value": 30,
    }
    assert hkb("hkb_sync", action="config", key="sync_secret_key", value="hunter2hunter2")["value"] == "****"
    shown = hkb("hkb_sync", action="config")
    assert (shown["sync_secret_key"], shown["sync_access_key"]) == ("****ter2", "(not set)")
    monkeypatch.setenv("HKB_SYNC_SECRET_KEY", "from-the-environment")
    assert hkb("hkb_sync", action="config")["sync_secret_key"] == "****ment"
    assert "integer" in failure(hkb, "hkb_sync", action="config", key="sync_interval", value="often")
    assert "not a sync setting" in failure(hkb, "hkb_sync", action="config", key="rg_weight", value="1")
    assert (
        hkb("hkb_sync", action="status").items()
        >= {"sync_enabled": False, "interval": 30, "worker_running": False}.items()
    )
    for action in ("push", "pull", "both", "conflicts"):
        failure(hkb, "hkb_sync", action=action)


# With the other doors


@pytest.mark.slow
def test_a_memory_about_a_topic_is_an_entry_and_follows_native_edits(hkb):
    add(hkb, "Taken")
    task = hkb("remember", text="Grease the bearing", about=["garden.pumps"], type="task")["id"]
    assert [(each["epoch"], each["status"]) for each in hkb("hkb_task")["tasks"]] == [(NOW + 1, "pending")]
    hkb("update", id=task, status="done", tags=["oil"])
    assert hkb("hkb_task", status="completed")["tasks"][0]["tags"] == "oil"
    hkb("forget", ids=[task])
    assert add(hkb, "In its place") == NOW + 1
    hkb("update", id=task, restore=2)
    assert [each["epoch"] for each in hkb("hkb_show", name="garden.pumps")["entries"]] == [NOW, NOW + 2, NOW + 1]
    hkb("update", id=task, about=["Shed"])
    assert contents(hkb) == ["Taken", "In its place"]


@pytest.mark.slow
def test_topics_and_plain_entities_stay_out_of_each_others_way(hkb, store):
    add(hkb, "Seal leaks")
    hkb("create_entities", entities=[entity("garden.pumps", "topic", "A namesake"), entity("Ann")])
    with graphkb.open(store, "global") as kb:
        kb.link(
            "Ann",
            next(row[0] for row in kb.cypher("MATCH (m)-[:ABOUT]->(e) WHERE m.text = 'Seal leaks' RETURN e.id").rows),
        )
    graph = hkb("read_graph")
    assert graph == {"entities": [entity("garden.pumps", "topic", "A namesake"), entity("Ann")], "relations": []}
    assert hkb("search_nodes", query="seal")["entities"] == hkb("open_nodes", names=["Ann"])["relations"] == []
    hkb("delete_entities", entityNames=["garden.pumps"])
    assert (contents(hkb), found(hkb, "namesake")) == (["Seal leaks"], [])


def test_agents_do_not_see_each_others_topics(hkb):
    add(hkb, "Seal leaks")
    other = hkb.as_("other")
    assert (other("hkb_show")["files"], found(other, "seal"), other("hkb_session")["summary"]["total_entries"]) == (
        [],
        [],
        0,
    )
    topic(other, "garden.pumps")
    assert add(other, "Mine") == NOW and contents(hkb) == ["Seal leaks"]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["hybrid", "rg", "bm25"])
@pytest.mark.one_engine
def test_pages_past_the_first_hundred_neither_repeat_nor_skip(hkb, mode):
    for number in range(230):
        add(hkb, f"Meter {number} " + "word " * (number * 7 % 23) + "gauge " * (number % 3), epoch=OLD - number * DAY)
    pages = [hkb("hkb_search", query="meter gauge", mode=mode, top=30, offset=at) for at in range(0, 270, 30)]
    epochs = [hit["epoch"] for page in pages for hit in page]
    assert len(epochs) == len(set(epochs)) == 230
    assert all(page == sorted(page, key=lambda hit: -hit["score"]) for page in pages)


@pytest.mark.slow
def test_a_native_task_stays_open_through_edits_and_shows_its_linked_dependencies(hkb):
    seal = hkb("remember", text="Replace the seal", type="task", about="garden.pumps")["id"]
    order = add(hkb, "Order a gasket", epoch=OLD)
    hkb("update", id=f"garden.pumps#{order}", type="task")
    hkb("link", source=seal, target=f"garden.pumps#{order}", type="depends_on")
    hkb("hkb_task", action="update", file="garden.pumps", epoch=NOW, note="Asked for a price")
    hkb("hkb_update", file="garden.pumps", epoch=order, add_tags="parts")
    assert [each["status"] for each in hkb("hkb_task")["tasks"]] == ["pending", "pending"]
    assert hkb("hkb_task", action="show", file="garden.pumps", epoch=NOW)["dependencies"] == [f"garden.pumps#{order}"]
    hkb("update", id=seal, status="In progress")
    assert hkb("hkb_task")["_summary"]["in_progress"] == 1


def test_a_replaced_entry_names_its_successor(hkb):
    add(hkb, "Use 24 volt pumps", epoch=OLD)
    hkb("remember", text="Use 12 volt pumps", replaces=f"garden.pumps#{OLD}")
    assert f"replaced by garden.pumps#{NOW}" in failure(hkb, "hkb_show", name="garden.pumps", epoch=OLD)


@pytest.fixture
def ann_and_bob(hkb):
    """Bob may read what is Ann's."""
    ann, bob = hkb.as_("ann"), hkb.as_("bob")
    bob.caller = replace(bob.caller, grants=frozenset({("bob", "ann")}))
    return ann, bob


def test_nothing_lands_in_a_granted_agents_topics_unless_it_is_sent_there(ann_and_bob):
    ann, bob = ann_and_bob
    topic(ann, "garden.pumps", keywords=["pump"])
    for agent, name in ((ann, "ann"), (bob, "bob")):
        agent("hkb_task", action="create", title=f"Task of {name}")
        assert agent("hkb_view", action="set", name="mine", files=[f"{name}.notes"])["status"] == "ok"
    assert bob("hkb_add", content="The garden pump leaks")["status"] == "no_match"
    assert [each["content"] for each in ann("hkb_task")["tasks"]] == ["Task of ann"]
    assert contents(bob, "tasks.default") == ["Task of ann", "Task of bob"]
    assert [agent("hkb_view", name="mine")["files"] for agent in (ann, bob)] == [["ann.notes"], ["bob.notes"]]


@pytest.mark.slow
def test_namesakes_read_as_one_topic_and_a_change_goes_to_the_callers_own(ann_and_bob):
    ann, bob = ann_and_bob
    for agent, name in ((bob, "bob"), (ann, "ann")):
        topic(agent, "a.b", description=name)
        for epoch in range(OLD, OLD + 4):
            add(agent, f"{name} {epoch - OLD}", to="a.b", epoch=epoch)
    assert [(each["description"], each["entry_count"]) for each in bob("hkb_show")["files"]] == [("bob", 8)]
    assert len(contents(bob, "a.b")) == 8 and bob("hkb_health", checks="sync")["summary"]["total_issues"] == 0
    ann("hkb_update", action="archive", file="a.b", epoch=OLD)
    for epoch in range(OLD + 1, OLD + 4):
        assert bob("hkb_update", action="archive", file="a.b", epoch=epoch)["status"] == "ok"
    assert contents(bob, "a.b") == ["bob 0", "ann 1", "ann 2", "ann 3"] and contents(ann, "a.b.archive") == ["ann 0"]
