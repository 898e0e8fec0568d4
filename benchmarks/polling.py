"""Polling: an unchanged audit flat out, and many dashboards on a running experiment."""

import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import uvloop

from benchmarks import bare_route
from benchmarks.load import bearer, load_on, request
from benchmarks.rig import RULE_JUDGE, Bench, finish, upload
from benchmarks.rows import Row

ROUNDS = 3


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
