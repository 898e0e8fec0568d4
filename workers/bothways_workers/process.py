"""A worker process: the engine's loop on the main thread, and RQ's beside it."""

import asyncio
import logging
import os
import signal
import threading
import time
from collections.abc import Collection, Iterable

from bothways.store.database import DATABASE_FAULTS
from bothways_workers.chores import CHORES, Chore
from bothways_workers.engine import Engine
from bothways_workers.jobs import connected
from bothways_workers.rq_worker import take_jobs
from bothways_workers.scribe import fault_name

log = logging.getLogger(__name__)

ORPHAN_SECONDS = 10.0
"""How long calls in flight may still take once the parent is gone."""


async def work(*, preload: Collection[str] | None, with_parent: bool) -> None:
    """Until SIGTERM or SIGINT; a second one ends it at once."""
    backend, configured = connected()
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    def on_signal() -> None:
        if stop.is_set():
            os._exit(1)
        stop.set()

    def on_parent_pipe() -> None:
        if not os.read(0, 1):
            loop.remove_reader(0)
            loop.call_later(ORPHAN_SECONDS, os._exit, 1)
            stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, on_signal)
    if with_parent:
        loop.add_reader(0, on_parent_pipe)
    async with Engine(backend, configured) as engine:
        names = configured if preload is None else configured.keys() & preload
        loading = [engine.line(name) for name in names]

        async def say_when_ready() -> None:
            await asyncio.gather(*loading)
            log.info("Worker %s is ready for: %s", engine.id, ", ".join(["builtin", *configured]))

        def hand_over(batch_ids: Iterable[str]) -> None:
            loop.call_soon_threadsafe(engine.offer, batch_ids)

        arguments = (backend.dispatcher.url, hand_over, stop.is_set)
        threading.Thread(target=take_jobs, args=arguments, name="rq", daemon=True).start()
        for chore in CHORES:
            threading.Thread(target=_repeat, args=(chore,), daemon=True).start()
        engine.spawn(say_when_ready())
        await stop.wait()


def _repeat(chore: Chore) -> None:
    backend, _ = connected()
    while True:
        time.sleep(chore.every_seconds)
        try:
            chore.do(backend)
        except DATABASE_FAULTS as error:
            log.debug("%s failed: %s", chore.do.__name__, fault_name(error))
        except Exception:
            log.exception("%s failed", chore.do.__name__)
