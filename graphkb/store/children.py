"""Starts the child processes that build snapshots and run user Cypher."""

import os
import subprocess
import sys
from pathlib import Path


def start(module: str, *arguments: str | Path, own_session: bool = False) -> "subprocess.Popen[bytes]":
    """The child imports from where this process does, but not from the working directory, which is the user's."""
    paths = [*filter(os.path.isabs, sys.path[1:]), str(Path(__file__).parents[2])]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # They read a file, so they need not know a team's password.
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "GRAPHKB_JOURNAL": "", "PGPASSWORD": ""},
        start_new_session=own_session,
    )


def last_words(child: "subprocess.Popen[bytes]", errors: bytes) -> str:
    """Why a child failed, in one line."""
    lines = errors.decode(errors="replace").strip().splitlines()
    return lines[-1][:300] if lines else f"exit code {child.returncode}"
