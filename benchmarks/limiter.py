"""What sharing a provider's limit costs Redis, as workers are added."""

from collections.abc import Iterator

import uvloop
from redis.asyncio import Redis

from benchmarks.rig import Bench
from benchmarks.rows import Row
from bothways.settings import ProviderConfig
from bothways_workers.limiter import TICK_SECONDS, Limiter
from tests.support.redis_server import RedisServer

SLOTS_A_WORKER = 64


def limiter(bench: Bench) -> Iterator[Row]:
    """The share of a core that Redis spends on the ticks of 10 and of 100 busy workers."""
    for workers in (10, 100):
        with RedisServer() as server:
            seconds = uvloop.run(_seconds_a_sync(server.url, workers, bench.size(10, quick=2)))
        busy = 100 * seconds * workers / TICK_SECONDS
        yield Row(f"{workers} workers: Redis's core spent on the limiter", busy, "%")


async def _seconds_a_sync(url: str, workers: int, rounds: int) -> float:
    config = ProviderConfig(base_url="http://127.0.0.1")
    async with Redis.from_url(url) as redis:
        limiters = [
            Limiter(
                redis, worker=str(n), name="p", config=config, concurrency=SLOTS_A_WORKER * workers
            )
            for n in range(workers)
        ]
        for round_ in range(rounds + 1):
            if round_ == 1:  # All have joined by now.
                await redis.config_resetstat()
            for each in limiters:
                each.slots.bulk_demand = 2 * SLOTS_A_WORKER
                await each.sync()
        assert sum(each.slots.share for each in limiters) > workers
        return (await redis.info("commandstats"))["cmdstat_evalsha"]["usec_per_call"] / 1e6
