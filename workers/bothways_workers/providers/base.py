"""What every provider's client shares."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable
from typing import Any, NamedTuple

import httpx2

from bothways.core.verdict import Verdict
from bothways.formats.model_replies import TokenCounts, read_reply
from bothways_workers.providers.faults import Fault, http_fault, printable, request_id_of

# The limiter alone decides how many calls run, and a redirect must not carry a prompt elsewhere.
HTTP_OPTIONS: dict[str, Any] = {
    "follow_redirects": False,
    "limits": httpx2.Limits(max_connections=100_000, keepalive_expiry=4),
}
CONNECT_TIMEOUT = httpx2.Timeout(None, connect=10)


class Endpoint(NamedTuple):
    base_url: str
    api_key: str
    timeout_seconds: float


class Reply(NamedTuple):
    verdict: Verdict
    raw: bytes | None = None
    tokens: TokenCounts = TokenCounts()
    served_model: str | None = None
    request_id: str | None = None


def _connection_fault(error: BaseException) -> Fault:
    # OpenAI's transport reports every broken connection as a timeout, so ask the first cause.
    while error.__cause__ is not None and not isinstance(error, TimeoutError):
        error = error.__cause__
    if isinstance(error, TimeoutError):
        return Fault("timeout", "No connection in time.")
    return Fault("provider_error", f"The connection failed: {type(error).__name__}.")


class Provider(ABC):
    """Bodies go through the SDK as the very bytes that are hashed, and replies are kept raw."""

    api: str
    status_error: Any
    connection_error: type[Exception]

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    async def call(self, body: bytes, *, ties: bool) -> Reply:
        """One attempt. Raises Fault if the judge gave no answer."""
        response = await self.sent(self.post(body))
        return self.reply_of(
            response.content, ties=ties, request_id=request_id_of(response.headers)
        )

    async def sent(self, request: Awaitable[httpx2.Response]) -> httpx2.Response:
        seconds = self.endpoint.timeout_seconds
        try:
            async with asyncio.timeout(seconds):
                return await request
        except TimeoutError:
            raise Fault("timeout", f"No reply within {seconds:g} s.") from None
        except self.connection_error as error:
            raise _connection_fault(error) from None
        except self.status_error as error:
            failed = error.response
            raise http_fault(
                failed.status_code, failed.content, failed.headers, secret=self.endpoint.api_key
            ) from None

    def reply_of(self, raw: bytes, *, ties: bool, request_id: str | None = None) -> Reply:
        verdict, tokens, model = read_reply(self.api, raw, ties=ties)
        return Reply(verdict, raw, tokens, model and printable(model), request_id)

    @abstractmethod
    def post(self, body: bytes) -> Awaitable[httpx2.Response]: ...

    @abstractmethod
    async def close(self) -> None: ...
