"""One request with its retries, and the server's answer as a result or an error."""

import os
import random
import re
import uuid
from collections.abc import Callable, Mapping
from functools import cache
from typing import IO, Any, Protocol, TypeVar
from urllib.parse import quote

import httpx2
from pydantic import TypeAdapter, ValidationError

from bothways.client.steps import Block, Send, Sleep, Steps
from bothways.errors import Invalid, Refusal, Throttled, Unauthenticated
from bothways.schemas.common import Problem, explain

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 8
LONGEST_RETRY_AFTER_SECONDS = 60
CONNECT_SECONDS = 10

_PASSING = (408, 429, 502, 503, 504)
_REFUSALS = {kind.status: kind for kind in Refusal.__subclasses__()}
_LOOPBACK = ("127.0.0.1", "localhost", "::1")

Result = TypeVar("Result")


class Unavailable(Refusal):
    """The service could not be reached, failed, or did not answer as bothways does."""

    status = 503


class HasId(Protocol):
    @property
    def id(self) -> str: ...


Ref = str | HasId
"""An id, or the object that has it."""


def id_of(ref: Ref) -> str:
    return ref if isinstance(ref, str) else ref.id


def path_of(template: str, *refs: Ref) -> str:
    """Each `{}` becomes one segment, whatever slashes or dots the id holds."""
    ids = [id_of(ref) for ref in refs]
    if not all(ids):
        raise Invalid("An id or name is empty. Give the one that the service returned.")
    return template.format(*(quote(i, safe="", errors="replace").replace(".", "%2E") for i in ids))


class Exchange:
    def __init__(
        self,
        url: str | None,
        key: str | None,
        *,
        retries: int,
        timeout: float,
        reconnect: Callable[[], str] | None,
    ) -> None:
        self.url = _checked_url(url or os.environ.get("BOTHWAYS_URL", ""))
        self.key = _checked_key(key or os.environ.get("BOTHWAYS_API_KEY", ""))
        self._retries, self._timeout, self._reconnect = retries, timeout, reconnect

    def _http_options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        # A proxy named in the environment must not get the key and texts meant for this machine.
        return {"trust_env": httpx2.URL(self.url).host not in _LOOPBACK, **given}

    def _send(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        body: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
        waits: float = 0,
        patience: int = 1,
        into: IO[bytes] | None = None,
        also_accept: int | None = None,
    ) -> Steps[httpx2.Response]:
        """`waits` is how long the server may take on purpose; `patience` multiplies the retries."""
        headers = {"authorization": f"Bearer {self.key}"}
        if method == "POST":
            # One key for all attempts, so that a retry can't create, or pay for, anything twice.
            headers["idempotency-key"] = quote(idempotency_key or str(uuid.uuid4()))
        if body and "content" in body:
            headers["content-type"] = "application/json"
        options = {
            "headers": headers,
            "params": {name: value for name, value in (query or {}).items() if value is not None},
            "timeout": httpx2.Timeout(self._timeout + waits, connect=CONNECT_SECONDS),
            **(body or {}),
        }
        attempt = 0
        while True:
            if into is not None:
                into.seek(0)
                into.truncate()
            pause = min(FIRST_PAUSE_SECONDS * 2**attempt, LONGEST_PAUSE_SECONDS)
            pause *= random.uniform(0.75, 1.25)
            try:
                response: httpx2.Response = yield Send(method, self.url + path, options, into)
            except httpx2.RequestError as error:
                cause = str(error).rstrip(".") or type(error).__name__
                trouble: Refusal = Unavailable(
                    f"{self.url} can't be reached: {cause}. Is `bothways serve` running there?"
                )
                if self._reconnect is not None:
                    self.url = yield Block(self._reconnect)
            else:
                status = response.status_code
                was_deleted = method == "DELETE" and status == 404 and attempt > 0
                if response.is_success or was_deleted or status == also_accept:
                    return response
                trouble, pause = self._refusal(response), max(pause, _retry_after(response))
                if status not in _PASSING or pause > LONGEST_RETRY_AFTER_SECONDS:
                    raise trouble
            if (attempt := attempt + 1) > self._retries * patience:
                raise trouble
            yield Sleep(pause)

    def _ask(self, shape: type[Result], method: str, path: str, **options: Any) -> Steps[Result]:
        response = yield from self._send(method, path, **options)
        try:
            result: Result = _adapter(shape).validate_json(response.content)  # type: ignore[arg-type]
        except ValidationError as error:
            raise Unavailable(
                f"{self.url} did not answer as this version of bothways does. Check the URL, and "
                f"that both are one version. {explain(error.errors()[:1])}"
            ) from None
        return result

    def _refusal(self, response: httpx2.Response) -> Refusal:
        status = response.status_code
        try:
            message = Problem.model_validate_json(response.content).detail
        except ValidationError:
            message = f"{self.url} answered {status} {response.reason_phrase}."
            if location := response.headers.get("location"):
                message += f" It points to {location}; if that is right, use it as the URL."
        if status == Throttled.status:
            return Throttled(message, retry_after_seconds=_retry_after(response))
        refusal = _REFUSALS.get(status, Refusal if 400 <= status < 500 else Unavailable)(message)
        refusal.status = status
        return refusal


@cache
def _adapter(shape: type) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _retry_after(response: httpx2.Response) -> int:
    seconds = response.headers.get("retry-after", "")
    return int(seconds) if re.fullmatch("[0-9]{1,9}", seconds) else 0


def _checked_url(url: str) -> str:
    if not (url := url.strip().rstrip("/").removesuffix("/v1")):
        raise Invalid(
            "There is no URL. Pass one or set BOTHWAYS_URL; or, for the service on this machine, "
            "write `with bothways.connect() as client:`."
        )
    try:
        parts = httpx2.URL(url)
        is_plain = not (parts.userinfo or parts.query or parts.fragment)
        if parts.scheme in ("http", "https") and parts.host and is_plain:
            return url
    except httpx2.InvalidURL:
        pass
    raise Invalid("BOTHWAYS_URL should look like http://127.0.0.1:8000 or https://judge.example.")


def _checked_key(key: str) -> str:
    if not (key := key.strip()):
        raise Unauthenticated(
            "There is no key. Set BOTHWAYS_API_KEY; a team's admin makes one with "
            "`bothways keys create`."
        )
    if not (key.isascii() and key.isprintable()):
        raise Unauthenticated("BOTHWAYS_API_KEY holds a character that no key has. Copy it again.")
    return key
