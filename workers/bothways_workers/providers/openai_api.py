"""Chat completions, from OpenAI or any server that speaks its protocol."""

from collections.abc import Awaitable

import httpx2
import openai

from bothways_workers.providers.base import CONNECT_TIMEOUT, HTTP_OPTIONS, Endpoint, Provider


class Client(Provider):
    api = "openai"
    status_error = openai.APIStatusError
    connection_error = openai.APIConnectionError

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

    async def close(self) -> None:
        await self._sdk.close()
