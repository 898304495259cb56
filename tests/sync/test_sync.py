"""Two or three stores and a real S3 server."""

import gzip
import hashlib
import json
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest
import s3_server
from support import command, entity, run
from sync_support import on_terminal, settle

import graphkb
from graphkb.store import preferences
from graphkb.store.bucket import log
from graphkb.store.bucket.bucket import Bucket, Offline
from graphkb.sync import exchange

pytestmark = pytest.mark.slow

OLD_STORES = Path(__file__).parents[1] / "old_stores"
FIRST, SECOND = (f"segments/{number:012}.jsonl.gz" for number in (1, 2))
EPOCH = 1_770_000_000


@pytest.fixture
def pair(machine):
    return machine("laptop"), machine("desktop")


def test_changes_arrive_with_their_history_and_authors(pair):
    laptop, desktop = pair
    made = laptop.kb.remember("The oven runs hot, see [[Manual]]", about=["Oven"]).id
    laptop.kb.update(made, "The oven runs 10 degrees hot, see [[Manual]]", reason="measured")
    assert laptop.sync(dry_run=True).pushed.count == laptop.sync().pushed.count == 2
    assert desktop.sync(dry_run=True).pulled.count == 2
    assert desktop.texts() == []
    desktop.sync()
    desktop.kb.update(made, tags=["heat"])
    settle(desktop, laptop)
    assert [(each.author, each.reason) for each in desktop.kb.history(made).versions] == [
        ("laptop", ""),
        ("laptop", "measured"),
        ("desktop", ""),
    ]
    assert desktop.kb.recall("degrees").hits[0].id == made
    assert desktop.kb.cypher("MATCH (:Memory)-[:ABOUT]->(e) RETURN e.name").rows == [["Oven"]]


def test_an_idle_sync_is_three_requests_and_writes_nothing(pair, monkeypatch):
    laptop, _ = pair
    for number in range(5):
        laptop.kb.remember(f"Shelf {number} holds flour", force=True)
        laptop.sync()
    head, asked, asking = laptop.workspace.store.journal.head(), [], Bucket._asking
    monkeypatch.setattr(Bucket, "_asking", lambda *given: asked.append(1) or asking(*given))
    laptop.sync()
    assert (len(asked) - 1, laptop.workspace.store.journal.head()) == (3, head)  # one use makes the client


@pytest.mark.compat
def test_two_texts_are_both_kept_and_other_fields_merge(pair, clock):
    laptop, desktop = pair
    made = laptop.kb.remember("Deliveries come on Monday", tags=["old", "kept"]).id
    settle(*pair)
    clock.advance(400)
    laptop.kb.update(made, "Deliveries come on Tuesday", tags=["kept", "van"], status="open")
    clock.advance(-900)
    desktop.kb.update(made, "Deliveries come on Friday", tags=["old", "kept", "early"], type="rule")
    laptop.sync()
    with pytest.raises(graphkb.InvalidArgument, match="Pull first"):
        desktop.sync("push")
    (conflict,) = desktop.sync("pull").conflicts
    settle(*pair)
    row = laptop.rows()[made]
    assert (row.text, row.tags, row.status, row.type) == (
        "Deliveries come on Tuesday",
        ("kept", "van", "early"),
        "open",
        "rule",
    )
    assert laptop.kb.recall("Friday").hits[0].id == conflict.copy_id
    assert laptop.kb.history(conflict.copy_id).versions[0].author == "desktop"
    assert laptop.tool("hkb_sync", action="conflicts")["count"] == 1
    assert laptop.tool("hkb_sync", action="conflicts", conflict_action="clear") == {"status": "ok", "cleared": 1}
    settle(*pair)
    assert desktop.tool("hkb_sync", action="conflicts") == {"conflicts": [], "count": 0}


@pytest.mark.compat
@pytest.mark.parametrize("order", [1, -1])
def test_an_edit_beats_a_deletion(pair, order):
    laptop, desktop = pair
    edited, untouched = (laptop.kb.remember(text).id for text in ("Rye takes longer", "Salt is in the cellar"))
    laptop.kb.remember("Ada bakes the rolls", about=["Ada"])
    settle(*pair)
    laptop.kb.forget([edited, untouched, "Ada"])
    desktop.kb.update(edited, "Rye takes an hour longer")
    desktop.kb.remember("Mornings suit her best", about=["Ada"])
    settle(*pair[::order])
    assert laptop.texts() == ["Mornings suit her best", "Rye takes an hour longer"]
    assert [each.title for each in laptop.live("entity")] == ["Ada"]
    listed = laptop.tool("hkb_sync", action="conflicts")["conflicts"]
    assert [each["resolutions"][0]["strategy"] for each in listed] == ["preserve_modification"] * 2


