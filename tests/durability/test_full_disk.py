"""A disk that takes no more, as a limit on the size of the processes' files."""

import contextlib
import random
import resource

import pytest

from tests.support.client import make_cases
from tests.support.postgres import Postgres
from tests.support.waiting import eventually

# PostgreSQL's log files have just this size, so its tables are what can't grow.
MOST_BYTES = 16 * 2**20

pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")


@pytest.fixture(params=["sqlite", "postgres"])
def own_postgres(request):
    with Postgres() if request.param == "postgres" else contextlib.nullcontext() as server:
        yield server


def limit_files(service, postgres, most_bytes):
    if postgres:
        postgres.most_file_bytes = most_bytes
        postgres.restart()
        eventually(lambda: service.admin.get("/readyz").is_success)
        return
    for process in service.processes():
        limits = (most_bytes or resource.RLIM_INFINITY, resource.RLIM_INFINITY)
        process.rlimit(resource.RLIMIT_FSIZE, limits)


def bulky_cases(prefix):
    """11 MB that no database can compress."""
    noise = random.Random(prefix).randbytes
    return [case | {"reference": noise(50_000).hex()} for case in make_cases(110, prefix=prefix)]


def test_full_disk_refuses_a_submission_whole(own_postgres, start_service):
    url = own_postgres and own_postgres.new_database()
    service = start_service(env={"BOTHWAYS_DATABASE_URL": url})
    team, stored = service.new_team(), []
    limit_files(service, own_postgres, MOST_BYTES)

    for prefix in "wxyz":
        body = {"judge": {"model": "builtin/longer"}, "cases": bulky_cases(prefix)}
        response = team.post("/v1/experiments", json=body, headers={"Idempotency-Key": prefix})
        if not response.is_success:
            break
        stored.append(response.json()["id"])

    # SQLite reports a file at its limit as an I/O error, and only a really full disk as full.
    assert response.status_code == (507 if own_postgres else 503)
    assert response.headers["content-type"] == "application/problem+json"
    assert [experiment["id"] for experiment in team.every("/v1/experiments")] == stored[::-1]

    limit_files(service, own_postgres, None)
    again = team.post("/v1/experiments", json=body, headers={"Idempotency-Key": prefix})
    for experiment in (*stored, again.json()):
        assert team.audit(team.wait(experiment, "completed"))["stable_B"] == 110
