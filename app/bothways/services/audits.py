"""Audits and flip-rate reports, computed once for each revision and served as bytes."""

import asyncio
import time
from collections import OrderedDict
from contextlib import suppress
from typing import NamedTuple

import orjson

from bothways.core.audit import audit
from bothways.core.flips import flip_report
from bothways.core.history import run_moments
from bothways.core.vocabulary import ACTIVE
from bothways.errors import NotFound
from bothways.services import figures
from bothways.services.backend import Backend
from bothways.store import experiments, summaries
from bothways.store.database import DATABASE_FAULTS

REST_FACTOR = 10
"""While an experiment runs, its reports rest this many times as long as they took."""
CACHE_BYTES = 64 * 2**20


class Reports(NamedTuple):
    revision: int
    audit: bytes
    flips: bytes


def get_reports(*, backend: Backend, team_id: str, experiment_id: str) -> Reports:
    """The current reports: the stored ones, or else computed now."""
    with backend.db.snapshot() as connection:
        row = experiments.require(connection, team_id, experiment_id)
        if stored := summaries.current(connection, [row.number]).get(row.number):
            return Reports(stored.revision, stored.audit, stored.flips)
        inputs = figures.inputs_of(connection, row)
    reports = Reports(
        row.revision,
        orjson.dumps(audit(inputs.pairs, inputs.setting, inputs.reviews)),
        orjson.dumps(flip_report(inputs.pairs, inputs.setting)),
    )
    if row.status not in ACTIVE:
        # A full disk must not keep anyone from reading a result.
        with suppress(*DATABASE_FAULTS):
            _keep(backend, inputs, reports)
    return reports


def summarise_finished(*, backend: Backend, team_id: str | None = None) -> None:
    """Give finished experiments their summary and their row in the history."""
    with backend.db.read() as connection:
        due = summaries.unsummarised(connection, team_id=team_id)
    for row in due:
        with suppress(NotFound):
            get_reports(backend=backend, team_id=row.team_id, experiment_id=row.id)


def _keep(backend: Backend, inputs: figures.Inputs, reports: Reports) -> None:
    row = inputs.experiment
    runs = []
    # A probe's pairs are made to mislead, and would spoil its judge's history.
    if row.status == "completed" and not (row.parent or "").startswith("prb_"):
        moments, served = run_moments(inputs.pairs, inputs.setting), inputs.setting.served_models
        runs.append(
            figures.history_row(
                row, moments, served_models=dict(served), finished_at=row.finished_at
            )
        )
    with backend.db.write(row.team_id) as connection:
        now = experiments.by_number(connection, [row.number]).get(row.number)
        if now is not None and now.revision == row.revision:
            summaries.keep(connection, {"experiment": row.number, **reports._asdict()})
            experiments.note(connection, row.number, summary_due=None)
            if runs:
                summaries.keep_runs(connection, runs)


class ReportCache:
    """One API process's reports. A finished or paused experiment's are never stale."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._kept: OrderedDict[int, tuple[Reports, float]] = OrderedDict()
        self._bytes = 0
        self._computing: dict[int, asyncio.Task[Reports]] = {}

    async def get(self, *, team_id: str, experiment_id: str) -> Reports:
        head = await self._backend.db.poll(experiments.require_head, team_id, experiment_id)
        number, status, revision = head
        if (kept := self._kept.get(number)) is not None:
            reports, rests_until = kept
            may_rest = number in self._computing or time.monotonic() < rests_until
            if reports.revision >= revision or (status in ACTIVE and may_rest):
                return reports
        while True:
            if number not in self._computing:
                work = self._compute(number, team_id, experiment_id, rests=status in ACTIVE)
                self._computing[number] = asyncio.create_task(work)
            reports = await asyncio.shield(self._computing[number])
            if reports.revision >= revision or status in ACTIVE:
                return reports

    async def _compute(
        self, number: int, team_id: str, experiment_id: str, *, rests: bool
    ) -> Reports:
        started = time.monotonic()
        try:
            reports = await asyncio.to_thread(
                get_reports, backend=self._backend, team_id=team_id, experiment_id=experiment_id
            )
        finally:
            del self._computing[number]
        now = time.monotonic()
        self._forget(number)
        self._kept[number] = reports, now + REST_FACTOR * (now - started) * rests
        self._bytes += len(reports.audit) + len(reports.flips)
        while self._bytes > CACHE_BYTES:
            self._forget(next(iter(self._kept)))
        return reports

    def _forget(self, number: int) -> None:
        if (kept := self._kept.pop(number, None)) is not None:
            self._bytes -= len(kept[0].audit) + len(kept[0].flips)
