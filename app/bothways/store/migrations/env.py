"""Alembic runs inside the transaction that `store.schema.migrate` holds."""

from alembic import context

from bothways.store.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
