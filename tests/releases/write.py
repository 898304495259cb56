"""Writes the store, backup and export of a new format. Those of a released format are never written again.

Run it as `PYTHONPATH=tests/helpers python tests/releases/write.py`, with an S3 server as the tests have, and with
leave to make
/srv/bakery, so that the paths in the store are nobody's own.
"""

import itertools
import os
import shutil
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import s3_server
from fpdf import FPDF
from support import Door, entity, relation

import graphkb
from graphkb.model import times
from graphkb.server.service import Service
from graphkb.store.journal import journal
from graphkb.topics.settings import TopicSettings

HERE = Path(__file__).resolve().with_name(f"format-{journal.FORMAT}")
NOTES = Path("/srv/bakery")
FILES = {
    "index.md": "# Index\n\n[[Opening up]], [prices](prices.csv) and [[Wholesale]], which nobody has written.\n",
    "opening.md": "---\ntitle: Opening up\naliases: [Mornings]\ntags: [routine]\n---\nLight the [[Deck oven]] first.\n",
    "old.txt": "The old lease ran out in January.\n",
    "prices.csv": "item,price\nrye,4.20\nbrioche,5.10\n",
    "suppliers.json": '{"flour": "Hill Mill"}',
}


class Clock:
    """Each reading is a second after the last."""

    def __init__(self):
        self.go_to(1, 5)

    def go_to(self, month, day):
        self._ticks = itertools.count(times.from_datetime(datetime(2026, month, day, 9, tzinfo=UTC)), times.SECOND)

    def __call__(self):
        return next(self._ticks)


def memories(kb):
    first = kb.remember("Deliveries come at 06:00", about=["Hill Mill"], tags=["supply"], type="fact", key="k1")
    kb.remember("Deliveries come at 05:30", about=["Hill Mill"], replaces=[first.id], session="monday")
    edited = kb.remember("The [[Deck oven]] runs at 240 degrees", about=["Deck oven"])
    kb.update(edited.id, "The [[Deck oven]] runs at 250 degrees", reason="measured")
    kb.remember("The [[Deck oven]] runs at 220 degrees", about=["Deck oven"])
    kb.forget([kb.remember("The van is parked behind the shop").id], reason="sold")
    back = kb.remember("Rye needs a longer proof, see [[Proofing]]", created_at="2025-11-02T08:00:00Z")
    kb.forget([back.id])
    kb.update(back.id, restore=1)
    kb.remember("The street is closed for the fair", expires="2026-01-06T00:00:00Z")
    kb.remember("The lease runs for a very long time", expires="9000-01-01T00:00:00Z")
    kb.remember('Bäckerei 麺包 пекарня 🥖 "quoted", back\\slash\r\nand a second line', about=["Café"])
    task, blocker = (kb.remember(text, type="task").id for text in ("Repaint the sign", "Choose a colour"))
    kb.update(task, status="blocked")
    kb.update(blocker, status="open")
    kb.link(task, blocker, "depends_on")
    kb.link("Hill Mill", "Café", "supplies")
    kb.link("Café", "Deck oven", "rents")
    kb.link("Café", "Deck oven", "rents", remove=True)
    kb.remember("The stall opens on Saturdays", about=["Market stall"])
    kb.forget(["Market stall"])
    tally = "Loaves sold: " + " ".join(map(str, range(1000, 1500)))  # long enough to be stored as differences
    long = kb.in_project("garden").remember(tally).id
    for day in ("Monday", "Tuesday", "Wednesday"):
        kb.in_project("garden").update(long, f"{tally} until {day}")
    kb.in_project("global").remember("Weights are given in grams", tags=["preference"])
    kb.in_project("garden").remember("Tomatoes go out in May", about=["Greenhouse"], pinned=True, source="the almanac")
    kb.in_project("garden").remember("Its door sticks", about=["Glasshouse"])
    kb.in_project("garden").update("Glasshouse", merge_into="Greenhouse")
    kb.in_project("garden").update("Greenhouse", name="Hothouse", aliases=["The warm room"])


def files(kb):
    for name, text in FILES.items():
        (NOTES / name).write_text(text, encoding="utf-8")
    manual = FPDF()
    manual.set_font("helvetica")
    for text in ("Safety comes first.", "Descale the steamer monthly."):
        manual.add_page()
        manual.cell(text=text)
    manual.output(NOTES / "manual.pdf")
    kb.ingest(NOTES)
    (NOTES / "old.txt").unlink()
    (NOTES / "prices.csv").write_text("item,price\nrye,4.40\nbrioche,5.10\n", encoding="utf-8")
    kb.ingest(NOTES)
    kb.remember("It leaves out the cakes", about=["prices.csv"], source="opening.md")
    kb.lint(dismiss=[kb.lint().orphans[0].id])


