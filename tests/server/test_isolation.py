"""No reply of any tool holds what its caller may not read, and a grant never permits destroying."""

import random
import re
from pathlib import Path

import pytest
from support import SEEDS, ToolError, entity, relation

import graphkb

GRANTS = {("ann", "bo"), ("bo", "cy")}
CALLERS = [(agent, user) for agent in ("ann", "bo", "cy") for user in ("", "noor", "eli")]
SECRET = re.compile(r"zq[a-j]{4}secret", re.IGNORECASE)
ID = re.compile(r"\b[mde]_[a-z2-7]{10,12}\b")


def may_read(caller, owner):
    return (caller[0] == owner[0] or (caller[0], owner[0]) in GRANTS) and (not caller[1] or owner[1] in ("", caller[1]))


class World:
    """Every text and name is a secret word with one owner. The words are near misses, to provoke hints."""

    def __init__(self, seed, door, folder):
        self.random, self.folder = random.Random(seed), folder
        self.doors = {name: door(name) for name in ("native", "official", "simple", "j5ed")}
        self.owners, self.entities, self.ids = {}, [], {}
        self.seen = dict.fromkeys(self.doors, 0)

    def secret(self, owner):
        word = f"zq{''.join('abcdefghij'[int(digit)] for digit in f'{len(self.owners):04}')}secret"
        self.owners[word] = owner
        return word

    def call(self, caller, profile, tool, **arguments):
        text = self.doors[profile].as_(*caller).reply(tool, **arguments).text
        assert "unexpectedly" not in text
        if tool == "visualize" and text[0] == "{":
            text += Path(re.search(r'"path":"(.*?)"', text)[1]).read_text(encoding="utf-8")
        if tool == "export_to_obsidian":
            text += "".join(f"{file.name} {file.read_text()}" for file in Path(arguments["vaultPath"]).rglob("*.*"))
        shown = {word.lower() for word in SECRET.findall(text)} | (set(ID.findall(text)) & self.ids.keys())
        shown -= {*SECRET.findall(repr(arguments).lower()), *ID.findall(repr(arguments))}  # an echo tells nothing
        owners = self.owners | self.ids
        assert [word for word in shown if not may_read(caller, owners[word])] == [], (
            caller,
            profile,
            tool,
            arguments,
            text[:2000],
        )
        self.seen[profile] += len(shown)
        return text

    def write(self):
        caller, profile = self.random.choice(CALLERS), self.random.choice(["official", "simple", "j5ed"])
        name = self.secret(caller)
        kind = self.random.choice([self.secret(caller), "index"])
        self.call(caller, profile, "create_entities", entities=[entity(name, kind, f"port {self.secret(caller)}")])
        self.entities.append(name)
        other = self.random.choice([each for each in self.entities if may_read(caller, self.owners[each])])
        ends = self.random.sample([name, other], 2)
        self.call(caller, profile, "create_relations", relations=[relation(*ends, self.secret(caller))])
        # An observation is read by whoever reads its entity.
        added = [{"entityName": other, "contents": [self.secret(self.owners[other])]}]
        self.call(caller, profile, "add_observations", observations=added)
        text = f"The common port is {self.random.randint(1, 3)} for the common service {self.secret(caller)} [[{name}]]"
        stored = ID.search(
            self.call(caller, "native", "remember", text=text, about=[other], tags=[self.secret(caller)])
        )[0]
        self.ids[stored] = caller
        self.call(caller, "native", "link", source=stored, target=other, type=self.secret(caller))
        if self.random.random() < 0.2:
            self.call(caller, "native", "forget", ids=[self.random.choice([name, stored])])
            self.entities.remove(name)

    def probe(self, caller):
        word, name, row = (
            self.random.choice(list(self.owners)),
            self.random.choice(list(self.owners)[::6]),
            self.random.choice(list(self.ids)),
        )
        typo, number = name.replace("secret", "secrte"), self.random.randint(1, 20)
        native = [
            *(
                ("recall", {"query": query, "limit": 100, "max_tokens": 99_999})
                for query in (word, typo, "common port", "today")
            ),
            *((tool, {"id": each}) for tool in ("history",) for each in (name, typo, row)),
            ("open_nodes", {"names": [typo, name, row], "max_tokens": 99_999}),
            ("overview", {"max_tokens": 99_999}),
            ("overview", {"focus": word}),
            ("lint", {"max_tokens": 99_999}),
            ("link", {"source": typo, "target": row}),
            ("update", {"id": typo, "status": "x"}),
            ("forget", {"ids": [typo]}),
            ("visualize", {"around": self.random.choice([None, name, row]), "depth": 5}),
        ]
        for tool, arguments in native:
            self.call(caller, "native", tool, **arguments)
        for profile in ("official", "simple", "j5ed"):
            self.call(caller, profile, "open_nodes", names=[name, word])
            for query in (word, "", "se", "port"):
                self.call(caller, profile, "search_nodes", query=query)
            for force in (True, False):
                self.call(caller, profile, "read_graph", force=force)
        self.call(caller, "j5ed", "entity_history", entityName=name)
        self.call(caller, "j5ed", "observation_comments", observationId=number)
        self.call(caller, "j5ed", "changes_to_mine")
        self.call(caller, "simple", "export_to_obsidian", vaultPath=str(self.folder / "-".join(caller)), format="all")


