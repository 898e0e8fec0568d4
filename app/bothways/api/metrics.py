"""The route that Prometheus scrapes."""

import hmac
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse

from bothways.api import problems
from bothways.api.routing import KeyedRoute, ReadsFigures
from bothways.services import metrics
from bothways.services.backend import Backend

MEDIA_TYPE = "text/plain; version=0.0.4"


class _ScrapedRoute(KeyedRoute):
    """Also takes BOTHWAYS_METRICS_KEY, which belongs to no team and opens no other route."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        with_a_teams_key = super().get_route_handler()

        async def handle(request: Request) -> Response:
            backend: Backend = request.app.state.backend
            own = backend.settings.metrics_key
            given = request.headers.get("authorization", "").partition(" ")[2].strip()
            if own and hmac.compare_digest(given.encode(), own.get_secret_value().encode()):
                return await _scrape(backend, None)
            return await with_a_teams_key(request)

        return handle


router = APIRouter(tags=["metrics"], route_class=_ScrapedRoute, responses=problems.DOCUMENTED)


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(call: ReadsFigures) -> Response:
    """Prometheus figures: every team's for the operator's or the metrics key, else one team's."""
    return await _scrape(call.backend, None if call.caller.may("operate") else call.team_id)


async def _scrape(backend: Backend, team_id: str | None) -> Response:
    body = await run_in_threadpool(metrics.exposition, backend=backend, team_id=team_id)
    return Response(body, media_type=MEDIA_TYPE)
