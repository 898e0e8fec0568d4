"""The RQ job, as a stock `rq worker -S json single bulk` runs it: one at a time."""

import asyncio
from functools import cache

from bothways.embedded.files import redis_url
from bothways.services.backend import Backend, open_backend
from bothways.settings import Settings, load_settings
from bothways_workers.engine import Engine
from bothways_workers.providers import Configured, take_providers


@cache
def set_up() -> tuple[Settings, dict[str, Configured]]:
    settings = load_settings()
    return settings, take_providers(settings)


@cache
def connected() -> tuple[Backend, dict[str, Configured]]:
    settings, configured = set_up()
    return open_backend(settings, redis_url=redis_url(settings)), configured


def judge_batches(*batch_ids: str) -> None:
    async def judge() -> None:
        async with Engine(*connected()) as engine:
            engine.offer(batch_ids)
            await engine.until_idle()

    asyncio.run(judge())
