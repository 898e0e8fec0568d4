"""Budgets hold even when every reply is as dear as it may be."""

import pytest

from tests.support import replies
from tests.support.client import ANTHROPIC_JUDGE, make_cases, ok
from tests.support.waiting import eventually

JUDGE = {"model": ANTHROPIC_JUDGE, "max_tokens": 2000}
DOLLARS_A_TOKEN = {"input": 1e-6, "output": 5e-6}
MOST_A_PAIR_COSTS = 0.03


@pytest.fixture(autouse=True)
def _dear_replies(standin):
    standin.script = lambda call: replies.verdict("tie", output_tokens=JUDGE["max_tokens"])


def bill(standin):
    rates = DOLLARS_A_TOKEN.items()
    return sum(call.usage[kind] * rate for call in standin.calls for kind, rate in rates)


def raise_budget(team, experiment, dollars):
    ok(team.patch(f"/v1/experiments/{experiment['id']}", json={"budget_usd": dollars}))


def test_budget_is_used_up_never_passed_and_can_be_raised(any_team, standin):
    standin.latency = 0.02
    experiment = any_team.submit(make_cases(60), judge=JUDGE, budget_usd=0.2)

    for budget, next_budget in ((0.2, 0.7), (0.7, None)):
        paused = any_team.wait(experiment, "paused")
        assert "budget" in paused["reason"]
        assert standin.in_flight == 0
        assert paused["cost_usd"] == pytest.approx(bill(standin))
        assert budget - MOST_A_PAIR_COSTS < paused["cost_usd"] <= budget
        raise_budget(any_team, experiment, next_budget)

    assert any_team.wait(experiment, "completed")["cost_usd"] == pytest.approx(bill(standin))
    assert len(standin.calls) == 120


def test_budget_below_one_pair_buys_nothing_and_resume_does_not_lift_it(team, standin):
    experiment = team.wait(team.submit(make_cases(3), judge=JUDGE, budget_usd=0.001), "paused")
    team.act(experiment, "resume")

    team.wait(experiment, "paused")
    assert standin.calls == []


def test_reservations_do_not_pause_a_run_that_fits_its_budget(team, standin):
    standin.script = replies.prefers_longer
    experiment = team.run(make_cases(40), judge=JUDGE, budget_usd=0.1)

    assert experiment["cost_usd"] == pytest.approx(bill(standin))


def test_monthly_budget_holds_over_a_teams_experiments(any_service, standin):
    team = any_service.new_team()

    def set_monthly_budget(dollars):
        body = {"monthly_budget_usd": dollars}
        ok(any_service.admin.patch(f"/v1/teams/{team.team_id}", json=body))

    standin.latency = 0.02
    set_monthly_budget(0.3)
    experiments = [team.submit(make_cases(20, prefix=name), judge=JUDGE) for name in "xyz"]
    for experiment in experiments:
        assert "monthly budget" in team.wait(experiment, "paused")["reason"]
    assert 0.3 - MOST_A_PAIR_COSTS < bill(standin) <= 0.3

    set_monthly_budget(5)
    for experiment in experiments:
        team.wait(experiment, "completed")
    assert len(standin.calls) == 120


def test_deleting_an_experiment_does_not_refill_the_monthly_budget(service, standin):
    team = service.new_team(monthly_budget_usd=0.1)
    for _ in range(2):
        experiment = team.wait(team.submit(make_cases(20), judge=JUDGE), "paused")
        ok(team.delete(f"/v1/experiments/{experiment['id']}"))

    assert 0 < bill(standin) <= 0.1


@pytest.mark.parametrize("scope", ["ranking", "team"])
def test_budget_set_mid_run_lets_only_the_calls_in_flight_end(service, team, standin, scope):
    standin.latency = 1.5
    cases = [{"task": f"Task {n}?", "answers": {"x": "One.", "y": "Two."}} for n in range(100)]
    path = f"/v1/rankings/{ok(team.post('/v1/rankings', json={'cases': cases}))['id']}"
    eventually(lambda: standin.calls)

    if scope == "ranking":
        ok(team.patch(path, json={"budget_usd": 0}))
    else:
        ok(service.admin.patch(f"/v1/teams/{team.team_id}", json={"monthly_budget_usd": 0}))

    assert ok(team.get(path, params={"wait": 30}))["status"] == "paused"
    assert len(standin.calls) <= 64
