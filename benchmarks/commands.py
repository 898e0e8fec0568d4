"""The command line, from a cold process to its exit."""

import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import orjson

from benchmarks import inputs
from benchmarks.inspect_side.run import run_inspect
from benchmarks.rig import DEFAULT_SETTINGS, Bench, Stopwatch, check_audit, median_ms
from benchmarks.rows import Row
from tests.support.paced_standin import PacedStandIn
from tests.support.service import clean_environment

PROGRAM = Path(sys.executable).with_name("bothways")


def cold(bench: Bench) -> Iterator[Row]:
    """`bothways run` on 50 cases with a new data directory, in turns with Inspect AI."""
    count, ours, theirs = 50, [], []
    cases = bench.case_file(count)
    with PacedStandIn() as provider:
        for _ in range(bench.size(5, quick=1)):
            provider.reset()
            with Stopwatch() as watch:
                printed = _bothways(bench, "run", cases, "--json", provider=provider)
            check_audit(orjson.loads(printed), cases=count, wins=inputs.longer_b(cases))
            run = run_inspect(cases, provider.url)
            assert provider.stats()["calls"] == 2 * run.calls == 4 * count
            ours.append(watch.seconds)
            theirs.append(run.wall_seconds)
    ours, theirs = statistics.median(ours), statistics.median(theirs)
    yield Row("`bothways run`, 50 cases", ours, "s")
    yield Row("`inspect eval`, 50 cases", theirs, "s")
    yield Row("bothways ÷ Inspect", ours / theirs, "×", at_most=0.5)


def commands(bench: Bench) -> Iterator[Row]:
    """Commands that need no server."""

    def show_help() -> None:
        assert b"audit" in _bothways(bench, "--help")

    yield Row("`bothways --help`", median_ms(show_help), "ms", at_most=250)
    for count, times, most in ((80, 7, 500), (bench.size(100_000, quick=5000), 1, None)):
        manifest = bench.new_folder() / "manifest.json"
        manifest.write_bytes(orjson.dumps(inputs.manifest(f"c{n}" for n in range(count))))

        def audit(manifest: Path = manifest, count: int = count) -> None:
            assert orjson.loads(_bothways(bench, "audit", manifest, "--json"))["groups"] == count

        yield Row(f"`bothways audit`, {count:,} cases", median_ms(audit, times), "ms", at_most=most)


def _bothways(bench: Bench, *arguments: object, provider: PacedStandIn | None = None) -> bytes:
    home = bench.new_folder()
    environment = clean_environment(home, provider, **DEFAULT_SETTINGS)
    ended = subprocess.run([PROGRAM, *arguments], env=environment, cwd=home, capture_output=True)
    assert ended.returncode == 0, ended.stderr.decode()
    return ended.stdout
