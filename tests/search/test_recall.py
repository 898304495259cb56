import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import found, texts

import graphkb
from graphkb.store.index import search

NOTES = {
    "cpp": "The renderer is written in C++17",
    "csharp": "The installer is written in C#",
    "c": "The driver is written in C",
    "chinese": "我们决定使用缓存层",
    "japanese": "デプロイは金曜日に行います",
    "korean": "데이터베이스를 서울로 옮겼다",
    "thai": "ประชุมทีมทุกวันจันทร์",
    "hindi": "बैठक सोमवार को है",
    "accents": "Café in Łódź, Tromsø and Đà Nẵng, on the Straße",
    "greek": "Η συνάντηση είναι στην Αθήνα",
    "camel": "Call getUserById before HTTPServer starts",
    "snake": "Set max_retry_count in settings.py",
    "dotted": "Use os.path.join for paths",
    "code": "ERR_CONN_4012 means the tunnel closed",
    "other code": "ERR_CONN_4013 means the certificate lapsed",
    "version": "We pin numpy to 1.26.4",
    "hyphen": "Send the e-mail after a zero-downtime release",
    "apostrophe": "Orla’s laptop can’t sleep",
    "operators": "NOT and NEAR are plain words",
    "emoji": "Launch day 🚀 went well",
    "long": "Kubernetes authentication uses PostgreSQL",
    "address": "Write to ops@example.org",
    "glued": "OAuth2 on python3.11 with Node.js v20.9.1",
    "numbers": "Pay $1,200 by 09:30",
    "wide": "Ｆｕｌｌｗｉｄｔｈ ﬁles",
}


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    with graphkb.open(tmp_path_factory.mktemp("notes"), "shop") as kb:
        for text in NOTES.values():
            kb.remember(text)
        yield kb


@pytest.mark.parametrize(
    ("query", "note"),
    [
        *[("C++", "cpp"), ("c++17", "cpp"), ("C#", "csharp"), ("C", "c")],
        *[("缓存", "chinese"), ("层", "chinese"), ("我们用什么缓存？", "chinese"), ("金曜日", "japanese")],
        *[("서울", "korean"), ("วันจันทร์", "thai"), ("सोमवार", "hindi"), ("αθηνα", "greek")],
        *[
            ("cafe", "accents"),
            ("LODZ", "accents"),
            ("tromso", "accents"),
            ("da nang", "accents"),
            ("strasse", "accents"),
        ],
        *[("getUserById", "camel"), ("getuserbyid", "camel"), ("get_user_by_id", "camel"), ("http server", "camel")],
        *[("max_retry_count", "snake"), ("maxRetryCount", "snake"), ("retry", "snake"), ("settings.py", "snake")],
        *[("os.path", "dotted"), ("ERR_CONN_4012", "code"), ("4013", "other code"), ("1.26.4", "version")],
        *[("downtime", "hyphen"), ("e-mail", "hyphen"), ("orla's", "apostrophe"), ("NEAR(", "operators")],
        *[("🚀", "emoji"), ("ops@example.org", "address"), ("fullwidth files", "wide"), ('"tunnel closed', "code")],
        *[("kuberentes", "long"), ("authentcaiton", "long"), ("postgres", "long"), ("lpatop", "apostrophe")],
        *[(query, "glued") for query in ("oauth", "oauth2", "python", "python 3.11", "python3.11", "nodejs", "20.9.1")],
        *[("1200", "numbers"), ("1,200", "numbers"), ("9:30", "numbers"), ("email", "hyphen")],
        *[("Which certificates are lapsing?", "other code"), ("vertificate", "other code")],
    ],
)
def test_a_query_finds_its_note_and_no_other(notes, query, note):
    assert texts(notes, query) == [NOTES[note]]


@pytest.mark.parametrize("query", ["ERR_CONN_4014", "1.26.5", "zebra", "???", '"', "*", "pun", "数据库"])
def test_what_is_not_there_finds_nothing(notes, query):
    reply = notes.recall(query)
    assert (reply.hits, reply.project) == ([], "shop")
    assert "'shop'" in reply.note


