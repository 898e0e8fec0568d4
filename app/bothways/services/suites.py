"""What rankings and probes share: starting their experiments together, and steering them."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from sqlalchemy import Connection

from bothways.core.vocabulary import ACTIVE, FINISHED, Status
from bothways.errors import Conflict, NotFound
from bothways.formats.inventory import Inventory
from bothways.ids import new_id
from bothways.schemas.common import LONGEST_NAME, Page
from bothways.schemas.experiments import ExperimentSpec, Progress, RunOptions, Tokens
from bothways.schemas.suites import Suite
from bothways.services import erasure, plans, pricing, submission
from bothways.services.backend import Backend
from bothways.services.callers import Caller
from bothways.services.staging import staging
from bothways.services.suite_layouts import Blueprint, Layout
from bothways.services.waiting import Waiters
from bothways.store import batches, experiments, suites
from bothways.store import erasure as erasure_store
from bothways.store.receipts import Receipt
from bothways.store.scope import AnyRow
from bothways.store.suites import Kind as Kind

_PREFIXES: dict[Kind, str] = {"ranking": "rnk", "probe": "prb"}
# A suite has the first of these that any of its experiments has.
_STATUSES: tuple[Status, ...] = ("running", "queued", "paused", "cancelled", "completed")


def start(
    *,
    backend: Backend,
    caller: Caller,
    kind: Kind,
    spec: RunOptions,
    blueprint: Blueprint,
    idempotency_key: str | None,
) -> str:
    """Gives the suite's id. All of its experiments appear in one commit, or none."""
    team_id, suite_id = caller.team_id, new_id(_PREFIXES[kind])
    request = f"{kind} {spec.model_dump_json()} {blueprint.content_hash}"
    receipt = Receipt(team_id, idempotency_key, request)
    with backend.db.read() as connection:
        if earlier := receipt.earlier_resource(connection):
            return earlier
    with staging(backend) as staged:
        for member in blueprint.members:
            with Inventory(backend.settings) as inventory:
                inventory.extend(member.cases, judge_identical=member.judge_identical)
                draft = submission.Draft(
                    team_id=team_id,
                    spec=ExperimentSpec(name=member.name[:LONGEST_NAME]),
                    plan=member.plan,
                    inventory=inventory,
                    parent=suite_id,
                    id=member.id,
                )
                staged.add_soon(draft)

    def insert(connection: Connection) -> None:
        if calls := sum(row.calls for row in staged.rows):
            submission.admit(connection, caller, calls=calls)
        layout, budget = blueprint.layout.model_dump_json().encode(), pricing.nano(spec.budget_usd)
        suites.insert(
            connection, team_id, kind, suite_id, name=spec.name, budget=budget, layout=layout
        )

    return submission.publish_all(
        backend=backend, staged=staged.rows, receipt=receipt, resource_id=suite_id, also=insert
    )


def layout_of(suite: AnyRow) -> Layout:
    return Layout.model_validate_json(suite.layout)


def suite_view(connection: Connection, suite: AnyRow, layout: Layout) -> Suite:
    totals = {row.status: row for row in suites.totals(connection, suite)}

    def total(column: str) -> int:
        return int(sum(row._mapping[column] for row in totals.values()))

    status = next((status for status in _STATUSES if status in totals), "completed")
    reasons = (totals[each].reason for each in _STATUSES if each in totals)
    finishes = [row.finished_at or 0 for row in totals.values()]
    return Suite(
        id=suite.id,
        name=suite.name,
        status="running" if status == "queued" and total("calls_done") else status,
        reason=next(filter(None, reasons), None),
        judge_models=[judge.model for judge in layout.judges],
        progress=Progress(**{name: total(name) for name in suites.COUNTERS}),
        tokens=Tokens(**{name: total(f"{name}_tokens") for name in Tokens.model_fields}),
        cost_usd=None if total("unpriced_calls") else pricing.dollars(total("cost")),
        budget_usd=pricing.dollars(suite.budget),
        created_at=suite.created_at,
        finished_at=max([suite.created_at, *finishes]) if status in FINISHED else None,
    )


def so_far(suite: Suite, summary: str) -> str:
    return summary if suite.status == "completed" else f"So far ({suite.status}): {summary}"


def list_suites(
    *, backend: Backend, team_id: str, kind: Kind, limit: int, cursor: str | None
) -> Page[Suite]:
    with backend.db.read() as connection:
        rows, next_cursor = suites.page(connection, team_id, kind, limit=limit, cursor=cursor)
        data = [suite_view(connection, row, layout_of(row)) for row in rows]
    return Page(data=data, next_cursor=next_cursor)


