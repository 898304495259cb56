"""Topics from Python."""

import pytest

import graphkb

OLD = 1_700_000_000


def test_python_has_the_same_abilities(kb, clock):
    kb.topics.create("garden.pumps", keywords="leak")
    for number in range(3):
        kb.topics.add(f"Leak number {number}", epoch=OLD + number)
    with pytest.raises(graphkb.InvalidArgument, match="No topic clearly fits"):
        kb.topics.add("Something else")
    assert len(kb.topics.search("leak")) == len(kb.topics.briefing().entries) == 3
    assert len(kb.topics.pack("leak", max_tokens=7)) == 2
    assert [len(run) for run in kb.topics.compact("garden.pumps")] == [3]
    assert kb.topics.names() == ["garden.pumps", "garden.pumps.archive"]
    assert kb.topics.uncompact("garden.pumps") == 3
    assert kb.topics.archive("garden.pumps", OLD).status == "archived"
    assert [each.epoch for each in kb.topics.entries("garden.pumps")] == [OLD + 1, OLD + 2]


@pytest.mark.slow
def test_python_arguments_are_checked_before_anything_is_written(kb):
    kb.topics.create("a.b.md", None, "pump")
    assert kb.topics.add("Noted just now", "a.b", epoch=1700000000.5).epoch == 1700000000
    for call in (
        lambda: kb.topics.add("half \ud800", "a.b"),
        lambda: kb.topics.add(None, "a.b"),
        lambda: kb.topics.add("Late", "a.b", epoch="soon"),
        lambda: kb.topics.create("c.d", keywords=[{}]),
        lambda: kb.topics.search("noted", -1),
    ):
        with pytest.raises(graphkb.InvalidArgument):
            call()
    assert kb.reindex().counts["memories"] == 1
