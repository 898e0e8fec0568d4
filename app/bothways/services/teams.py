"""Teams: their names, their limits and their webhook secrets."""

import base64
import secrets
from typing import Any

import orjson
from sqlalchemy import Connection

from bothways.errors import Conflict, Forbidden
from bothways.schemas.common import Page
from bothways.schemas.teams import Me, NewTeam, Team, TeamChange, TeamSettings
from bothways.services import pricing
from bothways.services.backend import Backend
from bothways.services.callers import Caller
from bothways.services.experiments import resume_paused
from bothways.store import experiments, teams
from bothways.store.receipts import Receipt
from bothways.store.scope import AnyRow

_SET_BY_ADMINS = {"retention_days"}


def require_visible(caller: Caller, team_id: str) -> None:
    if team_id != caller.team_id and not caller.may("operate"):
        raise teams.no_such_team(team_id)


def create_team(
    *, backend: Backend, caller: Caller, new: NewTeam, idempotency_key: str | None
) -> Team:
    receipt = Receipt(caller.team_id, idempotency_key, f"teams {new.model_dump_json()}")
    with backend.db.write(teams.NAMES_LOCK, caller.team_id) as connection:
        if earlier := receipt.earlier_resource(connection):
            return _team(teams.require(connection, earlier))
        _refuse_taken(connection, new.name)
        row = teams.insert(connection, _columns(new))
        receipt.keep(connection, row.id)
    return _team(row)


def list_teams(*, backend: Backend, caller: Caller, limit: int, cursor: str | None) -> Page[Team]:
    only = None if caller.may("operate") else caller.team_id
    with backend.db.read() as connection:
        rows, next_cursor = teams.page(connection, only=only, limit=limit, cursor=cursor)
    return Page(data=[_team(row) for row in rows], next_cursor=next_cursor)


def get_team(*, backend: Backend, caller: Caller, team_id: str) -> Team:
    require_visible(caller, team_id)
    with backend.db.read() as connection:
        return _team(teams.require(connection, team_id))


def describe_caller(*, backend: Backend, caller: Caller) -> Me:
    team = get_team(backend=backend, caller=caller, team_id=caller.team_id)
    return Me(key_id=caller.key_id, name=caller.name, role=caller.role, team=team)


def change_team(*, backend: Backend, caller: Caller, team_id: str, change: TeamChange) -> Team:
    """What the monthly budget paused goes on if that budget is raised."""
    require_visible(caller, team_id)
    if (reserved := change.model_fields_set - _SET_BY_ADMINS) and not caller.may("operate"):
        raise Forbidden(
            f"Only the operator may set {', '.join(sorted(reserved))}. "
            f"A team's admin may set {', '.join(_SET_BY_ADMINS)}."
        )
    jobs, overtaken = [], []
    with backend.db.write(teams.NAMES_LOCK, team_id) as connection:
        before = teams.require(connection, team_id)
        if change.name not in ("", before.name):
            _refuse_taken(connection, change.name)
        teams.change(connection, team_id, **_columns(change))
        after = teams.require(connection, team_id)
        old, new = before.monthly_budget, after.monthly_budget
        if old is not None and (new is None or new > old):
            unfinished = experiments.unfinished(connection, team_id)
            jobs = resume_paused(connection, unfinished, cause="monthly_budget")
        elif new != old:
            unfinished = experiments.unfinished(connection, team_id)
            overtaken = [row.id for row in unfinished if row.kind == "experiment"]
    backend.dispatcher.enqueue(jobs)
    # Workers hand back what they claimed under the old budget, and claim it again under this one.
    backend.dispatcher.announce(overtaken, halted=True)
    return _team(after)


def webhook_secret(*, backend: Backend, team_id: str, rotate: bool = False) -> str:
    """It is made when it is first needed."""
    with backend.db.write(team_id) as connection:
        secret: str | None = teams.require(connection, team_id).webhook_secret
        if secret is None or rotate:
            secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
            teams.change(connection, team_id, webhook_secret=secret)
    return secret


def _refuse_taken(connection: Connection, name: str) -> None:
    if other := teams.id_of(connection, name):
        raise Conflict(f'"name": the team {other} is already called "{name}". Pick another.')


def _columns(given: TeamSettings) -> dict[str, Any]:
    values = given.model_dump(exclude_unset=True)
    if "monthly_budget_usd" in values:
        values["monthly_budget"] = pricing.nano(values.pop("monthly_budget_usd"))
    if given.allowed_models is not None:
        values["allowed_models"] = orjson.dumps(given.allowed_models).decode()
    return values


def _team(row: AnyRow) -> Team:
    return Team(
        id=row.id,
        name=row.name,
        max_waiting_calls=row.max_waiting_calls,
        max_requests_per_minute=row.max_requests_per_minute,
        allowed_models=row.allowed_models and orjson.loads(row.allowed_models),
        monthly_budget_usd=pricing.dollars(row.monthly_budget),
        retention_days=row.retention_days,
        created_at=row.created_at,
    )