@pytest.mark.compat
@pytest.mark.parametrize("order", [1, -1])
def test_what_each_made_apart_is_not_deleted_by_the_other(pair, order):
    for each in pair:
        each.tool("create_entities", entities=[entity("Ada", "person")])
    pair[0].kb.forget(["Ada"])
    settle(*pair[::order])
    assert [each.title for each in pair[0].live("entity")] == ["Ada"]


@pytest.mark.compat
def test_topics_unite_and_colliding_epochs_keep_their_links(pair):
    laptop, desktop = pair
    for each, word in zip(pair, ("gas", "coal"), strict=True):
        each.topic(description=f"Ovens that burn {word}", keywords=[word], file_links=[f"fuel.{word}"])
        each.tool("hkb_add", to="shop.ovens", content=f"It burns {word}", epoch=EPOCH)
        each.tool("hkb_add", to="shop.ovens", content=f"Order {word}: [[shop.ovens#{EPOCH}]]", epoch=EPOCH + 1)
    assert laptop.tool("hkb_sync") == {
        "status": "ok",
        "pushed": ["shop.ovens.md"],
        "pulled": [],
        "deleted": [],
        "conflicts": [],
        "direction": "both",
    }
    settle(desktop, laptop)
    (topic,) = laptop.live("entity")
    assert (topic.text, topic.tags) == ("Ovens that burn gas | Ovens that burn coal", ("gas", "coal"))
    assert topic.fields["links"].split() == ["fuel.gas", "fuel.coal"]
    entries = laptop.entries()
    assert (len(entries), entries[EPOCH]) == (4, "It burns gas")
    ((epoch, text),) = [each for each in entries.items() if each[1].startswith("Order coal")]
    laptop.tool("hkb_update", file="shop.ovens", epoch=epoch, new_content=f"{text} today")
    moved = next(row for row in desktop.live("memory") if row.text == "It burns coal")
    desktop.kb.update(moved.id, restore=1)
    settle(*pair)
    assert [(source[:10], target) for source, target in desktop.links() if source.startswith("Order")] == [
        ("Order coal", "It burns coal"),
        ("Order gas:", "It burns gas"),
    ]


@pytest.mark.compat
def test_an_archived_entry_keeps_its_links_from_a_newcomer_at_its_epoch(pair):
    laptop, desktop = pair
    laptop.topic()
    settle(*pair)
    laptop.tool("hkb_add", to="shop.ovens", content="Old oven", epoch=EPOCH)
    laptop.kb.remember(f"Sell [[shop.ovens#{EPOCH}]]")
    laptop.tool("hkb_update", file="shop.ovens", epoch=EPOCH, action="archive")
    desktop.tool("hkb_add", to="shop.ovens", content="New oven", epoch=EPOCH)
    settle(*pair)
    assert (f"Sell [[shop.ovens#{EPOCH}]]", "Old oven") in desktop.links()


@pytest.mark.compat
def test_documents_with_one_number_stay_two_with_their_own_links(pair):
    for each, word in zip(pair, ("Rye", "Spelt"), strict=True):
        note = each.tool("memory.store", project_id="global", content=f"We sell {word}")["id"]
        page = each.tool("kb.add", title=word, content=f"All about {word}")["id"]
        ends = {"source_id": note, "source_type": "memory", "target_id": str(page), "target_type": "kb"}
        each.tool("wiki.link", project_id="global", **ends)
    settle(*pair)
    assert sorted((each.aliases[0][-2:], each.title) for each in pair[0].live("document")) == [
        ("01", "Rye"),
        ("02", "Spelt"),
    ]
    assert pair[0].links() == [("We sell Rye", "All about Rye"), ("We sell Spelt", "All about Spelt")]
    assert pair[0].tool("hkb_sync", action="conflicts")["count"] == 0


@pytest.mark.compat
def test_numbers_are_told_apart_and_one_observation_stays_one(pair):
    laptop, desktop = pair
    laptop.tool("create_entities", entities=[entity("Ada", "person", "Bakes", "Cycles")])
    desktop.tool("create_entities", entities=[entity("Bo", "person", "Drives"), entity("Ada", "person", "Cycles")])
    settle(*pair)
    assert laptop.texts() == ["Bakes", "Cycles", "Drives"]
    aliases = [alias for row in laptop.rows().values() for alias in row.aliases]
    assert len(aliases) == len(set(aliases)) >= 5


