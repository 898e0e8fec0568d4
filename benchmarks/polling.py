"""Polling: an unchanged audit flat out, and many dashboards on a running experiment."""

import asyncio
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvloop

from benchmarks import bare_route
from benchmarks.load import Answer, bearer, load_on, request
from benchmarks.rig import RULE_JUDGE, Bench, finish, sign_in, upload
from benchmarks.rows import Row
from tests.support.paced_standin import PacedStandIn

ROUNDS = 3
DASHBOARDS = 100


def polling(bench: Bench) -> Iterator[Row]:
    """A finished audit with a team's key, in turns with a bare route that sends the same bytes."""
    seconds = bench.size(2, quick=1)
    with bench.team() as team:
        experiment = finish(team, upload(team, bench.case_file(1000), judge=RULE_JUDGE))
        path, key = f"/v1/experiments/{experiment['id']}/audit", bearer(team.key)
        audit = team.get(path)
        whole, known = request(path, key), {"if-none-match": audit.headers["etag"]}
        with _bare_server(audit.content) as bare_url:
            turns = [
                (bare_url, whole, (200, audit.content)),
                (team.base_url, whole, (200, audit.content)),
                (team.base_url, request(path, key | known), (304, b"")),
            ]
            rounds = [[uvloop.run(_rate(*turn, seconds)) for turn in turns] for _ in range(ROUNDS)]
    bare, ours, unchanged = map(statistics.median, zip(*rounds, strict=True))
    yield Row("Audit, requests a second", ours, at_least=2500)
    yield Row("Audit with If-None-Match, requests a second", unchanged)
    yield Row("Bare FastAPI route, requests a second", bare)
    yield Row("Audit ÷ bare route", ours / bare, "×", at_least=0.5)


def dashboards(bench: Bench) -> Iterator[Row]:
    """Judging at full speed, in turns alone and with 100 pages that each reload once a second."""
    count, seconds = bench.size(100_000, quick=20_000), bench.size(5, quick=1)
    with PacedStandIn() as provider, bench.team(provider) as team:
        sign_in(team)
        experiment = upload(team, bench.case_file(count))
        cookie = "; ".join(f"{name}={value}" for name, value in team.cookies.items())
        poll = request(f"/experiments/{experiment['id']}", {"cookie": cookie, "hx-request": "true"})
        answers: list[Answer] = []

        async def calls_a_second(*, watched: bool) -> float:
            before, started = provider.stats()["calls"], time.perf_counter()
            if watched:
                async with load_on(team.base_url) as load:
                    answers.extend(await load.at_rate([poll] * DASHBOARDS * seconds, DASHBOARDS))
            else:
                await asyncio.sleep(seconds)
            return (provider.stats()["calls"] - before) / (time.perf_counter() - started)

        turns = [uvloop.run(calls_a_second(watched=each)) for each in (False, True) * (ROUNDS + 1)]
        assert team.read(experiment)["status"] == "running"
    assert all(answer.status == 200 and b'id="poll"' in answer.body for answer in answers)
    alone, watched = statistics.mean(turns[0::2]), statistics.mean(turns[1::2])
    yield Row(f"Judging {count:,} cases slows by", 100 * (1 - watched / alone), "%", at_most=10)
    yield Row("A poll, median", 1000 * statistics.median(each.seconds for each in answers), "ms")


async def _rate(url: str, sent: bytes, expect: tuple[int, bytes], seconds: float) -> float:
    async with load_on(url) as load:
        return await load.flat_out(sent, expect=expect, seconds=seconds)


@contextmanager
def _bare_server(body: bytes) -> Iterator[str]:
    command = [sys.executable, bare_route.__file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        try:
            server.stdin.write(body)
            server.stdin.close()
            url = server.stdout.readline().decode().strip()
            uvloop.run(_rate(url, request("/v1/experiments/x/audit", {}), (200, body), 0.5))
            yield url
        finally:
            server.terminate()
