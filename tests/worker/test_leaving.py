"""A worker that has ended is not counted as alive."""

import asyncio
import time

from bothways.services import health, sweeping
from bothways.services.backend import open_backend
from bothways.settings import Settings
from bothways_workers import engine
from tests.support.waiting import eventually

BEAT_SECONDS = 0.3


def test_no_heartbeat_follows_the_goodbye(tmp_path, redis_server, monkeypatch):
    backend = open_backend(Settings(data_dir=tmp_path), redis_url=redis_server.url)
    retire = sweeping.retire

    def retire_slowly(**arguments):
        time.sleep(2 * BEAT_SECONDS)
        retire(**arguments)

    monkeypatch.setattr(engine, "BEAT_SECONDS", BEAT_SECONDS)
    monkeypatch.setattr(sweeping, "retire", retire_slowly)

    async def work_and_end():
        async with engine.Engine(backend, {}):
            await asyncio.to_thread(eventually, lambda: health.readiness(backend=backend).workers)
            await asyncio.sleep(BEAT_SECONDS / 2)

    asyncio.run(work_and_end())
    # A write that was left on the worker's SQL thread would land by now.
    time.sleep(BEAT_SECONDS)

    assert health.readiness(backend=backend).workers == 0
