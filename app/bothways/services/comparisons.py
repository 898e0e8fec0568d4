"""Single comparisons: experiments of one case, stored in one commit and judged before bulk work."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from sqlalchemy import Connection

from bothways.core.history import single_moments
from bothways.core.vocabulary import Outcome, Side
from bothways.errors import OverBudget, Refusal
from bothways.formats.inventory import Inventory
from bothways.formats.records import Placed
from bothways.ids import new_id
from bothways.schemas.cases import Case
from bothways.schemas.experiments import (
    CaseEvidence,
    Comparison,
    ExperimentSpec,
    Judgement,
    NewComparison,
)
from bothways.services import figures, plans, pricing, results, submission
from bothways.services.backend import Backend
from bothways.services.callers import Caller
from bothways.services.experiments import cost_usd, tokens_of
from bothways.store import batches, cases, experiments, ledger, summaries
from bothways.store.receipts import Receipt

_CASE_FIELDS = ("task", "a", "b", "reference", "metadata")
_SPEC_FIELDS = tuple(name for name in NewComparison.model_fields if name not in _CASE_FIELDS)
_WINNERS: dict[Outcome, Side | None] = {
    "stable_A": "A",
    "stable_B": "B",
    "unknown": None,
    "pending": None,
}


class Asked(NamedTuple):
    caller: Caller
    new: NewComparison
    idempotency_key: str | None


class _Checked(NamedTuple):
    caller: Caller
    draft: submission.Draft
    values: dict[str, Any]
    """Its row, made before the write so that other writers don't wait for that."""
    receipt: Receipt

    @property
    def needs_team_lock(self) -> bool:
        """With no key or limit to check, it only adds rows."""
        return self.receipt.key is not None or self.caller.max_waiting_calls is not None


def submit_comparisons(asked: Sequence[Asked], *, backend: Backend) -> list[str | Refusal]:
    """Store them in one commit. Gives each one's id, or why that one alone was refused."""
    outcomes: dict[int, str | Refusal] = {}
    checked: dict[int, _Checked] = {}
    jobs: list[batches.Job] = []
    with ExitStack() as inventories:
        for at, each in enumerate(asked):
            try:
                inventory = inventories.enter_context(Inventory(backend.settings))
                checked[at] = _check(backend, each, inventory)
            except Refusal as refusal:
                outcomes[at] = refusal
        teams = {each.caller.team_id for each in checked.values() if each.needs_team_lock}
        with backend.db.write(*teams) as connection:
            for at, (caller, draft, values, receipt) in checked.items():
                try:
                    earlier = receipt.earlier_resource(connection)
                    if earlier is None:
                        _admit(connection, backend, caller, draft, calls=values["calls"])
                except Refusal as refusal:
                    outcomes[at] = refusal
                    continue
                outcomes[at] = earlier or draft.id
                if earlier is None:
                    receipt.keep(connection, draft.id)
                    jobs += _store(connection, draft, values)
    backend.dispatcher.enqueue(jobs)
    return [outcomes[at] for at in range(len(asked))]


def _check(backend: Backend, asked: Asked, inventory: Inventory) -> _Checked:
    caller, new, idempotency_key = asked
    spec = ExperimentSpec(**{name: getattr(new, name) for name in _SPEC_FIELDS})
    plan = plans.make_plan(backend=backend, caller=caller, spec=spec)
    case = Case(**{name: getattr(new, name) for name in _CASE_FIELDS})
    draft = submission.Draft(
        team_id=caller.team_id,
        spec=spec,
        plan=plan,
        inventory=inventory.extend([Placed("The comparison", case)]),
        kind="comparison",
        id=new_id("cmp"),
    )
    request = f"comparisons {new.model_dump_json()}" if idempotency_key else ""
    values = submission.new_row(draft) | {"lane": "single", "next_turn": 1}
    return _Checked(caller, draft, values, Receipt(caller.team_id, idempotency_key, request))


def _admit(
    connection: Connection, backend: Backend, caller: Caller, draft: submission.Draft, *, calls: int
) -> None:
    """Its caller is waiting, so a comparison is refused where an experiment would pause."""
    submission.admit(connection, caller, calls=calls)
    if caller.monthly_budget is None:
        return
    each = pricing.most_a_call_costs(backend.settings, draft.plan, draft.inventory.content_bytes)
    left = caller.monthly_budget - ledger.spent_this_month(connection, caller.team_id)
    if each and calls and calls * each > left:
        raise OverBudget(
            f"The team's monthly budget of ${pricing.dollars(caller.monthly_budget):g} is spent. "
            "The operator can raise it."
        )


def _store(
    connection: Connection, draft: submission.Draft, values: dict[str, Any]
) -> list[batches.Job]:
    row = experiments.insert(connection, values)
    for insert, rows in submission.content_rows(draft, row.number):
        insert(connection, rows)
    if row.calls:
        return [batches.cut(connection, row, 0, 1, lane="single")]
    experiments.set_status(connection, row, "completed")
    moments = single_moments(cases.marks_by_turn(connection, row)[0])
    run = figures.history_row(row, moments, served_models={}, finished_at=time.time())
    summaries.keep_runs(connection, [run])
    return []


async def get_comparison(*, backend: Backend, team_id: str, comparison_id: str) -> Comparison:
    return await backend.db.glance(_comparison, team_id, comparison_id)


def get_evidence(*, backend: Backend, team_id: str, comparison_id: str) -> CaseEvidence:
    with backend.db.snapshot() as connection:
        row = experiments.require(connection, team_id, comparison_id, "comparison")
        return results.views(connection, row, [cases.only(connection, row)], CaseEvidence)[0]


def _comparison(connection: Connection, team_id: str, comparison_id: str) -> Comparison:
    row = experiments.require(connection, team_id, comparison_id, "comparison")
    pair = cases.only(connection, row)
    stored = cases.judgements_by_turn(connection, row.number, [0], whole=False)[0]
    judgements = results.judgement_fields(pair.marks, stored).values()
    return Comparison(
        id=row.id,
        status=row.status,
        reason=row.reason,
        series=row.series,
        outcome=pair.outcome,
        winner=_WINNERS.get(pair.outcome, "tie"),
        judge_model=plans.stored_plan(row.plan).judge.model,
        judge_fingerprint=row.fingerprint,
        judgements=[Judgement(**fields) for fields in judgements],
        tokens=tokens_of(row),
        cost_usd=cost_usd(row),
        created_at=row.created_at,
    )
