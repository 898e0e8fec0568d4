"""Pausing, resuming, cancelling and deleting an experiment while calls are in flight."""

import threading
import time

import pytest

from tests.support import replies
from tests.support.client import make_cases
from tests.support.waiting import eventually

CASES = 200


@pytest.fixture
def release(standin):
    """Calls stay in flight until this is called."""
    gate = threading.Event()
    standin.script = lambda call: replies.prefers_longer(call).once_set(gate)

    def let_go():
        time.sleep(0.3)  # the workers hear of a change of status a moment after its reply
        gate.set()
        eventually(lambda: standin.in_flight == 0)

    return let_go


@pytest.fixture
def under_way(any_team, standin, release):
    experiment = any_team.submit(make_cases(CASES))
    eventually(lambda: standin.in_flight >= 60)
    return experiment


def test_pause_stores_calls_in_flight_and_resume_pays_for_none_twice(
    any_team, standin, under_way, release
):
    assert any_team.act(under_way, "pause")["status"] == "paused"
    release()
    eventually(lambda: any_team.calls_done(under_way) == len(standin.calls))
    assert len(standin.calls) <= 64
    assert any_team.audit(under_way)["finding"] == "pending"

    any_team.act(under_way, "resume")
    any_team.wait(under_way, "completed")
    assert len(standin.calls) == 2 * CASES
    assert any_team.audit(under_way)["stable_B"] == CASES


def test_resume_while_the_paused_calls_are_in_flight_loses_nothing(
    any_team, standin, under_way, release
):
    for action in ("pause", "resume") * 3:
        any_team.act(under_way, action)
    release()

    any_team.wait(under_way, "completed")
    assert len(standin.calls) == 2 * CASES


def test_cancel_starts_no_more_calls_and_keeps_what_was_paid_for(
    any_team, standin, under_way, release
):
    any_team.act(under_way, "cancel")
    release()
    eventually(lambda: any_team.calls_done(under_way) == len(standin.calls))

    audit = any_team.audit(under_way)
    assert (audit["status"], audit["finding"]) == ("cancelled", "pending")
    assert audit["decisive_judgements"] == len(standin.calls) <= 64
    assert any_team.post(f"/v1/experiments/{under_way['id']}/resume").status_code == 409


def test_delete_starts_no_more_calls_and_the_worker_goes_on(any_team, standin, under_way, release):
    assert any_team.delete(f"/v1/experiments/{under_way['id']}").status_code == 204
    release()

    assert any_team.audit(any_team.run(make_cases(2, prefix="next")))["stable_B"] == 2
    assert len(standin.calls) <= 64 + 4
