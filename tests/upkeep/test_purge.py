"""After a purge, no byte of the store's folder or the bucket spells the secret."""

import json
import sqlite3
from contextlib import closing

import postgres_server
import pytest
from purge_support import SECRET, search
from support import RawServer, command, entity, run, texts
from sync_support import on_terminal, settle

import graphkb
from graphkb.redaction import redacting
from graphkb.store import preferences, purging

pytestmark = pytest.mark.slow


@pytest.mark.compat
def test_a_text_leaves_every_file_and_every_process(backend, kb, store, door, docs):
    made = kb.remember(f"The key is {SECRET}, see [[{SECRET} notes]]", about=[f"Vault {SECRET}"], tags=[SECRET]).id
    kb.update(made, "The key is in the safe", reason=f"took out {SECRET}")
    kb.forget([kb.remember(f"Gone {SECRET.upper()}", force=True).id], reason=SECRET)
    kept = kb.remember(f"Log in with {SECRET} on Fridays", force=True).id
    kb.ingest(docs({"page.md": f"---\naliases: [{SECRET}]\n---\n# {SECRET}\n" + f"Filler. {SECRET}\n" * 900}))
    door("memorykit")("store_memory", content=f"Decided that the token {SECRET} stays in use for the whole year")
    door("official")("create_entities", entities=[entity("Safe", "thing", f"opens with {SECRET}")])
    door("official")("search_nodes", query=SECRET)
    kb.reindex()
    kb.visualize()
    (old := store / "cache" / "v1" / "snapshots").mkdir(parents=True)
    (old / "old.kuzu").write_text(SECRET)
    query = {"query": "MATCH (m:Memory) RETURN m.text"}
    with RawServer("--project", "shop") as server:
        calls = [("open_nodes", {"names": [kept]}), ("cypher", query), ("recall", {"query": "Fridays"})]
        calls += [("history", {"id": made})]
        assert all(SECRET in json.dumps(server.call(tool, **given)) for tool, given in calls)
        planned = kb.purge(text=SECRET, dry_run=True)
        assert search(store)
        done = kb.purge(text=SECRET)
        assert search(store) == []
        assert done == planned.model_copy(update={"dry_run": False})
        assert not any(SECRET in json.dumps(server.call(tool, **given)) for tool, given in calls)
        assert server.call("open_nodes", names=[kept])["nodes"][0]["text"] == "Log in with (purged) on Fridays"
        server.call("remember", text="Writing still works")
    assert search(store) == []
    assert texts(kb, "Fridays") == ["Log in with (purged) on Fridays"]
    assert "backups" in done.unreached[0] and SECRET not in done.to_json()
    assert command("doctor")["ok"]


def test_an_id_is_emptied_with_its_links_placeholders_and_reasons(kb, store):
    made = kb.remember(f"Pin [[{SECRET}]] and [[Shared]]", about=["Safe"]).id
    kb.update(made, f"The pin is now {SECRET}2", reason=f"was {SECRET}")
    kb.remember("Keep [[Shared]] tidy", about=["Safe"])
    kb.purge([made])
    assert search(store) == []
    assert [(each.text, each.state) for each in kb.history(made).versions] == [("(purged)", "forgotten")] * 2
    assert [each.text for each in kb.open_nodes(["Safe"]).nodes[0].memories] == ["Keep [[Shared]] tidy"]
    assert kb.lint().totals["broken_links"] == 1


def test_purging_an_id_names_the_rows_that_quote_it(kb):
    made = kb.remember(f"The pin is {SECRET}").id
    other = kb.remember(f"She said: The pin is {SECRET}", force=True).id
    assert other in kb.purge([made], dry_run=True).notes[0]


def test_only_the_secrets_vector_goes(model, kb, store):
    for text in (f"The pin is {SECRET}", "Flour is in the loft"):
        kb.remember(text)
    kb.reindex()
    kb.close()

    def vectors():
        with closing(sqlite3.connect(next(store.glob("cache/vectors/*.sqlite")))) as connection:
            return {vector for (vector,) in connection.execute("SELECT vector FROM vectors")}

    before = vectors()
    assert run("purge", "--text", "--yes", stdin=SECRET.encode(), env={"GRAPHKB_EMBEDDINGS": "off"}).returncode == 0
    (gone,) = before - vectors()
    assert not any(gone in path.read_bytes() for path in store.glob("cache/vectors/*"))


