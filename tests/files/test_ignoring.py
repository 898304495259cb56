"""What git ignores is ignored. Real git is the judge."""

import os
import random
import subprocess
from pathlib import Path

import pytest
from page_support import titles

from graphkb.files import tree

ROUNDS = 40 * int(os.environ.get("FUZZ_SCALE", "1"))
NAMES = ["a.md", "z.md", "7.md", "B.md", "é.md", "-.md", "].md", "[.md", "!.md", "#.md", "a b.md", "^.md", "ab.md"]
FOLDERS = ["", "d/", "d/e/", "d/e/d/", "e/", "7/"]
LEAVES = [
    *("*", "**", "*.md", "?.md", "??.md", "a*", "*a*b*", "a**.md", "a.md", "a.md  ", "a\\ b.md", "a.md\\", "\\!.md"),
    *("\\#.md", "#.md", "[z-a].md", "[a-z].md", "[!a].md", "[^a-c].md", "[]].md", "[!]].md", "[].md", "[a-].md"),
    *("[[:digit:]].md", "[![:alpha:]].md", "[[:upper:][:punct:]].md", "[[:nothing:]].md", "[[:digit:].md", "[.md"),
    *(
        "[\\]a].md",
        "[--7].md",
        "[a-c-z].md",
        "[[].md",
        "[[:digit:]-z].md",
        "[a/].md",
        "é.md",
        "[é].md",
        "d",
        "e",
        "[de]",
    ),
]
STEPS = ["d", "e", "*", "**", "***", "?", "[[:digit:]]", ""]


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    Path.home().mkdir()


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", "-C", folder, *identity, *arguments], capture_output=True, check=True).stdout.decode()


def walked(root):
    found = tree.walk(root, excluding=root / "store")
    return sorted(each.path.relative_to(root).as_posix() for each in found if not each.skipped)


@pytest.mark.slow
def test_the_walk_agrees_with_git_on_random_rules(docs):
    root, chance = docs({folder + name: "" for folder in FOLDERS for name in NAMES}), random.Random(5)
    git(root, "init")
    git(root, "config", "core.excludesFile", str(root / ".own"))

    def rule():
        steps = [*chance.choices(STEPS, k=chance.choice([0, 0, 1, 1, 2])), chance.choice(LEAVES)]
        return chance.choice(["", "", "!"]) + "/".join(steps) + chance.choice(["", "", "", "/"])

    for _ in range(ROUNDS):
        counts = {".gitignore": 4, "d/.gitignore": 2, ".git/info/exclude": 2, ".own": 2}
        docs(rules := {name: "\n".join(rule() for _ in range(count)) for name, count in counts.items()})
        listed = git(root, "ls-files", "-z", "--others", "--exclude-standard", "*.md").split("\0")[:-1]
        assert walked(root) == sorted(listed), rules


@pytest.mark.parametrize(
    ("rules", "kept"),
    [("[z-a].md", ["1.md", "a.md", "d/e/x.md"]), ("*\n!d/\n!d/**/*", ["d/e/x.md"]), ("[[:digit:]]*\n?/", ["a.md"])],
)
@pytest.mark.parametrize("file", [".gitignore", ".graphkbignore"])
def test_rules_outside_a_repository_are_read_as_git_would(docs, file, rules, kept):
    assert walked(docs({file: rules, "a.md": "", "1.md": "", "d/e/x.md": ""})) == kept


def test_many_stars_do_not_stall_the_walk(docs):
    assert walked(docs({".gitignore": "*a" * 30 + "*b", "a" * 200 + ".md": ""})) == ["a" * 200 + ".md"]


@pytest.mark.parametrize("way", ["default", "xdg", "named", "included"])
def test_the_users_own_ignore_file_counts(kb, docs, monkeypatch, way):
    home = Path.home()
    file = home / {"default": ".config/git/ignore", "xdg": "xdg/git/ignore"}.get(way, "mine")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("*.local.md\n")
    if way == "xdg":
        monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    elif way != "default":
        (home / ".gitconfig").write_text("[include]\npath = more\n")
        (home / (".gitconfig" if way == "named" else "more")).write_text("[core]\nexcludesFile = ~/mine\n")
    root = docs({"sub/plan.md": "", "sub/keys.local.md": ""})
    git(root, "init")
    assert (kb.ingest(root / "sub").skipped, titles(kb)) == ({"ignored": 1}, ["plan"])


def test_a_worktree_has_the_excludes_of_its_repository(docs):
    main = docs({"main/plan.md": ""}) / "main"
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Plan"], ["worktree", "add", "../other"]):
        git(main, *arguments)
    assert walked(docs({"main/.git/info/exclude": "keys.md", "other/keys.md": ""}) / "other") == ["plan.md"]


def test_a_repository_below_the_folder_has_its_own_rules(docs):
    root = docs({f"{folder}{name}.md": "" for folder in ("", "inner/") for name in ("outer", "inner", "own")})
    for folder in (root, root / "inner"):
        git(folder, "init")
    docs({".gitignore": "outer.md", "inner/.git/info/exclude": "inner.md", ".graphkbignore": "own.md"})
    assert walked(root) == ["inner.md", "inner/outer.md"]


def test_no_program_that_a_repository_names_is_run(kb, docs, tmp_path):
    root = docs({"a.md": "", ".gitattributes": "* filter=x"})
    git(root, "init")
    git(root, "add", ".")
    for setting in ("core.fsmonitor", "core.pager", "pager.config", "filter.x.clean", "alias.config"):
        git(root, "config", setting, f"touch {(tmp_path / 'ran').as_posix()}")
    assert (kb.ingest(root).added, (tmp_path / "ran").exists()) == (1, False)
