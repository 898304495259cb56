"""The `graphkb` command in a process of its own, forked from one that has imported it: imports take most of its time.

Tests of the start itself, of locales and terminals, and those that use the SDK's client, begin from nothing.
"""

import atexit
import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from multiprocessing.connection import Connection

from graphkb.store.graph import engine

COMMAND = [sys.executable, "-m", "graphkb"]
_PRELOADED = [
    "pytest",
    "graphkb.cli.main",
    "graphkb.cli.commands",
    "graphkb.cli.render",
    "graphkb.server.server",
    "graphkb.knowledge_base",
    engine.name(),
]


def _read_at_the_start(environment):
    return {name: value for name, value in environment.items() if name.startswith(("PYTHON", "LC_", "LANG"))}


_USUAL = _read_at_the_start(os.environ)


def context():
    forking = multiprocessing.get_context("forkserver")
    forking.set_forkserver_preload(_PRELOADED)
    return forking


def start(arguments, env=None, program=None, *, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=None):
    """As `subprocess.Popen` would. Each stream is a pipe or an open file; errors go to this process's by default."""
    arguments, environment = list(map(str, arguments)), os.environ | (env or {})
    if program or os.name != "posix" or _read_at_the_start(environment) != _USUAL:
        command = [*(program or COMMAND), *arguments]
        return subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr, env=environment)
    return _Process(arguments, environment, (stdin, stdout, stderr or 2))


class _Process:
    def __init__(self, arguments, environment, streams):
        with ExitStack() as stack:
            theirs = []
            for name, stream in zip(("stdin", "stdout", "stderr"), streams, strict=True):
                if stream == subprocess.PIPE:
                    descriptor, ours = os.pipe()[:: 1 if name == "stdin" else -1]
                    setattr(self, name, os.fdopen(ours, "wb" if name == "stdin" else "rb"))
                else:
                    descriptor = os.dup(stream if isinstance(stream, int) else stream.fileno())
                theirs.append(stack.enter_context(Connection(descriptor)))  # which can be sent to another process
            self._process = context().Process(target=_main, args=(arguments, environment, theirs), daemon=True)
            self._process.start()
        self.pid, self.kill, self.terminate = self._process.pid, self._process.kill, self._process.terminate

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(COMMAND, timeout)
        return self.returncode


def _main(arguments, environment, streams):
    from graphkb.cli.main import main

    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
        stream.close()
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, closefd=False)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    sys.argv = ["-m", *arguments]
    try:
        main()
    finally:
        atexit._run_exitfuncs()  # a forked process leaves without them
