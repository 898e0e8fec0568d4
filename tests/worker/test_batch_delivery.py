"""Judging through Anthropic's Message Batches."""

import re

import pytest

from tests.support import replies
from tests.support.client import make_cases
from tests.support.standin import StandIn
from tests.support.waiting import eventually

MIXED = make_cases(9) + make_cases(4, longer="a", prefix="lost")


def items_sent(standin):
    return sum(len(batch.requests) for batch in standin.batches.created)


def open_batch(team, standin, cases=MIXED, **fields):
    standin.batches.hold = True
    experiment = team.submit(cases, delivery="batch", **fields)
    eventually(lambda: standin.batches.created and standin.batches.created[0].polls)
    return experiment


def fails_once(route, reply):
    waiting = {route: reply}
    return lambda route: waiting.pop(route, None)


def test_batch_gives_the_realtime_result_at_half_the_price(any_team, standin):
    in_batch = any_team.run(MIXED, delivery="batch")
    assert len(standin.batches.created) == 1
    assert all(call.batch_id for call in standin.calls)
    realtime = any_team.run(MIXED)

    assert any_team.cases(in_batch) == any_team.cases(realtime)
    assert in_batch["cost_usd"] == pytest.approx(realtime["cost_usd"] / 2)
    sent = [item["params"] for item in standin.batches.created[0].requests]
    assert all(judgement["request"] in sent for judgement in any_team.evidence(in_batch, "c0"))


def test_items_without_an_answer_are_sent_again_and_answered_ones_are_not(team, standin):
    once = {"expired": replies.expired(), "errored": replies.error(500)}
    always = {
        "refused": replies.refusal(),
        "too long": replies.error(400, "prompt is too long: 250000 tokens > 200000 maximum"),
        "broken": replies.error(500),
    }

    def script(call):
        fault = once.get(call.task) if call.seen == 1 else None
        return always.get(call.task) or fault or "tie"

    standin.script = script
    cases = [{"task": task, "a": "x", "b": "y"} for task in ("fine", *once, *always)]
    audit = team.audit(team.run(cases, delivery="batch"))

    assert audit["stable_tie"] == 3
    assert audit["unknown_reasons"] == {"refused": 2, "too_long": 2, "provider_error": 2}
    times_asked = {call.task: call.seen for call in standin.calls}
    expected = {"fine": 1, "expired": 2, "errored": 2, "refused": 1, "too long": 1, "broken": 4}
    assert times_asked == expected


def test_cancel_cancels_the_providers_batch_and_keeps_what_it_finished(team, standin):
    standin.batches.done_before_cancel = 6
    experiment = open_batch(team, standin)
    team.act(experiment, "cancel")

    eventually(lambda: team.calls_done(experiment) == 6)
    assert [bool(batch.cancelled_at) for batch in standin.batches.created] == [True]
    audit = team.audit(experiment)
    assert (audit["status"], audit["unknown_pairs"]) == ("cancelled", 0)


def test_delete_cancels_the_providers_batch(team, standin):
    experiment = open_batch(team, standin)
    assert team.delete(f"/v1/experiments/{experiment['id']}").status_code == 204

    eventually(lambda: standin.batches.created[0].cancelled_at)


def test_pause_and_resume_do_not_send_an_open_batch_again(team, standin):
    experiment = open_batch(team, standin)
    team.act(experiment, "pause")
    team.act(experiment, "resume")
    standin.batches.hold = False

    team.wait(experiment, "completed")
    assert len(standin.calls) == 2 * len(MIXED)


@pytest.mark.parametrize("route", ["create", "created", "retrieve", "results"])
@pytest.mark.parametrize("fault", [replies.error(500), replies.drop()], ids=["500", "dropped"])
def test_fault_on_a_batch_route_pays_for_nothing_twice(team, standin, route, fault):
    standin.batches.fault = fails_once(route, fault)
    audit = team.audit(team.run(MIXED, delivery="batch"))

    assert (audit["stable_B"], audit["stable_A"]) == (9, 4)
    assert items_sent(standin) == 2 * len(MIXED)


@pytest.mark.parametrize("route", ["retrieve", "results"])
@pytest.mark.parametrize("fault", [replies.html(404), replies.error(404), replies.body("")])
def test_batch_that_is_briefly_missing_or_short_is_not_bought_again(team, standin, route, fault):
    standin.batches.fault = fails_once(route, fault)
    assert team.audit(team.run(MIXED, delivery="batch"))["complete_pairs"] == len(MIXED)
    assert items_sent(standin) == 2 * len(MIXED)


