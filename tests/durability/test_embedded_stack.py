"""What `bothways serve` promises about the Redis and the workers that it starts."""

import contextlib
import stat
from pathlib import Path

import psutil

from tests.support.client import make_cases
from tests.support.service import is_alive
from tests.support.waiting import eventually


def children(service, word):
    found = []
    for process in service.processes():
        with contextlib.suppress(psutil.NoSuchProcess):
            if is_alive(process) and word in (process.name(), *process.cmdline()):
                found.append(process)
    return found


def workers(service):
    return children(service, "bothways_workers")


def redis_servers(service):
    return children(service, "valkey-server")


def is_private(path):
    return stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_only_the_owner_reaches_redis_and_the_data(service):
    [redis] = redis_servers(service)

    assert redis.net_connections("inet") == []
    [socket] = {Path(each.laddr) for each in redis.net_connections("unix") if each.laddr}
    assert is_private(socket) and is_private(socket.parent)
    assert is_private(service.data_dir) and is_private(service.data_dir / "bothways.db")


def test_dead_children_are_started_again_and_all_end_with_a_killed_parent(start_service):
    service = start_service()
    team = service.new_team()

    for find in (redis_servers, workers):
        [dead] = find(service)
        service.kill([dead])
        assert team.audit(team.run(make_cases(2), judge="builtin/longer"))["stable_B"] == 2
        assert len(eventually(lambda find=find: find(service))) == 1

    family = service.processes()
    try:
        service.server.kill()
        eventually(lambda: not any(map(is_alive, family)), what="end of the children")
    finally:
        service.kill(family)


def test_server_that_is_stopped_and_started_pays_for_nothing_twice(start_service):
    service = start_service()
    standin, team, family = service.standin, service.new_team(), service.processes()
    standin.latency = 0.3
    experiment = team.submit(make_cases(200))
    eventually(lambda: standin.in_flight)

    service.server.terminate()
    assert service.server.wait(30) == 0
    assert not any(map(is_alive, family))
    assert len(standin.calls) < 400

    standin.latency = 0
    service.start()
    assert team.audit(team.wait(experiment, "completed"))["stable_B"] == 200
    assert len(standin.calls) == 400


def test_worker_on_the_same_data_is_not_stranded_when_the_server_ends(start_service):
    service = start_service(workers=0)
    standin, team = service.standin, service.new_team()
    service.add_worker()
    standin.latency = 0.3
    experiment = team.submit(make_cases(300))
    eventually(lambda: standin.in_flight)

    service.server.terminate()
    assert service.server.wait(30) == 0
    assert len(standin.calls) < 600
    standin.latency = 0
    eventually(lambda: len(standin.calls) >= 600)

    service.start()
    assert team.audit(team.wait(experiment, "completed"))["stable_B"] == 300
    assert len(standin.calls) == 600
