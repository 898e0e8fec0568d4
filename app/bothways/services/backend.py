"""The parts that every service works with."""

from dataclasses import dataclass

from bothways.dispatch import Dispatcher
from bothways.errors import Invalid
from bothways.settings import Settings
from bothways.store import callers
from bothways.store.database import DATABASE_FAULTS, Database, connect
from bothways.store.schema import migrate


@dataclass(frozen=True, eq=False)
class Backend:
    settings: Settings
    db: Database
    dispatcher: Dispatcher


def open_backend(settings: Settings, *, redis_url: str) -> Backend:
    """Connect, and bring the database up to date."""
    db = connect(settings)
    try:
        migrate(db)
        with db.write(callers.DEFAULT_TEAM) as connection:
            callers.ensure_default_team(connection)
    except DATABASE_FAULTS as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        where = "BOTHWAYS_DATABASE_URL" if settings.database_url else str(settings.folder)
        raise Invalid(f"The database can't be used ({where}): {cause}") from None
    return Backend(settings, db, Dispatcher(redis_url))
