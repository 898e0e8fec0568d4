"""What rankings and probes share: several experiments under one budget."""

from datetime import datetime

from pydantic import Field

from bothways.core.vocabulary import Status
from bothways.schemas.common import Response
from bothways.schemas.experiments import Progress, Tokens


class Suite(Response):
    """A ranking or a probe without its figures, as lists show it."""

    id: str
    name: str | None
    status: Status
    reason: str | None = Field(description="Why it is paused, held up or ended early.")
    judge_models: list[str]
    progress: Progress
    tokens: Tokens = Field(description="Of the experiments that it started itself.")
    cost_usd: float | None = Field(description="Null where a model has no known price.")
    budget_usd: float | None
    created_at: datetime
    finished_at: datetime | None
