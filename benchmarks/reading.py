"""Reading one large experiment: its audit, its cases, its review queues and its pages."""

from collections.abc import Iterator

import orjson

import bothways
from benchmarks import inputs
from benchmarks.rig import RULE_JUDGE, Bench, Stopwatch, getter, median_ms, seconds_of, sign_in
from benchmarks.rows import Row
from tests.support.client import Client, ok

LANES = ("adjudication", "calibration", "decisive")
PAGE_MS = 200
CASES_A_PAGE = 25


def reading(bench: Bench) -> Iterator[Row]:
    """An import of 100,000 cases with flips. No worker runs, so nothing is computed ahead."""
    count = bench.size(100_000, quick=3000)
    with bench.team(workers=0) as team:
        sign_in(team)
        small, _ = _imported(bench, team, 200)
        team.audit(small)
        for page in _pages(small, 200).values():
            getter(team, page, "</html>")()
        id_, seconds = _imported(bench, team, count)
        path = f"/v1/experiments/{id_}"
        yield Row(f"Import of {count:,} cases with verdicts, cases a second", count / seconds)
        audit = getter(team, f"{path}/audit", f'"cases":{count},')
        yield Row("Audit, the first time", 1000 * seconds_of(audit), "ms", at_most=1000)
        yield Row("Audit, after that", median_ms(audit), "ms", at_most=10)
        firsts = {}
        for name, page in _pages(id_, count).items():
            get = getter(team, page, "</html>")
            firsts[name] = 1000 * seconds_of(get)
            yield Row(f"Page: {name}", median_ms(get), "ms", at_most=PAGE_MS)
        slowest = max(firsts, key=firsts.get)
        yield Row(
            f"Slowest first load of a page ({slowest})", firsts[slowest], "ms", at_most=PAGE_MS
        )
        lists = {
            "first 100 cases": {},
            "last 100 cases": {"cursor": count - 100},
            "100 flips of one slice": {"outcome": "order_disagreement", "slice": "topic-3"},
        }
        for name, params in lists.items():
            get = getter(team, f"{path}/cases", '"judgements"', **params)
            yield Row(f"API: {name}", median_ms(get), "ms")
        queues = [getter(team, f"{path}/review-queue", '"first"', lane=lane) for lane in LANES]
        yield Row("API: the slowest review queue", max(map(median_ms, queues)), "ms")


def slices(bench: Bench) -> Iterator[Row]:
    """The same with 1,000 slices."""
    count = bench.size(100_000, quick=20_000)
    with bench.team(workers=0) as team:
        sign_in(team)
        team.audit(_imported(bench, team, 200)[0])
        id_, _ = _imported(bench, team, count, slices=1000)
        audit = getter(team, f"/v1/experiments/{id_}/audit", '"topic-999"')
        yield Row("1,000 slices: audit, the first time", 1000 * seconds_of(audit), "ms")
        yield Row("1,000 slices: audit, after that", median_ms(audit), "ms")
        page = getter(team, f"/experiments/{id_}", "topic-")
        yield Row("1,000 slices: the experiment's page", median_ms(page), "ms", at_most=PAGE_MS)


def client(bench: Bench) -> Iterator[Row]:
    """The Python client beside plain HTTP, on 10,000 full-size cases."""
    cases = list(inputs.cases(bench.size(10_000, quick=1000)))
    with bench.team() as team, bothways.Client(str(team.base_url), team.key) as own:
        with Stopwatch() as sending:
            experiment = own.submit(cases, judge={"model": RULE_JUDGE})
        assert own.result(experiment).complete_pairs == len(cases)
        with Stopwatch() as typed:
            assert sum(1 for _ in own.cases(experiment)) == len(cases)
        with Stopwatch() as plain:
            assert len(team.cases(experiment.id)) == len(cases)
        yield Row("Client: submitting a list, cases a second", len(cases) / sending.seconds)
        yield Row("Client: reading all cases, cases a second", len(cases) / typed.seconds)
        yield Row("Client's time ÷ plain HTTP's, reading them", typed.seconds / plain.seconds, "×")
        yield Row("Client: an audit", median_ms(lambda: own.audit(experiment)), "ms")


def _imported(bench: Bench, team: Client, count: int, **options) -> tuple[str, float]:
    """The experiment's id, and the seconds that its import took."""
    cases = bench.case_file(count, short=True, **options)
    with cases.open("rb") as file:
        manifest = orjson.dumps(inputs.manifest(orjson.loads(line)["id"] for line in file))
    with cases.open("rb") as file, Stopwatch() as watch:
        files = {"file": ("manifest.json", manifest), "cases": file}
        imported = ok(team.post("/v1/imports", files=files))
    assert imported["progress"]["calls_done"] == 2 * count
    return imported["id"], watch.seconds


def _pages(experiment_id: str, cases: int) -> dict[str, str]:
    path = f"/experiments/{experiment_id}"
    return {
        "experiments": "/",
        "one experiment": path,
        "the last of its cases": f"{path}/cases?page={cases // CASES_A_PAGE}",
        "flipped cases": f"{path}/cases?outcome=order_disagreement",
        "one case": f"{path}/cases/{cases}",
        "review lanes": f"{path}/review",
        "a pair to review": f"{path}/review/adjudication",
        "calibration": f"{path}/calibration",
    }
