"""Bulk judging: calls a second, busy slots, more workers, and stopping early."""

import statistics
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks import bare_sdk, inputs
from benchmarks.inspect_side.run import run_inspect
from benchmarks.rig import Bench, Stopwatch, check_audit, finish, peak_megabytes, upload
from benchmarks.rows import Row
from tests.support.paced_standin import PacedStandIn

SLOTS = 256
CALL_SECONDS = 0.5


class Throughput(NamedTuple):
    calls_a_second: float
    cpu_ms_a_call: float
    megabytes: float


def instant(bench: Bench) -> Iterator[Row]:
    """An instant provider, from the upload to the finished audit."""
    pairs = bench.size(10_000, quick=1000)
    cases = bench.case_file(pairs)
    ours = _throughput(bench, cases, pairs)
    with PacedStandIn() as provider:
        bare = bare_sdk.calls_a_second(cases, provider.url)
        assert provider.stats()["calls"] == 2 * pairs
    yield Row(f"{pairs:,} pairs, calls a second", ours.calls_a_second, at_least=800)
    yield Row("CPU a call, all processes", ours.cpu_ms_a_call, "ms")
    yield Row("The bare SDK, storing nothing, calls a second", bare)
    yield Row("Calls a second, bothways ÷ the bare SDK", ours.calls_a_second / bare, "×")


def inspect(bench: Bench) -> Iterator[Row]:
    """The same against Inspect AI, on the same pairs and the same stand-in."""
    pairs = bench.size(10_000, quick=200)
    cases = bench.case_file(pairs)
    ours = _throughput(bench, cases, pairs)
    with PacedStandIn() as provider:
        run = run_inspect(cases, provider.url)
        assert run.calls == provider.stats()["calls"] == 2 * pairs
    assert round(run.candidate_score * pairs) == inputs.longer_b(cases)
    cpu_ms = 1000 * run.cpu_seconds / run.calls
    theirs = Throughput(run.calls / run.wall_seconds, cpu_ms, run.peak_megabytes)
    for name, figures in (("bothways", ours), ("Inspect", theirs)):
        yield Row(f"{name}: {pairs:,} pairs, calls a second", figures.calls_a_second)
        yield Row(f"{name}: CPU a call", figures.cpu_ms_a_call, "ms")
        yield Row(f"{name}: peak memory of a process", figures.megabytes, "MB")
    speed = ours.calls_a_second / theirs.calls_a_second
    yield Row("Calls a second, bothways ÷ Inspect", speed, "×", at_least=10)
    yield Row("CPU a call, Inspect ÷ bothways", cpu_ms / ours.cpu_ms_a_call, "×", at_least=8)


def workers(bench: Bench) -> Iterator[Row]:
    """One to four workers on PostgreSQL, with an instant provider."""
    bench, pairs = replace(bench, on_postgres=True), bench.size(10_000, quick=500)
    cases = bench.case_file(pairs)
    for count in (1, 2, 4):
        found = _throughput(bench, cases, pairs, workers=count, slots=64 * count)
        yield Row(f"PostgreSQL, {count} × worker: calls a second", found.calls_a_second)
        yield Row(f"PostgreSQL, {count} × worker: CPU a call", found.cpu_ms_a_call, "ms")


def _throughput(bench: Bench, cases: Path, pairs: int, **options) -> Throughput:
    with PacedStandIn() as provider, bench.team(provider, **options) as team:
        before = bench.cpu_seconds(team.service)
        with Stopwatch() as watch:
            audit = team.audit(finish(team, upload(team, cases)))
        cpu_seconds, calls = bench.cpu_seconds(team.service) - before, provider.stats()["calls"]
        assert calls == 2 * pairs, calls
        check_audit(audit, cases=pairs, wins=inputs.longer_b(cases))
        return Throughput(
            calls / watch.seconds, 1000 * cpu_seconds / calls, peak_megabytes(team.service)
        )


def slots(bench: Bench) -> Iterator[Row]:
    """How full one worker keeps 256 slots when a call takes 500 ms."""
    pairs = bench.size(10_000, quick=800)
    cases = bench.case_file(pairs)
    for name, heavy_tailed in (("fixed", False), ("heavy-tailed", True)):
        with (
            PacedStandIn(CALL_SECONDS, heavy_tailed) as provider,
            bench.team(provider, slots=SLOTS) as team,
        ):
            audit = team.audit(finish(team, upload(team, cases)))
            stats = provider.stats()
        check_audit(audit, cases=pairs, wins=inputs.longer_b(cases))
        assert stats["calls"] == 2 * pairs and stats["peak_in_flight"] <= SLOTS
        # From the first call until the last one starts; after that there is nothing to fill with.
        seconds, _, busy = [row for row in stats["timeline"] if row[1] < 2 * pairs][-1]
        yield Row(f"Slots busy, {name} 500 ms", 100 * busy / seconds / SLOTS, "%", at_least=97)


def stop_early(bench: Bench) -> Iterator[Row]:
    """The calls that a clear win costs: 2,000 cases, a true win rate of 0.65, 30% ties."""
    pairs, runs, shares = 2000, bench.size(21, quick=3), []
    with PacedStandIn(0.05, heavy_tailed=True) as provider, bench.team(provider) as team:
        for seed in range(runs):
            cases = bench.case_file(pairs, seed=seed, wins=0.65 * 0.7, ties=0.3)
            provider.reset()
            started = upload(team, cases, seed=seed, stop_early=True, gate={"min_win_rate": 0.5})
            audit = team.audit(finish(team, started))
            assert audit["gate"]["status"] == "pass" and audit["stable_tie"], audit["summary"]
            shares.append(100 * provider.stats()["calls"] / (2 * pairs))
    yield Row(f"Share of all calls, median of {runs}", statistics.median(shares), "%", at_most=20)
    yield Row(f"Share of all calls, most of {runs}", max(shares), "%")
