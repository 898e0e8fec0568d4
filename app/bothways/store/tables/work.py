"""Work under way, and the workers that do it."""

from sqlalchemy import Index
from sqlmodel import Field, SQLModel

from bothways.store.tables.columns import big, real


class BatchRecord(SQLModel, table=True):
    """A run of pairs on its way through a worker. The row goes when they are all stored."""

    __tablename__ = "batches"
    __table_args__ = (Index("ix_batches_window", "team_id", "provider", "lane"),)

    id: str = Field(primary_key=True)
    experiment: int = big(index=True)
    team_id: str
    parent: str | None
    provider: str
    lane: str
    """`single`, `bulk`, or `remote` for a provider's own batch."""
    start: int
    stop: int
    state: str
    """`waiting` for a turn, `queued` on RQ, `claimed` by a worker, or with all calls `started`."""
    worker: str | None = None
    due_at: float = real()
    """When the sweeper looks at it: a lease's end, or a queued job's grace."""
    reserved: int = big(0)
    carried: bytes | None = None
    """JSON: attempts that got no answer, and the provider's open batch."""


class WorkerRecord(SQLModel, table=True):
    __tablename__ = "workers"

    id: str = Field(primary_key=True)
    providers: bytes
    alive_until: float = real()
