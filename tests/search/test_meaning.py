"""Search by meaning, with the real model."""

import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import command, run, texts

import graphkb
from graphkb import config
from graphkb.operations.ingest import ingest
from graphkb.store.vectors import hub, matrix, meaning

NOTES = {
    "car": "The Toyota needs new tyres before winter.",
    "allergy": "Peanuts give Mara a severe reaction.",
    "database": "Orders are kept in PostgreSQL 16.",
    "code": "ERR_4012 means that the session cookie has lapsed.",
    "sharp": "The client is written in C#.",
    "plus": "The engine is written in C++.",
    "thai": "ประชุมทีมทุกวันจันทร์",
    "russian": "Отчёт нужно сдать в пятницу.",
}


@pytest.fixture
def notes(model, kb):
    for text in NOTES.values():
        kb.remember(text)
    return kb


@pytest.mark.parametrize(
    ("query", "note"),
    [("what does my vehicle require?", "car"), ("any food allergies?", "allergy"), ("which database", "database")],
)
def test_a_question_in_other_words_finds_its_note_at_once(notes, query, note):
    reply = notes.recall(query)
    assert [hit.text for hit in reply.hits] == [NOTES[note]]
    assert "keywords" not in reply.note


@pytest.mark.parametrize(
    "query", ["Who painted the Sistine Chapel?", "qzxvk wrpltz", "zebra", "ERR_4013", "Кошка спит"]
)
def test_a_query_without_an_answer_finds_nothing(notes, query):
    assert texts(notes, query) == []


@pytest.mark.parametrize(("query", "note"), [("ERR_4012", "code"), ("C#", "sharp"), ("отчёт", "russian")])
def test_a_lookup_is_not_padded_with_near_things(notes, query, note):
    assert texts(notes, query) == [NOTES[note]]


def test_words_that_are_buried_in_a_passage_on_something_else_are_no_weak_match(model, kb):
    baking = "Knead the dough, let it rise overnight, and bake the loaf in a hot oven until the crust is brown. " * 8
    kb.remember(f"{baking}Port is shut.")
    reply = kb.recall("which port?")
    assert (len(reply.hits), reply.note) == (1, "")


def test_an_everyday_word_is_not_taken_for_a_typo(model, kb):
    kb.remember("The packing list is in the hallway drawer.")
    assert kb.recall("parking").corrected == {}
    assert kb.recall("pakcing").corrected == {"pakcing": "packing"}


def test_meaning_obeys_filters_projects_edits_and_forgetting(notes):
    question = "what does my vehicle require?"
    car = notes.recall(question).hits[0].id
    assert texts(notes.in_project("other"), question) == []
    for filters in ({"tags": "home"}, {"kinds": "document"}, {"before": "2020-01-01"}):
        assert texts(notes, question, **filters) == []
    notes.update(car, tags=["home"])
    assert texts(notes, question, tags="home") == [NOTES["car"]]
    notes.update(car, "The sourdough loaf goes in the oven on Sundays.")
    assert texts(notes, question) == []
    assert notes.recall("baking bread").hits[0].id == car
    notes.forget(car)
    assert texts(notes, "baking bread") == []


def test_another_agents_memories_are_not_found_by_meaning(model, store):
    with graphkb.open(store, "shop", agent="ann") as ann, graphkb.open(store, "shop", agent="bob") as bob:
        ann.remember(NOTES["car"])
        assert [len(texts(each, "what does my vehicle require?")) for each in (ann, bob)] == [1, 0]


@pytest.mark.slow
def test_a_memory_is_found_by_the_meaning_of_its_subject_and_a_file_by_its_passage(model, kb, docs):
    kb.remember("Is serviced every March", about="Motorcycle")
    kb.ingest(docs({"home.md": "# Home\n\n## Garden\n\nWater the tomatoes.\n\n## Heating\n\nBleed the radiators.\n"}))
    assert "Is serviced every March" in texts(kb, "motorbike maintenance")
    assert kb.recall("growing vegetables").hits[0].lines == [1, 5]


@pytest.mark.slow
def test_signs_choose_the_same_nearest_as_a_full_comparison(notes, monkeypatch):
    for number in range(230):
        notes.remember(f"Invoice {number} was paid by bank transfer.", force=True)
    notes.reindex()
    monkeypatch.setattr(matrix, "_COMPARED", 1)
    assert texts(notes, "what does my vehicle require?") == [NOTES["car"]]


def test_vectors_are_filled_in_the_background_and_a_search_says_when_they_lag(model, kb, docs, monkeypatch):
    monkeypatch.setattr(meaning, "_SMALL_BACKLOG", 0)
    monkeypatch.setattr(meaning, "_CATCH_UP_SECONDS", 0)
    monkeypatch.setattr(meaning, "_POLL_SECONDS", 0.05)
    with kb._workspace.store.cache.lock("filling"):  # as if another process were at it
        ingest(kb._workspace, str(docs({"car.md": NOTES["car"]})))  # as the tool does, which does not wait
        reply = kb.recall("tyres")
        assert len(reply.hits) == 1 and "not embedded yet" in reply.note
    deadline = time.monotonic() + 60
    while kb.recall("tyres").note and time.monotonic() < deadline:
        time.sleep(0.05)
    assert texts(kb, "what does my vehicle require?") == [NOTES["car"]]


