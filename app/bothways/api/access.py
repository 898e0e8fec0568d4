"""Request ids, and the log's line for a request."""

import logging
import random
import re
import time

from fastapi import FastAPI
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bothways import logs

log = logging.getLogger(logs.ACCESS)

_HEADER = b"x-request-id"
_SAFE_ID = re.compile(rb"[\w.:=/+-]{1,128}")


def install(app: FastAPI) -> None:
    """Around everything else, so that the answer to a crash carries the id too."""
    build = app.build_middleware_stack
    app.build_middleware_stack = lambda: AccessLog(build())  # type: ignore[method-assign]


class AccessLog:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request_id, started, status = _request_id(scope), time.perf_counter(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (_HEADER, request_id)]
            await send(message)

        token = logs.request_id.set(request_id.decode())
        try:
            await self._app(scope, receive, send_with_id)
        except Exception as error:
            _write(logging.ERROR, scope, status, started, error)
        else:
            is_poll = status < 400 and scope["method"] == "GET"
            level = logging.DEBUG if is_poll else logging.INFO if status < 500 else logging.WARNING
            if log.isEnabledFor(level):
                _write(level, scope, status, started)
        finally:
            logs.request_id.reset(token)


def _request_id(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == _HEADER and _SAFE_ID.fullmatch(value):
            return bytes(value)
    return b"req_%024x" % random.getrandbits(96)


def _write(
    level: int, scope: Scope, status: int, started: float, error: Exception | None = None
) -> None:
    # The template, never the path: a case's id, a query or a sign-in token may be in that.
    route = getattr(scope.get("route"), "path", None)
    caller = scope.get("state", {}).get("caller")
    fields = {
        "method": scope["method"],
        "route": route,
        "status": status,
        "ms": round(1000 * (time.perf_counter() - started), 1),
        "team": caller and caller.team_id,
        "key_id": caller and caller.key_id,
    }
    summary = f"{scope['method']} {route or '(no route)'} {status}"
    log.log(level, summary, extra={"fields": fields}, exc_info=error)
