"""What goes through Redis: batch ids as RQ jobs, and wake-ups. Losing any of it loses no work."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import suppress

from redis import Redis, RedisError
from redis.asyncio import Redis as AsyncRedis
from rq import Queue
from rq.queue import EnqueueData
from rq.serializers import JSONSerializer

from bothways.errors import Invalid

log = logging.getLogger(__name__)

JOB = "bothways_workers.jobs.judge_batches"
QUEUES = ("single", "bulk")
BATCHES_A_JOB = {"single": 64, "bulk": 1}
"""Comparisons share a job, since taking one costs a worker three round trips."""
SETTLED = "bothways:settled"
"""Carries the id of an experiment that is no longer queued or running, for those who wait."""
HALTED = "bothways:halted"
"""Carries the id of an experiment on which no further call may start, for the workers."""

SOCKET_TIMEOUT_SECONDS = 2.0
RECONNECT_SECONDS = 0.1


def redis_client(url: str, *, timeout_seconds: float = SOCKET_TIMEOUT_SECONDS) -> Redis:
    try:
        return Redis.from_url(
            url, socket_timeout=timeout_seconds, socket_connect_timeout=SOCKET_TIMEOUT_SECONDS
        )
    except ValueError:
        raise Invalid(
            "BOTHWAYS_REDIS_URL should look like redis://:password@host:6379/0. "
            "Leave it unset for the embedded Redis."
        ) from None


async def listen(url: str, channel: str) -> AsyncIterator[str | None]:
    """The channel's messages for ever, and None after each gap in which some may have been lost."""
    while True:
        with suppress(RedisError, OSError):
            async with (
                AsyncRedis.from_url(url, socket_timeout=None) as redis,
                redis.pubsub() as subscription,
            ):
                await subscription.subscribe(channel)
                async for message in subscription.listen():
                    yield message["data"].decode() if message["type"] == "message" else None
        await asyncio.sleep(RECONNECT_SECONDS)


def _job(batch_ids: list[str]) -> EnqueueData:
    """Its id names its batches, so that the sweeper need not read the jobs themselves."""
    return Queue.prepare_data(
        JOB, batch_ids, job_id="-".join(batch_ids), timeout=-1, result_ttl=0, failure_ttl=60
    )


class Dispatcher:
    """When Redis is down, these do nothing: the sweeper and polling make up for it."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.redis = redis_client(url)
        self.queues = {
            name: Queue(name, connection=self.redis, serializer=JSONSerializer) for name in QUEUES
        }

    def enqueue(self, jobs: Sequence[tuple[str, str]]) -> None:
        """Each job is a batch's id and its lane. Call this after the commit that queued them."""
        try:
            for name, queue in self.queues.items():
                ids = [id_ for id_, lane in jobs if (lane == "single") == (name == "single")]
                most = BATCHES_A_JOB[name]
                if ids:
                    queue.enqueue_many(_job(ids[at : at + most]) for at in range(0, len(ids), most))
        except RedisError as error:
            log.warning("Redis took no jobs; the sweeper will queue them: %s", type(error).__name__)

    def queued_ids(self) -> set[str]:
        """Of batches."""
        job_ids = (job_id for queue in self.queues.values() for job_id in queue.get_job_ids())
        return {batch_id for job_id in job_ids for batch_id in job_id.split("-")}

    def announce(self, experiment_ids: Iterable[str], *, halted: bool = False) -> None:
        messages = self.redis.pipeline(transaction=False)
        for experiment_id in experiment_ids:
            if halted:
                messages.publish(HALTED, experiment_id)
            messages.publish(SETTLED, experiment_id)
        try:
            messages.execute()
        except RedisError as error:
            log.warning("Redis took no wake-up: %s", type(error).__name__)

    def is_up(self) -> bool:
        try:
            return bool(self.redis.ping())
        except RedisError:
            return False