@pytest.mark.compat
def test_an_entry_or_keyed_memory_that_both_wrote_is_one(pair, door):
    for each in pair:
        door("memorykit", store=str(each.path))("store_memory", content="We decided to always lint before a commit")
        each.kb.remember("Flour is in the loft", key="flour")
    settle(*pair)
    assert pair[0].texts() == ["Flour is in the loft", "We decided to always lint before a commit"]


@pytest.mark.compat
def test_hkb_sync_changes_nothing_without_a_value_or_in_a_dry_run(pair):
    laptop, before = pair[0], preferences.read(pair[0].path)
    made = laptop.kb.remember("First wording").id
    settle(*pair)
    for each in pair:
        each.kb.update(made, f"As the {each.path.name} has it")
    settle(*pair)
    for key, shown in (("sync_bucket", s3_server.BUCKET), ("sync_interval", 60), ("sync_secret_key", "****ests")):
        assert laptop.tool("hkb_sync", action="config", key=key) == {"status": "ok", "key": key, "value": shown}
    assert laptop.tool("hkb_sync", action="config", key="sync_interval", value=5, dry_run=True)["status"] == "dry_run"
    assert preferences.read(laptop.path) == before
    laptop.tool("hkb_sync", action="conflicts", conflict_action="clear", dry_run=True)
    assert laptop.tool("hkb_sync", action="conflicts")["count"] == 1


@pytest.mark.compat
@pytest.mark.parametrize("old", ["hyperkb", "j5ed/memory.db", "kb-server", "memorykit/.memorykit"])
def test_two_imports_of_one_old_store_do_not_double_it(pair, old, tmp_path):
    shutil.copytree(OLD_STORES, tmp_path / "old")
    for each in pair:
        each.kb.import_store(tmp_path / "old" / old)
    edited, gone = sorted(pair[0].live("memory"), key=lambda row: row.text)[-2:]
    pair[0].kb.update(edited.id, "Changed before the other joined", project=edited.space.project)
    pair[0].kb.forget([gone.id], project=gone.space.project)
    expected = [pair[0].texts(kind) for kind in ("memory", "document", "entity")], pair[0].links()
    settle(*pair)
    assert ([pair[1].texts(kind) for kind in ("memory", "document", "entity")], pair[1].links()) == expected
    assert pair[1].tool("hkb_sync", action="conflicts")["count"] == 0


def test_a_copy_an_old_backup_and_an_export_join_without_harm(machine, tmp_path):
    laptop = machine("laptop")
    made = laptop.kb.remember("First wording").id
    laptop.sync()
    laptop.kb.update(made, "Second wording")
    laptop.kb.export(tmp_path / "export", "jsonl")
    laptop.close()
    for name in ("copy", "backup"):
        shutil.copytree(laptop.path, tmp_path / name, ignore=shutil.ignore_patterns("cache"))
    laptop, copy, backup, imported = map(machine, ("laptop", "copy", "backup", "imported"))
    imported.kb.import_store(tmp_path / "export" / "graphkb.jsonl")
    copy.kb.remember("Only on the copy")
    laptop.kb.update(made, "Third wording")
    settle(laptop, copy, backup, imported)
    assert backup.texts() == ["Only on the copy", "Third wording"]
    assert [each.text for each in copy.kb.history(made).versions] == [
        f"{n} wording" for n in ("First", "Second", "Third")
    ]


def test_a_push_whose_reply_was_lost_is_not_made_twice(pair, monkeypatch):
    laptop, desktop = pair
    made, append = laptop.kb.remember("First wording").id, log.append

    def unanswered(*given):
        append(*given)
        raise Offline("cut")

    with monkeypatch.context() as patch, pytest.raises(graphkb.Error, match="cut"):
        patch.setattr(log, "append", unanswered)
        laptop.sync()
    laptop.kb.update(made, "Second wording")
    settle(*pair)
    assert [len(each.kb.history(made).versions) for each in pair] == [2, 2]
    assert desktop.texts() == ["Second wording"]


