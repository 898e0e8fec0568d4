"""Settings for processes that load much and then run hot."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

GATHER_SECONDS = 0.02
"""After comparisons came together, the next wait this long for company: alone, each costs twice."""


@contextmanager
def loading() -> Iterator[None]:
    """What is loaded here lives as long as the process, so collecting it is wasted time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()


def share_threads() -> None:
    # The SQL thread gives up the interpreter at every row, and by default waits 5 ms to get it
    # back from a busy thread, all the while holding the database's write lock.
    sys.setswitchinterval(0.0001)
    gc.set_threshold(20_000, 20, 50)
