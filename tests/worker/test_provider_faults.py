"""Each way in which a provider fails, through both SDKs."""

import pytest

from tests.support import replies
from tests.support.client import make_cases, ok
from tests.support.standin import StandIn
from tests.support.waiting import eventually

PASSING_FAULTS = {
    "500": replies.error(500),
    "408": replies.error(408),
    "gateway page": replies.html(502),
    "dropped": replies.drop(),
    "timeout": replies.hang(),
}
STOPPING_FAULTS = {
    "anthropic": [
        replies.error(401, "invalid x-api-key"),
        replies.error(402, "Payment is required."),
        replies.error(403, "This key may not use the model."),
        replies.error(400, "Your credit balance is too low to access the Anthropic API."),
        replies.error(429, "The spend limit is reached.", code="enforced_spend_limit_reached"),
        replies.error(404, "model: claude-nonesuch"),
        replies.error(400, "`temperature` is deprecated for this model."),
    ],
    "openai": [
        replies.error(401, "Incorrect API key provided.", code="invalid_api_key"),
        replies.error(429, "You exceeded your current quota.", code="insufficient_quota"),
        replies.error(404, "The model does not exist.", code="model_not_found"),
        replies.error(400, "'temperature' does not support 0.0.", code="unsupported_value"),
    ],
}
TOO_LONG = {
    "anthropic": [
        replies.error(400, "prompt is too long: 250000 tokens > 200000 maximum"),
        replies.error(413, "Request exceeds the maximum allowed number of bytes."),
    ],
    "openai": [
        replies.error(400, "Your input is over the limit.", code="context_length_exceeded"),
        replies.error(400, "This model's maximum context length is 4096 tokens."),
        replies.error(400, "request (5000 tokens) exceeds the available context size (4096)"),
    ],
}


def named_cases(names):
    return [{"id": at, "task": name, "a": "x", "b": "yy"} for at, name in enumerate(names)]


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_call_without_an_answer_is_tried_again_and_each_attempt_kept(lab, standin, api, fault):
    standin.script = lambda call: PASSING_FAULTS[fault] if call.seen == 1 else "tie"
    team = lab.new_team()
    experiment = team.run(make_cases(1), judge=f"flaky-{api}/model")

    assert len(standin.calls) == 4
    for judgement in team.evidence(experiment, "c0"):
        assert judgement["winner"] == "tie"
        assert [bool(attempt["fault"]) for attempt in judgement["attempts"]] == [True, False]


def test_case_that_always_fails_is_unknown_after_four_attempts(lab, standin, api):
    faults = {"500": "provider_error", "dropped": "provider_error", "timeout": "timeout"}
    standin.script = lambda call: PASSING_FAULTS.get(call.task, "tie")
    team = lab.new_team()
    experiment = team.run(named_cases(faults) + make_cases(20), judge=f"flaky-{api}/model")

    for at, (fault, reason) in enumerate(faults.items()):
        for judgement in team.evidence(experiment, at):
            assert (judgement["winner"], judgement["unknown_reason"]) == ("unknown", reason)
            assert len(judgement["attempts"]) == 4, fault
    audit = team.audit(experiment)
    assert (audit["unknown_pairs"], audit["stable_tie"]) == (3, 20)


def test_200_that_is_no_reply_is_never_a_verdict(lab, standin, api):
    bodies = ["{}", "[]", "null", '{"content": [null], "choices": []}', '{"id": "cut', ""]
    strange = {"page": replies.html(), **{f"body {text}": replies.body(text) for text in bodies}}
    team = lab.new_team()
    for task, reply in strange.items():
        standin.script = lambda call, reply=reply: reply if call.first == "x" else "tie"
        experiment = team.run(named_cases([task]), judge=f"flaky-{api}/model")

        ab, ba = team.evidence(experiment, 0)
        assert (ab["winner"], ba["winner"]) == ("unknown", "tie"), task


def test_case_too_long_for_the_model_is_unknown_at_once(lab, standin, api):
    errors = {error.text: error for error in TOO_LONG[api]}
    standin.script = lambda call: errors.get(call.task, "tie")
    team = lab.new_team()
    experiment = team.run(named_cases(errors) + make_cases(2), judge=f"flaky-{api}/model")

    assert len(standin.calls) == 2 * (len(errors) + 2)
    assert team.audit(experiment)["unknown_reasons"] == {"too_long": 2 * len(errors)}
    assert TOO_LONG[api][0].text in team.evidence(experiment, 0)[0]["raw_reply"]


def test_fault_that_needs_a_person_pauses_with_the_providers_words(lab, standin, api):
    team = lab.new_team()
    for fault in STOPPING_FAULTS[api]:
        standin.script = lambda call, fault=fault: fault
        experiment = team.wait(team.submit(make_cases(3), judge=f"refusing-{api}/model"), "paused")
        assert fault.text in experiment["reason"]
        assert experiment["progress"]["calls_done"] == 0

        standin.script = replies.prefers_longer
        team.act(experiment, "resume")
        assert team.audit(team.wait(experiment, "completed"))["stable_B"] == 3, fault.text


