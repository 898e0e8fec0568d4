"""The two clients: the same operations, with the steps taken in turn or awaited."""

import time
from collections.abc import Callable
from typing import Any, Self

import httpx2

from bothways.client.experiments import Experiments
from bothways.client.results import Results
from bothways.client.steps import Awaiting, Block, Blocking, Sleep, Step
from bothways.client.suites import Probes, Rankings
from bothways.client.teams import Teams

RETRIES = 4
TIMEOUT_SECONDS = 120


class _Operations(Experiments, Results, Rankings, Probes, Teams):
    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r})"


class Client(_Operations, Blocking):
    """The whole API. `url` and `key` default to BOTHWAYS_URL and BOTHWAYS_API_KEY.

    `reconnect` is asked for the URL again when a connection fails. Further options, such as
    `verify`, go to httpx2. One client may be shared by threads.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retries: int = RETRIES,
        timeout: float = TIMEOUT_SECONDS,
        reconnect: Callable[[], str] | None = None,
        **http: Any,
    ) -> None:
        super().__init__(url, key, retries=retries, timeout=timeout, reconnect=reconnect)
        self._http = httpx2.Client(**self._http_options(http))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self, step: Step) -> object:
        if isinstance(step, Sleep):
            time.sleep(step.seconds)
            return None
        if isinstance(step, Block):
            return step.work()
        with self._http.stream(step.method, step.url, **step.options) as response:
            if step.into is None or not response.is_success:
                response.read()
            else:
                step.into.writelines(response.iter_bytes())
        return response


class AsyncClient(_Operations, Awaiting):
    """`Client` for asyncio: await each method, and read lists with `async for`."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retries: int = RETRIES,
        timeout: float = TIMEOUT_SECONDS,
        reconnect: Callable[[], str] | None = None,
        **http: Any,
    ) -> None:
        super().__init__(url, key, retries=retries, timeout=timeout, reconnect=reconnect)
        self._http = httpx2.AsyncClient(**self._http_options(http))

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _take(self, step: Step) -> object:
        import asyncio  # Whoever awaits this has it loaded; the sync client need not wait for it.

        if isinstance(step, Sleep):
            await asyncio.sleep(step.seconds)
            return None
        if isinstance(step, Block):
            return await asyncio.to_thread(step.work)
        async with self._http.stream(step.method, step.url, **step.options) as response:
            if step.into is None or not response.is_success:
                await response.aread()
            else:
                async for chunk in response.aiter_bytes():
                    step.into.write(chunk)
        return response