@pytest.fixture
def grants(monkeypatch):
    monkeypatch.setenv("AGENT_READ_GRANTS", ",".join(map(":".join, GRANTS)))


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.compat
def test_no_reply_holds_text_names_or_ids_that_its_caller_may_not_read(seed, door, tmp_path, grants):
    world = World(seed, door, tmp_path / "vaults")
    for step in range(30):
        world.write()
        world.probe(CALLERS[step % len(CALLERS)])
    for caller in world.random.sample(CALLERS, 3):
        query = "MATCH (n) OPTIONAL MATCH (n)-[e]-(m) RETURN n, e, m"
        assert SECRET.search(world.call(caller, "native", "cypher", query=query, max_tokens=10**6))
    assert min(world.seen.values()) > 500, "the replies must have held secrets to check"


@pytest.mark.compat
def test_counts_and_project_names_cover_only_what_the_caller_may_read(door, grants):
    native = door("native")
    native.as_("cy")("remember", text="Hidden", about=["Thing"], project="cys-project")
    native.as_("cy")("remember", text="Hidden", about=["Thing"])
    ann = native.as_("ann")
    assert set(ann("overview")["counts"].values()) == {0}
    assert "cys-project" not in ann.reply("overview").text + ann.reply("recall", query="hidden").text
    assert ann("recall", query="hidden")["omitted"] == 0
    assert door("j5ed").as_("ann")("read_graph")["counts"]["total_entities"] == 0
    assert native.as_("bo")("overview")["counts"]["memories"] == 1


def test_a_hidden_subject_does_not_find_a_shared_memory(door):
    native = door("native")
    native.as_("ann", "noor")("remember", text="Private", about=["Fertility clinic"])
    native.as_("ann")("remember", text="Appointments are on Mondays", about=["Fertility clinic"])
    for query in ("fertility", "fertiltiy"):
        reply = native.as_("ann", "eli")("recall", query=query)
        assert (reply["hits"], reply.get("corrected")) == ([], None)