def test_rate_limit_is_waited_out_as_told_and_costs_no_attempt(lab, standin, api):
    def script(call):
        if call.seen == 1:
            return replies.rate_limited(retry_after=0.7)
        status = 529 if api == "anthropic" else 429
        overloaded = replies.error(status, headers={"retry-after-ms": "20"})
        return overloaded if call.seen <= 6 else replies.prefers_longer(call)

    standin.script = script
    team = lab.new_team()
    experiment = team.run(make_cases(1), judge=f"crowded-{api}/model")

    assert team.audit(experiment)["stable_B"] == 1
    refused, retried = [call for call in standin.calls if call.raw == standin.calls[0].raw][:2]
    assert retried.started - refused.started >= 0.7


def test_outage_holds_the_work_and_makes_no_tie_or_unknown(lab, standin, api):
    standin.script = lambda call: replies.error(500, "The provider is down.")
    team = lab.new_team()
    gate = {"no_regression": True}
    experiment = team.submit(make_cases(100), judge=f"down-{api}/model", gate=gate)

    assert f"down-{api}" in eventually(lambda: team.read(experiment)["reason"])
    calls_when_noticed = len(standin.calls)
    eventually(lambda: len(standin.calls) > calls_when_noticed + 4, what="probe")
    assert team.calls_done(experiment) == 0
    assert team.audit(experiment)["gate"]["status"] == "pending"

    standin.script = replies.prefers_longer
    assert team.wait(experiment, "completed")["reason"] is None
    assert team.audit(experiment)["stable_B"] == 100


def test_outage_is_not_hidden_by_slow_answers_to_earlier_calls(lab, standin):
    def script(call):
        if call.number <= 4:
            return replies.prefers_longer(call).after(0.2 * call.number)
        return replies.error(500)

    standin.script = script
    team = lab.new_team()
    experiment = team.submit(make_cases(16), judge="down-anthropic/slow-model")
    eventually(lambda: team.calls_done(experiment) >= 4 and team.read(experiment)["reason"])
    standin.script = replies.prefers_longer

    assert team.audit(team.wait(experiment, "completed"))["stable_B"] == 16


def test_outage_is_noticed_with_few_slots_before_any_case_is_given_up(lab, standin):
    standin.script = lambda call: replies.error(500).after(0.1)
    team = lab.new_team()
    experiment = team.submit(make_cases(40), judge="narrow-openai/down-model")

    eventually(lambda: team.read(experiment)["reason"])
    assert team.calls_done(experiment) == 0


def test_comparison_that_is_rejected_answers_unknown_and_says_why(lab, standin, api):
    standin.script = lambda call: replies.error(401, "This key was revoked.")
    body = {"task": "t", "a": "x", "b": "y", "judge": {"model": f"refusing-{api}/model"}}
    comparison = ok(lab.new_team().post("/v1/comparisons?wait=30", json=body))

    assert (comparison["outcome"], comparison["winner"]) == ("unknown", None)
    assert "This key was revoked." in comparison["reason"]


def test_key_that_cannot_be_sent_pauses_its_experiment_and_spares_the_worker(lab):
    team, processes = lab.new_team(), lab.processes()
    experiment = team.wait(team.submit(make_cases(2), judge="mistyped/model"), "paused", 15)

    assert experiment["progress"]["calls_done"] == 0
    assert team.audit(team.run(make_cases(2)))["stable_B"] == 2
    assert lab.processes() == processes


def test_redirect_is_not_followed(lab, standin, api):
    with StandIn() as elsewhere:
        path = "/v1/messages" if api == "anthropic" else "/v1/chat/completions"
        moved = replies.body("", status=307, headers={"location": elsewhere.url + path})
        standin.script = lambda call: moved
        team = lab.new_team()
        experiment = team.wait(team.submit(make_cases(1), judge=f"refusing-{api}/model"))

        assert standin.calls and not elsewhere.calls
    assert team.audit(experiment)["complete_pairs"] == 0


@pytest.mark.parametrize(
    ("message", "after_resume"),
    [
        ("This gateway does not pass that text.", "completed"),
        ("Your credit balance is low.", "paused"),
    ],
)
def test_call_that_alone_is_rejected_twice_becomes_unknown_unless_it_is_about_credit(
    team, standin, message, after_resume
):
    def script(call):
        return replies.error(400, message) if "c3" in call.task else replies.prefers_longer(call)

    standin.script, standin.latency = script, 0.2
    experiment = team.wait(team.submit(make_cases(6)), "paused")
    eventually(lambda: team.calls_done(experiment) == 10)
    team.act(experiment, "resume")
    team.wait(experiment, after_resume)

    audit = team.audit(experiment)
    assert (audit["stable_B"], audit["unknown_pairs"]) == (5, after_resume == "completed")
