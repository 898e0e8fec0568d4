"""Anthropic's Messages API, and its Message Batches."""

from collections.abc import Awaitable, Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote

import anthropic
import httpx2
import orjson

from bothways_workers.providers.base import CONNECT_TIMEOUT, HTTP_OPTIONS, Endpoint, Provider, Reply
from bothways_workers.providers.faults import Fault, http_fault

_BATCHES = "/v1/messages/batches"
_STATUS_OF_ERROR = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "timeout_error": 504,
    "overloaded_error": 529,
}


class Client(Provider):
    api = "anthropic"
    status_error = anthropic.APIStatusError
    connection_error = anthropic.APIConnectionError

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._sdk = anthropic.AsyncAnthropic(
            api_key=endpoint.api_key,
            base_url=endpoint.base_url,
            max_retries=0,
            timeout=CONNECT_TIMEOUT,
            open_telemetry=False,
            http_client=anthropic.DefaultAioHttpClient(**HTTP_OPTIONS),
        )

    def post(self, body: bytes, path: str = "/v1/messages") -> Awaitable[httpx2.Response]:
        return self._sdk.post(path, cast_to=httpx2.Response, content=body)

    async def close(self) -> None:
        await self._sdk.close()

    async def create_batch(self, bodies: Mapping[str, bytes]) -> str:
        requests = [
            {"custom_id": key, "params": orjson.Fragment(body)} for key, body in bodies.items()
        ]
        response = await self.sent(self.post(orjson.dumps({"requests": requests}), _BATCHES))
        return str(_field(response, "id"))

    async def batch_has_ended(self, batch_id: str) -> bool:
        return bool(_field(await self._get(_path(batch_id)), "processing_status") == "ended")

    async def cancel_batch(self, batch_id: str) -> None:
        await self.sent(self.post(b"{}", f"{_path(batch_id)}/cancel"))

    async def batches_since(self, moment: float, *, size: int) -> list[str]:
        """The ids of this account's batches of that many requests, newest first."""
        found: list[str] = []
        page = {"limit": "100"}
        while True:
            response = await self._get(_BATCHES, page)
            for batch in _field(response, "data"):
                if datetime.fromisoformat(batch["created_at"]).timestamp() < moment:
                    return found
                if sum(batch["request_counts"].values()) == size:
                    found.append(batch["id"])
            if not _field(response, "has_more"):
                return found
            page["after_id"] = _field(response, "last_id")

    async def batch_results(self, batch_id: str, *, ties: bool) -> dict[str, Reply | Fault]:
        # Not the batch's `results_url`, which would send the key to whatever host it names.
        response = await self._get(f"{_path(batch_id)}/results")
        try:
            lines = [orjson.loads(line) for line in response.content.splitlines() if line.strip()]
            return {
                line["custom_id"]: self._result(line["result"], batch_id, ties) for line in lines
            }
        except (ValueError, LookupError, TypeError):
            raise Fault("provider_error", "The batch's results can't be read.") from None

    def _result(self, result: dict[str, Any], batch_id: str, ties: bool) -> Reply | Fault:
        if result["type"] == "succeeded":
            return self.reply_of(orjson.dumps(result["message"]), ties=ties, request_id=batch_id)
        if result["type"] == "errored":
            status = _STATUS_OF_ERROR.get(result["error"].get("error", {}).get("type"), 500)
            headers = {"request-id": batch_id}
            return http_fault(
                status, orjson.dumps(result["error"]), headers, secret=self.endpoint.api_key
            )
        return Fault(
            "timeout" if result["type"] == "expired" else "provider_error",
            f"The batch's item was {result['type']}.",
            request_id=batch_id,
        )

    async def _get(self, path: str, query: Mapping[str, str] | None = None) -> httpx2.Response:
        request = self._sdk.get(path, cast_to=httpx2.Response, options={"params": query or {}})
        return await self.sent(request)


def _path(batch_id: str) -> str:
    return f"{_BATCHES}/{quote(batch_id, safe='')}"


def _field(response: httpx2.Response, name: str) -> Any:
    try:
        return orjson.loads(response.content)[name]
    except (ValueError, LookupError, TypeError):
        raise Fault("provider_error", f'The reply about a batch has no "{name}".') from None