@pytest.mark.slow
@pytest.mark.compat
def test_editing_a_shared_row_does_not_borrow_its_owners_rights(door, grants):
    native, j5ed = door("native"), door("j5ed")
    j5ed.as_("cy")("create_entities", entities=[entity("Project Falcon")])
    j5ed.as_("bo", "eli")("create_entities", entities=[entity("Project Osprey")])
    j5ed.as_("bo")("create_entities", entities=[entity("Shared")])
    for caller, hidden in ((("ann", ""), "Project Falcon"), (("bo", "noor"), "Project Osprey")):
        added = [{"entityName": "Shared", "contents": [f"See [[{hidden}]]"]}]
        j5ed.as_(*caller)("add_observations", observations=added)
        editor = native.as_(*caller)
        assert hidden in [each["target"] for each in editor("lint")["broken_links"]]  # just as if it did not exist
        memory = editor("open_nodes", names=["Shared"])["nodes"][0]["memories"][0]["id"]
        assert hidden not in editor.reply("update", id=memory, about=["Shared", hidden[:-1], hidden.lower()]).text


@pytest.mark.compat
def test_a_grant_neither_restores_nor_supersedes_what_is_no_observation(door, grants):
    native, j5ed = door("native"), door("j5ed")
    native.as_("bo")("remember", text="About nothing")
    with pytest.raises(ToolError, match="not found"):
        j5ed.as_("ann")("supersede", observationId=1_000_000_001, newContent="x", rationale="y")
    j5ed.as_("bo")("create_entities", entities=[entity("X", "thing", "wrong")])
    j5ed.as_("bo")("delete_entities", entityNames=["X"])
    j5ed.as_("bo")("create_entities", entities=[entity("X", "thing", "right")])
    with pytest.raises(ToolError, match="read grant"):
        native.as_("ann")("update", id="X", restore=1)


@pytest.mark.parametrize("others", [0, 10], ids=["by lookups", "by a scan"])
@pytest.mark.compat
def test_deleting_an_entity_takes_relations_that_the_deleter_cannot_see(door, grants, others):
    ann, bo = door("official").as_("ann"), door("official").as_("bo")
    names = ["X", *(f"Filler {number}" for number in range(others))]
    bo("create_entities", entities=list(map(entity, names)))
    ann("create_entities", entities=[entity("Y")])
    ann("create_relations", relations=[relation("Y", "X"), relation("Y", "Y")])
    bo("delete_entities", entityNames=names)
    bo("create_entities", entities=[entity("X")])
    assert ann("read_graph")["relations"] == [relation("Y", "Y")]


@pytest.mark.slow
@pytest.mark.compat
def test_a_grant_lets_native_tools_read_and_refer_but_not_change(door, grants):
    native = door("native")
    ann, bo = native.as_("ann"), native.as_("bo")
    theirs = bo("remember", text="The port is 80", about=["Proxy"])["id"]
    bo("remember", text="the port is 80.", about=["Proxy", "Cache"])
    link = bo("link", source="Proxy", target="Cache")["id"]
    before = bo("open_nodes", names=["Proxy", theirs])
    for tool, arguments in (
        ("update", {"id": theirs, "text": "x"}),
        ("forget", {"ids": [theirs]}),
        ("forget", {"ids": ["Proxy"]}),
        ("forget", {"ids": [link]}),
        ("link", {"source": "Proxy", "target": "Cache", "remove": True}),
        ("remember", {"text": "The port is 443", "replaces": theirs}),
    ):
        with pytest.raises(ToolError, match="read grant does not permit"):
            ann(tool, **arguments)
    assert ann("lint", fix=True)["fixed"] == {"changed_files": 0, "duplicates": 0, "broken_links": 0}
    with pytest.raises(ToolError, match="read grant"):
        door("simple").as_("ann")("create_entities", entities=[entity("Proxy", "retyped")])
    mine = ann("remember", text="I rely on [[Cache]]", about=["Proxy"])["id"]
    assert (ann("overview")["counts"]["entities"], len(ann("open_nodes", names=[mine])["nodes"][0]["links"])) == (2, 1)
    assert bo("open_nodes", names=["Proxy", theirs]) == before
    with graphkb.open(agent="ann") as kb, pytest.raises(graphkb.Forbidden):
        kb.forget(theirs)
