"""One narrow row for each finished run, which the database can add up over any stretch of time."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, String, Table
from sqlmodel import SQLModel

MOMENT_COLUMNS = tuple(
    f"{rate}_{moment}"
    for rate in ("flip", "win", "unknown")
    for moment in ("units", "x", "d", "xx", "xd", "dd", "means")
)
"""As `core.history.COLUMNS`, which would bring numpy into every process that opens the store."""

runs = Table(
    "runs",
    SQLModel.metadata,
    Column("experiment", BigInteger, primary_key=True, autoincrement=False),
    Column("id", String, nullable=False),
    Column("team_id", String, nullable=False),
    Column("kind", String, nullable=False),
    Column("series", String),
    Column("judge_model", String, nullable=False),
    Column("judge_name", String),
    Column("fingerprint", String, nullable=False),
    Column("served_model", String),
    Column("texts_hash", String),
    Column("cases", Integer, nullable=False),
    Column("finished_at", Double, nullable=False),
    *(Column(name, Double, nullable=False) for name in MOMENT_COLUMNS),
    Index("ix_runs_time", "team_id", "kind", "finished_at"),
    Index("ix_runs_line", "team_id", "kind", "fingerprint", "series", "finished_at"),
)
