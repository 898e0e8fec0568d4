import contextlib

import pytest

from tests.durability.stack import Stack
from tests.support.postgres import Postgres
from tests.support.redis_server import RedisServer
from tests.support.service import isolated
from tests.support.standin import StandIn


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def _stack(request, tmp_path_factory):
    with contextlib.ExitStack() as parts:
        standin, redis = parts.enter_context(StandIn()), parts.enter_context(RedisServer())
        postgres = parts.enter_context(Postgres()) if request.param == "postgres" else None
        yield parts.enter_context(Stack(tmp_path_factory.mktemp("stack"), standin, redis, postgres))


@pytest.fixture
def stack(_stack):
    """One stack a database takes the faults in turn, as a real one would."""
    _stack.standin.reset()
    with isolated(_stack):
        _stack.keep_workers(2)
        yield _stack
