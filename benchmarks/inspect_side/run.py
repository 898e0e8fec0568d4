"""Run Inspect AI on a case file against a stand-in provider, and measure it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.service import clean_environment
from tests.support.wire import provider_environment

INSPECT_VERSION = "0.3.299"
REQUIREMENTS = [f"inspect-ai=={INSPECT_VERSION}", "anthropic==2.25.0"]
TUNING = "--display none --ctl-server false --no-log-realtime --no-score-display --log-buffer 1000"


@dataclass(frozen=True)
class InspectRun:
    calls: int
    candidate_score: float  # over calls: 1 for a win, 0.5 for a tie
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: float  # Linux reports no less than the peak of the process that started it


def install_inspect() -> Path:
    """Return the `inspect` program, installing it in the user's cache folder on first use."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    venv = cache / "bothways-benchmarks" / f"inspect-{INSPECT_VERSION}"
    finished = venv / "installed"
    if not finished.exists():
        uv = ["uv", "--quiet", "--no-config"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, venv], check=True)
        # Compiled beforehand, or the first timed run would pay for it.
        install = [*uv, "pip", "install", "--compile-bytecode", "--python", venv]
        subprocess.run([*install, *REQUIREMENTS], check=True)
        finished.touch()
    return venv / "bin" / "inspect"


def run_inspect(cases: Path, provider_url: str, *, max_connections: int = 2) -> InspectRun:
    """Time one `inspect eval` from a cold process to its finished log.

    Against an instant provider it is bound by its CPU, and more connections only cost it more.
    """
    inspect = install_inspect()
    with tempfile.TemporaryDirectory() as folder:
        environment = clean_environment(folder, **provider_environment(provider_url))
        command = [
            *(inspect, "eval", "both_orders.py", "-T", f"cases={cases.absolute()}"),
            *("--model", "anthropic/claude-haiku-4-5", "--log-dir", folder),
            *("--max-connections", str(max_connections), *TUNING.split()),
        ]
        started = time.perf_counter()
        with subprocess.Popen(command, env=environment, cwd=Path(__file__).parent) as process:
            _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - started
        if status:
            raise RuntimeError(f"inspect eval ended with {os.waitstatus_to_exitcode(status)}.")
        results = _results(inspect, next(Path(folder).glob("*.eval")), environment)
    return InspectRun(
        calls=results["completed_samples"],
        candidate_score=results["scores"][0]["metrics"]["mean"]["value"],
        wall_seconds=wall_seconds,
        cpu_seconds=usage.ru_utime + usage.ru_stime,
        peak_megabytes=usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
    )


def _results(inspect: Path, log: Path, environment: dict[str, str]) -> dict:
    """Inspect exits with 0 after a failed run too, so ask its log."""
    dump = [inspect, "log", "dump", "--header-only", log]
    header = json.loads(subprocess.check_output(dump, env=environment))
    if header["status"] != "success":
        raise RuntimeError(f"Inspect's run failed: {header.get('error', {}).get('message')}")
    return header["results"]
