"""What a team has spent, from the ledger."""

from datetime import date
from typing import Any

from bothways.errors import Invalid
from bothways.schemas.experiments import Tokens
from bothways.schemas.teams import DaySpend, ExperimentSpend, ModelSpend, TeamSpend, Usage
from bothways.services import pricing
from bothways.services.backend import Backend
from bothways.services.callers import Caller
from bothways.services.teams import require_visible
from bothways.store import ledger, teams, usage
from bothways.store.scope import AnyRow

ALL_TEAMS = "all"


def get_usage(
    *,
    backend: Backend,
    caller: Caller,
    team: str | None = None,
    first_day: date | None = None,
    last_day: date | None = None,
    limit: int = 100,
) -> Usage:
    """By default the caller's own team, from the first of the month until today."""
    team_id = _chosen_team(caller, team)
    today = date.fromisoformat(ledger.today())
    last_day = last_day or today
    first_day = first_day or last_day.replace(day=1)
    if first_day > last_day:
        raise Invalid(f'"from" ({first_day}) is after "to" ({last_day}). Give the earlier first.')
    days = (first_day.isoformat(), last_day.isoformat())
    with backend.db.snapshot() as connection:
        budget = None if team_id is None else teams.require(connection, team_id).monthly_budget
        (month,) = usage.sums(connection, team_id, days=ledger.month_so_far())
        (total,) = usage.sums(connection, team_id, days=days)
        by_day, by_model, by_team = (
            usage.sums(connection, team_id, column, days=days)
            for column in ("day", "model", "team_id")
        )
        dearest = usage.sums(connection, team_id, "subject", days=days, dearest=limit)
        names = usage.experiment_names(connection, team_id, [row.subject for row in dearest])
        known_teams = usage.teams_by_id(connection, team_id)
    return Usage(
        **_spend(total),
        team_id=team_id,
        first_day=first_day,
        last_day=last_day,
        monthly_budget_usd=pricing.dollars(budget),
        spent_this_month_usd=int(month.cost) / pricing.NANO,
        by_day=[DaySpend(day=row.day, **_spend(row)) for row in by_day],
        by_model=[ModelSpend(model=row.model, **_spend(row)) for row in by_model],
        by_team=[
            TeamSpend(team_id=row.team_id, name=known_teams[row.team_id].name, **_spend(row))
            for row in by_team
        ],
        by_experiment=[
            ExperimentSpend(experiment=row.subject, name=names.get(row.subject), **_spend(row))
            for row in dearest
        ],
    )


def _chosen_team(caller: Caller, team: str | None) -> str | None:
    if team == ALL_TEAMS:
        caller.require("operate")
        return None
    require_visible(caller, team or caller.team_id)
    return team or caller.team_id


def _spend(row: AnyRow) -> dict[str, Any]:
    # PostgreSQL sums integers to a Decimal.
    tokens = {
        name.removesuffix("_tokens"): int(getattr(row, name)) for name in ledger.TOKEN_COLUMNS
    }
    return {
        "calls": int(row.calls),
        "unknown_calls": int(row.unknown_calls),
        "unpriced_calls": int(row.unpriced_calls),
        "tokens": Tokens(**tokens),
        "cost_usd": int(row.cost) / pricing.NANO,
    }
