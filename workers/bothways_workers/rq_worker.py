"""The RQ worker, which hands each job to the event loop and takes the next."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from redis import RedisError
from rq import Queue, SimpleWorker
from rq.job import Job
from rq.serializers import JSONSerializer

from bothways.dispatch import JOB, QUEUES, redis_client

# RQ waits for a job 15 s less than this, which is also how soon it notices a dead connection.
WORKER_TTL_SECONDS = 20
HEARTBEAT_SECONDS = 2.0
RECONNECT_SECONDS = 0.2

HandOver = Callable[[Iterable[str]], None]


class HandingWorker(SimpleWorker):
    """The database tracks each batch, so RQ's own records of a job would only cost round trips."""

    max_connection_wait_time = 1.0

    def __init__(
        self, redis_url: str, hand_over: HandOver, is_stopping: Callable[[], bool]
    ) -> None:
        connection = redis_client(redis_url, timeout_seconds=WORKER_TTL_SECONDS)
        queues = [Queue(name, connection=connection, serializer=JSONSerializer) for name in QUEUES]
        super().__init__(
            queues, connection=connection, serializer=JSONSerializer, worker_ttl=WORKER_TTL_SECONDS
        )
        self._hand_over, self._is_stopping = hand_over, is_stopping
        self._beat_at = self._checked_at = 0.0

    def execute_job(self, job: Job, queue: Queue) -> None:
        if self._is_stopping():
            queue.push_job_id(job.id, at_front=True)
            self._stop_requested = True
            return
        self.connection.delete(job.key)
        if job.func_name == JOB:
            self._hand_over(job.args)

    def heartbeat(self, *arguments: Any, **options: Any) -> None:
        if time.monotonic() - self._beat_at > HEARTBEAT_SECONDS:
            super().heartbeat(*arguments, **options)
            self._beat_at = time.monotonic()

    def check_for_suspension(self, burst: bool) -> None:
        if time.monotonic() - self._checked_at > HEARTBEAT_SECONDS:
            super().check_for_suspension(burst)
            self._checked_at = time.monotonic()

    def set_state(self, state: str, pipeline: Any = None) -> None:
        if state != self.get_state():
            super().set_state(state, pipeline)

    def subscribe(self) -> None:
        """RQ's command channel can hold up an exit for a minute, and nothing here uses it."""

    def _install_signal_handlers(self) -> None:
        """The process has its own, since stopping means more than leaving this loop."""


def take_jobs(redis_url: str, hand_over: HandOver, is_stopping: Callable[[], bool]) -> None:
    """RQ leaves its loop on some of Redis's failures, so it is entered again."""
    while not is_stopping():
        with suppress(RedisError):
            HandingWorker(redis_url, hand_over, is_stopping).work(logging_level="CRITICAL")
        time.sleep(RECONNECT_SECONDS)
