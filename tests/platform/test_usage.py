from datetime import UTC, datetime

import pytest

from tests.support.client import ANTHROPIC_JUDGE, OPENAI_JUDGE, make_cases, ok


def usage(client, **params):
    return ok(client.get("/v1/usage", params=params))


def test_usage_adds_up_what_the_work_cost_and_outlives_it(any_team, standin):
    large = any_team.run(make_cases(6), name="large")
    small = any_team.run(make_cases(1), judge=OPENAI_JUDGE)
    single = ok(any_team.post("/v1/comparisons", json={"task": "Which?", "a": "x", "b": "yy"}))
    work = (large, small, single)

    found = usage(any_team)
    assert found["calls"] == len(standin.calls) == 16
    assert found["cost_usd"] == pytest.approx(sum(each["cost_usd"] for each in work))
    assert found["spent_this_month_usd"] == found["cost_usd"] > 0
    assert found["tokens"]["input"] == sum(each["tokens"]["input"] for each in work)
    assert [(row["model"], row["calls"]) for row in found["by_model"]] == [
        (ANTHROPIC_JUDGE, 14),
        (OPENAI_JUDGE, 2),
    ]
    assert sum(row["calls"] for row in found["by_day"]) == 16
    assert {row["experiment"]: row["cost_usd"] for row in found["by_experiment"]} == {
        large["id"]: large["cost_usd"],
        small["id"]: small["cost_usd"],
        "comparisons": single["cost_usd"],
    }
    assert [row["name"] for row in usage(any_team, limit=1)["by_experiment"]] == ["large"]

    ok(any_team.delete(f"/v1/experiments/{large['id']}"))
    found["by_experiment"][0]["name"] = None
    assert usage(any_team) == found


def test_period_includes_both_of_its_days_and_no_other(team):
    finished = datetime.fromisoformat(team.run(make_cases(1))["finished_at"])
    day = finished.astimezone(UTC).date().isoformat()

    assert usage(team, **{"from": day, "to": day})["calls"] == 2
    earlier = usage(team, to="2020-02-10")
    assert (earlier["first_day"], earlier["calls"], earlier["by_day"]) == ("2020-02-01", 0, [])
    assert team.get("/v1/usage", params={"from": day, "to": "2020-02-10"}).status_code == 422


def test_only_the_operator_reads_other_teams_usage(service, team):
    team.run(make_cases(1))
    other = service.new_team()

    assert usage(other)["calls"] == 0
    assert other.get("/v1/usage", params={"team": team.team_id}).status_code == 404
    assert other.get("/v1/usage", params={"team": "all"}).status_code == 403
    assert usage(service.admin, team=team.team_id) == usage(team)
    by_team = {row["team_id"]: row["calls"] for row in usage(service.admin, team="all")["by_team"]}
    assert by_team[team.team_id] == 2
