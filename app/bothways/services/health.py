"""Whether the service can do its job now."""

from bothways.schemas.health import Readiness
from bothways.services.backend import Backend
from bothways.store import workers
from bothways.store.database import DATABASE_FAULTS


def readiness(*, backend: Backend) -> Readiness:
    try:
        with backend.db.read() as connection:
            database, alive = True, len(workers.alive(connection))
    except DATABASE_FAULTS:
        database, alive = False, 0
    redis = backend.dispatcher.is_up()
    return Readiness(
        ready=database and redis and alive > 0, database=database, redis=redis, workers=alive
    )
