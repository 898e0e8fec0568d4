"""Chat completions, from OpenAI or any server that speaks its protocol."""

from collections.abc import Awaitable
from typing import Any

import httpx2
import openai

from bothways.core.verdict import Verdict, read_verdict, unknown
from bothways_workers.providers.base import CONNECT_TIMEOUT, HTTP_OPTIONS, Endpoint, Provider


class Client(Provider):
    status_error = openai.APIStatusError
    connection_error = openai.APIConnectionError
    timeout_error = openai.APITimeoutError

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._sdk = openai.AsyncOpenAI(
            api_key=endpoint.api_key,
            base_url=endpoint.base_url,
            max_retries=0,
            timeout=CONNECT_TIMEOUT,
            http_client=openai.DefaultAioHttpClient(**HTTP_OPTIONS),
        )

    def post(self, body: bytes) -> Awaitable[httpx2.Response]:
        return self._sdk.post(
            "/chat/completions",
            cast_to=httpx2.Response,
            content=body,
            options={"security": {"bearer_auth": True}},
        )

    def tokens_of(self, usage: dict[str, Any]) -> tuple[Any, ...]:
        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
        return usage.get("prompt_tokens"), usage.get("completion_tokens"), cached, 0

    def verdict_of(self, message: dict[str, Any], *, ties: bool) -> Verdict:
        choice = message["choices"][0]
        if choice.get("finish_reason") == "length":
            return unknown("truncated")
        if choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal"):
            return unknown("refused")
        return read_verdict(choice["message"]["content"], ties=ties)

    async def close(self) -> None:
        await self._sdk.close()
