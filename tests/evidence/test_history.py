from datetime import datetime

import pytest

from tests.evidence.helping import FLIP, LOSS, WIN, as_lines, manifest, refused, upload
from tests.support import replies
from tests.support.client import make_cases, ok


def record(team, verdicts, **fields):
    return ok(team.post("/v1/imports", json=manifest(verdicts, **fields)))


def history(team, **params):
    return ok(team.get("/v1/flip-rate", params=params))["data"]


def paged(team, **params):
    """Every row, fetched one at a time."""
    return team.every("/v1/flip-rate", limit=1, **params)[::-1]


def test_flip_rate_is_marked_only_when_it_moves_within_a_series_and_judge(any_team):
    for flips, series, judge in (
        (10, "s", "j"),
        (90, "s", "other"),
        (90, "elsewhere", "j"),
        (12, "s", "j"),
        (50, "s", "j"),
    ):
        record(any_team, [FLIP] * flips + [WIN] * (100 - flips), series=series, judge=judge)
    rows = history(any_team)
    assert [row["flip_rate"] for row in rows] == [0.1, 0.9, 0.9, 0.12, 0.5]
    assert [row["flip_rate_moved"] for row in rows] == [False, False, False, False, True]
    assert [row["previous_flip_rate"] for row in rows] == [None, None, None, 0.1, 0.12]
    assert paged(any_team) == rows
    assert history(any_team, series="s", judge="j") == [rows[0], *rows[3:]]
    assert history(any_team, judge=rows[1]["judge_fingerprint"]) == [rows[1]]
    between = datetime.fromisoformat(rows[4]["time"]).timestamp() - 0.001
    assert history(any_team, **{"from": between * 1000}) == rows[4:]
    assert history(any_team, to=between) == rows[:4]
    assert history(any_team.service.new_team()) == []


def test_a_changed_served_model_and_shared_cases_are_marked(any_team, standin):
    ok(any_team.post("/v1/judges", json={"name": "ledger"}))
    too_long = replies.error(400, "prompt is too long: 300000 tokens")
    for model, prefix in (("v1", "c"), ("v1", "c"), (None, "d"), ("v2", "d")):
        reply = replies.verdict("first", served_model=model) if model else too_long
        standin.script = lambda call, reply=reply: reply
        any_team.run(make_cases(2, prefix=prefix), judge="ledger")
    rows = history(any_team, judge="ledger")
    assert [row["served_model"] for row in rows] == ["v1", "v1", None, "v2"]
    assert [row["served_model_changed"] for row in rows] == [False, False, False, True]
    assert [row["same_cases_as_previous"] for row in rows] == [None, True, False, True]
    assert (rows[2]["flip_rate"], rows[2]["unknown_rate"]) == (None, 1)


def test_buckets_add_single_comparisons_to_runs_and_keep_judges_apart(any_team):
    any_team.run(make_cases(3), judge="builtin/longer", series="s")
    for judge in ("builtin/longer", "builtin/first", "builtin/first"):
        pair = {"task": "Which?", "a": "The long one.", "b": "Short.", "series": "s"}
        ok(any_team.post("/v1/comparisons", json={**pair, "judge": {"model": judge}}))
    assert len(history(any_team)) == 1
    rows = history(any_team, bucket="day")
    if len({row["time"] for row in rows}) > 1:
        pytest.skip("the day ended meanwhile")
    found = {r["judge_model"]: (r["runs"], r["cases"], r["flip_rate"], r["win_rate"]) for r in rows}
    assert found == {"builtin/longer": (2, 4, 0, 0.75), "builtin/first": (2, 2, 1, None)}
    assert paged(any_team, bucket="day") == rows
    assert sum(row["cases"] for row in history(any_team, bucket="minute")) == 6


def test_a_parameter_without_a_value_counts_as_left_out(team):
    record(team, [WIN, FLIP], series="refunds")
    unset = dict.fromkeys(("series", "judge", "from", "to", "bucket", "cursor"), "")
    assert [row["flip_rate"] for row in history(team, **unset)] == [0.5]


def test_history_refuses_what_it_cannot_read(team):
    for params in ({"cursor": "x"}, {"bucket": "week"}, {"from": "2030-01-01", "to": "2020-01-01"}):
        assert f'{next(iter(params))}"' in refused(team.get("/v1/flip-rate", params=params))


def test_two_judges_are_compared_only_on_the_same_cases(any_team):
    longer = any_team.run(make_cases(20), judge="builtin/longer")
    first = any_team.run(judge="builtin/first", cases_from=longer["id"], seed=4)
    found = any_team.read(longer, f"versus/{first['id']}")
    assert (found["flip_rate"]["value"], found["same_outcome"]["count"]) == (1, 0)
    other = any_team.run(make_cases(20, longer="a"), judge="builtin/first")
    path = f"/v1/experiments/{longer['id']}/versus/{other['id']}"
    assert "not on the same cases" in refused(any_team.get(path))


def test_imports_are_matched_by_case_id_where_nothing_speaks_against_it(team):
    verdicts = [WIN, LOSS, LOSS]
    cases = make_cases(1) + make_cases(3, longer="a")[1:]
    run = team.run(cases, judge="builtin/longer", candidate={"name": "v7"})

    def versus(imported):
        return team.get(f"/v1/experiments/{run['id']}/versus/{imported['id']}")

    backwards = record(team, verdicts, cases=["c2", "c1", "c0"])
    assert ok(versus(backwards))["same_outcome"]["count"] == 3
    assert '"v8"' in refused(versus(record(team, verdicts, candidate={"name": "v8"})))
    files = as_lines([manifest(verdicts)]), as_lines(make_cases(3))
    reworded = ok(upload(team, "/v1/imports", files[0], cases=files[1]))
    assert 'the case "c1" differ' in refused(versus(reworded))