def entity_graphs(door):
    official, simple, j5ed = door("official"), door("simple"), door("j5ed")
    official("create_entities", entities=[entity("Rye", "bread", "Dark", "Keeps a week"), entity("Spelt", "bread")])
    official("create_relations", relations=[relation("Rye", "Spelt", "outsells")])
    official("delete_observations", deletions=[{"entityName": "Rye", "observations": ["Dark"]}])
    simple("create_entities", entities=[entity("Starter", "culture", "Fed daily"), entity("Yeast", "culture", "Dried")])
    simple("create_relations", relations=[relation("Starter", "Rye", "raises"), relation("Yeast", "Spelt", "raises")])
    simple("delete_entities", entityNames=["Yeast"])
    j5ed("create_entities", entities=[entity("Mixer", "machine", "Holds 20 kg", "Serviced in spring")])
    j5ed("supersede", observationId=1, newContent="Holds 25 kg", rationale="a new bowl")
    j5ed("comment", observationId=2, content="Book it early")
    j5ed.as_("night")("create_entities", entities=[entity("Rota", "plan", "Nights begin at two")])
    j5ed.as_("night", "cover")("create_entities", entities=[entity("Keys", "thing", "Under the till")])


def wiki(tool):
    here = {"project_id": "cafe"}
    memory = tool("memory_store", content="Oat milk sells out by noon", tags=["stock"], scope="counter", **here)
    page = tool("kb_add", title="Coffee", content="Grind finer in humid weather.", source="training", **here)
    tool("kb_update", id=page["id"], content="Grind coarser in humid weather.", **here)
    tool("kb_add", title="Tea", content="Steep for four minutes.", vector=[0.6, 0.8, 0.0], **here)
    tool("source_ingest", filename="orders.txt", content="Beans: 12 kg a week", **here)
    tool("wiki_link", source_id=memory["id"], source_type="memory", target_id=str(page["id"]), target_type="kb", **here)


def topics(kb, tool, clock):
    kb.topics.create("shop.ovens", "Ovens and their upkeep", ["oven"])
    kb.topics.create("shop.staff", "Who works when", ["rota"], ["shop.ovens"])
    for text in ("The left door sticks", "The hinge was oiled", "The door closes well now"):
        kb.topics.add(f"@type: finding\n@tags: doors\n{text}", "shop.ovens")
    kb.topics.archive("shop.staff", kb.topics.add("The summer rota is up", "shop.staff").epoch)
    tool("hkb_task", action="create", title="Order a gasket", priority="high")
    tool("hkb_view", action="set", name="upkeep", files=["shop.ovens"], description="What needs mending")
    clock.go_to(2, 1)
    assert kb.topics.compact("shop.ovens")
    kb.topics.add("@type: decision\nBuy a second oven, see [[shop.staff]]", "shop.ovens")


def layers(kb, tool, clock):
    cost, named = {"tokens_consumed": 900, "tool_calls": 3}, [{"name": "Till", "type": "service"}]
    tool("store_memory", content="We decided to use SQLite for the till", layer="facts", entities=named)
    tool("store_memory", content="Always count the float before opening", layer="procedures", tags=["cash"])
    tool("store_memory", content="Fixed the printer jam: a bent guide", layer="episodes", acquisition_context=cost)
    tool("store_memory", content="Trying out the new labels today", layer="working")
    clock.go_to(2, 20)
    assert kb.consolidate().details


def sync(kb, other_store):
    """Both machines edit one memory, which leaves a conflict beside the cursor."""
    with closing(s3_server.Server()) as server, graphkb.open(other_store, "bakery") as other:
        settings = s3_server.Prefix(server).settings
        for each in (kb, other):
            TopicSettings.write(each.path, settings)
        shared = other.remember("The shop closes at six").id
        other.sync(), kb.sync()
        other.update(shared, "The shop closes at seven"), kb.update(shared, "The shop closes at five")
        other.sync()
        assert kb.sync().conflicts
        kb.purge(text="4471")
        kb.sync()
        TopicSettings.write(kb.path, dict.fromkeys(settings))


def write(store, clock):
    services = []

    def door(profile, project=None):
        services.append(Service([profile], str(store), project))
        return Door(services[-1])

    with graphkb.open(store, "bakery") as kb:
        memories(kb)
        files(kb)
        with graphkb.open(store, "bakery", agent="night") as night:
            night.remember("The night shift mixes the brioche", about=["Brioche"])
        entity_graphs(door)
        wiki(door("kb-server", "cafe"))
        topics(kb.in_project("global"), door("hyperkb"), clock)
        layers(kb, door("memorykit"), clock)
        kb.remember("The alarm code is 4471, on the left panel")
        kb.purge([kb.remember("The safe opens with the spare key").id])
        sync(kb, store.with_name("other"))
        TopicSettings.write(store, {"recency_half_life_days": 90, "default_source": "counter"})
        kb.backup(HERE / "backup.zip")
        kb.export(HERE / "export", "jsonl")
    for service in services:
        service.close()
    (HERE / "store").mkdir()
    for name in ("journal.sqlite", "config.json"):
        shutil.copyfile(store / name, HERE / "store" / name)


if __name__ == "__main__":
    HERE.mkdir()
    NOTES.mkdir()
    try:
        with (
            tempfile.TemporaryDirectory() as home,
            mock.patch.object(times, "now", Clock()) as clock,
            mock.patch("socket.gethostname", lambda: "counter"),
        ):
            os.environ.update(HOME=home, GRAPHKB_EMBEDDINGS="off", MEMORYKIT_PROJECT=str(NOTES))
            os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
            os.chdir(home)
            write(Path(home, "store"), clock)
    finally:
        shutil.rmtree(NOTES)
