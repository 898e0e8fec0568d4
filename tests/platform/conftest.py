import pytest
from fastapi.testclient import TestClient

from bothways.server import create_app
from bothways.services.backend import open_backend
from bothways.settings import Settings
from tests.platform.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as listening:
        yield listening


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def api(request, tmp_path_factory):
    """The API with no worker and no Redis, so that a test decides when a chore runs."""
    folder, on_postgres = tmp_path_factory.mktemp("outbox"), request.param == "postgres"
    url = request.getfixturevalue("postgres").new_database() if on_postgres else None
    settings = Settings(
        data_dir=folder,
        database_url=url,
        admin_key="operator",
        webhook_networks="127.0.0.1",
        metrics_key="only-for-scraping",
    )
    backend = open_backend(settings, redis_url=f"unix://{folder}/none")
    client = TestClient(create_app(backend), headers={"Authorization": "Bearer operator"})
    client.backend = backend
    yield client
    backend.db.close()
