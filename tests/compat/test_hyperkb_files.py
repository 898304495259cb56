"""HyperKB's folder: importing it, exporting it, editing it by hand, and several servers on one store."""

import json
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import RawServer, assistant, command, entity, run

import graphkb

pytestmark = [pytest.mark.compat, pytest.mark.slow]

SAMPLE = Path(__file__).parents[1] / "old_stores" / "hyperkb"
EXPECTED = json.loads((SAMPLE / "expected.json").read_bytes())


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "root")


@pytest.fixture
def kb(store):
    with graphkb.open(store, "global") as opened:
        yield opened


def files(root):
    return {path.name: path.read_bytes() for path in (root / ".hkb" / "storage").iterdir()}


def everything(hkb):
    return {each["name"]: hkb("hkb_show", name=each["name"]) for each in hkb("hkb_show")["files"]}


def contents(hkb, name):
    return [each["content"] for each in hkb("hkb_show", name=name)["entries"]]


def edit(root, name, old, new):
    path = root / ".hkb" / "storage" / f"{name}.md"
    before = path.read_text(encoding="utf-8")
    assert old in before
    path.write_text(before.replace(old, new), encoding="utf-8")


def test_the_sample_imports_to_what_is_expected(kb, root, door):
    assert kb.import_store(root).problems == []
    hkb, counts = door("hyperkb"), EXPECTED["counts"]
    listed = hkb("hkb_show")["files"]
    assert {each["name"]: each["entry_count"] for each in listed} == EXPECTED["entries_per_file"]
    assert sum(each["is_archive"] for each in listed) == counts["archive_files"]
    assert sum(len(each["links"]) for each in listed) == counts["header_links"]
    entries = {(name, each["epoch"]): each for name, shown in everything(hkb).items() for each in shown["entries"]}
    for name, default in (("type", "note"), ("status", "active")):
        assert Counter(each["metadata"].get(name, default) for each in entries.values()) == EXPECTED[f"by_{name}"]
    for sample in EXPECTED["sample_entries"]:
        hits = hkb("hkb_search", query=sample["content"][:40], include_archived=True, top=50)
        assert sample in [{name: hit[name if name != "file" else "file_name"] for name in sample} for hit in hits]
    for custom in EXPECTED["custom_metadata"]:
        assert entries[custom["file"], custom["epoch"]]["metadata"][custom["key"]] == custom["value"]
    for task in EXPECTED["tasks"]:
        assert hkb("hkb_task", action="show", file=task["file"], epoch=task["epoch"]) == task
    assert hkb("hkb_view")["views"] == EXPECTED["views"]
    links = [
        {"source_file": name, "source_epoch": epoch} | link
        for name, epoch in sorted(entries)
        for link in hkb("hkb_show", name=name, epoch=epoch, links=True)["outbound"]
    ]
    assert links == EXPECTED["wiki_links"]
    assert {each.target for each in kb.lint().broken_links} == {"billing.ledger", "people.missing"}


def test_the_sample_is_exported_byte_for_byte_and_importing_again_adds_nothing(kb, root, tmp_path):
    kb.import_store(root / ".hkb")
    kb.export(tmp_path / "out", "hyperkb")
    assert files(tmp_path / "out") == files(root) == files(SAMPLE)
    changes = kb.status().changes
    for folder in (root, tmp_path / "out" / ".hkb" / "storage"):
        assert kb.import_store(folder).known == 29
    assert kb.status().changes == changes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(kb, root, tmp_path, encoding):
    for path in (root / ".hkb" / "storage").iterdir():
        path.write_bytes(path.read_text(encoding="utf-8").replace("\n", "\r\n").encode(encoding))
    kb.import_store(root)
    kb.export(tmp_path / "out", "hyperkb")
    assert files(tmp_path / "out") == files(SAMPLE)


