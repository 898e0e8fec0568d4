"""bothways as real processes, which can reach no provider but a stand-in."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import httpx2
import psutil

from tests.support.client import Client, make_cases, ok, unique_name
from tests.support.waiting import eventually

__all__ = ["ADMIN_KEY", "Service", "clean_environment", "eventually", "make_cases", "ok"]

ADMIN_KEY = "operator-key-for-tests-0123456789abcdef"
QUICK_SETTINGS = {"BOTHWAYS_RETRY_SECONDS": "0.05", "BOTHWAYS_BATCH_POLL_SECONDS": "0.1"}


def clean_environment(home, standin=None, **variables):
    """An environment with none of the machine's keys, proxies or settings. None unsets a name."""
    inherited = ("PATH", "TMPDIR", "LD_LIBRARY_PATH", "PYTHONPYCACHEPREFIX")
    environment = {name: os.environ.get(name) for name in inherited}
    environment |= {"HOME": home, "LANG": "C.UTF-8", "PYTHONUNBUFFERED": "1", **QUICK_SETTINGS}
    environment |= (standin.environment if standin else {}) | variables
    return {name: str(value) for name, value in environment.items() if value is not None}


class Service:
    """`bothways serve` on a free port, and any further workers.

    `admin` is the operator's client; `new_team()` gives a client that sees nothing of other
    tests. `config` is the text of a config file, and `env` adds or unsets variables.
    """

    def __init__(self, folder, standin=None, *, workers=1, config=None, env=None):
        self.folder, self.standin, self.workers = Path(folder), standin, workers
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        (self.folder / "log").touch()
        variables = {"BOTHWAYS_ADMIN_KEY": ADMIN_KEY}
        if config is not None:
            variables["BOTHWAYS_CONFIG"] = self.folder / "config.toml"
            variables["BOTHWAYS_CONFIG"].write_text(config)
        self.env = clean_environment(self.folder, standin, **variables | (env or {}))
        self.server = None
        self._started, self._clients, self._unsettled = [], [], []

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.stop()
        for client in self._clients:
            client.close()

    def start(self):
        """Start, or start again on the same data. Existing clients follow to the new port."""
        address = self.data_dir / "server.json"
        address.unlink(missing_ok=True)
        self.server = self._bothways("serve", "--port", "0", "--workers", self.workers)
        self.url = eventually(lambda: self._address(address), 90, what="server.json")
        for client in self._clients:
            client.base_url = self.url
        self.admin = self.client(self.env.get("BOTHWAYS_ADMIN_KEY"))
        self.wait_ready("/readyz" if self.workers else "/healthz")
        return self

    def wait_ready(self, path="/readyz"):
        def answers():
            assert self.server.poll() is None, self.log()
            with contextlib.suppress(httpx2.TransportError):
                return self.admin.get(path).is_success

        eventually(answers, 90, interval=0.1, what=f"200 from {path}")

    def add_worker(self, **variables):
        return self._bothways("worker", **variables)

    def spawn(self, *command, **variables):
        """Start a process that has the service's environment and log, and ends with it."""
        with (self.folder / "log").open("ab") as log:
            process = psutil.Popen(
                [str(word) for word in command],
                env=self.env | variables,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._started.append(process)
        return process

    def processes(self):
        """The live processes that were started here, and their descendants."""
        parents = [process for process in self._started if process.poll() is None]
        return parents + [child for parent in parents for child in parent.children(recursive=True)]

    def stop(self):
        """SIGTERM, as an operator would; whatever outlives that is killed."""
        processes = self.processes()
        for process in self._started:
            if process.poll() is None:
                process.terminate()
        with contextlib.suppress(AssertionError):
            eventually(lambda: not any(map(is_alive, processes)), timeout=20)
        self.kill(processes)

    def kill(self, processes=None):
        """SIGKILL everything at once, as a power cut would."""
        processes = self.processes() if processes is None else processes
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        eventually(lambda: not any(map(is_alive, processes)), what="end of the processes")

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def client(self, key, team_id=None):
        self._clients.append(Client(self, key, team_id))
        return self._clients[-1]

    def new_team(self, role="admin", **fields):
        """A client for a fresh team; its `team_id`, `key` and `with_role(...)` tell the rest."""
        team = ok(self.admin.post("/v1/teams", json={"name": unique_name("team"), **fields}))
        client = self.new_key(team["id"], role)
        self._unsettled.append(client)
        return client

    def new_key(self, team_id, role, name=None):
        body = {"name": name or unique_name(role), "role": role}
        key = ok(self.admin.post(f"/v1/teams/{team_id}/keys", json=body))
        return self.client(key["key"], team_id)

    def cancel_leftovers(self):
        """Cancel what the latest teams left running, so that it makes no calls in another test."""
        teams, self._unsettled = self._unsettled, []
        for team in teams:
            listing = team.get("/v1/experiments", params={"limit": 1000})
            for experiment in listing.json()["data"] if listing.is_success else []:
                if experiment["status"] in ("queued", "running"):
                    team.post(f"/v1/experiments/{experiment['id']}/cancel")

    def _bothways(self, *arguments, **variables):
        command = [sys.executable, "-m", "bothways", *arguments, "--data-dir", self.data_dir]
        return self.spawn(*command, **variables)

    def _address(self, file):
        assert self.server.poll() is None, self.log()
        with contextlib.suppress(FileNotFoundError, json.JSONDecodeError):
            return json.loads(file.read_text())["url"]


def is_alive(process):
    try:
        # A zombie's other threads may still be ending, with its sockets open.
        has_ended = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        return process.is_running() and not has_ended
    except psutil.NoSuchProcess:
        return False


@contextlib.contextmanager
def isolated(running):
    """Use a shared service for one test."""
    with showing_log(running):
        yield running
        running.cancel_leftovers()


@contextlib.contextmanager
def showing_log(running):
    """Print what the service logged meanwhile, which pytest shows if the test failed."""
    before = len(running.log())
    try:
        yield running
    finally:
        print(running.log()[before:][-8000:], end="")
