"""Paying for less: stopping early, reuse and prompt caching."""

import pytest

from tests.support import replies
from tests.support.client import ANTHROPIC_JUDGE, make_cases

LONG_TEXT = "Check every figure against the ledger. " * 500


@pytest.mark.parametrize(("longer", "status"), [("b", "pass"), ("a", "fail")])
def test_clear_result_stops_early_with_few_calls_wasted(any_team, standin, longer, status):
    standin.latency = 0.02
    cases = make_cases(1000, longer=longer)
    experiment = any_team.run(cases, gate={"min_win_rate": 0.5}, stop_early=True)

    audit = any_team.audit(experiment)
    assert (audit["gate"]["status"], audit["early_stop"]["stopped"]) == (status, True)
    assert "early" in experiment["reason"]
    assert len(standin.calls) <= 2 * (audit["early_stop"]["decided_at"] + 128)


def test_undecided_experiment_runs_to_its_last_case(team, standin):
    standin.script = lambda call: "tie"
    audit = team.audit(team.run(make_cases(200), stop_early=True))

    assert (audit["stable_tie"], audit["early_stop"]["stopped"]) == (200, False)
    assert len(standin.calls) == 400


def test_reuse_buys_only_what_the_team_has_not_asked_before(any_team, standin):
    first = any_team.run(make_cases(5))
    second = any_team.run(make_cases(7), reuse=True)

    assert len(standin.calls) == 14
    audit = any_team.audit(second)
    assert (audit["stable_B"], audit["reused_judgements"]) == (7, 10)
    assert second["progress"]["calls_reused"] == 10
    assert second["cost_usd"] == pytest.approx(first["cost_usd"] * 2 / 5)
    reused, bought = any_team.evidence(second, "c0")[0], any_team.evidence(first, "c0")[0]
    assert reused["reused_from"] == first["id"]
    for field in ("winner", "reason", "raw_reply", "request", "request_hash", "served_model"):
        assert reused[field] == bought[field]


@pytest.mark.parametrize(
    "change",
    [
        {"reuse": False},
        {"judge": {"model": ANTHROPIC_JUDGE, "criterion": "Is polite."}},
        {"judge": {"model": ANTHROPIC_JUDGE, "temperature": 0}},
        {"judge": "anthropic/claude-sonnet-4-6"},
        {"cases": make_cases(1, reference="Pears.")},
    ],
    ids=["off", "criterion", "temperature", "model", "reference"],
)
def test_reuse_needs_the_same_whole_request(team, standin, change):
    team.run(make_cases(1))
    team.run(**{"cases": make_cases(1), "reuse": True, **change})

    assert len(standin.calls) == 4


def test_reuse_crosses_neither_teams_nor_providers(lab, standin):
    one, other = lab.new_team(), lab.new_team()
    one.run(make_cases(1), judge="wide-openai/model")
    other.run(make_cases(1), judge="wide-openai/model", reuse=True)
    one.run(make_cases(1), judge="narrow-openai/model", reuse=True)

    assert len(standin.calls) == 6


def test_each_repeat_is_its_own_call_with_reuse_on(team, standin):
    team.run(make_cases(1))
    assert team.run(make_cases(1), repeats=3, reuse=True)["progress"]["calls_reused"] == 2
    assert len(standin.calls) == 6

    assert team.run(make_cases(1), repeats=3, reuse=True)["progress"]["calls_reused"] == 6
    assert len(standin.calls) == 6


def test_failed_call_is_not_reused(team, standin):
    standin.script = lambda call: replies.truncated() if call.seen == 1 else "tie"
    assert team.audit(team.run(make_cases(2)))["unknown_pairs"] == 2

    audit = team.audit(team.run(make_cases(2), reuse=True))
    assert (audit["stable_tie"], audit["reused_judgements"]) == (2, 0)


def uncached_cost(experiment):
    return experiment["tokens"]["input"] * 1e-6 + experiment["tokens"]["output"] * 5e-6


def test_long_rubric_is_cached_once_and_priced_as_cached(team, standin):
    standin.latency = 0.05
    experiment = team.run(make_cases(20), judge={"model": ANTHROPIC_JUDGE, "criterion": LONG_TEXT})

    tokens = experiment["tokens"]
    assert tokens == {kind: sum(call.usage[kind] for call in standin.calls) for kind in tokens}
    assert sum(call.usage["cache_write"] > 0 for call in standin.calls) == 1
    discount = tokens["cache_read"] * 0.9e-6 - tokens["cache_write"] * 0.25e-6
    assert experiment["cost_usd"] == pytest.approx(uncached_cost(experiment) - discount)
    assert experiment["cost_usd"] < uncached_cost(experiment) / 4


def test_caching_a_long_task_saves_money(team, standin):
    standin.latency = 0.05
    cases = [case | {"task": case["task"] + LONG_TEXT} for case in make_cases(5)]
    experiment = team.run(cases)

    assert experiment["cost_usd"] < 0.8 * uncached_cost(experiment)


def test_short_prompt_is_not_marked_for_caching(team, standin):
    team.run(make_cases(2))

    assert [b"cache_control" in call.raw for call in standin.calls] == [False] * 4
