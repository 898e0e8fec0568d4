"""What every route under /v1 shares: the key, the role, the limits and the ETag."""

import hashlib
from collections.abc import Awaitable, Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.routing import APIRoute

from bothways.api import problems
from bothways.api.bodies import LimitedRequest, is_multipart
from bothways.api.queries import Parameters
from bothways.errors import Invalid, Unauthenticated
from bothways.schemas.common import MAX_PAGE
from bothways.services import callers, throttle
from bothways.services.audits import ReportCache
from bothways.services.backend import Backend
from bothways.services.callers import Caller, Permission
from bothways.services.comparisons import Asked
from bothways.services.gathering import Gatherer
from bothways.services.waiting import Waiters

MAX_WAIT_SECONDS = 3600


class Call:
    """What a route works with. It is one dependency, since FastAPI charges for each."""

    def __init__(self, request: Request) -> None:
        state = request.app.state
        self.request = request
        self.backend: Backend = state.backend
        self.reports: ReportCache = state.reports
        self.waiters: Waiters = state.waiters
        self.comparisons: Gatherer[Asked, str] = state.comparisons
        self.caller: Caller = request.state.caller
        self.team_id = self.caller.team_id


def _needs(permission: Permission | None) -> Callable[[Request], Awaitable[Call]]:
    async def call(request: Request) -> Call:
        if permission is not None:
            request.state.caller.require(permission)
        return Call(request)

    return call


AnyKey = Annotated[Call, Depends(_needs(None))]
ReadsFigures = Annotated[Call, Depends(_needs("figures"))]
ReadsTexts = Annotated[Call, Depends(_needs("texts"))]
Reviews = Annotated[Call, Depends(_needs("review"))]
Submits = Annotated[Call, Depends(_needs("submit"))]
Administers = Annotated[Call, Depends(_needs("administer"))]
Operates = Annotated[Call, Depends(_needs("operate"))]

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Cursor = Annotated[str | None, Query(max_length=200, description="The last page's `next_cursor`.")]
Wait = Annotated[
    float,
    Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait while it is queued or running."),
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=500,
        description="With the same body it gives the same resource; with another, 409.",
    ),
]


class KeyedRoute(APIRoute):
    """Checks the key before a byte of the body is read."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        takes_files, parameters = self.body_field is None, Parameters(self)

        async def guarded(request: Request) -> Response:
            backend = request.app.state.backend
            request.state.caller = await _admitted(backend, request)
            if has_nul(request):
                raise Invalid("The URL holds the character U+0000. Remove it.")
            parameters.screen(request)
            if request.method == "GET":
                return _tagged(request, await handle(request))
            if not is_multipart(request):
                request = _as_json(request)
            return await handle(LimitedRequest(request, backend.settings, takes_files=takes_files))

        return guarded


def keyed_router(tag: str, prefix: str = "/v1") -> APIRouter:
    return APIRouter(
        prefix=prefix, tags=[tag], route_class=KeyedRoute, responses=problems.DOCUMENTED
    )


def json_bytes(body: bytes, *, etag: str) -> Response:
    return Response(body, media_type="application/json", headers={"etag": f'"{etag}"'})


async def _admitted(backend: Backend, request: Request) -> Caller:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not key.strip():
        raise Unauthenticated('Send a key in the header "Authorization: Bearer KEY".')
    caller = await callers.identify(backend=backend, key_hash=callers.hash_of(key.strip()))
    await throttle.count_request(backend=backend, caller=caller)
    return caller


def has_nul(request: Request) -> bool:
    """No name or id holds one, and PostgreSQL can't be asked about it."""
    return "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]


def _as_json(request: Request) -> Request:
    """`curl -d` labels JSON as a form. No cookie opens these routes, so that is harmless."""
    others = [header for header in request.scope["headers"] if header[0] != b"content-type"]
    request.scope["headers"] = [*others, (b"content-type", b"application/json")]
    return Request(request.scope, request.receive)


def _tagged(request: Request, response: Response) -> Response:
    body = getattr(response, "body", None)
    if response.status_code != 200 or body is None:
        return response
    etag = response.headers.get("etag")
    if etag is None:
        etag = response.headers["etag"] = f'"{hashlib.sha256(body).hexdigest()[:24]}"'
    known = request.headers.get("if-none-match")
    if known is not None and (etag in known or known == "*"):
        return Response(status_code=304, headers={"etag": etag})
    return response
