import json
import stat
import subprocess

import pytest

import graphkb
from graphkb import config


def repository(folder, origin=None):
    (folder / "src").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", str(folder)], check=True)
    if origin:
        subprocess.run(["git", "-C", str(folder), "remote", "add", "origin", origin], check=True)
    return folder


def test_outside_a_repository_the_project_is_global():
    assert config.caller().project == "global"


@pytest.mark.parametrize(
    ("name", "origin", "package", "project"),
    [
        ("My Shop_v2", None, None, "my-shop-v2"),
        ("Магазин 商店", None, None, "магазин-商店"),
        ("clone", "git@example.org:acme/Fruit.git", None, "fruit"),
        ("clone", "https://example.org/acme/fruit/", "{broken", "fruit"),
        ("clone", "https://example.org/acme/fruit", json.dumps({"name": "@Acme/Fruit_App"}), "acme-fruit-app"),
    ],
)
def test_the_project_is_named_after_the_package_the_origin_or_the_folder(
    tmp_path, monkeypatch, name, origin, package, project
):
    folder = repository(tmp_path / name, origin)
    if package:
        (folder / "package.json").write_text(package, encoding="utf-8-sig")
    monkeypatch.chdir(folder / "src")
    assert config.caller().project == project


def test_an_argument_beats_the_variable_which_beats_the_clients_folder(tmp_path, monkeypatch):
    (tmp_path / "Client Folder").mkdir()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "Client Folder"))
    assert config.caller().project == "client-folder"
    monkeypatch.setenv("GRAPHKB_PROJECT", "As Given")
    assert config.caller().project == "As Given"
    assert config.caller(str(tmp_path / "Client Folder")).project == "client-folder"


def test_a_new_store_is_private_and_holds_only_its_journal_and_cache(kb, store):
    kb.remember("Note")
    kb.visualize()
    kb.close()
    assert stat.S_IMODE(store.stat().st_mode) == 0o700
    assert {path.name.partition("-")[0] for path in store.iterdir()} == {".gitignore", "cache", "journal.sqlite"}


def test_a_file_is_no_store(tmp_path):
    (tmp_path / "memory.json").write_text("{}")
    for path in (tmp_path / "memory.json", tmp_path / "memory.json" / "below"):
        with pytest.raises(graphkb.StorageError, match="folder"):
            graphkb.open(path)


def test_an_unset_variable_does_not_become_a_folder():
    with pytest.raises(graphkb.InvalidArgument, match="not set"):
        graphkb.open("${workspaceFolder}/kb")


def test_an_unknown_engine_is_named(monkeypatch):
    monkeypatch.setenv("GRAPHKB_ENGINE", "neo")
    with pytest.raises(graphkb.Error, match="GRAPHKB_ENGINE is 'neo'"):
        graphkb.open()
