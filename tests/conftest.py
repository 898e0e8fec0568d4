import contextlib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.postgres import Postgres
from tests.support.redis_server import RedisServer
from tests.support.service import Service, isolated, showing_log
from tests.support.standin import StandIn

pytest.register_assert_rewrite("tests.durability.stack")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Public judging data, which is kept beside the checkout and not in it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data in ../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def standin():
    """The provider of the shared services. Its script and calls are reset for each test."""
    with StandIn() as provider:
        yield provider


@pytest.fixture(scope="session")
def postgres():
    """A shared server: take a `new_database()`, and restart only a `Postgres()` of your own."""
    with Postgres() as server:
        yield server


@pytest.fixture
def redis_server():
    with RedisServer() as server:
        yield server


@pytest.fixture(scope="session")
def service(tmp_path_factory, standin):
    """The embedded stack with one worker. Tests keep apart by using a team of their own."""
    with Service(tmp_path_factory.mktemp("service"), standin) as running:
        yield running


@pytest.fixture(scope="session")
def postgres_service(tmp_path_factory, standin, postgres):
    with RedisServer() as redis:
        env = {"BOTHWAYS_DATABASE_URL": postgres.new_database(), "BOTHWAYS_REDIS_URL": redis.url}
        with Service(tmp_path_factory.mktemp("service"), standin, env=env) as running:
            yield running


@pytest.fixture(params=["sqlite", "postgres"])
def any_service(request):
    """Each of the two shared services in turn."""
    name = "service" if request.param == "sqlite" else "postgres_service"
    with isolated(request.getfixturevalue(name)) as running:
        yield running


@pytest.fixture
def team(service):
    """A client with an admin key of a fresh team."""
    return service.new_team()


@pytest.fixture
def any_team(any_service):
    return any_service.new_team()


@pytest.fixture
def start_service(tmp_path_factory):
    """Start a private `Service(...)`, with a stand-in of its own at `.standin` unless given one."""
    with contextlib.ExitStack() as stack:

        def start(standin=None, **options):
            standin = standin or stack.enter_context(StandIn())
            folder = tmp_path_factory.mktemp("service")
            running = stack.enter_context(showing_log(Service(folder, standin, **options)))
            return stack.enter_context(running)

        yield start


@pytest.fixture(autouse=True)
def _clean_slate(request):
    """Keep one test's script, calls and unfinished experiments out of the next test."""
    with contextlib.ExitStack() as stack:
        if "standin" in request.fixturenames or "any_service" in request.fixturenames:
            provider = request.getfixturevalue("standin")
            provider.reset()
            stack.callback(provider.reset)
            stack.callback(provider.raise_script_errors)
        for name in {"service", "postgres_service"}.intersection(request.fixturenames):
            stack.enter_context(isolated(request.getfixturevalue(name)))
        yield
