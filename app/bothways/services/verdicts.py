"""Writing what a worker has done since its last write, all in one transaction."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import orjson
from sqlalchemy import Connection

from bothways.core import marks
from bothways.core.history import single_moments
from bothways.core.vocabulary import ACTIVE, FINISHED
from bothways.services import figures
from bothways.services.backend import Backend
from bothways.services.claims import Claim
from bothways.store import batches, cases, experiments, ledger, metrics, summaries, verdicts
from bothways.store.batches import Job
from bothways.store.scope import AnyRow

Judgement = dict[str, Any]
"""A row of the judgements table, and `seconds`: how long the answered attempt took."""


@dataclass
class Changes:
    judgements: dict[Claim, list[Judgement]] = field(default_factory=lambda: defaultdict(list))
    started: list[Claim] = field(default_factory=list)
    """Batches whose last call has started, which makes room in the team's window."""
    done: list[Claim] = field(default_factory=list)
    released: list[Claim] = field(default_factory=list)
    pauses: dict[Claim, str] = field(default_factory=dict)
    holds: dict[Claim, str] = field(default_factory=dict)
    """Why a batch's calls are held back."""

    def claims(self) -> set[Claim]:
        return {
            *self.judgements,
            *self.started,
            *self.done,
            *self.released,
            *self.pauses,
            *self.holds,
        }


def record(*, backend: Backend, worker: str, changes: Changes) -> set[str]:
    """Gives the ids of the experiments among these on which no further call may start.

    Safe to repeat after a failure that leaves it unclear whether the commit happened.
    """
    claims = changes.claims()
    by_number: dict[int, list[Judgement]] = defaultdict(list)
    for claim, judgements in changes.judgements.items():
        by_number[claim.experiment.number] += judgements
    turns = {number: frozenset(j["turn"] for j in each) for number, each in by_number.items()}
    with backend.db.write(*{claim.experiment.team_id for claim in claims}) as connection:
        rows = experiments.by_number(connection, {claim.experiment.number for claim in claims})
        writing, stored_marks = _Writing(connection, rows), verdicts.marks_at(connection, turns)
        for number, claim in {each.experiment.number: each for each in changes.judgements}.items():
            writing.judge(claim, by_number[number], before=stored_marks[number])
        writing.flush()
        for claim, reason in changes.holds.items():
            writing.hold(claim, reason)
        for claim, reason in changes.pauses.items():
            writing.pause(claim, reason)
        jobs = _move_batches(connection, worker, changes, writing.status_of)
    backend.dispatcher.enqueue(jobs)
    backend.dispatcher.announce(writing.completed)
    backend.dispatcher.announce(writing.paused, halted=True)
    return {
        c.experiment.id for c in claims if writing.status_of.get(c.experiment.number) not in ACTIVE
    }


