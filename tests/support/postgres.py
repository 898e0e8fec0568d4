"""A real PostgreSQL server on a private socket, from the programs installed here."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil
import psycopg
import pytest

from tests.support.waiting import eventually

# Debian and Ubuntu keep the server's programs off the PATH.
_FOLDERS = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), *os.get_exec_path()]
_INITDB = shutil.which("initdb", path=os.pathsep.join(map(str, _FOLDERS)))


class Postgres:
    """`most_file_bytes` stands in for a full disk, from the next start on."""

    def __init__(self, *, fsync=False):
        self.most_file_bytes = None
        self._fsync = fsync
        self._numbers = itertools.count(1)
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        if _INITDB is None:
            pytest.skip("PostgreSQL's server is not installed")
        self.folder = Path(tempfile.mkdtemp(prefix="bw-pg-"))
        if self._user:
            shutil.chown(self.folder, self._user)
        self._bin = Path(_INITDB).resolve().parent
        options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        assert self._spawn("initdb", *options).wait() == 0, self.log()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        # Without fsync a commit still outlives the server's crash, if not the machine's.
        settings = ["listen_addresses=", "max_connections=200"]
        settings += [] if self._fsync else ["fsync=off", "shared_buffers=32MB"]
        options = [word for setting in settings for word in ("-c", setting)]
        self._server = self._spawn("postgres", "-k", self.folder, *options)
        eventually(self._accepts_connections, what="PostgreSQL")

    def stop(self):
        """Stop as in a crash: connections break and the next start replays the log."""
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait()

    def restart(self):
        self.stop()
        self.start()

    def new_database(self):
        """Create an empty database and return its URL."""
        name = f"bothways_{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def processes(self):
        server = psutil.Process(self._server.pid)
        return [server, *server.children()]

    def log(self):
        return (self.folder / "log").read_text()

    def _url(self, database):
        return f"postgresql://postgres@/{database}?host={self.folder}"

    def _spawn(self, program, *arguments):
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                [self._bin / program, "-D", self.folder / "data", *arguments],
                user=self._user,
                cwd=self.folder,
                env={"PATH": os.defpath, "LC_ALL": "C"},
                preexec_fn=self._limit_files if self.most_file_bytes else None,
                stdout=log,
                stderr=log,
            )

    def _limit_files(self):
        resource.setrlimit(resource.RLIMIT_FSIZE, (self.most_file_bytes, self.most_file_bytes))

    def _accepts_connections(self):
        assert self._server.poll() is None, self.log()
        try:
            psycopg.connect(self._url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True