def test_batch_that_the_provider_has_lost_pauses_and_says_what_resuming_costs(team, standin):
    experiment = open_batch(team, standin)
    standin.batches.reset()
    assert "buys those calls again" in team.wait(experiment, "paused")["reason"]

    team.act(experiment, "resume")
    assert team.audit(team.wait(experiment, "completed"))["complete_pairs"] == len(MIXED)


def test_open_batch_leaves_some_of_a_monthly_budget_to_other_work(service, standin):
    team = service.new_team(monthly_budget_usd=1)
    open_batch(team, standin, make_cases(500))
    assert team.run(make_cases(2, prefix="quick"))["status"] == "completed"

    dear = team.submit(make_cases(1), judge="anthropic/claude-sonnet-4-5")
    eventually(lambda: "set aside for other work" in (team.read(dear)["reason"] or ""))


def test_estimate_names_the_budget_that_sends_one_batch(team, standin):
    body = {"cases": make_cases(100), "delivery": "batch", "budget_usd": 0.2}
    note = team.post("/v1/estimates", json=body).json()["notes"][-1]
    team.run(**body | {"budget_usd": float(re.search(r"\$([\d.]+) sends it at once", note)[1])})
    assert len(standin.batches.created) == 1


def test_delete_is_refused_while_no_worker_could_cancel_the_batch(start_service):
    service = start_service()
    team = service.new_team()
    path = f"/v1/experiments/{open_batch(team, service.standin)['id']}"
    service.stop()
    service.workers = 0
    service.start()
    assert team.delete(path).status_code == 409

    service.add_worker()
    eventually(lambda: team.delete(path).status_code == 204)
    eventually(lambda: service.standin.batches.created[0].cancelled_at)


@pytest.mark.parametrize("where", ["create", "items"])
def test_empty_account_pauses_a_batch_experiment(team, standin, where):
    no_credit = replies.error(400, "Your credit balance is too low.")
    if where == "create":
        standin.batches.fault = fails_once("create", no_credit)
    else:
        standin.script = lambda call: no_credit if call.seen == 1 else replies.prefers_longer(call)
    experiment = team.wait(team.submit(MIXED, delivery="batch"), "paused")
    assert no_credit.text in experiment["reason"]

    team.act(experiment, "resume")
    assert team.audit(team.wait(experiment, "completed"))["complete_pairs"] == len(MIXED)


def test_key_is_not_sent_to_another_host_for_the_results(team, standin):
    with StandIn() as elsewhere:
        asked = []
        elsewhere.batches.fault = asked.append
        standin.batches.results_host = elsewhere.url
        team.wait(team.submit(MIXED, delivery="batch"))

    assert standin.batches.created[0].ended_at and not asked


def test_stopping_early_goes_in_rounds_of_whole_pairs(team, standin):
    standin.script = lambda call: "tie" if call.batch_id == first_id() else longer(call)
    longer, first_id = replies.prefers_longer, lambda: standin.batches.created[0].id
    experiment = team.run(make_cases(1000), delivery="batch", stop_early=True)

    assert team.audit(experiment)["finding"] == "candidate_better"
    assert len(standin.batches.created) >= 2
    assert items_sent(standin) <= 1100
    batches_of = {}
    for call in standin.calls:
        batches_of.setdefault(call.task, []).append(call.batch_id)
    assert all(len(ids) == 2 and ids[0] == ids[1] for ids in batches_of.values())


def test_budget_holds_in_batches(team, standin):
    standin.script = lambda call: replies.verdict("tie", output_tokens=call.body["max_tokens"])
    experiment = team.wait(team.submit(make_cases(100), delivery="batch", budget_usd=0.1), "paused")

    assert 0.05 < experiment["cost_usd"] <= 0.1
    assert items_sent(standin) == experiment["progress"]["calls_done"]


def test_restart_picks_up_the_open_batch(start_service):
    service = start_service()
    standin, team = service.standin, service.new_team()
    experiment = open_batch(team, standin)
    service.kill()
    standin.batches.hold = False
    service.start()

    audit = team.audit(team.wait(experiment, "completed"))
    assert (audit["stable_B"], audit["stable_A"]) == (9, 4)
    assert len(standin.batches.created) == 1
