"""What a release offers stays: names, arguments, result fields, tools, flags, settings, routes and queries."""

import pytest
import release_surface
from release_surface import additions, breaks, promised


@pytest.mark.slow
@pytest.mark.compat
def test_everything_that_was_offered_still_is_and_what_is_new_is_recorded():
    before, now = release_surface.recorded(), release_surface.offered()
    assert breaks(before, now, release_surface.unreleased_changes()) == []
    added = additions(before, promised(now, before))
    assert added == [], "to record these, run: python tests/helpers/release_surface.py"


def test_only_what_the_user_docs_show_is_promised_unless_it_was_before():
    offered = {
        "python kb.recall()": ["1.query!", "2.limit", "unheard_of"],
        "python kb.unheard_of()": ["1.query!"],
        "command graphkb lint": ["--fix", "--max-tokens", "--unheard-of"],
        "dashboard GET /api/kb/{id}": ["id!"],
        "dashboard GET /api/unheard_of": [],
    }
    assert promised(offered, {}) == {
        "python kb.recall()": ["1.query!", "2.limit"],
        "command graphkb lint": ["--fix", "--max-tokens"],
        "dashboard GET /api/kb/{id}": ["id!"],
    }
    assert promised(offered, offered) == offered


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        ({"find()": "1.query! 2.limit kind=note"}, []),
        ({"find()": "1.query 2.limit 3.more kind=note kind=task", "new()": "name!"}, []),
        ({"search()": "1.query! 2.limit kind=note"}, ["find() is gone"]),
        ({"find()": "1.query! 2.most kind=note"}, ["find() has lost 2.limit", "find() has lost limit"]),
        ({"find()": "1.query! limit kind=note"}, ["find() has lost 2.limit"]),
        ({"find()": "1.query! 2.limit kind=task"}, ["find() has lost kind=note"]),
        ({"find()": "1.query! 2.limit! kind=note"}, ["find() now requires limit"]),
        ({"find()": "1.query! 2.limit kind=note owner=string!"}, ["find() now requires owner"]),
    ],
)
def test_a_loss_or_a_new_demand_is_a_break_and_an_addition_is_not(now, broken):
    before = {"find()": ["1.query!", "2.limit", "kind=note"]}
    assert breaks(before, {subject: words.split() for subject, words in now.items()}) == broken


@pytest.mark.parametrize(
    ("changelog", "broken"),
    [
        ("### Removed\n\n- `kb.find(limit=)`: pass `most`.\n- `graphkb tidy`: run `lint`.", []),
        ("### Removed\n\n- `kb.find(limit=)`: pass `most`.", ["command graphkb tidy is gone"]),
        ("### Removed\n\n- `graphkb tidy`\n- `kb.find`\n- `limit`", ["python kb.find() has lost limit"]),
        ("### Removed\n\n- `graphkb tidy`\n\n### Added\n\n- `kb.find(limit=)`", ["python kb.find() has lost limit"]),
    ],
)
def test_a_removal_is_accepted_only_if_the_changelog_names_it(changelog, broken):
    before = {"python kb.find()": ["query!", "limit"], "command graphkb tidy": []}
    assert breaks(before, {"python kb.find()": ["query!"]}, changelog) == broken