class _Writing:
    def __init__(self, connection: Connection, rows: dict[int, AnyRow]) -> None:
        self.status_of = {
            number: "completed" if row.horizon == experiments.DECIDED else row.status
            for number, row in rows.items()
        }
        self._reason_of = {number: row.reason for number, row in rows.items()}
        self.completed: list[str] = []
        self.paused: list[str] = []
        self._connection = connection
        self._rows = rows
        self._judgements: list[Judgement] = []
        self._marks: list[dict[str, Any]] = []
        self._usage: dict[tuple[str, str, str], dict[str, Any]] = {}
        self._latencies: list[tuple[str, str, float]] = []
        self._runs: list[dict[str, Any]] = []

    def judge(self, claim: Claim, judgements: list[Judgement], *, before: dict[int, str]) -> None:
        row = self._rows.get(claim.experiment.number)
        if row is None:
            self._book(claim, judgements)
            return
        after, fresh, late = dict(before), [], []
        for judgement in judgements:
            turn, slot = judgement["turn"], judgement["slot"]
            if after[turn][slot] == marks.PENDING:
                after[turn] = marks.with_mark(after[turn], slot, judgement["mark"])
                fresh.append(judgement)
            elif judgement["finished_at"] != verdicts.finished_at(
                self._connection, row.number, turn, slot
            ):
                # The first stored answer stands, but this one was paid for too.
                late.append(judgement)
        self._judgements += fresh
        cases_done = row.cases_done
        for turn, pair_marks in after.items():
            outcome = marks.outcome_of(pair_marks)
            cases_done += outcome != "pending" and marks.outcome_of(before[turn]) == "pending"
            self._marks.append(
                {"number": row.number, "at": turn, "marks": pair_marks, "outcome": outcome}
            )
        self._count(row, fresh, self._book(claim, fresh + late), cases_done, after)

    def flush(self) -> None:
        writes: tuple[tuple[Callable[[Connection, Any], None], list[Any]], ...] = (
            (cases.insert_judgements, self._judgements),
            (verdicts.set_marks, self._marks),
            (ledger.add, list(self._usage.values())),
            (metrics.add_latencies, self._latencies),
            (summaries.keep_runs, self._runs),
        )
        for write, rows in writes:
            if rows:
                write(self._connection, rows)

    def hold(self, claim: Claim, reason: str) -> None:
        number = claim.experiment.number
        status = self.status_of.get(number)
        # A comparison that a rejection ended keeps the reason, since it can't pause to show it.
        shows_it = status in ACTIVE or (status == "completed" and claim.lane == "single")
        if shows_it and self._reason_of[number] != reason:
            self._reason_of[number] = reason
            experiments.change(self._connection, number, reason=reason)

    def pause(self, claim: Claim, reason: str) -> None:
        number = claim.experiment.number
        if self.status_of.get(number) in ACTIVE:
            row = self._rows[number]
            experiments.set_status(self._connection, row, "paused", cause="provider", reason=reason)
            self.status_of[number] = "paused"
            self.paused.append(row.id)

    def _book(self, claim: Claim, judgements: list[Judgement]) -> dict[str, float]:
        """Add the calls to the team's usage, which outlives the experiment."""
        paid = [judgement for judgement in judgements if judgement["reused_from"] is None]
        sums: dict[str, Any] = {name: sum(j[name] for j in paid) for name in ledger.TOKEN_COLUMNS}
        sums.update(
            calls=len(paid),
            unknown_calls=sum(j["mark"] in marks.REASON_OF for j in paid),
            unpriced_calls=sum(j["cost"] is None for j in paid),
            call_seconds=sum(j["seconds"] for j in paid),
            cost=sum(j["cost"] or 0 for j in paid),
        )
        row, model = claim.experiment, claim.plan.judge.model
        subject = row.id if row.kind == "experiment" else "comparisons"
        if claim.plan.api != "rule" and claim.lane != "remote":
            self._latencies += [(row.team_id, model, j["seconds"]) for j in paid]
        if paid:
            key = {
                "team_id": row.team_id,
                "day": ledger.today(),
                "subject": subject,
                "model": model,
            }
            entry = self._usage.setdefault(
                (row.team_id, subject, model), key | {"parent": row.parent}
            )
            entry.update({name: entry.get(name, 0) + value for name, value in sums.items()})
        return sums

    def _count(
        self,
        row: AnyRow,
        fresh: list[Judgement],
        sums: dict[str, float],
        cases_done: int,
        pair_marks: dict[int, str],
    ) -> None:
        served = Counter(orjson.loads(row.served_models))
        served.update(j["served_model"] for j in fresh if j["served_model"])
        added = (*ledger.TOKEN_COLUMNS, "cost", "unpriced_calls")
        values: dict[str, Any] = {name: getattr(row, name) + sums[name] for name in added}
        values.update(
            cases_done=cases_done,
            calls_done=row.calls_done + len(fresh),
            calls_reused=row.calls_reused + sum(j["reused_from"] is not None for j in fresh),
            served_models=orjson.dumps(served, option=orjson.OPT_SORT_KEYS),
        )
        self._reason_of[row.number] = None
        if row.status in FINISHED:
            # A call that was in flight at the end; the summary has to take it in.
            due = time.time() if row.kind == "experiment" else None
            experiments.change(self._connection, row.number, summary_due=due, **values)
        elif values["calls_done"] < row.calls:
            reason = row.reason if row.status == "paused" else None
            experiments.change(self._connection, row.number, reason=reason, **values)
        else:
            experiments.set_status(self._connection, row, "completed", **values)
            self.status_of[row.number] = "completed"
            self.completed.append(row.id)
            if row.kind == "comparison":
                moments = single_moments(pair_marks[0])
                run = figures.history_row(
                    row, moments, served_models=served, finished_at=time.time()
                )
                self._runs.append(run)


def _move_batches(
    connection: Connection, worker: str, changes: Changes, status_of: dict[int, str]
) -> list[Job]:
    jobs: list[Job] = []
    if started := {claim.id for claim in set(changes.started) - {*changes.done, *changes.released}}:
        batches.mark_started(connection, started, worker)
    if changes.done:
        batches.delete(connection, [claim.id for claim in changes.done])
    for claim in changes.released:
        carried = orjson.dumps(claim.carried) if claim.carried else None
        if not batches.carry(connection, claim.id, worker, carried):
            continue
        if "sent" in claim.carried:
            batches.requeue(connection, [claim.id])
            jobs.append(Job(claim.id, claim.lane))
        elif status_of.get(claim.experiment.number, "cancelled") in FINISHED:
            batches.delete(connection, [claim.id])
        else:
            batches.shelve(connection, claim.id)
    with_room = [claim for claim in (*changes.started, *changes.done) if claim.lane != "single"]
    rows = [claim.experiment for claim in (*with_room, *changes.released)]
    for window in {(row.team_id, row.provider) for row in rows}:
        jobs += batches.fill_window(connection, *window)
    return jobs
