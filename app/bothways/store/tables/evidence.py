"""Experiments and their evidence. A single comparison is an experiment of one case."""

from sqlalchemy import BigInteger, Index, Integer, text
from sqlmodel import Field, SQLModel

from bothways.store.tables.columns import big, real

_ACTIVE = text("status IN ('queued', 'running', 'paused')")
_HIDDEN = text("hidden_at IS NOT NULL")
_DUE = text("summary_due IS NOT NULL")
_IN_SUITE = text("parent IS NOT NULL")
_REUSABLE = text("reuse_key IS NOT NULL")


class ExperimentRecord(SQLModel, table=True):
    __tablename__ = "experiments"
    __table_args__ = (
        Index("ix_experiments_team", "team_id", "kind", "id"),
        Index(
            "ix_experiments_suite",
            "team_id",
            "parent",
            "status",
            sqlite_where=_IN_SUITE,
            postgresql_where=_IN_SUITE,
        ),
        Index("ix_experiments_rerun", "texts_hash"),
        Index("ix_experiments_open", "team_id", sqlite_where=_ACTIVE, postgresql_where=_ACTIVE),
        Index("ix_experiments_hidden", "hidden_at", sqlite_where=_HIDDEN, postgresql_where=_HIDDEN),
        Index("ix_experiments_due", "team_id", sqlite_where=_DUE, postgresql_where=_DUE),
        Index("ix_experiments_retention", "team_id", "texts_erased", "finished_at"),
        # A deleted experiment's number must not pass to a new one while its calls are in flight.
        {"sqlite_autoincrement": True},
    )

    number: int | None = Field(
        None, primary_key=True, sa_type=BigInteger().with_variant(Integer, "sqlite")
    )
    id: str = Field(unique=True)
    team_id: str
    kind: str
    parent: str | None = None
    name: str | None = None
    series: str | None = None
    status: str
    reason: str | None = None
    pause_cause: str | None = None
    hidden_at: float | None = real(None)
    """Set while it is being stored or deleted, and renewed by whoever does that."""
    revision: int = 0
    provider: str
    fingerprint: str
    content_hash: str
    cases_hash: str
    texts_hash: str
    earlier_runs: int = 0
    budget: int | None = big(None)
    webhook: str | None = None
    cases: int
    cases_done: int = 0
    calls: int
    calls_done: int = 0
    calls_reused: int = 0
    unpriced_calls: int = 0
    input_tokens: int = big(0)
    output_tokens: int = big(0)
    cache_read_tokens: int = big(0)
    cache_write_tokens: int = big(0)
    cost: int = big(0)
    served_models: bytes = b"{}"
    lane: str
    batch_size: int
    next_turn: int = 0
    """Pairs before this one have been put in batches."""
    horizon: int
    """No pair from this one on is put in a batch yet; early stopping moves it."""
    dispatched_at: float = real(0)
    summary_due: float | None = real(None)
    """Set from its finish until its summary is stored."""
    texts_erased: bool = False
    created_at: float = real()
    finished_at: float | None = real(None)
    names: bytes
    """JSON: the slices and checks that the pairs' indexes stand for."""
    plan: bytes


class CaseRecord(SQLModel, table=True):
    __tablename__ = "cases"

    experiment: int = big(primary_key=True)
    position: int = Field(primary_key=True)
    turn: int
    id: str
    content: bytes
    """The case as JSON; empty once erased, or if it was imported without texts."""


class CaseKeyRecord(SQLModel, table=True):
    """Finds a case by its id. Unlike an index, it is written and deleted in its own order."""

    __tablename__ = "case_keys"
    __table_args__ = ({"sqlite_with_rowid": False},)

    experiment: int = big(primary_key=True)
    key: int = big(primary_key=True)
    """`ids.case_key` of the id, which other ids may share."""
    position: int = Field(primary_key=True)


class PairRecord(SQLModel, table=True):
    """A `core.inputs.PairRow`: narrow, and keyed by turn so that a run writes in sequence."""

    __tablename__ = "pairs"
    __table_args__ = ({"sqlite_with_rowid": False},)

    experiment: int = big(primary_key=True)
    turn: int = Field(primary_key=True)
    position: int
    unit: int
    marks: str
    length_a: int
    length_b: int
    label: str | None
    slices: str
    checks: str
    outcome: str


class JudgementRecord(SQLModel, table=True):
    __tablename__ = "judgements"
    __table_args__ = (
        Index(
            "ix_judgements_reuse", "reuse_key", sqlite_where=_REUSABLE, postgresql_where=_REUSABLE
        ),
    )

    experiment: int = big(primary_key=True)
    turn: int = Field(primary_key=True)
    slot: int = Field(primary_key=True)
    mark: str
    request_hash: bytes | None
    reuse_key: int | None = big(None)
    reused_from: str | None
    served_model: str | None
    request_id: str | None
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost: int | None = big(None)
    finished_at: float = real()
    attempts: bytes
    reason: bytes | None
    raw_reply: bytes | None
    imported_prompt: bytes | None


class SummaryRecord(SQLModel, table=True):
    """The reports of an experiment at rest, as they are served."""

    __tablename__ = "summaries"

    experiment: int = big(primary_key=True)
    revision: int
    audit: bytes
    flips: bytes


class ReviewRecord(SQLModel, table=True):
    __tablename__ = "reviews"
    __table_args__ = (Index("ix_reviews_case", "experiment", "position"),)

    id: str = Field(primary_key=True)
    experiment: int = big()
    position: int
    reviewer: str
    """The id of the reviewer's key."""
    reviewer_name: str
    label: str
    lane: str | None
    note: bytes | None
    created_at: float = real()


class OfferRecord(SQLModel, table=True):
    """A case that a blind queue has shown to a reviewer, and holds for them for a while."""

    __tablename__ = "offers"
    __table_args__ = (Index("ix_offers_case", "experiment", "position"),)

    id: str = Field(primary_key=True)
    experiment: int = big()
    position: int
    reviewer: str
    lane: str
    first: str
    held_until: float = real()


class SuiteRecord(SQLModel, table=True):
    """A ranking or a probe: several experiments under one budget."""

    __tablename__ = "suites"
    __table_args__ = (Index("ix_suites_team", "team_id", "kind", "id"),)

    id: str = Field(primary_key=True)
    team_id: str
    kind: str
    name: str | None = None
    budget: int | None = big(None)
    created_at: float = real()
    layout: bytes
    """JSON: its experiments, and the part that each plays."""
