"""A server's first start on a team's journal publishes nothing of one person's old data."""

import shlex
import shutil
from pathlib import Path

import pytest
from support import command

pytestmark = [pytest.mark.compat, pytest.mark.slow]

OLD = Path(__file__).parents[1] / "old_stores"


@pytest.mark.parametrize("profile", ["memorykit", "hyperkb", "official"])
def test_old_data_reaches_postgres_only_by_the_command_that_the_log_names(
    team, kb, door, tmp_path, monkeypatch, caplog, profile
):
    shutil.copytree(OLD / "memorykit" / ".memorykit", tmp_path / "home" / ".memorykit")
    (topics := tmp_path / "home" / ".hkb" / "storage").mkdir(parents=True)
    (topics / "my.health.md").write_text("---\nname: my.health\n---\n>>> 1700000000\nSleeps badly\n<<<\n")
    (file := tmp_path / "my memory.jsonl").write_text(
        '{"type": "entity", "name": "Me", "entityType": "person", "observations": ["Sleeps badly"]}'
    )
    monkeypatch.setenv("MEMORY_FILE_PATH", str(file))
    assert door(profile).service.is_healthy()
    assert kb.status().changes == 0
    command(*shlex.split(caplog.text.partition(": graphkb ")[2]))
    assert kb.status().changes > 0
