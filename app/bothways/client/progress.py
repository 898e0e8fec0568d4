"""One line of progress on standard error. A log gets none of it but why a run is held up."""

import shutil
import sys
import time
from typing import Self

from bothways.core.vocabulary import ACTIVE
from bothways.formats.reports.blocks import printable
from bothways.formats.reports.numbers import dollars
from bothways.schemas.experiments import Experiment
from bothways.schemas.suites import Suite

BAR_WIDTH = 24


class Bar:
    """Redrawn after a carriage return, which is all that terminals and notebooks have in common."""

    def __init__(self, *, wanted: bool = True) -> None:
        self._is_seen = wanted and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._first: tuple[float, int] | None = None
        self._drawn = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    def show(self, done: int, total: int, words: str) -> None:
        if not self._is_seen:
            return
        filled = BAR_WIDTH * done // max(total, 1)
        bar = "━" * filled + "·" * (BAR_WIDTH - filled)
        line = f"{bar} {done:,}/{total:,} {words}{self._time_left(done, total)}"
        line = line[: shutil.get_terminal_size().columns - 1]
        print(f"\r{line.ljust(self._drawn)}", end="", file=sys.stderr, flush=True)
        self._drawn = len(line)

    def _time_left(self, done: int, total: int) -> str:
        since, done_then = self._first = self._first or (time.monotonic(), done)
        if done <= done_then or done >= total:
            return ""
        seconds = (time.monotonic() - since) * (total - done) / (done - done_then)
        return f", {seconds:.0f} s left" if seconds < 100 else f", {seconds / 60:,.0f} min left"

    def _clear(self) -> None:
        if self._drawn:
            # Wider than the line, to take the ^C of an interrupt with it.
            width = min(self._drawn + 2, shutil.get_terminal_size().columns - 1)
            print(f"\r{' ' * width}\r", end="", file=sys.stderr, flush=True)
            self._drawn = 0


class RunBar(Bar):
    _reason: str | None = None

    def follow(self, run: Experiment | Suite) -> None:
        if run.status in ACTIVE and run.reason not in (None, self._reason):
            self._clear()
            print(printable(run.reason or ""), file=sys.stderr)
        self._reason = run.reason
        cost = f", {dollars(run.cost_usd)}" if run.cost_usd else ""
        queued = ", queued" if run.status == "queued" else ""
        self.show(run.progress.calls_done, run.progress.calls, f"calls{cost}{queued}")
