"""Calls, tokens and cost."""

from datetime import date
from typing import Annotated

from fastapi import Query

from bothways.api.routing import Limit, ReadsFigures, keyed_router
from bothways.schemas.teams import Usage
from bothways.services import usage

router = keyed_router("usage")


@router.get("/usage")
def get_usage(
    call: ReadsFigures,
    first_day: Annotated[
        date | None, Query(alias="from", description="Default: the first of that month.")
    ] = None,
    last_day: Annotated[date | None, Query(alias="to", description="Default: today, UTC.")] = None,
    team: Annotated[
        str | None, Query(description="For the operator: a team's id, or `all`.")
    ] = None,
    limit: Limit = 100,
) -> Usage:
    """The team's calls, tokens and cost: in all, and by day, model and experiment."""
    return usage.get_usage(
        backend=call.backend,
        caller=call.caller,
        team=team,
        first_day=first_day,
        last_day=last_day,
        limit=limit,
    )
