"""What the team has spent, and its keys."""

import secrets
from datetime import date

from fastapi import Response

from bothways.api.routing import Cursor
from bothways.schemas.common import validated
from bothways.schemas.teams import CreatedKey, NewKey
from bothways.services import keys, usage
from bothways.web.visits import Administers, ReadsFigures, Visit, page_router

PAGE = 100
DEAREST = 20
ROLES = {
    "member": "runs experiments, reads everything and reviews",
    "reviewer": "the blind review queues only",
    "viewer": "figures, but no texts",
    "admin": "as a member, and manages keys",
}

router = page_router()


@router.get("/usage")
def usage_page(
    visit: ReadsFigures, first: date | None = None, last: date | None = None
) -> Response:
    spent = usage.get_usage(
        backend=visit.backend, caller=visit.caller, first_day=first, last_day=last, limit=DEAREST
    )
    return visit.page("usage.html", usage=spent)


@router.get("/keys")
def keys_page(visit: Administers, cursor: Cursor = None) -> Response:
    return _keys_page(visit, cursor, None)


@router.post("/keys")
def create_key(visit: Administers) -> Response:
    created = keys.create_key(
        backend=visit.backend,
        caller=visit.caller,
        team_id=visit.team_id,
        new=validated(NewKey, {"name": visit.field("name"), "role": visit.field("role")}),
        # Reloading the page that shows the secret must not make a second key.
        idempotency_key=visit.field("once") or None,
    )
    return _keys_page(visit, None, created)


@router.post("/keys/{key_id}/revoke")
def revoke_key(visit: Administers, key_id: str) -> Response:
    keys.revoke_key(
        backend=visit.backend, caller=visit.caller, team_id=visit.team_id, key_id=key_id
    )
    return visit.redirect("/keys")


def _keys_page(visit: Visit, cursor: str | None, created: CreatedKey | None) -> Response:
    found = keys.list_keys(
        backend=visit.backend, caller=visit.caller, team_id=visit.team_id, limit=PAGE, cursor=cursor
    )
    return visit.page(
        "keys.html",
        found=found,
        cursor=cursor,
        created=created,
        roles=ROLES,
        once=secrets.token_hex(16),
    )
