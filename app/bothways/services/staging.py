"""Storing several experiments that one commit will publish together."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bothways.services import submission
from bothways.services.backend import Backend
from bothways.store import experiments
from bothways.store.erasure import ABANDONED_AFTER_SECONDS
from bothways.store.scope import AnyRow

MAX_EXPERIMENTS = 5000
"""In one import or ranking: all pairs of 100 systems."""

_Values = dict[str, Any]


class Staged:
    def __init__(self, backend: Backend) -> None:
        self.rows: list[AnyRow] = []
        self._backend = backend
        self._renewed = time.monotonic()
        self._waiting: list[tuple[_Values, list[tuple[submission.Insert, list[_Values]]]]] = []
        self._waiting_share = 0.0

    def add_soon(self, draft: submission.Draft) -> None:
        """Small drafts share a transaction, since a commit costs more than their rows do."""
        share = max(
            len(draft.inventory) / submission.ROWS_A_TRANSACTION,
            draft.inventory.content_bytes / submission.BYTES_A_TRANSACTION,
        )
        if self._waiting_share + share > 1:
            self.flush()
        if share > 1:
            self.add(draft)
            return
        self._waiting.append((submission.new_row(draft), list(submission.content_rows(draft, 0))))
        self._waiting_share += share

    def flush(self) -> None:
        waiting, self._waiting, self._waiting_share = self._waiting, [], 0
        if not waiting:
            return
        stored = []
        with self._backend.db.write() as connection:
            for values, contents in waiting:
                stored.append(experiments.insert(connection, {**values, "hidden_at": time.time()}))
                for insert, rows in contents:
                    insert(connection, [row | {"experiment": stored[-1].number} for row in rows])
        self.rows += stored
        self.keep_alive()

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
        staged.flush()
    except BaseException:
        submission.discard(backend=backend, staged=staged.rows)
        raise
