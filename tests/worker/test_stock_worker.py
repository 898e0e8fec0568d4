"""The jobs are ordinary RQ jobs."""

import sys

from tests.support.client import make_cases


def test_stock_rq_worker_does_the_jobs_and_redis_holds_no_text(start_service, redis_server):
    service = start_service(workers=0, env={"BOTHWAYS_REDIS_URL": redis_server.url})
    team = service.new_team()
    experiment = team.submit(make_cases(200))

    with redis_server.client() as redis:
        jobs = [redis.hgetall(key) for key in redis.keys("rq:job:*")]
    assert jobs
    assert not any(b"fruit" in value for job in jobs for value in job.values())

    def judged_by(worker_class, experiment):
        command = [sys.executable, "-m", "rq.cli", "worker", "-u", redis_server.url, "-S", "json"]
        options = ["-w", worker_class, "single", "bulk"]
        worker = service.spawn(*command, *options, BOTHWAYS_DATA_DIR=str(service.data_dir))
        audit = team.audit(team.wait(experiment, "completed"))
        # With redis-py 8, a stock worker can take a minute to leave by itself.
        service.kill([*worker.children(), worker])
        return audit

    assert judged_by("rq.SimpleWorker", experiment)["stable_B"] == 200
    assert judged_by("rq.Worker", team.submit(make_cases(3, prefix="forked")))["stable_B"] == 3
    assert len(service.standin.calls) == 406
