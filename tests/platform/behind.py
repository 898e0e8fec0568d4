"""A way into a running service's database, for what no request can do or show."""

import contextlib

from bothways.settings import Settings
from bothways.store import tables
from bothways.store.database import connect


@contextlib.contextmanager
def database_of(service):
    url = service.env.get("BOTHWAYS_DATABASE_URL")
    with contextlib.closing(connect(Settings(data_dir=service.data_dir, database_url=url))) as db:
        yield db


def age(service, *resources, days):
    """Make experiments or comparisons have finished that many days earlier."""
    columns = tables.experiments.c
    change = tables.experiments.update().where(columns.id.in_([each["id"] for each in resources]))
    with database_of(service) as db, db.write() as connection:
        connection.execute(change.values(finished_at=columns.finished_at - days * 86_400))


def stored_bytes(service):
    """Every byte of SQLite's files, free pages and log included; every value in PostgreSQL."""
    if "BOTHWAYS_DATABASE_URL" not in service.env:
        return b"".join(path.read_bytes() for path in service.data_dir.glob("bothways.db*"))
    with database_of(service) as db, db.read() as connection:
        rows = [connection.execute(table.select()).all() for table in tables.metadata.sorted_tables]
    return repr([tuple(row) for table in rows for row in table]).encode()
