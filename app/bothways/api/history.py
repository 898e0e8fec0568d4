"""Figures across experiments: the flip rate over time, and two judges side by side."""

from datetime import datetime
from typing import Annotated

from fastapi import Query

from bothways.api.routing import Cursor, Limit, ReadsFigures, keyed_router
from bothways.core.figures import Versus
from bothways.schemas.common import MAX_PAGE, Page
from bothways.schemas.history import Bucket, HistoryRow
from bothways.services import history, versus

router = keyed_router("history")

_MOMENT = "ISO 8601 (UTC unless it says otherwise), or seconds or milliseconds since 1970."


@router.get("/flip-rate")
def get_flip_rate_history(
    call: ReadsFigures,
    series: str | None = None,
    judge: Annotated[
        str | None, Query(description="A model, a saved judge's name or a fingerprint.")
    ] = None,
    start: Annotated[datetime | None, Query(alias="from", description=_MOMENT)] = None,
    end: Annotated[datetime | None, Query(alias="to", description="Exclusive.")] = None,
    bucket: Bucket = "run",
    limit: Limit = MAX_PAGE,
    cursor: Cursor = None,
) -> Page[HistoryRow]:
    """Flip, win and unknown rates over time: the newest rows, oldest first."""
    return history.flip_rate_history(
        backend=call.backend,
        team_id=call.team_id,
        series=series,
        judge=judge,
        start=start,
        end=end,
        bucket=bucket,
        limit=limit,
        cursor=cursor,
    )


@router.get("/experiments/{experiment_id}/versus/{other_id}")
def compare_judges(call: ReadsFigures, experiment_id: str, other_id: str) -> Versus:
    """Two judges on the same cases, pair by pair."""
    return versus.compare_judges(
        backend=call.backend, team_id=call.team_id, experiment_id=experiment_id, other_id=other_id
    )