def test_it_reaches_the_bucket_and_what_other_machines_have_not_sent(machine, prefix):
    laptop, desktop, away = map(machine, ("laptop", "desktop", "away"))
    made = laptop.kb.remember(f"The pin is {SECRET}").id
    whole = laptop.kb.remember("Othersecretvalue opens the [[Hiddenplace]]").id
    settle(laptop, desktop, away)
    desktop.kb.remember(f"Pushed elsewhere: {SECRET}", force=True)
    desktop.sync()
    away.kb.update(made, f"The pin is still {SECRET}")
    away.kb.update(whole, "Othersecretvalue opens nothing")
    assert SECRET.encode() in prefix.unpacked()
    assert laptop.kb.purge([whole], SECRET).bucket.startswith("purged")
    assert SECRET.lower().encode() not in prefix.unpacked().lower()
    settle(laptop, away, desktop, fresh := machine("fresh"))
    for secret in (SECRET, "Othersecretvalue", "Hiddenplace"):
        assert secret.lower().encode() not in prefix.unpacked().lower()
        assert search(laptop.path.parent, secret) == []
    assert fresh.texts() == ["Pushed elsewhere: (purged)", "The pin is still (purged)"]


def test_an_id_takes_along_what_other_machines_made_from_it(machine, prefix):
    laptop, desktop, away = map(machine, ("laptop", "desktop", "away"))
    made = laptop.kb.remember("The pin is lost").id
    settle(laptop, desktop, away)
    desktop.kb.update(made, "The pin is found")
    away.kb.update(made, f"The pin is [[{SECRET}]]")
    desktop.sync()
    assert away.sync().conflicts[0].copy_id
    desktop.kb.update(made, "The pin is in the [[Hiddenplace]]")
    laptop.kb.purge([made])
    assert SECRET.lower().encode() not in prefix.unpacked().lower()
    settle(laptop, desktop, away)
    assert b"hiddenplace" not in prefix.unpacked().lower()
    assert search(laptop.path.parent) == search(laptop.path.parent, "Hiddenplace") == []


@pytest.mark.parametrize("is_sent", [True, False])
@pytest.mark.compat
def test_another_machines_document_with_the_same_number_stays(machine, prefix, is_sent):
    laptop, desktop = machine("laptop"), machine("desktop")
    laptop.tool("kb.add", title="Keys", content=f"{SECRET} is on the [[Shelf]]")
    desktop.tool("kb.add", title="Rye", content="Rye is on the [[Shelf]]")
    if is_sent:
        desktop.sync()
    laptop.kb.purge([laptop.live("document")[0].id])
    settle(laptop, desktop, fresh := machine("fresh"))
    assert fresh.texts("document") == ["Rye is on the [[Shelf]]"]
    assert fresh.links() == [("Rye is on the [[Shelf]]", "Shelf")]
    assert SECRET.encode() not in prefix.unpacked()


def test_an_old_purge_spares_what_was_written_since_when_all_is_sent_again(machine, prefix):
    laptop, desktop = machine("laptop"), machine("desktop")
    laptop.kb.remember("The code is 4711")
    laptop.kb.purge(text="4711")
    desktop.sync()
    desktop.kb.remember("Order 4711 has shipped")
    for each in (desktop, laptop):
        preferences.write(each.path, {"sync_prefix": f"{prefix.name}anew"})
    settle(desktop, laptop)
    assert laptop.texts() == ["Order 4711 has shipped", "The code is (purged)"]


def test_a_pasted_secret_of_several_lines_is_taken_whole_and_unseen(kb):
    kb.remember(f"Deploy with BEGIN KEY\n\n{SECRET}\nEND KEY")
    answers = {"Text: ": f"BEGIN KEY\r\r{SECRET}\rEND KEX\x7fY", "[y/N]: ": "y"}
    seen = on_terminal(["purge", "--text"], answers)
    assert SECRET.encode() not in seen
    assert texts(kb, "deploy") == ["Deploy with (purged)"]


