"""Teams and their keys. The operator's key reaches every team; an admin's key, its own."""

from fastapi import Response

from bothways.api.routing import (
    Administers,
    AnyKey,
    Cursor,
    IdempotencyKey,
    Limit,
    Operates,
    keyed_router,
)
from bothways.schemas.common import Page
from bothways.schemas.teams import (
    CreatedKey,
    Key,
    Me,
    NewKey,
    NewTeam,
    Team,
    TeamChange,
    WebhookSecret,
)
from bothways.services import keys, teams

router = keyed_router("teams")

_SECRET = {"cache-control": "no-store"}


@router.get("/me")
def get_me(call: AnyKey) -> Me:
    """This key's name and role, and its team with the team's limits."""
    return teams.describe_caller(backend=call.backend, caller=call.caller)


@router.post("/teams", status_code=201)
def create_team(call: Operates, new: NewTeam, idempotency_key: IdempotencyKey = None) -> Team:
    """Add a team. It has no keys yet."""
    return teams.create_team(
        backend=call.backend, caller=call.caller, new=new, idempotency_key=idempotency_key
    )


@router.get("/teams")
def list_teams(call: Administers, limit: Limit = 100, cursor: Cursor = None) -> Page[Team]:
    """The teams that this key administers, newest first."""
    return teams.list_teams(backend=call.backend, caller=call.caller, limit=limit, cursor=cursor)


@router.get("/teams/{team_id}")
def get_team(call: Administers, team_id: str) -> Team:
    """A team with its limits."""
    return teams.get_team(backend=call.backend, caller=call.caller, team_id=team_id)


@router.patch("/teams/{team_id}")
def change_team(call: Administers, team_id: str, change: TeamChange) -> Team:
    """Set the fields given; null lifts a limit. Raising the budget resumes what it paused."""
    return teams.change_team(
        backend=call.backend, caller=call.caller, team_id=team_id, change=change
    )


@router.post("/teams/{team_id}/keys", status_code=201)
def create_key(
    call: Administers,
    team_id: str,
    new: NewKey,
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> CreatedKey:
    """Make a key. Its secret is in this answer and is never shown again."""
    response.headers.update(_SECRET)
    return keys.create_key(
        backend=call.backend,
        caller=call.caller,
        team_id=team_id,
        new=new,
        idempotency_key=idempotency_key,
    )


@router.get("/teams/{team_id}/keys")
def list_keys(
    call: Administers, team_id: str, limit: Limit = 100, cursor: Cursor = None
) -> Page[Key]:
    """A team's keys, revoked ones too, without their secrets."""
    return keys.list_keys(
        backend=call.backend, caller=call.caller, team_id=team_id, limit=limit, cursor=cursor
    )


@router.delete("/teams/{team_id}/keys/{key_id}", status_code=204)
def revoke_key(call: Administers, team_id: str, key_id: str) -> None:
    """The key stops working with the next request."""
    keys.revoke_key(backend=call.backend, caller=call.caller, team_id=team_id, key_id=key_id)


@router.get("/teams/{team_id}/webhook-secret")
def get_webhook_secret(call: Administers, team_id: str, response: Response) -> WebhookSecret:
    """The secret that the team's webhooks are signed with."""
    teams.require_visible(call.caller, team_id)
    response.headers.update(_SECRET)
    return WebhookSecret(secret=teams.webhook_secret(backend=call.backend, team_id=team_id))


@router.post("/teams/{team_id}/webhook-secret/rotate")
def rotate_webhook_secret(call: Administers, team_id: str, response: Response) -> WebhookSecret:
    """Replace the secret. Every attempt from now on is signed with the new one."""
    teams.require_visible(call.caller, team_id)
    response.headers.update(_SECRET)
    secret = teams.webhook_secret(backend=call.backend, team_id=team_id, rotate=True)
    return WebhookSecret(secret=secret)