def test_a_correction_is_reported(notes):
    assert notes.recall("kuberentes").corrected == {"kuberentes": "kubernetes"}


def test_a_word_of_another_project_is_never_a_correction(notes):
    reply = notes.in_project("other").recall("kuberentes")
    assert (reply.hits, reply.corrected) == ([], {})


@pytest.mark.slow
@given(st.text(min_size=1).filter(str.strip))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_no_query_is_a_syntax_error(notes, query):
    assert notes.recall(query).project == "shop"


@pytest.mark.slow
@given(st.integers(30, 2500), st.integers(1, 30))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_a_reply_stays_within_its_budget_and_counts_the_rest(notes, max_tokens, limit):
    query = "written means launch laptop numpy paths"
    reply = notes.recall(query, limit, max_tokens=max_tokens)
    assert len(reply.to_json().encode()) <= 4 * max_tokens
    assert len(reply.hits) + reply.omitted == 10
    assert [hit.id for hit in reply.hits] == found(notes, query)[: len(reply.hits)]


def test_all_four_kinds_are_found(kb, docs):
    folder = docs({"birds.md": "# Birds\nA heron stands still.", "field.log": "saw a heron"})
    kb.ingest(folder)
    kb.ingest(folder / "field.log")
    kb.remember("Wading birds eat fish", about="Heron")
    assert sorted(hit.kind for hit in kb.recall("heron").hits) == ["document", "entity", "memory", "source"]
    assert [hit.kind for hit in kb.recall("heron", kinds=["Sources"]).hits] == ["source"]


def test_more_of_the_query_beats_a_name_alone(kb):
    tea = kb.remember("Prefers tea", about="Orla")
    kb.remember("Prefers tea without milk", about="Piet")
    assert found(kb, "does Orla like tea?")[0] == tea.id


@pytest.mark.slow
def test_a_page_is_found_by_its_title_however_many_newer_notes_use_the_word(kb, docs, monkeypatch):
    monkeypatch.setattr(search, "SCORED_PASSAGES", 10)
    kb.ingest(docs({"x.md": "---\ntitle: Deploy\n---\nPush the button, wait, and watch the graphs for an hour."}))
    for number in range(40):
        kb.remember(f"deploy deploy {number}")
    assert kb.recall("deploy").hits[0].title == "Deploy"


@pytest.mark.slow
def test_one_long_file_does_not_crowd_out_the_other_hits(kb, docs):
    notes = {kb.remember(text).id for text in ("Deploy only on Tuesdays", "Never deploy without a backup")}
    kb.ingest(docs({"changelog.md": "".join(f"## Build {number}\nfixed a deploy glitch\n" for number in range(1300))}))
    assert notes < set(found(kb, "deploy"))


def test_a_quoted_phrase_wins(kb):
    kb.remember("Control the cache")
    phrase = kb.remember("Always send a cache control header with images")
    assert found(kb, '"cache control"')[0] == phrase.id


def test_a_forgotten_entity_no_longer_finds_the_memories_that_outlive_it(kb):
    shared = kb.remember("They met twice", about=["Orla", "Piet"])
    kb.forget("Orla")
    assert found(kb, "Orla") == []
    assert kb.recall("met").hits[0].about == ["Piet"]
    kb.update("Orla", restore=1)
    assert shared.id in found(kb, "Orla")