def test_the_bucket_is_purged_at_the_next_sync_after_an_outage(machine, prefix):
    laptop = machine("laptop")
    laptop.kb.remember(f"The pin is {SECRET}")
    laptop.sync()
    preferences.write(laptop.path, {"sync_bucket": "absent"})
    with pytest.raises(graphkb.StorageError, match=r"The bucket absent .* may still hold the text"):
        laptop.kb.purge(text=SECRET)
    preferences.write(laptop.path, prefix.settings)
    laptop.sync()
    assert b"The pin is (purged)" in prefix.unpacked() and SECRET.encode() not in prefix.unpacked()


def test_a_teams_tables_and_other_servers_are_cleared(team, kb, tmp_path):
    kb.remember(f"The pin is {SECRET}")
    with graphkb.open(tmp_path / "other", "shop") as other:
        other.reindex()
        other.visualize()
        kb.purge(text=SECRET)
        assert texts(other, "pin") == ["The pin is (purged)"]
        assert search(other.path) == []
    query = f"SELECT count(*) FROM graphkb_changes WHERE position('{SECRET}'::bytea IN data) > 0"
    assert postgres_server.sql(team, query) == [(0,)]


def test_a_purge_that_was_cut_short_is_finished_by_the_next_call(kb, store, monkeypatch):
    kb.remember(f"The pin is {SECRET}")
    kb.visualize()

    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(purging, "clear_once", interrupted)
        kb.purge(text=SECRET)
    assert search(store)
    command("status")
    assert search(store) == []


def test_the_command_needs_confirmation_and_a_sound_request(kb):
    made = kb.remember(f"The pin is {SECRET}").id
    assert b"--yes" in run("purge", made).stderr
    said = run("purge", "--text", "--dry-run", stdin=f"{SECRET}\r\n".encode("utf-16")).stdout.decode()
    assert said.startswith(f"Would purge 1 version of 1 row: {made}\n")
    for given, remedy in [({}, "given nothing"), ({"text": " a "}, "whole secret"), ({"ids": [SECRET]}, "as text")]:
        with pytest.raises(graphkb.InvalidArgument, match=remedy) as caught:
            kb.purge(**given)
        assert SECRET not in str(caught.value)
    with pytest.raises(graphkb.NotFound):
        kb.purge([made, "m_aaaaaaaaaa"])
    with graphkb.open(kb.path, agent="helper") as agent, pytest.raises(graphkb.Forbidden):
        agent.purge([made])
    assert texts(kb, "pin") == [f"The pin is {SECRET}"]


@pytest.mark.parametrize("secret", ["1234", "Pässwört\nzwei", "秘密の鍵です", "live", "a" * 5000])
@pytest.mark.parametrize("before", [0, (1 << 18) - 2])
def test_a_notice_finds_the_text_without_holding_it(secret, before, kb):
    made = kb.remember("-" * before + secret.replace("\n", "\r\n") + " ends it", force=True).id
    journal = kb._workspace.store.journal
    notice = redacting.Redaction.of([secret]).with_spots(journal.commits(1)).notice()
    row = redacting.Redaction.told_by([notice], journal.commits(1)).row(journal.latest(made))
    assert (row.text[before:], row.state) == ("(purged) ends it", "live")
    assert notice.extra["purge"]["fingerprints"] == notice.extra["purge"]["keyed"] == []


def test_importing_a_purged_stores_export_purges_nothing(machine, tmp_path):
    other, laptop, desktop = machine("other", {}), machine("laptop"), machine("desktop")
    other.kb.remember("The code is 4711")
    other.kb.purge(text="4711")
    other.kb.export(tmp_path / "export", "jsonl")
    laptop.kb.remember("Order 4711 has shipped")
    settle(laptop, desktop)
    laptop.kb.import_store(tmp_path / "export" / "graphkb.jsonl")
    settle(laptop, desktop)
    assert desktop.texts() == ["Order 4711 has shipped", "The code is (purged)"]
