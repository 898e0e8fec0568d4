"""Figures across many experiments: long lists, a long history and a wide ranking."""

import random
from collections.abc import Iterator

from benchmarks import inputs, seeding
from benchmarks.rig import (
    PATIENCE_SECONDS,
    RULE_JUDGE,
    Bench,
    Stopwatch,
    getter,
    median_ms,
    sign_in,
)
from benchmarks.rows import Row
from tests.support.client import ok
from tests.support.waiting import eventually

QUESTIONS = 10


def lists(bench: Bench) -> Iterator[Row]:
    """A team with 10,000 experiments, seeded through the store."""
    count = bench.size(10_000, quick=1000)
    with bench.team() as team:
        sign_in(team)
        experiment = team.run(list(inputs.cases(100)), judge=RULE_JUDGE)
        team.audit(experiment)
        seeding.copy_experiment(team.service, experiment["id"], count)
        ids = [each["id"] for each in team.every("/v1/experiments")]
        assert len(ids) > count
        reads = {
            "the first 100": getter(team, "/v1/experiments", ids[99]),
            "the last 100": getter(team, "/v1/experiments", ids[-1], cursor=ids[-101]),
            "a filter that few match": getter(team, "/v1/experiments", "[]", status="paused"),
            "history of 1,000 runs": getter(team, "/v1/flip-rate", '"flip_rate"'),
            "the list's page": getter(team, "/", ids[0]),
            "the history's page": getter(team, "/history", seeding.SERIES[0]),
        }
        for name, get in reads.items():
            yield Row(f"{count:,} experiments: {name}", median_ms(get), "ms")


def history(bench: Bench) -> Iterator[Row]:
    """1,000,000 comparisons in three series over 30 days, seeded through the store."""
    count = bench.size(1_000_000, quick=20_000)
    with bench.team() as team:
        bodies = [
            {"task": case["task"], "a": case["a"], "b": case["b"], "judge": {"model": RULE_JUDGE}}
            for case in inputs.cases(20)
        ]
        ids = [ok(team.post("/v1/comparisons", json=body))["id"] for body in bodies]
        seeding.copy_comparisons(team.service, ids, count)
        days = team.every("/v1/flip-rate", bucket="day")
        assert sum(day["runs"] for day in days if day["series"]) == count
        reads = {
            "by day, all of them": {"bucket": "day"},
            "by hour, one series": {"bucket": "hour", "series": seeding.SERIES[0]},
            "by minute, 1,000 rows": {"bucket": "minute"},
        }
        for name, params in reads.items():
            get = getter(team, "/v1/flip-rate", '"flip_rate"', **params)
            yield Row(f"{count:,} comparisons: {name}", median_ms(get, 3), "ms")


def ranking(bench: Bench) -> Iterator[Row]:
    """59 systems that all meet on 10 questions: 1,711 experiments, judged by rule."""
    systems, draw = bench.size(59, quick=12), random.Random(0)

    def answers() -> dict[str, str]:
        return {f"s{n}": inputs.text(draw, draw.randint(50, 400) + 5 * n) for n in range(systems)}

    cases = [{"task": inputs.text(draw, 100), "answers": answers()} for _ in range(QUESTIONS)]
    with bench.team() as team:

        def is_judged() -> bool:
            return ok(team.get("/v1/rankings"))["data"][0]["status"] == "completed"

        with Stopwatch() as judging:
            body = {"judge": {"model": RULE_JUDGE}, "cases": cases}
            path = f"/v1/rankings/{ok(team.post('/v1/rankings', json=body))['id']}"
            eventually(is_judged, PATIENCE_SECONDS, interval=0.25, what="the ranking's end")
        with Stopwatch() as fitting:
            found = ok(team.get(path))
        again = median_ms(getter(team, path, '"rating"'))
    assert found["rated_pairs"] == QUESTIONS * systems * (systems - 1) // 2
    assert all(each["low"] < each["rating"] < each["high"] for each in found["systems"])
    yield Row(f"{systems} systems: storing and judging", judging.seconds, "s")
    yield Row("Ratings with intervals, the first time", fitting.seconds, "s", at_most=2)
    yield Row("Ratings with intervals, after that", again, "ms")