async def until_settled(
    *, backend: Backend, waiters: Waiters, team_id: str, suite_id: str, seconds: float
) -> None:
    """Return once none of its experiments is queued or running, or the time is up."""
    deadline, awaited = time.monotonic() + seconds, None
    while (left := deadline - time.monotonic()) > 0:
        active = await backend.db.glance(suites.last_active_member, team_id, suite_id)
        # Waiters let go of an active experiment when the server is shutting down.
        if active in (None, awaited):
            return
        awaited = active
        with suppress(NotFound):
            await waiters.until_settled(team_id=team_id, experiment_id=active, seconds=left)


def pause(*, backend: Backend, team_id: str, kind: Kind, suite_id: str) -> None:
    def act(connection: Connection, suite: AnyRow, members: Sequence[AnyRow]) -> None:
        for row in _unfinished(suite, members, "paused"):
            if row.status in ACTIVE:
                experiments.set_status(
                    connection, row, "paused", cause="user", reason="Paused on request."
                )

    _steer(backend, team_id, kind, suite_id, act)


def resume(*, backend: Backend, team_id: str, kind: Kind, suite_id: str) -> None:
    def act(connection: Connection, suite: AnyRow, members: Sequence[AnyRow]) -> None:
        for row in _unfinished(suite, members, "resumed"):
            if row.status == "paused":
                experiments.set_status(connection, row, "queued")

    _steer(backend, team_id, kind, suite_id, act)


def cancel(*, backend: Backend, team_id: str, kind: Kind, suite_id: str) -> None:
    def act(connection: Connection, suite: AnyRow, members: Sequence[AnyRow]) -> None:
        statuses = {row.status for row in members}
        if "cancelled" in statuses and statuses <= set(FINISHED):
            return
        for row in _unfinished(suite, members, "cancelled"):
            experiments.set_status(connection, row, "cancelled", reason="Cancelled on request.")

    _steer(backend, team_id, kind, suite_id, act)


def set_budget(
    *, backend: Backend, team_id: str, kind: Kind, suite_id: str, budget_usd: float | None
) -> None:
    """What the budget paused goes on if it is raised."""
    budget = pricing.nano(budget_usd)

    def act(connection: Connection, suite: AnyRow, members: Sequence[AnyRow]) -> None:
        unfinished = _unfinished(suite, members, "given a budget")
        if budget is not None:
            for row in {row.fingerprint: row for row in members}.values():
                plans.require_price(backend=backend, plan=plans.stored_plan(row.plan))
        suites.set_budget(connection, suite, budget)
        if budget is None or budget > (suite.budget or 0):
            for row in unfinished:
                if row.pause_cause == "budget":
                    experiments.set_status(connection, row, "queued")

    still_open = _steer(backend, team_id, kind, suite_id, act)
    # Workers hand back what they claimed under the old budget, and claim it again under this one.
    backend.dispatcher.announce([row.id for row in still_open if row.status in ACTIVE], halted=True)


def delete(*, backend: Backend, team_id: str, kind: Kind, suite_id: str) -> None:
    """With the experiments that it started. Those that it took over stay."""
    with backend.db.write(team_id) as connection:
        suite = suites.require(connection, team_id, kind, suite_id)
        members = suites.members(connection, suite)
        own = {row.id for row in members}
        for later in suites.later_rankings(connection, suite):
            if any(couple.experiment in own for couple in layout_of(later).couples):
                raise Conflict(f"{later.id} rests on the verdicts of {suite_id}. Delete it first.")
        for row in members:
            erasure_store.hide(connection, row)
        suites.delete(connection, suite)
    backend.dispatcher.announce([row.id for row in members if row.status in ACTIVE], halted=True)
    erasure.purge_all(backend=backend, hidden=members)


def _unfinished(suite: AnyRow, members: Sequence[AnyRow], verb: str) -> list[AnyRow]:
    unfinished = [row for row in members if row.status not in FINISHED]
    if not unfinished:
        raise Conflict(f"{suite.id} has finished, so it can't be {verb}.")
    return unfinished


def _steer(
    backend: Backend,
    team_id: str,
    kind: Kind,
    suite_id: str,
    act: Callable[[Connection, AnyRow, Sequence[AnyRow]], None],
) -> list[AnyRow]:
    """Gives the experiments that had not finished, as they are now."""
    with backend.db.write(team_id) as connection:
        suite = suites.require(connection, team_id, kind, suite_id)
        before = suites.members(connection, suite)
        act(connection, suite, before)
        was_open = {row.id for row in before if row.status not in FINISHED}
        after = [row for row in suites.members(connection, suite) if row.id in was_open]
        providers = {row.provider for row in after}
        jobs = [job for each in providers for job in batches.fill_window(connection, team_id, each)]
    backend.dispatcher.enqueue(jobs)
    backend.dispatcher.announce([row.id for row in after if row.status not in ACTIVE], halted=True)
    return after