@pytest.mark.slow
def test_vectors_outlast_a_rebuild_and_are_made_again_if_damaged(notes, store, monkeypatch):
    notes.reindex()
    with monkeypatch.context() as patch:
        patch.setattr(matrix.Matrix, "_packed", lambda *_: pytest.fail("a text was embedded twice"))
        notes.reindex()
        assert texts(notes, "any food allergies?") == [NOTES["allergy"]]
    notes.close()
    for file in (store / "cache" / "vectors").iterdir():
        file.write_bytes(b"damaged" * 1000)
    with graphkb.open(store, "shop") as again:
        assert texts(again, "peanuts") == [NOTES["allergy"]]
        again.reindex()
        assert texts(again, "any food allergies?") == [NOTES["allergy"]]


@pytest.mark.slow
def test_commands_search_by_meaning_with_a_model_from_a_folder(model, tmp_path):
    folder = shutil.copytree(hub.folder_for(config.DEFAULT_MODEL), tmp_path / "my model")
    env = {"GRAPHKB_EMBEDDINGS": str(folder), "HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    command("remember", NOTES["car"], env=env)
    assert [hit["text"] for hit in command("recall", "what does my vehicle require?", env=env)["hits"]] == [
        NOTES["car"]
    ]


@pytest.mark.slow
def test_a_model_without_an_onnx_graph_is_converted(model, monkeypatch, store):
    monkeypatch.setenv("GRAPHKB_EMBEDDINGS", "intfloat/e5-small-v2")
    with graphkb.open(store, "shop") as kb:
        for text in NOTES.values():
            kb.remember(text)
        assert kb.reindex().embeddings == "intfloat/e5-small-v2"
        assert texts(kb, "what does the automobile need when it gets cold?")[0] == NOTES["car"]


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["offline", "no folder", "not a model"])
def test_without_the_model_search_goes_by_keywords_and_says_so(tmp_path, trouble):
    (tmp_path / "junk").mkdir()
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / "junk" / name).write_text("junk")
    chosen = {"offline": "", "no folder": str(tmp_path / "none"), "not a model": str(tmp_path / "junk")}[trouble]
    env = {"GRAPHKB_EMBEDDINGS": chosen, "HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    command("remember", NOTES["car"], env=env)
    done = run("recall", "tyres", env=env)
    assert done.returncode == 0 and b"Toyota" in done.stdout and b"keywords only" in done.stdout


@pytest.mark.slow
def test_a_hub_that_never_answers_holds_up_neither_writes_nor_searches(tmp_path, monkeypatch, store):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
        monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1000")
        monkeypatch.setenv("GRAPHKB_EMBEDDINGS", "nobody/stalled")
        with graphkb.open(store) as kb:
            assert kb.remember(NOTES["car"]).status == "stored"
            reply = kb.recall("tyres")
    assert len(reply.hits) == 1 and "keywords only: the embedding model is still being downloaded" in reply.note


def test_a_search_says_so_when_the_vectors_cannot_be_read(model, store):
    (store / "cache").mkdir(parents=True)
    (store / "cache" / "vectors").write_text("in the way")
    with graphkb.open(store, "shop") as kb:
        kb.remember(NOTES["car"])
        reply = kb.recall("winter tyres")
    assert len(reply.hits) == 1 and "keywords only" in reply.note


def test_a_long_caveat_gives_way_to_a_small_budget(tmp_path, monkeypatch, store):
    monkeypatch.setenv("GRAPHKB_EMBEDDINGS", str(tmp_path / "none"))
    with graphkb.open(store, "shop") as kb:
        kb.remember(NOTES["car"])
        reply = kb.recall("tyres", max_tokens=60)
    assert len(reply.hits) == 1 and reply.size() <= 240 and "keywords only" in reply.note


@pytest.mark.slow
def test_searches_and_fillers_take_turns(model, store, docs, monkeypatch):
    made, pack = [], matrix.Matrix._packed
    monkeypatch.setattr(matrix.Matrix, "_packed", lambda self, text: made.append(text) or pack(self, text))
    monkeypatch.setattr(meaning, "_CATCH_UP_SECONDS", 60)
    with graphkb.open(store, "shop") as one, graphkb.open(store, "shop") as other, ThreadPoolExecutor() as pool:
        one.ingest(docs({f"{number}.md": f"Parcel {number} left the depot." for number in range(80)}))
        list(pool.map(lambda kb: kb.recall("late deliveries"), (one, other)))
    assert len(made) == len(set(made)) == 80


@pytest.mark.compat
def test_layered_context_leaves_out_chance_matches_and_claims_no_savings_for_weak_ones(model, door):
    kit = door("memorykit")
    for text in ("The API listens on port 8080", "Never commit secrets to the repository", NOTES["database"]):
        kit("store_memory", content=text)
    assert "No relevant memories" in kit("retrieve_context", query="what port wine goes with cheese?")
    weak = kit("retrieve_context", query="how do I reach the service?")
    assert "8080" in weak and "Weak matches" in weak and "~0 tokens, ~0 tool calls" in weak
    assert "~2 tool calls" in kit("retrieve_context", query="which port does the API listen on?")


@pytest.mark.compat
def test_layered_context_says_when_it_went_by_keywords(door, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHKB_EMBEDDINGS", str(tmp_path / "none"))
    kit = door("memorykit")
    kit("store_memory", content=NOTES["database"])
    for query in ("where are orders kept?", "any food allergies?"):
        assert "keywords only" in kit("retrieve_context", query=query)