def test_a_rough_file_gives_what_it_can_and_says_what_it_cannot(kb, docs, door):
    folder = docs(
        {
            ".hkb/storage/a.b.md": "stray\n>>> 200\nUnclosed\n>>> 100\n@x: y\nFirst\n<<<\n"
            ">>> 100\nTwin\n<<<\n>>> 0\nNever",
            ".hkb/storage/c.d.md": "---\nname: [oops\n---\n>>> 5\nKept",
            ".hkb/storage/e.f.md": "---\ndescription: >\n  folded\n  text\nkeywords: [no, 1.10]\n---\n",
            ".hkb/storage/README.md": "Hello",
        }
    )
    result, hkb = kb.import_store(folder), door("hyperkb")
    assert [each.split(":")[0] for each in result.problems] == ["README.md", "a.b.md", "c.d.md"]
    entries = hkb("hkb_show", name="a.b")["entries"]
    assert [tuple(each.values()) for each in entries] == [
        (200, "Unclosed", {}),
        (100, "First", {"x": "y"}),
        (101, "Twin", {}),
    ]
    assert contents(hkb, "c.d") == ["Kept"]
    assert (
        hkb("hkb_show", name="e.f")["header"].items()
        >= {"description": "folded text\n", "keywords": ["no", "1.10"]}.items()
    )
    assert kb.import_store(folder).added() == {}


def test_edits_by_hand_are_picked_up_without_undoing_the_stores_own(kb, root, door, tmp_path):
    kb.import_store(root)
    hkb, out = door("hyperkb"), tmp_path / "out"
    kb.export(out, "hyperkb")
    hkb("hkb_update", file="bakery.ovens", epoch=1741090000, new_content="Changed in the store")
    hkb("hkb_update", action="archive", file="bakery.orders.api", epoch=1741001000)
    hkb("hkb_add", to="log.shifts", content="Added in the store", epoch=1750000000)
    edit(out, "bakery.ovens", "8 °C", "9 °C")
    edit(out, "bakery.ovens", "- oven\n", "- kiln\n")
    edit(
        out,
        "log.shifts",
        ">>> 1741900000\n@author: terminal-b\n@hostname: host-b\nNew apprentice started.",
        ">>> 1750000000\nAdded by hand",
    )
    with pytest.raises(graphkb.InvalidArgument, match="graphkb import"):
        kb.export(out, "hyperkb")
    result = kb.import_store(out)
    assert (result.memories, result.updated, result.removed) == (1, 2, 1)
    assert contents(hkb, "bakery.ovens")[::2] == [
        "Oven two reads 9 °C too low after a cold start.",
        "Changed in the store",
    ]
    assert contents(hkb, "log.shifts")[1:] == ["Added in the store", "Added by hand"]
    assert len(contents(hkb, "bakery.orders.api")) == 1
    state = everything(hkb)
    assert state["bakery.ovens"]["header"]["keywords"][0] == "kiln"
    for stale in (out, root):
        kb.import_store(stale)
        assert everything(hkb) == state
    kb.export(out, "hyperkb")
    edit(out, "bakery.ovens", "9 °C", "8 °C")  # back to what an earlier version said
    kb.import_store(out)
    assert "8 °C" in contents(hkb, "bakery.ovens")[0]


def test_text_from_another_door_survives_the_format(kb, door, tmp_path):
    door("hyperkb")("hkb_add", to="a.b", create_file=True)
    text = "@not: a field\n<<<\n>>> 5\nend"
    memory = kb.remember(text, about="a.b").id
    kb.export(tmp_path / "out", "hyperkb")
    assert kb.import_store(tmp_path / "out").known == 2 and kb.history(memory).versions[-1].text == text
    with graphkb.open(tmp_path / "second", "global") as second:
        assert second.import_store(tmp_path / "out").memories == 1
        assert second.recall("field").hits[0].text == "@not: a field\n <<<\n >>> 5\nend"


def test_a_jsonl_export_and_a_markdown_wiki_keep_topics_and_their_links(kb, root, tmp_path):
    kb.import_store(root)
    for format in ("jsonl", "markdown"):
        kb.export(tmp_path / format, format)
    with graphkb.open(tmp_path / "second", "global") as second:
        second.import_store(tmp_path / "jsonl")
        second.export(tmp_path / "out", "hyperkb")
        assert files(tmp_path / "out") == files(SAMPLE)
        wiki = second.in_project("wiki")
        wiki.ingest(tmp_path / "markdown")
        assert {each.target for each in wiki.lint().broken_links} == {"billing.ledger", "people.missing"}


