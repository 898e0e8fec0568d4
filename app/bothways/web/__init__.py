"""The dashboard: pages rendered on the server, over the same services as the API."""

from fastapi import FastAPI

from bothways.web import (
    assets,
    cases,
    error_pages,
    experiments,
    history,
    judging,
    review,
    sign_in,
    suites,
    team,
    upload,
)

# `upload` comes before `experiments`, which would take "new" for an id.
_PAGES = (assets, sign_in, upload, experiments, cases, review, judging, history, suites, team)


def install(app: FastAPI) -> None:
    """After the API's routes and error handlers."""
    for pages in _PAGES:
        app.include_router(pages.router, include_in_schema=False)
    error_pages.install(app)
