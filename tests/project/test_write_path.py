"""Only `operations/edit/` creates, replaces, links, forgets or undoes."""

import re
from pathlib import Path

import graphkb

# Sync merges rows that were written elsewhere, purge blanks them, and the model defines them.
ALLOWED = ("operations/edit", "sync", "redaction", "model")
WRITING = re.compile(r'\.forgotten\(|state="(replaced|forgotten)"|new_id\("memory"\)|(?<![\w.])(?<!class )Link\(')


def test_no_other_code_does_so():
    root = Path(graphkb.__file__).parent
    found = {
        file.relative_to(root).as_posix() for file in root.rglob("*.py") if WRITING.search(file.read_text("utf-8"))
    }
    assert "operations/edit/forgetting.py" in found
    assert [name for name in found if not name.startswith(ALLOWED)] == []
