"""One provider's limits, shared fairly between teams and experiments."""

from concurrent.futures import ThreadPoolExecutor

from tests.support import replies
from tests.support.client import make_cases, ok
from tests.support.waiting import eventually

NARROW = "narrow-anthropic/model"


def compare(team, task, judge, wait):
    body = {"task": task, "a": "x", "b": "yy", "judge": {"model": judge}}
    return ok(team.post(f"/v1/comparisons?wait={wait}", json=body))


def others_calls_among(calls, word):
    """How many other calls began between the first and the last whose task holds the word."""
    places = [at for at, call in enumerate(calls) if word in call.task]
    return places[-1] - places[0] + 1 - len(places)


def test_large_run_takes_turns_with_another_teams_small_one(lab, standin):
    standin.latency = 0.05
    large, small = lab.new_team(), lab.new_team()
    backlog = large.submit(make_cases(1000), judge=NARROW)
    eventually(lambda: standin.calls)
    small.run(make_cases(10, prefix="small"), judge=NARROW)

    assert others_calls_among(standin.calls, "small") <= 25
    assert large.calls_done(backlog) < 200
    assert standin.peak_in_flight == 4


def test_teams_small_experiment_does_not_wait_for_its_large_one(lab, standin):
    standin.latency = 0.01
    team = lab.new_team()
    backlog = team.submit(make_cases(2000), judge=NARROW)
    team.run(make_cases(5, prefix="small"), judge=NARROW)

    assert team.calls_done(backlog) < 1000


def test_flood_of_comparisons_does_not_hold_up_another_team(lab, standin):
    standin.latency = 0.3
    flooding, small = lab.new_team(), lab.new_team()
    with ThreadPoolExecutor(4) as pool:
        flood = list(pool.map(lambda at: compare(flooding, f"q{at}", NARROW, 0), range(60)))
    small.run(make_cases(3, prefix="small"), judge=NARROW)

    assert len(standin.calls) < 100
    standin.latency = 0
    for comparison in flood:
        assert ok(flooding.get(f"/v1/comparisons/{comparison['id']}?wait=30"))["winner"] == "B"


def test_bulk_work_leaves_two_slots_for_single_comparisons(lab, standin):
    standin.script = lambda call: (
        "tie" if call.task == "single" else replies.verdict("tie").after(1)
    )
    team = lab.new_team()
    team.submit(make_cases(200), judge="wide-anthropic/model")
    eventually(lambda: standin.in_flight >= 14)
    assert standin.peak_in_flight == 14

    assert compare(team, "single", "wide-anthropic/model", 30)["outcome"] == "stable_tie"
    assert standin.peak_in_flight <= 16


def test_requests_a_minute_are_kept_to(lab, standin):
    lab.new_team().run(make_cases(20), judge="few-requests-anthropic/model")

    a_second = 600 / 60
    assert standin.calls[-1].started - standin.calls[0].started >= 40 / a_second - 1.5


def test_tokens_a_minute_are_kept_to(lab, standin):
    cases = make_cases(10, reference="Some long reference. " * 300)
    tokens = lab.new_team().run(cases, judge="few-tokens-anthropic/model")["tokens"]

    seconds = (tokens["input"] + tokens["output"]) / (600_000 / 60)
    assert standin.calls[-1].started - standin.calls[0].started >= seconds - 1.5 > 2


def test_rate_limits_lower_the_concurrency_and_it_grows_again(lab, standin):
    standin.script = lambda call: replies.rate_limited(0.05)
    lab.new_team().submit(make_cases(200), judge="crowded-openai/model")
    eventually(lambda: standin.calls and standin.calls[-1].started > standin.calls[0].started + 2)

    standin.script = lambda call: replies.verdict("tie").after(0.2)
    standin.peak_in_flight = 0
    eventually(lambda: any(call.usage for call in standin.calls), interval=0.01)
    assert standin.peak_in_flight <= 9
    eventually(lambda: standin.peak_in_flight >= 12)
