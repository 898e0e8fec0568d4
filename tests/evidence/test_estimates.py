import pytest

from tests.evidence.helping import refused, run_suite
from tests.support.client import make_cases, ok


def estimate(team, path="", **body):
    return ok(team.post(f"/v1/estimates{path}", json=body))


def assert_matches(estimated, run):
    assert estimated["calls"] == run["progress"]["calls_done"]
    for kind in ("input", "cache_read", "cache_write"):
        assert estimated["tokens"][kind] == pytest.approx(run["tokens"][kind], rel=0.25), kind


def test_calls_are_exact_and_nothing_is_stored(team, standin):
    cases = make_cases(12)
    cases[0]["b"], cases[1]["a"], cases[1]["b"] = cases[0]["a"], None, ""
    options = {"repeats": 2, "noise_sample": 0.3}
    estimated = estimate(team, cases=cases, **options)
    assert standin.calls == team.every("/v1/experiments") == []
    assert (estimated["pairs_to_judge"], estimated["calls_are_a_maximum"]) == (10, False)
    assert "even number of repeats" in " ".join(estimated["notes"])
    run = team.run(cases, **options)
    assert_matches(estimated, run)
    assert run["cost_usd"] < estimated["cost_usd"] < estimated["max_cost_usd"]
    assert estimate(team, cases_from=run["id"], **options) == estimated


def test_cached_tokens_are_foreseen_and_lower_the_cost(team):
    cases = make_cases(6, reference="The ledger shows one refund. " * 800)
    estimated = estimate(team, cases=cases, repeats=3)
    run = team.run(cases, repeats=3)
    assert estimated["tokens"]["cache_read"] > 0
    assert_matches(estimated, run)
    assert estimated["cost_usd"] == pytest.approx(run["cost_usd"], rel=0.3)


def test_a_batch_costs_half_and_early_stopping_gives_a_maximum(team):
    cases = make_cases(20)
    full = estimate(team, cases=cases)
    batch = estimate(team, cases=cases, delivery="batch", stop_early=True)
    assert batch["cost_usd"] == pytest.approx(full["cost_usd"] / 2)
    assert batch["summary"].startswith("At most 40 calls")


def test_samples_of_one_question_detect_no_more_than_one(team):
    many = estimate(team, cases=make_cases(200))["detectable_difference"]
    few = estimate(team, cases=make_cases(40))["detectable_difference"]
    assert 0.1 < many < few
    assert estimate(team, cases=make_cases(200, group="one"))["detectable_difference"] is None


def test_an_unknown_price_is_null_and_an_unknown_provider_is_refused(team):
    unpriced = estimate(team, cases=make_cases(1), judge={"model": "openai/my-own-model"})
    assert (unpriced["cost_usd"], unpriced["max_cost_usd"]) == (None, None)
    body = {"cases": make_cases(1), "judge": {"model": "nobody/model"}}
    assert 'no provider "nobody"' in refused(team.post("/v1/estimates", json=body))


def test_an_estimate_says_why_the_submission_would_be_refused(team):
    body = {"cases": make_cases(2), "candidate": {"model": "claude-haiku-4-5"}}
    estimated = estimate(team, **body)
    assert estimated["calls"] == 4
    assert estimated["refusal"] == refused(team.post("/v1/experiments", json=body))
    assert estimate(team, **body, allow_self_judging=True)["refusal"] is None


def test_rankings_and_probes_are_estimated_as_they_run(team):
    answers = {"a": "One.", "b": "Two.", "c": "Two."}
    ranked = [{"task": f"Task {number}?", "answers": answers} for number in range(5)]
    for kind, body in (("rankings", {"cases": ranked}), ("probes", {"cases": make_cases(9)})):
        assert_matches(estimate(team, f"/{kind}", **body), run_suite(team, kind, **body))
