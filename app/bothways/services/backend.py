"""The parts that every service works with."""

from dataclasses import dataclass

from bothways.dispatch import Dispatcher
from bothways.settings import Settings
from bothways.store import callers
from bothways.store.database import Database, connect
from bothways.store.schema import migrate


@dataclass(frozen=True, eq=False)
class Backend:
    settings: Settings
    db: Database
    dispatcher: Dispatcher


def open_backend(settings: Settings, *, redis_url: str) -> Backend:
    """Connect, and bring the database up to date."""
    db = connect(settings)
    migrate(db)
    with db.write(callers.DEFAULT_TEAM) as connection:
        callers.ensure_default_team(connection)
    return Backend(settings, db, Dispatcher(redis_url))
