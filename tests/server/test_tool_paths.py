"""Which files an assistant's tools may use. Every home and key here is made up."""

import json
import shlex
from pathlib import Path

import anyio
import pytest
from http_support import serving
from mcp import Client, types
from support import Assistant, ToolError, assistant, command, run, texts

import graphkb
from graphkb.server import asking
from graphkb.server.server import Handlers

HIDDEN = (".ssh/id_ed25519", ".netrc", ".config/gh/hosts.yml", ".notes/plan.md")
PROTOCOLS = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A home with a project, which is the working directory, and other folders. The store is in the project."""
    home = tmp_path / "home"
    files = dict.fromkeys((*HIDDEN, "Library/keys.md", "diary/.env"), "walrus")
    files |= {"shop/README.md": "otter", "shop/.git/HEAD": "", "diary/may.md": "heron", "taxes/year.md": "badger"}
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content)
    monkeypatch.chdir(home / "shop")
    monkeypatch.setenv("GRAPHKB_STORE", str(home / "shop" / "store"))
    return home


@pytest.fixture
def kb(home):
    with graphkb.open() as opened:
        (opened.path / "secrets.json").write_text('{"sync_secret_key": "walrus"}')
        yield opened


def everything(kb):
    return str(kb.to_networkx().nodes(data="text"))


def answering(action, asked):
    async def answer(_, question):
        asked.append(question.message)
        return types.ElicitResult(action=action)

    return answer


def listing(roots):
    async def answer(_):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri()) for root in roots])

    return answer


@pytest.mark.slow
@pytest.mark.anyio
async def test_a_server_on_stdio_keeps_to_the_project_until_the_person_allows_more(kb, home):
    async with assistant() as tools:
        for path in ("~/.ssh/id_ed25519", "~/.netrc", "store/secrets.json", "store"):
            assert "No tool may use" in await tools.error("ingest", path=path)
        assert (await tools.call("ingest", path="."))["added"] == 1
        refusal = await tools.error("ingest", path="~/diary/may.md")
        assert run(*shlex.split(refusal.partition("run: graphkb ")[2]), env={"GRAPHKB_STORE": ""}).returncode == 0
        assert (await tools.call("ingest", path="~/diary"))["added"] == 1
        assert command("allow") == {"folders": {str(home / "diary"): "allowed"}}
        command("allow", "--drop", home / "diary")
        assert "graphkb allow" in await tools.error("ingest", path="~/diary")
    assert (texts(kb, "heron"), "walrus" in everything(kb)) == (["heron"], False)


@pytest.mark.parametrize("place", ["../diary", "way", "~/.ssh", "store"])
@pytest.mark.compat
def test_no_tool_of_any_profile_reads_or_writes_elsewhere(door, kb, home, place):
    (home / "shop" / "way").symlink_to(home / "diary")
    before, call = set(home.rglob("*.*")), door("simple", "kb-server", "native")
    calls = {
        "ingest": {"path": place},
        "visualize": {"output": f"{place}/graph.html"},
        "export_to_obsidian": {"vaultPath": place},
        "wiki_export": {"project_id": "shop", "output_dir": place},
        **{tool: {"project_root": place} for tool in ("kb_init", "summary_project", "summary_delta")},
    }
    for tool, arguments in calls.items():
        with pytest.raises(ToolError, match=r"No tool may use|outside the folders"):
            call(tool, **arguments)
    assert call("source_ingest", project_id="shop", filename="a.md", file_path=f"{place}/may.md")["ingested"] == []
    assert [path for path in set(home.rglob("*.*")) - before if "cache" not in path.parts] == []


@pytest.mark.parametrize("wide", ["~", "/"])
@pytest.mark.compat
def test_the_whole_home_as_the_project_leaves_out_its_hidden_files_and_the_store(door, kb, home, wide):
    (home / "diary" / "key.md").symlink_to(home / ".ssh" / "id_ed25519")
    (home / ".npmrc").symlink_to(home / "taxes" / "year.md")
    kb.in_project(str(home)).ingest(home / ".notes" / "plan.md")  # a person may
    (home / ".notes" / "plan.md").write_text("narwhal")
    call = door("kb-server", "native", project=str(home), allowed_paths=(Path(wide).expanduser(),))
    for path in (*HIDDEN, ".npmrc", "diary/key.md", "diary/.env", "Library/keys.md", "shop/store/secrets.json"):
        with pytest.raises(ToolError):
            call("ingest", path=f"~/{path}")
    assert call("ingest", path="~")["added"] == 3
    call("lint", fix=True)
    gathered = call("summary_project", project_root="~", include_files=["**", ".ssh/*", ".netrc"], include_kb=False)
    assert sorted(gathered["authoritative_files"].values()) == ["badger", "heron", "otter"]
    held = everything(kb.in_project(str(home)))
    assert (held.count("walrus"), "narwhal" in held) == (1, False)


@pytest.mark.parametrize("start", ["~", "/"])
def test_where_a_client_without_a_folder_starts_the_server_is_no_project(door, home, monkeypatch, start):
    (home / ".git").mkdir()
    monkeypatch.chdir(Path(start).expanduser())
    with pytest.raises(ToolError, match="graphkb allow"):
        door("native")("ingest", path="~/diary")


def test_the_keys_of_another_store_in_the_project_are_not_read(door, home):
    with graphkb.open(home / "shop" / "memory.jsonl.graphkb") as other:
        (other.path / "secrets.json").write_text('{"sync_secret_key": "walrus"}')
    with pytest.raises(ToolError, match="another store"):
        door("native")("ingest", path="memory.jsonl.graphkb/secrets.json")


def test_a_file_that_has_become_a_link_to_a_key_is_not_read_again(door, kb, home):
    call = door("native")
    call("ingest", path="README.md")
    (home / "shop" / "README.md").unlink()
    (home / "shop" / "README.md").symlink_to(home / ".netrc")
    call("lint", fix=True)
    assert "walrus" not in everything(kb)


@pytest.mark.compat
def test_the_person_names_folders_by_a_flag_a_vault_or_an_ingest(door, home, monkeypatch):
    command("ingest", home / "taxes")
    monkeypatch.setenv("OBSIDIAN_VAULT_PATH", str(home / "Library" / "vault"))
    call = door("simple", "native", allowed_paths=(home / "diary",))
    assert [call("ingest", path=path)["added"] for path in ("~/taxes", "~/diary", "README.md")] == [0, 1, 1]
    assert call("export_to_obsidian", vaultPath="~/Library/vault")["success"]
    assert command("allow") == {"folders": {str(home / "taxes"): "ingested"}}


@pytest.mark.compat
def test_a_folder_elsewhere_still_names_its_project(door, home):
    door("native")("remember", text="Likes tea", project=str(home / "diary"))
    assert door("kb-server")("memory_list", project_root="~/diary")["total_count"] == 1


def test_what_no_tool_may_use_cannot_be_allowed_and_a_person_never_ingests_the_store(kb, home):
    assert [run("allow", path).returncode for path in (home / ".ssh", kb.path, "")] == [2, 2, 2]
    assert run("allow", "--drop", home / "diary").returncode == 1
    with pytest.raises(graphkb.InvalidArgument, match="inside the store"):
        kb.ingest(kb.path)


@pytest.mark.anyio
@PROTOCOLS
async def test_the_clients_present_roots_are_open(door, home, mode):
    (spaced := home / "my café").mkdir()
    roots = [spaced, home]
    async with Client(
        Handlers(door("native").service).server(), mode=mode, list_roots_callback=listing(roots)
    ) as client:

        async def is_refused(path):
            return (await client.call_tool("ingest", {"path": path})).is_error

        assert [await is_refused(path) for path in ("~/diary", "~/.netrc")] == [False, True]
        roots.pop()
        assert [await is_refused(path) for path in ("~/diary", str(spaced))] == [True, False]


@pytest.mark.anyio
@PROTOCOLS
@pytest.mark.compat
async def test_the_person_is_asked_once_for_another_folder_and_never_for_a_key(door, kb, home, mode):
    asked = []
    callbacks = {"elicitation_callback": answering("accept", asked), "list_roots_callback": listing([])}
    async with Client(Handlers(door("kb-server", "native").service).server(), mode=mode, **callbacks) as client:
        tools = Assistant(client)
        names = ("shop/README.md", "diary/may.md", "taxes/year.md", ".netrc")
        files = [{"filename": "a.md", "file_path": f"~/{name}"} for name in names]
        done = await tools.call("source_ingest", project_id="shop", files=files)
        assert (len(done["ingested"]), len(done["errors"])) == (3, 1)
        assert (await tools.call("ingest", path="~/diary"))["added"] == 1
    assert [str(home / name) in question for name, question in zip(("diary", "taxes"), asked, strict=True)] == [
        True
    ] * 2
    assert (kb.status().counts["sources"], (kb.path / "allowed.json").exists()) == (3, False)


@pytest.mark.anyio
@pytest.mark.parametrize(("mode", "action"), [("auto", "decline"), ("legacy", "cancel")])
@pytest.mark.compat
async def test_a_refusal_by_the_person_stands(door, home, mode, action):
    asked, server = [], Handlers(door("simple").service).server()
    async with Client(server, mode=mode, elicitation_callback=answering(action, asked)) as client:
        result = await client.call_tool("export_to_obsidian", {"vaultPath": "~/vault"})
    assert ("graphkb allow" in result.content[0].text, len(asked), (home / "vault").exists()) == (True, 1, False)


@pytest.mark.anyio
async def test_a_question_that_is_not_answered_ends_in_a_refusal(door, monkeypatch):
    monkeypatch.setattr(asking, "ANSWER_SECONDS", 0.05)

    async def silent(*_):
        await anyio.sleep_forever()

    async with Client(Handlers(door("native").service).server(), mode="legacy", elicitation_callback=silent) as client:
        assert "graphkb allow" in (await client.call_tool("ingest", {"path": "~/diary"})).content[0].text


@pytest.mark.slow
def test_a_remote_client_has_only_what_was_allowed_in_so_many_words(home):
    command("ingest", home / "taxes")
    command("allow", home / "diary")
    with serving("--http") as web:
        session = web.session()
        assert json.loads(web.call(session, "ingest", path=str(home / "diary")))["added"] == 1
        for name in ("taxes", "shop"):
            assert "outside the folders" in web.call(session, "ingest", path=str(home / name))
