"""Single comparisons over HTTP: what the service adds to a call, and how many it can take."""

import statistics
from collections.abc import Sequence

import orjson
import uvloop

from benchmarks import inputs
from benchmarks.load import Answer, bearer, load_on, request
from benchmarks.rig import Bench, upload
from benchmarks.rows import Row
from tests.support.client import Client
from tests.support.paced_standin import PacedStandIn
from tests.support.waiting import eventually

RATE = 200


def comparison(bench: Bench):
    """One at a time, at 200 ms a call: when idle, and while another team fills the 64 slots."""
    call_seconds, count = 0.2, bench.size(30, quick=8)
    # A little slower than a call, and out of step with it, so that each comes alone.
    rate = 1 / (1.37 * call_seconds)
    with PacedStandIn(call_seconds) as provider, bench.team(provider) as team:
        idle = _added_ms(_compare(team, count, rate), call_seconds)
        other = team.service.new_team()
        bulk = upload(other, bench.case_file(100 * count))
        eventually(lambda: provider.stats()["in_flight"] >= 60, what="full slots")
        busy = _added_ms(_compare(team, count, rate), call_seconds)
        assert other.read(bulk)["status"] == "running"
    yield Row("Added to a call when idle, median", statistics.median(idle), "ms", at_most=20)
    yield Row("Added beside a bulk run, median", statistics.median(busy), "ms", at_most=100)
    yield Row("Added beside a bulk run, most", max(busy), "ms")


def stream(bench: Bench):
    """200 a second for a minute, at 1 s a call, with 1,024 slots."""
    seconds = bench.size(60, quick=6)
    with PacedStandIn(1) as provider, bench.team(provider, slots=1024) as team:
        before = bench.cpu_seconds(team.service)
        answers = _compare(team, RATE * seconds, RATE)
        cpu_ms = 1000 * (bench.cpu_seconds(team.service) - before) / len(answers)
        assert provider.stats()["calls"] == 2 * len(answers)
    added, sixth = _added_ms(answers, 1), len(answers) // 6
    medians = [statistics.median(added[at : at + sixth]) for at in range(0, len(added), sixth)]
    growth = max(medians) - min(medians)
    answered = 100 * sum(answer.status == 200 for answer in answers) / len(answers)
    yield Row(f"{RATE} a second for {seconds} s: answered", answered, "%", at_least=100)
    yield Row("Queueing: the worst sixth's median above the best", growth, "ms", at_most=50)
    yield Row("Added to a call, median", statistics.median(added), "ms")
    yield Row("Added to a call, 99th percentile", statistics.quantiles(added, n=100)[-1], "ms")
    yield Row("CPU a comparison, all processes", cpu_ms, "ms")


def _compare(team: Client, count: int, per_second: float) -> list[Answer]:
    cases = [{name: case[name] for name in ("task", "a", "b")} for case in inputs.cases(count)]
    requests = [request("/v1/comparisons", bearer(team.key), orjson.dumps(case)) for case in cases]

    async def send() -> list[Answer]:
        async with load_on(team.base_url) as load:
            return await load.at_rate(requests, per_second)

    answers = uvloop.run(send())
    for case, answer in zip(cases, answers, strict=True):
        if answer.status == 200:
            longer = "B" if len(case["b"]) > len(case["a"]) else "A"
            assert orjson.loads(answer.body)["winner"] == longer, answer
    assert any(answer.status == 200 for answer in answers), answers[0]
    return answers


def _added_ms(answers: Sequence[Answer], call_seconds: float) -> list[float]:
    return [1000 * (answer.seconds - call_seconds) for answer in answers]
