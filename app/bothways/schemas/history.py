"""The history of flip rates, in flat rows that a plotting tool can read."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from bothways.schemas.common import Response

Bucket = Literal["run", "minute", "hour", "day"]


class HistoryRow(Response):
    """One run, or one series under one judge in one stretch of time.

    The two marks compare it with the row before it of the same series and judge fingerprint.
    """

    time: datetime = Field(description="When the run finished, or the stretch began (UTC).")
    experiment: str | None = Field(description="Null in a time bucket.")
    name: str | None
    series: str | None
    judge_model: str
    judge_name: str | None = Field(description="The saved judge's name.")
    judge_fingerprint: str
    served_model: str | None = Field(description="The versions that the provider named.")
    runs: int = Field(description="Experiments and single comparisons in this row.")
    cases: int
    complete_pairs: int
    flip_rate: float | None
    flip_rate_low: float | None
    flip_rate_high: float | None
    decisive_pairs: int
    win_rate: float | None
    win_rate_low: float | None
    win_rate_high: float | None
    unknown_pairs: int
    unknown_rate: float | None
    unknown_rate_low: float | None
    unknown_rate_high: float | None
    previous_flip_rate: float | None
    flip_rate_moved: bool = Field(description="By more than chance, at the 95% level.")
    served_model_changed: bool
    texts_hash: str | None = Field(description="Equal for runs on the same tasks and answers.")
    same_cases_as_previous: bool | None = Field(
        description="A flip rate that moves is the judge's drift only if the cases are alike. "
        "Null where there is no row before, and in a time bucket."
    )