def test_the_first_start_imports_beside_the_chosen_path_and_never_a_secret(root):
    settings = {
        "sync_secret_key": "enc:hunter2",
        "sync_access_key": "hunter2",
        "sync_enabled": True,
        "sync_bucket": "b",
    }
    (root / ".hkb" / "config.json").write_text(json.dumps(settings))
    with RawServer("--profile", "hyperkb", "--path", str(root), env={"GRAPHKB_STORE": ""}) as server:
        assert len(server.call("hkb_show")["files"]) == 11
        assert server.call("hkb_sync", action="status").items() >= {"bucket": "b", "sync_enabled": False}.items()
    stored = [path for path in (root / ".hkb.graphkb").rglob("*") if path.is_file()]
    assert stored and not any(b"hunter2" in path.read_bytes() for path in stored)
    assert files(root) == files(SAMPLE)


def test_two_clients_append_in_the_same_second_and_shutdown_finishes_what_was_asked(door):
    hkb = door("hyperkb")
    hkb("hkb_add", to="a.b", create_file=True)

    def work(source):
        with RawServer("--profile", "hyperkb", env={"HKB_SOURCE": source}) as server:
            epochs = [server.call("hkb_add", to="a.b", content=source, epoch=1_700_000_000)["epoch"] for _ in range(15)]
            server.send("tools/call", {"name": "hkb_add", "arguments": {"to": "a.b", "content": "cancelled"}})
            server.write(
                {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": server.number}}
            )
            server.send("tools/call", {"name": "hkb_add", "arguments": {"to": "a.b", "content": "in hand"}})
        return dict.fromkeys(epochs, (source, source))

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(work, ["editor", "terminal"])
    entries = hkb("hkb_show", name="a.b")["entries"]
    assert len(first | second) == 30 and len({each["epoch"] for each in entries}) == len(entries)
    assert {each["epoch"]: (each["content"], each["metadata"]["author"]) for each in entries}.items() >= (
        first | second
    ).items()
    assert contents(hkb, "a.b").count("in hand") == 2
    assert command("doctor")["ok"]


@pytest.mark.anyio
async def test_with_every_profile_on_a_fact_from_any_is_recalled_and_drawn(tmp_path):
    profiles = "simple,j5ed,official,kb-server,hyperkb,memorykit,native"
    async with assistant("--profile", profiles, "--project", "shop") as client:
        await client.call("create_entities", entities=[entity("Oven", "thing", "Heats with quartz")])
        await client.call("memory_store", content="Flour comes by barge", project_id="shop")
        await client.call("hkb_add", to="shop.rota", create_file=True)
        await client.call("hkb_add", to="shop.rota", content="Nights start at dusk")
        await client.call("store_memory", content="The till uses PostgreSQL for receipts")
        await client.call("remember", text="Rye proves overnight")
        page = Path((await client.call("visualize", output=str(tmp_path / "all.html")))["path"]).read_text(
            encoding="utf-8"
        )
        for word in ("quartz", "barge", "dusk", "receipts", "overnight"):
            assert word in (await client.call("recall", query=word))["hits"][0]["text"] and word in page


def test_config_shows_sets_and_masks(store):
    assert command("config", "sync_interval", "15") == {"sync_interval": 15}
    assert command("config", "sync_secret_key", "--set", stdin=b"hunter2hunter2\n") == {"sync_secret_key": "****ter2"}
    assert command("config", "sync_access_key", "abc") == {"sync_access_key": "****"}
    assert b"hunter2" not in run("config").stdout + (store / "config.json").read_bytes()
    assert (store / "secrets.json").stat().st_mode & 0o777 == 0o600
    assert command("config", "sync_interval", "--unset") == {"sync_interval": 60}
    for arguments, cause in ((["colour"], b"no setting"), (["sync_interval", "0"], b"greater than 0")):
        done = run("config", *arguments)
        assert done.returncode == 2 and cause in done.stderr


def test_a_damaged_setting_can_be_set_again(store, door):
    hkb = door("hyperkb")
    hkb("hkb_show")
    (store / "config.json").write_bytes('{"rg_weight": "heavy"}'.encode("utf-16"))
    assert "rg_weight" in hkb("hkb_search", query="x")["message"]
    assert command("config", "rg_weight", "0.7") == {"rg_weight": 0.7}
