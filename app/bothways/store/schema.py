"""Bringing a database to the schema that this code expects."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from bothways.errors import Conflict
from bothways.store.database import Database

MIGRATIONS = Path(__file__).with_name("migrations")


def known_revisions() -> list[str]:
    """Oldest first. Read from the files' names, since importing Alembic slows every start."""
    return sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


def migrate(db: Database) -> None:
    """Safe when several processes start at once: one migrates, and the rest find it done."""
    if db.is_sqlite:
        with db.sole_writer(), db.read() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    with db.write("schema") as connection:
        revision, known = stored_revision(connection), known_revisions()
        if revision == known[-1]:
            return
        if revision is not None and revision not in known:
            raise Conflict(
                f"The database is at revision {revision}, newer than this bothways knows "
                f"({known[-1]}). Upgrade bothways, or restore a backup from before the upgrade."
            )
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")
