"""Every error as an RFC 9457 problem document."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from bothways.errors import Refusal, Throttled, Unauthenticated
from bothways.schemas.common import Problem, explain
from bothways.store.database import DATABASE_FAULTS

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {
        "description": description,
        "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
    for status, description in (("4XX", "Refused"), ("5XX", "Unavailable"))
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    # A detail may quote input that holds half a surrogate pair, which JSON can't be written with.
    detail = detail.encode(errors="replace").decode()
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return Response(orjson.dumps(dict(document)), status, headers, MEDIA_TYPE)


async def _refused(_: Request, error: Refusal) -> Response:
    headers = {}
    if isinstance(error, Throttled):
        headers["Retry-After"] = str(error.retry_after_seconds)
    if isinstance(error, Unauthenticated):
        headers["WWW-Authenticate"] = "Bearer"
    return problem(error.status, str(error), headers)


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    problems = [{**each, "loc": each["loc"][1:] or each["loc"]} for each in error.errors()]
    return problem(422, explain(problems))


async def _http(request: Request, error: HTTPException) -> Response:
    # FastAPI turns whatever is raised while it reads a body into a bare 400.
    if isinstance(error.__cause__, Refusal):
        return await _refused(request, error.__cause__)
    return problem(error.status_code, error.detail, error.headers)


async def _unavailable(_: Request, error: Exception) -> Response:
    cause = getattr(error, "orig", error)
    log.error("Storage failed: %s: %s", type(cause).__name__, str(cause).partition("\n")[0])
    is_full = any(words in str(cause).lower() for words in ("is full", "no space", "too large"))
    if is_full:
        return problem(507, "The service's disk is full. Nothing was stored.")
    return problem(503, "The service can't use its database now. Try again.", {"Retry-After": "2"})


async def _gone(_: Request, __: ClientDisconnect) -> Response:
    return problem(400, "The connection closed before the whole body had arrived.")


async def _crashed(_: Request, __: Exception) -> Response:
    return problem(500, "The service failed. Its log has the cause, under this request's id.")


def install(app: FastAPI) -> None:
    handlers: dict[type[Exception], Any] = {
        Refusal: _refused,
        RequestValidationError: _invalid,
        HTTPException: _http,
        ClientDisconnect: _gone,
        **dict.fromkeys((*DATABASE_FAULTS, OSError), _unavailable),
        Exception: _crashed,
    }
    for error, handler in handlers.items():
        app.add_exception_handler(error, handler)