def test_a_push_that_is_overtaken_merges_and_a_write_during_it_follows(pair, monkeypatch):
    laptop, desktop = pair
    laptop.kb.remember("From the laptop")
    desktop.kb.remember("From the desktop", force=True)
    append = log.append

    def overtaken(*given):
        monkeypatch.setattr(log, "append", lambda *again: append(*again))
        desktop.sync()
        monkeypatch.setattr(log, "append", lambda *again: laptop.kb.remember("Written meanwhile") and append(*again))
        return append(*given)

    monkeypatch.setattr(log, "append", overtaken)
    laptop.sync()
    monkeypatch.setattr(log, "append", append)
    settle(*pair)
    assert desktop.texts() == ["From the desktop", "From the laptop", "Written meanwhile"]


def test_an_emptied_or_set_back_bucket_is_filled_again(machine, prefix):
    laptop = machine("laptop")
    for text in ("Flour is in the loft", "Yeast goes off quickly"):
        laptop.kb.remember(text)
        laptop.sync()
    prefix.delete(SECOND)
    settle(laptop, machine("second"))
    for name in prefix.objects():
        prefix.delete(name)
    settle(laptop, third := machine("third"))
    assert third.texts() == ["Flour is in the loft", "Yeast goes off quickly"]


def _with_a_new_field(data):
    header, _, body = gzip.decompress(data).partition(b"\n")
    body = body.replace(b'"text":', b'"colour":"red","text":')
    return gzip.compress(
        json.dumps(json.loads(header) | {"sha256": hashlib.sha256(body).hexdigest()}).encode() + b"\n" + body
    )


@pytest.mark.compat
@pytest.mark.parametrize(
    ("spoil", "remedy"),
    [
        (_with_a_new_field, "unknown field colour.*Upgrade graphkb"),
        (lambda data: data[:-9], "cut short.*Put it back"),
        (lambda data: gzip.compress(gzip.decompress(data).replace(b"loft", b"barn")), "checksum.*Put it back"),
        (None, "is missing.*Put it back"),
    ],
)
def test_a_bad_segment_aborts_the_pull_until_it_is_mended(pair, prefix, spoil, remedy):
    laptop, desktop = pair
    for text in ("Flour is in the loft", "Yeast goes off quickly"):
        laptop.kb.remember(text)
        laptop.sync()
    good = prefix.objects()[FIRST]
    prefix.put(FIRST, spoil(good)) if spoil else prefix.delete(FIRST)
    with pytest.raises(graphkb.Error, match=remedy):
        desktop.sync()
    assert desktop.texts() == []
    assert desktop.tool("hkb_sync", action="status")["protocol"]["status"] == "protocol_unverified"
    prefix.put(FIRST, good)
    settle(*pair)


def test_a_service_that_ignores_conditions_is_refused(machine, prefix, monkeypatch):
    monkeypatch.setattr(Bucket, "put", lambda *_, **__: True)
    with pytest.raises(graphkb.Error, match="ignores conditional writes"):
        machine("laptop").sync()


def test_a_team_syncs_as_one_store(machine, postgres, monkeypatch):
    laptop = machine("laptop")
    with postgres.database() as url:
        monkeypatch.setenv("GRAPHKB_JOURNAL", url)
        first, second = machine("first"), machine("second")
        made = laptop.kb.remember("First wording").id
        settle(laptop, first)
        laptop.kb.update(made, "The laptop's wording")
        second.kb.update(made, "The team's wording")
        settle(laptop, second, first)
        assert first.texts() == ["The laptop's wording", "The team's wording"]
        first.close(), second.close()


def test_hyperkbs_prefix_is_never_written_and_can_be_upgraded_from(machine, prefix, s3):
    data = (OLD_STORES / "hyperkb/.hkb/storage/bakery.ovens.md").read_bytes()
    digest = hashlib.sha256(data).hexdigest()
    prefix.put("_sync/protocol.json", {"protocol_version": 2, "state": "ready", "revision": "1"})
    prefix.put("_sync/manifest.json", {"version": 2, "files": {"bakery.ovens.md": {"sha256": digest}}})
    prefix.put(f"_sync/objects/{digest}", data)
    before, laptop, new = prefix.objects(), machine("laptop"), s3_server.Prefix(s3)
    laptop.kb.remember("Flour is in the loft")
    with pytest.raises(exchange.Blocked, match="upgrade-protocol") as caught:
        laptop.sync()
    assert (caught.value.bucket.status, caught.value.bucket.remote_protocol) == ("store_upgrade_required", 2)
    upgrade = ("sync", "upgrade-protocol", "--store", laptop.path, "--prefix", new.name)
    assert command(*upgrade, "--dry-run")["files"] == 1
    assert new.objects() == {}
    assert run(*upgrade).returncode == 0
    desktop = machine("desktop", new.settings)
    desktop.sync()
    assert desktop.entries("bakery.ovens")
    assert "Flour is in the loft" in desktop.texts()
    assert prefix.objects() == before


