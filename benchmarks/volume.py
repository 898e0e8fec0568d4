"""Large experiments: the upload, and the whole life of a million cases."""

import asyncio
import statistics
from collections.abc import Iterator
from itertools import cycle

import orjson
import uvloop

from benchmarks import inputs
from benchmarks.load import Answer, bearer, load_on, request
from benchmarks.rig import (
    RULE_JUDGE,
    Bench,
    Stopwatch,
    check_audit,
    finish,
    peak_megabytes,
    seconds_of,
)
from benchmarks.rig import upload as upload_file
from benchmarks.rows import Row
from tests.support.client import Client, ok

BYSTANDER_RATE = 20


def upload(bench: Bench) -> Iterator[Row]:
    """A JSON Lines file of full-size cases, while another team reads and writes."""
    count = bench.size(100_000, quick=10_000)
    cases = bench.case_file(count)
    with bench.team() as team:
        other = team.service.new_team()
        comparison = {"task": "2 + 2?", "a": "5", "b": "Four.", "judge": {"model": RULE_JUDGE}}
        others = [
            request("/v1/experiments", bearer(other.key)),
            request("/v1/comparisons?wait=0", bearer(other.key), orjson.dumps(comparison)),
        ]

        def send() -> None:
            assert upload_file(team, cases, judge=RULE_JUDGE)["progress"]["cases"] == count

        async def meanwhile() -> tuple[float, list[Answer]]:
            sending = asyncio.create_task(asyncio.to_thread(seconds_of, send))
            async with load_on(team.base_url) as load:
                answers = await load.at_rate(cycle(others), BYSTANDER_RATE, until=sending.done)
            return await sending, answers

        seconds, answers = uvloop.run(meanwhile())
    assert {answer.status for answer in answers} <= {200, 202}
    waits, megabytes = [1000 * answer.seconds for answer in answers], cases.stat().st_size / 1e6
    work = f"{count:,} cases ({megabytes:.0f} MB), cases a second"
    yield Row(work, count / seconds, at_least=10_000)
    yield Row("Other requests meanwhile, median", statistics.median(waits), "ms")
    yield Row("Other requests meanwhile, slowest", max(waits), "ms", at_most=200)


def million(bench: Bench) -> Iterator[Row]:
    """Short cases: upload, judge by rule, audit, export the evidence, delete."""
    most = bench.size(1_000_000, quick=20_000)
    totals = []
    for count in (most // 10, most):
        with bench.team() as team:
            steps = _whole_life(bench, team, count)
            megabytes = peak_megabytes(team.service)
        totals.append(sum(steps.values()))
        yield Row(f"{count:,} cases: all steps", totals[-1], "s")
    yield from (Row(f"{most:,} cases: {step}", seconds, "s") for step, seconds in steps.items())
    yield Row("Time for ten times the cases", totals[1] / totals[0], "×", at_most=12)
    yield Row("Peak memory of a process", megabytes, "MB", at_most=500)


def _whole_life(bench: Bench, team: Client, count: int) -> dict[str, float]:
    cases = bench.case_file(count, short=True)
    watches = {step: Stopwatch() for step in ("upload", "judge", "audit", "export", "delete")}
    with watches["upload"]:
        experiment = upload_file(team, cases, judge=RULE_JUDGE)
    path = f"/v1/experiments/{experiment['id']}"
    with watches["judge"]:
        finish(team, experiment)
    with watches["audit"]:
        audit = team.audit(experiment)
    with watches["export"], team.stream("GET", f"{path}/export") as bundle:
        lines = sum(chunk.count(b"\n") for chunk in bundle.iter_bytes())
    with watches["delete"]:
        ok(team.delete(path))
    check_audit(audit, cases=count, wins=inputs.longer_b(cases))
    assert lines > count and team.get(path).status_code == 404
    return {step: watch.seconds for step, watch in watches.items()}
