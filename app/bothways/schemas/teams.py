"""Teams, their keys, their usage and their webhook deliveries."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from bothways.core.vocabulary import Role
from bothways.schemas.common import Dollars, Name, Request, Response
from bothways.schemas.experiments import Tokens


def _model_pattern(pattern: str) -> str:
    if "/" not in pattern and not pattern.startswith("*"):
        raise ValueError('should be provider/model, such as "anthropic/claude-haiku-*"')
    return pattern


ModelPattern = Annotated[Name, AfterValidator(_model_pattern)]


class TeamSettings(Request):
    """Null means no limit. A team's admin may set `retention_days`; the operator sets the rest."""

    max_waiting_calls: int | None = Field(
        None, ge=1, le=10**12, strict=True, description="Most calls queued or running at a time."
    )
    max_requests_per_minute: int | None = Field(
        None, ge=1, le=10**9, strict=True, description="Most API requests, over all its keys."
    )
    allowed_models: list[ModelPattern] | None = Field(
        None, max_length=200, description="`provider/model`, where `*` stands for anything."
    )
    monthly_budget_usd: Dollars | None = Field(None, description="For each calendar month, UTC.")
    retention_days: int | None = Field(
        None, ge=1, le=36_500, strict=True, description="Days from a finish until its texts go."
    )


class NewTeam(TeamSettings):
    name: Name


class TeamChange(TeamSettings):
    """A field that is left out stays as it is."""

    name: Name = Field(default_factory=str)


class Team(Response):
    id: str
    name: str
    max_waiting_calls: int | None
    max_requests_per_minute: int | None
    allowed_models: list[str] | None
    monthly_budget_usd: float | None
    retention_days: int | None
    created_at: datetime


class WebhookSecret(Response):
    secret: str = Field(description="Verifies this team's webhooks, by Standard Webhooks.")


class NewKey(Request):
    name: Name = Field(description="Who or what holds it. Reviews are signed with this name.")
    role: Role


class Key(Response):
    id: str
    team_id: str
    name: str
    role: Role
    hint: str = Field(description="The secret's last characters.")
    created_at: datetime
    revoked_at: datetime | None


class CreatedKey(Key):
    key: str | None = Field(description="The secret. Null when an Idempotency-Key is replayed.")


class Me(Response):
    key_id: str
    name: str
    role: Role | Literal["operator"]
    team: Team


class Spend(Response):
    calls: int
    unknown_calls: int
    unpriced_calls: int = Field(description="Calls to models with no known price.")
    tokens: Tokens
    cost_usd: float = Field(description="Leaves out the unpriced calls.")


class DaySpend(Spend):
    day: date


class ModelSpend(Spend):
    model: str


class ExperimentSpend(Spend):
    experiment: str = Field(description="An experiment's id, or `comparisons` for all single ones.")
    name: str | None = Field(description="Null if it has none, or was deleted.")


class TeamSpend(Spend):
    team_id: str
    name: str


class Usage(Spend):
    """What was spent from `first_day` to `last_day`, both included, in UTC."""

    team_id: str | None = Field(description="Null where the operator asked for all teams.")
    first_day: date
    last_day: date
    monthly_budget_usd: float | None
    spent_this_month_usd: float
    by_day: list[DaySpend]
    by_model: list[ModelSpend]
    by_team: list[TeamSpend]
    by_experiment: list[ExperimentSpend] = Field(description="The dearest first, up to `limit`.")


DeliveryState = Literal["pending", "delivered", "failed"]


class DeliveryAttempt(Response):
    started_at: datetime
    seconds: float
    http_status: int | None = None
    error: str | None = Field(None, description="Null where the receiver took it.")


class Delivery(Response):
    id: str = Field(description="Sent as `webhook-id`, the same in every attempt.")
    experiment_id: str
    url: str
    event: str
    state: DeliveryState
    attempts: list[DeliveryAttempt]
    next_attempt_at: datetime | None
    created_at: datetime
