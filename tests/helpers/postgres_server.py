"""A real PostgreSQL in a temporary folder, on a loopback port, with PgBouncer and a relay that can fail."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from ports import free_ports

PASSWORD = "pw7Kq2vX"

_FEATURES = ("wal_level=logical", "max_prepared_transactions=1")


def programs():
    """The folder of PostgreSQL's programs, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


def pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")


class Postgres:
    def __init__(self, *settings):
        self._folder = Path(tempfile.mkdtemp(prefix="graphkb-postgres-"))
        self._settings = ("listen_addresses=127.0.0.1", "unix_socket_directories=", *_FEATURES, *settings)
        self._numbers = itertools.count()
        self._process = None
        self._as = {"cwd": self._folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        (self._folder / "password").write_text(PASSWORD)
        if os.getuid() == 0:  # PostgreSQL refuses to run as root
            self._as["user"] = "nobody"
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, "nobody")
        options = ("--username=tester", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale")
        subprocess.run([programs() / "initdb", *options, "data"], check=True, **self._as)
        (self.port,) = free_ports(1)
        self.start()

    def url(self, database="postgres"):
        return f"postgresql://tester:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def start(self):
        settings = [f"--{each}" for each in (*self._settings, f"port={self.port}")]
        self._process = subprocess.Popen([programs() / "postgres", "-D", "data", *settings], **self._as)
        while subprocess.run([programs() / "pg_isready", "-qd", self.url()]).returncode:
            assert self._process.poll() is None, "PostgreSQL did not start"
            time.sleep(0.05)

    def crash(self):
        """An immediate shutdown, from which the next start has to recover."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    @contextmanager
    def down(self):
        self.crash()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        server = psutil.Process(self._process.pid)
        server.suspend()
        processes = [server, *server.children()]
        try:
            for each in processes:
                with suppress(psutil.NoSuchProcess):
                    each.suspend()
            yield
        finally:
            for each in processes:
                with suppress(psutil.NoSuchProcess):
                    each.resume()

    def files_with(self, url, text):
        """The files of a database's tables and catalogs that hold a text."""
        sql(url, "CHECKPOINT")
        ((oid,),) = sql(url, "SELECT oid FROM pg_database WHERE datname = current_database()")
        files = (self._folder / "data" / "base" / str(oid)).iterdir()
        return [each.name for each in files if text.encode() in each.read_bytes()]

    @contextmanager
    def pooled(self, mode, *settings):
        """Runs PgBouncer in front of every database, and gives its port."""
        (port,) = free_ports(1)
        (self._folder / "users").write_text(f'"tester" "{PASSWORD}"')
        lines = [
            *("[databases]", f"* = host=127.0.0.1 port={self.port}", "[pgbouncer]", "listen_addr = 127.0.0.1"),
            *(f"listen_port = {port}", "unix_socket_dir =", "auth_file = users", f"pool_mode = {mode}", *settings),
        ]
        (self._folder / "pgbouncer.ini").write_text("\n".join(lines))
        process = subprocess.Popen([pgbouncer(), "pgbouncer.ini"], **self._as)
        try:
            while subprocess.run([programs() / "pg_isready", "-qh", "127.0.0.1", "-p", str(port)]).returncode:
                assert process.poll() is None, "PgBouncer did not start"
                time.sleep(0.02)
            yield port
        finally:
            process.kill()
            process.wait()

    @contextmanager
    def database(self):
        name = f"team{next(self._numbers)}"
        sql(self.url(), f"CREATE DATABASE {name}")
        yield self.url(name)
        sql(self.url(), f"DROP DATABASE {name} WITH (FORCE)")

    def close(self):
        self.crash()
        shutil.rmtree(self._folder)


def sql(url, statement):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


class Relay:
    """Counts what clients send, and can lose the next commit or only its reply, or stop forwarding at a commit."""

    def __init__(self, port):
        self.messages = 0
        self.lose = None  # "commit" or "reply"
        self.refuses = self.refuses_after_loss = False
        self.stalls_at_commit = False
        self.flows = threading.Event()
        self.flows.set()
        self._target = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self.flows.set()
        _cut(self._listener)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, client):
        with client, socket.create_connection(self._target) as server, suppress(OSError):
            threading.Thread(target=self._answer, args=(server, client), daemon=True).start()
            while (data := client.recv(1 << 16)) and not self.refuses:
                self.messages += 1
                if self.stalls_at_commit and data.endswith(b"COMMIT\0"):
                    self.stalls_at_commit = False
                    self.flows.clear()
                self.flows.wait()
                if self.lose and data.endswith(b"COMMIT\0"):
                    lost, self.lose, self.refuses = self.lose, None, self.refuses_after_loss
                    _cut(client)
                    if lost == "reply":
                        server.sendall(data)
                        server.shutdown(socket.SHUT_WR)
                        return
                    break
                server.sendall(data)
            _cut(client)
            _cut(server)

    def _answer(self, server, client):
        with suppress(OSError):
            while data := server.recv(1 << 16):
                client.sendall(data)
        _cut(client)


def _cut(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
