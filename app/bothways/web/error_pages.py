"""The API's problem documents, shown as pages where a page was asked for."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response

from bothways.api.problems import MEDIA_TYPE
from bothways.errors import Unauthenticated
from bothways.web import rendering
from bothways.web.sign_in import OpenRoute
from bothways.web.visits import PageRoute, recognise

Handler = Callable[[Request, Exception], Awaitable[Response]]

_TITLES = {403: "This is not allowed", 404: "Nothing is here", 410: "There are no texts"}


def install(app: FastAPI) -> None:
    handlers: dict[Any, Any] = app.exception_handlers
    handlers.update({error: _or_page(handler) for error, handler in handlers.items()})


def _or_page(handler: Handler) -> Handler:
    async def answer(request: Request, error: Exception) -> Response:
        response = await handler(request, error)
        if getattr(response, "media_type", None) != MEDIA_TYPE or not _wants_page(request):
            return response
        status, detail = response.status_code, orjson.loads(response.body)["detail"]
        if status == 401:
            return _to_sign_in(request)
        if request.scope.get("route") is None:
            detail = "No page has this address."
            with suppress(Unauthenticated):
                await recognise(request)
        is_part = rendering.is_htmx(request) and request.method == "POST"
        template = "refusal.html" if is_part else "error.html"
        title = _TITLES.get(status, "That did not work")
        return rendering.page(request, template, status, title=title, detail=detail)

    return answer


def _wants_page(request: Request) -> bool:
    if (route := request.scope.get("route")) is not None:
        return isinstance(route, PageRoute | OpenRoute)
    is_api = request.scope["path"].startswith("/v1")
    return not is_api and "text/html" in request.headers.get("accept", "")


def _to_sign_in(request: Request) -> Response:
    path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
    comes_back = request.method == "GET" and path != "/"
    after = (f"{path}?{query}" if query else path) if comes_back else None
    return rendering.redirect(request, rendering.url("/sign-in", next=after))
