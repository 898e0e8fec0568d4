"""Teams and what they own beside experiments."""

from sqlalchemy import Index, UniqueConstraint
from sqlmodel import Field, SQLModel

from bothways.store.tables.columns import big, real


class TeamRecord(SQLModel, table=True):
    __tablename__ = "teams"

    id: str = Field(primary_key=True)
    name: str = Field(unique=True)
    created_at: float = real()
    max_waiting_calls: int | None = big(None)
    max_requests_per_minute: int | None = None
    allowed_models: str | None = None
    """A JSON list of patterns; null allows all."""
    monthly_budget: int | None = big(None)
    retention_days: int | None = None
    webhook_secret: str | None = None


class KeyRecord(SQLModel, table=True):
    __tablename__ = "keys"

    id: str = Field(primary_key=True)
    team_id: str = Field(index=True)
    name: str
    role: str
    secret_hash: str = Field(unique=True)
    hint: str
    """The secret's last characters, by which its holder can tell it in a list."""
    created_at: float = real()
    revoked_at: float | None = real(None)


class SignInRecord(SQLModel, table=True):
    """A browser's session, or a one-time link that starts one."""

    __tablename__ = "sign_ins"

    token_hash: str = Field(primary_key=True)
    key_hash: str
    one_time: bool
    expires_at: float = real()


class ReceiptRecord(SQLModel, table=True):
    """What an Idempotency-Key created."""

    __tablename__ = "receipts"

    team_id: str = Field(primary_key=True)
    key_hash: str = Field(primary_key=True)
    request_hash: str
    resource_id: str = Field(index=True)
    created_at: float = real()


class JudgeRecord(SQLModel, table=True):
    __tablename__ = "judges"
    __table_args__ = (UniqueConstraint("team_id", "name", "version"),)

    id: str = Field(primary_key=True)
    team_id: str
    name: str
    version: int
    judge: bytes
    created_at: float = real()


class UsageRecord(SQLModel, table=True):
    """The ledger. It holds no text and outlives the experiments that it counts."""

    __tablename__ = "usage"

    team_id: str = Field(primary_key=True)
    day: str = Field(primary_key=True)
    subject: str = Field(primary_key=True)
    """An experiment's id, or "comparisons"."""
    model: str = Field(primary_key=True)
    parent: str | None = Field(None, index=True)
    calls: int = big()
    unknown_calls: int = big()
    unpriced_calls: int = big()
    call_seconds: float = real()
    input_tokens: int = big()
    output_tokens: int = big()
    cache_read_tokens: int = big()
    cache_write_tokens: int = big()
    cost: int = big()


class LatencyRecord(SQLModel, table=True):
    """One bucket of the histogram of how long calls took."""

    __tablename__ = "latencies"

    team_id: str = Field(primary_key=True)
    model: str = Field(primary_key=True)
    bucket: int = Field(primary_key=True)
    calls: int = big()
    seconds: float = real()


class DeliveryRecord(SQLModel, table=True):
    """The webhook outbox, and its log."""

    __tablename__ = "deliveries"
    __table_args__ = (Index("ix_deliveries_team", "team_id", "id"),)

    id: str = Field(primary_key=True)
    team_id: str
    experiment_id: str = Field(index=True)
    url: str
    event: str
    pause_cause: str | None = None
    state: str = "pending"
    payload: bytes | None = None
    attempts: bytes = b"[]"
    due_at: float | None = real(None, index=True)
    created_at: float = real()