@pytest.mark.slow
@pytest.mark.parametrize("scored", [1200, 10], ids=["few matches", "more matches than are scored"])
def test_filters_apply_before_the_limit(kb, monkeypatch, scored):
    monkeypatch.setattr(search, "SCORED_PASSAGES", scored)
    wanted = kb.remember("A long old note that mentions the deploy once", tags=["EU", "ops"], created_at="2020-05-05")
    for number in range(60):
        kb.remember(f"deploy deploy {number}", tags=["ops"])
        kb.in_project("other").remember(f"deploy {number}", tags=["eu", "ops"], created_at="2020-05-05")
    assert found(kb, "deploy", limit=1, tags=["eu", "ops"]) == [wanted.id]
    assert found(kb, "deploy", limit=1, before="2021-01-01") == [wanted.id]
    assert found(kb, "deploy", limit=1, after="2020-05-01", before="30d") == [wanted.id]
    assert found(kb, "", tags="eu") == [wanted.id]
    assert found(kb, "deploy old")[0] == wanted.id
    assert len(found(kb, "deploy old")) == 10
    assert "filters" in kb.recall("deploy", tags="e").note


@pytest.mark.parametrize(
    ("query", "start", "end"),
    [
        ("today", "03-04", "03-05"),
        ("what did we do yesterday?", "03-03", "03-04"),
        ("the day before yesterday", "03-02", "03-03"),
        ("three days ago", "03-01", "03-02"),
        ("between February 10 and 12 February 2026", "02-10", "02-13"),
        ("from 2026-02-10 to 2026-02-11", "02-10", "02-12"),
        ("the second week of February", "02-08", "02-15"),
        ("last Friday", "02-27", "02-28"),
        ("last week", "02-23", "03-02"),
        ("this month", "03-01", "04-01"),
        ("last month", "02-01", "03-01"),
        ("2026-01-15", "01-15", "01-16"),
        ("on 15th January", "01-15", "01-16"),
        ("Jan 15, 2026", "01-15", "01-16"),
        ("in February", "02-01", "03-01"),
    ],
)
def test_a_date_alone_lists_what_was_written_then(kb, clock, query, start, end):
    kb.remember("Earlier", created_at="2025-12-31")
    inside = kb.remember("Inside", created_at=f"2026-{start}T00:00")
    kb.remember("Later", created_at=f"2026-{end}T00:00")
    reply = kb.recall(query)
    assert [hit.id for hit in reply.hits] == [inside.id]
    assert reply.dates == [f"2026-{start}T00:00:00+00:00", f"2026-{end}T00:00:00+00:00"]
    assert reply.omitted == 0


def test_a_date_with_words_favours_that_day_and_hides_nothing(kb, clock):
    old = kb.remember("Deploy", created_at="2026-01-01")
    fresh = kb.remember("The deploy of the shop failed twice", created_at="2026-03-03T10:00")
    kb.remember("Lunch", created_at="2026-03-03T11:00")
    assert found(kb, "deploy yesterday") == [fresh.id, old.id]


def test_a_date_may_be_just_words(kb, clock):
    song, deadline = kb.remember("Her favourite song is Yesterday"), kb.remember("The audit is due 2026-09-30")
    assert found(kb, "yesterday") == [song.id]
    assert found(kb, "2026-09-30") == [deadline.id]
    assert kb.recall("yesterday").note.startswith("Nothing that was searched dates from that time")
    assert "dates from" not in kb.recall("today").note + kb.recall("audit yesterday").note
    assert kb.recall("date.today() and 2026-02-31").dates == []


def test_a_long_memory_is_found_by_its_last_word_and_marked_as_a_part(kb):
    stored = kb.remember("filler " * 100_000 + "needle")
    (hit,) = kb.recall("needle").hits
    assert (hit.id, hit.partial) == (stored.id, True)
    assert hit.text.endswith("needle")
    assert "needle" in kb.recall("needle", max_tokens=80).hits[0].text


def test_a_memory_of_a_few_paragraphs_comes_whole_when_there_is_room(kb):
    text = "filler " * 250 + "needle"
    kb.remember(text, about="Hub")
    assert texts(kb, "needle") == [text] == [each.text for each in kb.open_nodes("Hub").nodes[0].memories]


def test_hits_as_a_data_frame(notes):
    assert list(notes.recall("emoji 🚀").to_pandas()["text"]) == [NOTES["emoji"]]
