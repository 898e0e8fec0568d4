"""Whatever breaks during a run, each judgement is stored once and the audit is the same."""

import time

import pytest

from tests.durability.stack import CASES, CONCURRENCY, Run, varied
from tests.support import replies
from tests.support.waiting import eventually


def test_worker_is_killed(stack):
    stack.keep_workers(1)
    run, [worker] = Run(stack), stack.live_workers()
    stack.kill([*worker.children(recursive=True), worker])
    eventually(lambda: stack.standin.in_flight == 0)
    unstored = run.calls_unstored()
    stack.keep_workers(2)

    run.ends_as_if_undisturbed()
    assert 0 < len(run.paid_in_vain()) == unstored


def test_everything_is_killed_and_started_again(stack):
    run = Run(stack)
    stack.kill()
    stack.redis.restart()
    if stack.postgres:
        stack.postgres.restart()
    stack.start()
    unstored = run.calls_unstored()
    stack.keep_workers(2)

    run.ends_as_if_undisturbed()
    assert 0 < len(run.paid_in_vain()) == unstored


def test_workers_are_terminated(stack):
    # A worker that an earlier test killed counts as alive until its lease ends.
    eventually(lambda: stack.admin.get("/readyz").json()["workers"] == len(stack.live_workers()))
    run, workers = Run(stack), stack.live_workers()
    for worker in workers:
        worker.terminate()
    assert [worker.wait(20) for worker in workers] == [0] * len(workers)
    assert run.team.calls_done(run.experiment) == len(stack.standin.calls) < 2 * len(CASES)
    assert stack.admin.get("/readyz").status_code == 503
    stack.keep_workers(2)

    run.ends_as_if_undisturbed()
    assert run.paid_in_vain() == []


def test_redis_is_flushed(stack):
    run = Run(stack)
    stack.redis.flush()

    run.ends_as_if_undisturbed()
    assert run.paid_in_vain() == []
    assert stack.standin.peak_in_flight <= CONCURRENCY


def test_redis_is_restarted(stack):
    run, workers = Run(stack), stack.live_workers()
    stack.redis.stop()
    time.sleep(1)
    stack.redis.start()

    run.ends_as_if_undisturbed()
    assert run.paid_in_vain() == []
    assert stack.standin.peak_in_flight <= CONCURRENCY
    assert stack.live_workers() == workers


def test_submission_accepted_while_redis_is_down_is_judged(stack):
    team = stack.new_team()
    stack.redis.stop()
    try:
        assert stack.admin.get("/readyz").status_code == 503
        experiment = team.submit(CASES[:20])
    finally:
        stack.redis.start()

    assert team.audit(team.wait(experiment, "completed", timeout=15))["stable_B"] == 20
    assert len(stack.standin.calls) == 40


def test_database_is_restarted(stack):
    if not stack.postgres:
        pytest.skip("SQLite has no server to restart")
    run, workers = Run(stack), stack.live_workers()
    stack.postgres.stop()
    try:
        assert run.team.get("/v1/experiments").status_code == 503
        time.sleep(1)
    finally:
        stack.postgres.start()

    run.ends_as_if_undisturbed()
    assert run.paid_in_vain() == []
    assert stack.live_workers() == workers


@pytest.mark.parametrize("fault", [replies.error(500), replies.drop()], ids=["500", "dropped"])
def test_provider_has_an_outage(stack, fault):
    run = Run(stack)
    stack.standin.script = lambda call: fault
    eventually(lambda: run.team.read(run.experiment)["reason"])
    time.sleep(1)
    stack.standin.script = varied

    run.ends_as_if_undisturbed()
    assert run.paid_in_vain() == []


def test_three_workers_keep_to_one_limit(stack):
    stack.keep_workers(3)
    Run(stack).ends_as_if_undisturbed()

    assert stack.standin.peak_in_flight == CONCURRENCY


def test_provider_sends_a_storm_of_429s(stack):
    run = Run(stack)
    stack.standin.script = lambda call: replies.rate_limited(0.1)
    time.sleep(2)
    stack.standin.script, stack.standin.latency = varied, 0

    run.ends_as_if_undisturbed()
    assert run.paid_in_vain() == []
