import pytest

from bothways import Client


@pytest.fixture
def client(service, team):
    with Client(service.url, team.key) as connected:
        yield connected
