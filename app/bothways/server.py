"""The HTTP application, assembled from the API's and the dashboard's routes."""

import asyncio
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI

from bothways import web
from bothways.api import (
    access,
    comparisons,
    estimates,
    evidence,
    experiments,
    health,
    history,
    judges,
    metrics,
    openapi,
    problems,
    results,
    reviews,
    suites,
    teams,
    usage,
    webhooks,
)
from bothways.services.audits import ReportCache
from bothways.services.backend import Backend
from bothways.services.comparisons import submit_comparisons
from bothways.services.gathering import Gatherer
from bothways.services.waiting import Waiters

# FastAPI mutes this while it wraps a body's model, but ours are built later, on first use.
warnings.filterwarnings("ignore", "The 'alias' attribute with value")

# Routes are tried in turn, so the polled ones come first.
ROUTERS = (
    results.router,
    comparisons.router,
    experiments.router,
    reviews.router,
    evidence.router,
    history.router,
    estimates.router,
    suites.rankings_router,
    suites.probes_router,
    judges.router,
    teams.router,
    usage.router,
    webhooks.router,
    metrics.router,
    health.router,
)


def create_app(backend: Backend) -> FastAPI:
    app = FastAPI(
        title="bothways",
        summary="Pairwise LLM judging in both orders.",
        version=version("bothways"),
        lifespan=_lifespan,
        # Both pages would load scripts from another host.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.backend = backend
    app.state.reports = ReportCache(backend)
    app.state.waiters = Waiters(backend)
    app.state.comparisons = Gatherer(partial(submit_comparisons, backend=backend))
    app.openapi = partial(openapi.document, app)  # type: ignore[method-assign]
    problems.install(app)
    access.install(app)
    for router in ROUTERS:
        app.include_router(router)
    web.install(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    listening = asyncio.create_task(app.state.waiters.listen())
    yield
    listening.cancel()
