"""What every benchmark works with: a real service with default settings, and ways to measure it."""

import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import orjson
import psutil

from benchmarks import inputs
from tests.support.client import ANTHROPIC_JUDGE, Client, ok
from tests.support.paced_standin import PacedStandIn
from tests.support.postgres import Postgres
from tests.support.service import QUICK_SETTINGS, Service

RULE_JUDGE = "builtin/longer"
DEFAULT_SETTINGS = dict.fromkeys(QUICK_SETTINGS)
"""Unsets what the tests set to make waits short."""
PATIENCE_SECONDS = 900


@dataclass
class Bench:
    folder: Path
    quick: bool = False
    on_postgres: bool = False
    postgres: Postgres | None = None

    def size(self, full: int, *, quick: int) -> int:
        return quick if self.quick else full

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def case_file(self, count: int, **options) -> Path:
        return inputs.write_lines(self.new_folder() / "cases.jsonl", inputs.cases(count, **options))

    @contextmanager
    def team(
        self, provider: PacedStandIn | None = None, *, slots: int | None = None, workers: int = 1
    ) -> Iterator[Client]:
        """A team's client on a fresh service, whose workers have loaded the provider's SDK."""
        env = DEFAULT_SETTINGS | {"BOTHWAYS_CONCURRENCY": slots}
        with ExitStack() as stack:
            if self.on_postgres:
                self.postgres = stack.enter_context(Postgres(fsync=True))
                env["BOTHWAYS_DATABASE_URL"] = self.postgres.new_database()
            service = Service(self.new_folder(), provider, workers=workers, env=env)
            team = stack.enter_context(service).new_team()
            team.timeout = PATIENCE_SECONDS
            if workers:
                judge = ANTHROPIC_JUDGE if provider else RULE_JUDGE
                team.audit(team.run(list(inputs.cases(8, seed=-1)), judge=judge))
            _wait_until_quiet(service)
            if provider:
                provider.reset()
            yield team

    def cpu_seconds(self, service: Service) -> float:
        """Of the API, the workers, Redis and, where it is used, PostgreSQL."""
        database = self.postgres.processes() if self.on_postgres else []
        return _cpu_seconds([*service.processes(), *database])


def _cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def _wait_until_quiet(service: Service) -> None:
    spent = -1.0
    while (now := _cpu_seconds(service.processes())) - spent > 0.03:
        spent = now
        time.sleep(0.3)


def peak_megabytes(service: Service) -> float:
    """The most that any one of its processes ever held, as Linux records it."""
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in service.processes())
    return max(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) for status in statuses) * 1024 / 1e6


class Stopwatch:
    def __enter__(self) -> "Stopwatch":
        self._started = time.perf_counter()
        return self

    def __exit__(self, *_) -> None:
        self.seconds = time.perf_counter() - self._started


def seconds_of(work: Callable[[], object]) -> float:
    with Stopwatch() as watch:
        work()
    return watch.seconds


def median_ms(work: Callable[[], object], times: int = 7) -> float:
    return 1000 * statistics.median(seconds_of(work) for _ in range(times))


def upload(team: Client, cases: Path, *, judge: str = ANTHROPIC_JUDGE, **fields) -> dict:
    spec = orjson.dumps({"judge": {"model": judge}, **fields}).decode()
    with cases.open("rb") as file:
        return ok(team.post("/v1/experiments", data={"spec": spec}, files={"file": file}))


def sign_in(team: Client) -> None:
    """Give the client a session's cookie, which opens the pages."""
    assert team.post("/sign-in", data={"key": team.key}).status_code == 303


def getter(team: Client, path: str, holding: str, **params) -> Callable[[], None]:
    """A GET that must succeed, with that text in its answer."""

    def get() -> None:
        response = team.get(path, params=params)
        assert response.status_code == 200 and holding in response.text, (path, response.text[:300])

    return get


def finish(team: Client, experiment: dict) -> dict:
    return team.wait(experiment, "completed", timeout=PATIENCE_SECONDS)


def check_audit(audit: dict, *, cases: int, wins: int) -> None:
    """The judge prefers the longer answer, so every outcome is known beforehand."""
    found = (audit["status"], audit["stable_B"], audit["stable_A"])
    assert found == ("completed", wins, cases - wins), found