def test_the_commands(prefix, s3, store):
    keys = {"GRAPHKB_SYNC_ACCESS_KEY": s3_server.ACCESS_KEY, "GRAPHKB_SYNC_SECRET_KEY": s3_server.SECRET_KEY}
    where = ("--endpoint-url", s3.url, "--prefix", prefix.name)
    with graphkb.open() as kb:
        kb.remember("Flour is in the loft")
        with pytest.raises(graphkb.InvalidArgument, match="graphkb sync setup"):
            kb.sync()
    assert b"--bucket" in run("sync", "setup", *where, env=keys).stderr
    assert b"Create the bucket" in run("sync", "setup", "--bucket", "absent", *where, env=keys).stderr
    assert not preferences.read(store).sync_enabled
    assert command("sync", "setup", "--bucket", s3_server.BUCKET, *where, env=keys)["is_new"]
    assert run("sync", "--dry-run", "push", env=keys).stdout == b"Would pull 0 changes and push 1 change\n"
    assert b"To send     1 change\n" in run("sync", "status", env=keys).stdout
    assert run("sync", env=keys).stdout == b"Pulled 0 changes and pushed 1 change\n"
    assert run("sync", "conflicts", env=keys).stdout == b"0 conflicts\n"


def test_the_questions_of_setup_can_empty_a_setting(prefix, s3, store):
    store.mkdir()
    preferences.write(store, prefix.settings | {"sync_enabled": False, "sync_region": "eu-west-1"})
    answers = {"Bucket": s3_server.BUCKET, "Address": s3.url, "Region": "-", "Folder": prefix.name}
    keys = {"Access key": s3_server.ACCESS_KEY, "Secret key": s3_server.SECRET_KEY}
    on_terminal(["sync", "setup"], answers | keys)
    assert preferences.read(store) == preferences.Preferences(**prefix.settings)


def test_without_boto3_the_error_names_the_extra(machine, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(graphkb.Error, match="extra s3"):
        machine("laptop").sync()


@pytest.mark.compat
def test_a_delta_has_older_changes_that_were_synced_since_but_not_those_imported(pair, tmp_path):
    laptop, desktop = pair
    with graphkb.open(tmp_path / "old", "shop") as old:
        old.remember("The first oven was bought in Leeds")
        old.export(tmp_path / "out", "jsonl")
    known = laptop.tool("memory_store", project_id="shop", content="Known")["id"]
    settle(laptop, desktop)
    late = laptop.tool("memory_store", project_id="shop", content="Written on the train")["id"]
    laptop.tool("memory_update", project_id="shop", id=known, content="Corrected")
    desktop.tool("memory_store", project_id="shop", content="Baseline", tags=["project-summary"])
    desktop.kb.import_store(tmp_path / "out")
    settle(laptop, desktop)

    def delta(machine):
        return machine.tool("summary_delta", project_id="shop", project_root=str(tmp_path))["changes"]["memories"]

    assert delta(desktop) == {
        "added": [{"id": late, "preview": "Written on the train"}],
        "updated": [{"id": known, "preview": "Corrected"}],
        "removed": [],
    }


@pytest.mark.compat
@pytest.mark.parametrize("when", ["before", "before, and pushed after", "after", "after, and pushed first"])
def test_a_delta_has_what_the_machine_of_its_baseline_did_not_know(pair, tmp_path, when):
    laptop, desktop = pair
    tool = partial(laptop.tool, project_id="shop")
    known, stale, _ = (tool("memory_store", content=text)["id"] for text in ("Known", "Stale", "Unchanged"))
    settle(laptop, desktop)
    desktop.tool("memory_store", project_id="shop", content="Known to the baseline")
    summarise = partial(desktop.tool, "memory_store", project_id="shop", content="Baseline", tags=["project-summary"])
    if when.startswith("after"):
        summarise()
    late = tool("memory_store", content="Written on the train")["id"]
    tool("memory_update", id=known, content="Corrected")
    tool("memory_delete", id=stale)
    if when.startswith("before"):
        summarise()
    settle(*(pair if "pushed" in when else reversed(pair)))

    for machine in pair:
        assert machine.tool("summary_delta", project_id="shop", project_root=str(tmp_path))["changes"]["memories"] == {
            "added": [{"id": late, "preview": "Written on the train"}],
            "updated": [{"id": known, "preview": "Corrected"}],
            "removed": [{"id": stale}],
        }
