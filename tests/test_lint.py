from support import edges, memory_texts, node


def test_a_clean_graph_has_no_findings(kb):
    kb.remember("Runs billing", about="Orla")
    assert kb.lint().model_dump(exclude_defaults=True) == {
        **{name: [] for name in ("orphans", "broken_links", "stale_sources", "duplicates", "conflicts")},
        "totals": {"orphans": 0, "broken_links": 0, "stale_sources": 0, "duplicates": 0, "conflicts": 0},
    }


def test_orphans_have_no_edge_to_anything_live(kb, docs):
    kb.ingest(docs({"a.md": "[[b]]", "b.md": "", "alone.md": "[[Nowhere]] [[alone]]"}))
    loose, only = kb.remember("Loose"), kb.remember("Only note", about="Orla")
    kb.forget(only.id)
    assert [(each.kind, each.title) for each in kb.lint().orphans] == [
        ("document", "alone"),
        ("memory", "Loose"),
        ("entity", "Orla"),
    ]
    kb.link(loose.id, "Orla")
    assert kb.lint().totals["orphans"] == 1


def test_broken_links_say_what_was_probably_meant(kb, docs):
    start = "[[Deploymnet Guide]] [typo](ops/deploi.md) [moved](deploy.md) [[Utterly unknown]] [there](../outside.md)"
    folder = docs({"site/start.md": start, "site/ops/deploy.md": "# Deployment Guide", "outside.md": ""})
    kb.ingest(folder / "site")
    assert {each.target: (each.did_you_mean, each.problem) for each in kb.lint().broken_links} == {
        "Deploymnet Guide": (["Deployment Guide"], "the target does not exist"),
        "ops/deploi.md": (["ops/deploy.md"], "the target does not exist"),
        "deploy.md": (["ops/deploy.md"], "the target does not exist"),
        "Utterly unknown": ([], "the target does not exist"),
        "../outside.md": ([], "the file exists but has not been ingested"),
    }


def test_a_link_to_a_replaced_memory_suggests_its_successor_without_its_text(kb):
    old = kb.remember("The secret port is 80")
    kb.link(kb.remember("Firewall rules").id, old.id)
    new = kb.remember("It moved", replaces=old.id)
    findings = kb.lint()
    assert [(each.target, each.did_you_mean) for each in findings.broken_links] == [(old.id, [new.id])]
    assert "secret" not in findings.to_json()


def test_a_source_is_stale_when_old_and_unlinked(kb, docs, clock):
    folder = docs({"used.log": "a", "unused.log": "b"})
    kb.ingest(folder / "used.log")
    kb.ingest(folder / "unused.log")
    kb.remember("From [[used.log]]")
    clock.advance(89)
    assert kb.lint().stale_sources == []
    clock.advance(2)
    assert ([each.title for each in kb.lint().stale_sources], kb.lint().orphans) == (["unused.log"], [])


def test_a_conflict_stays_listed_until_it_is_resolved(kb):
    old, new = kb.remember("The port is 80"), kb.remember("The port is 443")
    assert [(each.older.id, each.newer.id) for each in kb.lint().conflicts] == [(old.id, new.id)]
    kb.update(old.id, "The old proxy used port 80 until it was shut down")
    assert kb.lint().conflicts == []


def test_fix_makes_only_sure_repairs_and_they_can_be_undone(kb):
    first = kb.remember("Use tabs in Makefiles", about="Style")
    same = kb.remember("use tabs in makefiles.", tags=["make"])
    kb.remember("Use tabs in Makefiles too, see [[Nowhere]]")
    gone = kb.remember("Gone soon")
    link = kb.link("Style", gone.id)
    kb.forget(gone.id)
    before = kb.status().changes
    assert (kb.lint().totals["broken_links"], kb.status().changes) == (2, before)

    fixed = kb.lint(fix=True)
    assert fixed.fixed == {"duplicates": 1, "broken_links": 1}
    assert [each.target for each in fixed.broken_links] == ["Nowhere"]
    assert memory_texts(kb) == ["Use tabs in Makefiles", "Use tabs in Makefiles too, see [[Nowhere]]"]
    assert node(kb, first.id).tags == ["make"]

    for undone in (same.id, gone.id, link.id):
        kb.update(undone, restore=1)
    assert len(memory_texts(kb)) == 4
    assert ("Style", "related_to", "Gone soon") in edges(kb)


def test_fix_moves_a_merged_repeats_links_to_the_memory_that_is_kept(kb):
    kb.remember("Use Postgres")
    kb.link(kb.remember("use postgres.").id, kb.remember("The ledger").id, "decides")
    assert kb.lint(fix=True).totals["broken_links"] == 0
    assert edges(kb) == [("Use Postgres", "decides", "The ledger")]


def test_findings_come_in_pages_with_true_totals(kb, docs):
    kb.ingest(docs({f"page-{number:03}.md": f"[[Missing {number}]]" for number in range(150)}))
    orphans, offset = [], 0
    while offset is not None:
        page = kb.lint(offset=offset)
        assert page.size() < 8000
        assert (page.totals["orphans"], page.totals["broken_links"]) == (150, 150)
        orphans += [each.title for each in page.orphans]
        offset = page.next_offset
    assert orphans == [f"page-{number:03}" for number in range(150)]
