"""Storing several experiments that one commit will publish together."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from bothways.services import submission
from bothways.services.backend import Backend
from bothways.store import experiments
from bothways.store.erasure import ABANDONED_AFTER_SECONDS
from bothways.store.scope import AnyRow

MAX_EXPERIMENTS = 5000
"""In one import or ranking: all pairs of 100 systems."""


class Staged:
    def __init__(self, backend: Backend) -> None:
        self.rows: list[AnyRow] = []
        self._backend = backend
        self._renewed = time.monotonic()

    def add(self, draft: submission.Draft) -> AnyRow:
        self.rows.append(submission.stage(backend=self._backend, draft=draft))
        self.keep_alive()
        return self.rows[-1]

    def keep_alive(self) -> None:
        """The sweeper removes hidden experiments that nobody has touched for a while."""
        if time.monotonic() - self._renewed > ABANDONED_AFTER_SECONDS / 10:
            self._renewed = time.monotonic()
            with self._backend.db.write() as connection:
                for row in self.rows:
                    experiments.note(connection, row.number, hidden_at=time.time())


@contextmanager
def staging(backend: Backend) -> Iterator[Staged]:
    """If the block fails, nothing of it stays."""
    staged = Staged(backend)
    try:
        yield staged
    except BaseException:
        submission.discard(backend=backend, staged=staged.rows)
        raise
