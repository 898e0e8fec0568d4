"""An experiment's cases with their judgements, and each call's evidence."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import orjson
from pydantic_core import from_json
from sqlalchemy import Connection

from bothways.core import marks
from bothways.core.inputs import PairRow
from bothways.core.vocabulary import Outcome
from bothways.errors import Conflict, Erased, Invalid, NotFound
from bothways.formats import case_fields
from bothways.formats.manifest_export import write_manifest
from bothways.formats.records import Placed
from bothways.formats.requests import requests_for, sampling_settings
from bothways.schemas.cases import Case
from bothways.schemas.common import Page
from bothways.schemas.experiments import CaseEvidence, CaseResult, Plan
from bothways.services import plans, pricing
from bothways.services.backend import Backend
from bothways.services.experiments import find, tokens_of
from bothways.store import cases, experiments
from bothways.store.scope import AnyRow

CASES_AT_ONCE = 200
PAGE_BYTES = 32 * 2**20

View = TypeVar("View", CaseResult, CaseEvidence)


def list_cases(
    *,
    backend: Backend,
    team_id: str,
    experiment_id: str,
    limit: int,
    cursor: str | None,
    outcomes: Sequence[Outcome] = (),
    slice_name: str | None = None,
) -> Page[CaseResult]:
    """In the order of their file. A page of very long texts ends early."""
    if cursor is not None and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise Invalid('"cursor" should be the "next_cursor" of the page before.')
    start = int(cursor or 0)
    with backend.db.snapshot() as connection:
        experiment = experiments.require(connection, team_id, experiment_id)
        positions = _positions(connection, experiment, start, limit + 1, outcomes, slice_name)
        data: list[CaseResult] = []
        size = 0
        for at in range(0, min(limit, len(positions)), CASES_AT_ONCE):
            wanted = positions[at : min(limit, at + CASES_AT_ONCE)]
            rows = cases.at_positions(connection, experiment.number, wanted)
            data += views(connection, experiment, rows, CaseResult)
            if (size := size + sum(len(row.content) for row in rows)) > PAGE_BYTES:
                break
    return Page(
        data=data, next_cursor=str(positions[len(data)]) if positions[len(data) :] else None
    )


def every_case(
    *,
    backend: Backend,
    experiment: AnyRow,
    outcomes: Sequence[Outcome] = (),
    slice_name: str | None = None,
) -> Iterator[CaseResult]:
    with backend.db.read() as connection:
        positions = _positions(connection, experiment, 0, None, outcomes, slice_name)
    for at in range(0, len(positions), CASES_AT_ONCE):
        with backend.db.snapshot() as connection:
            rows = _all_at(connection, experiment, positions[at : at + CASES_AT_ONCE])
            chunk = views(connection, experiment, rows, CaseResult)
        yield from chunk


def get_case(*, backend: Backend, team_id: str, experiment_id: str, case_id: str) -> CaseEvidence:
    with backend.db.snapshot() as connection:
        experiment = experiments.require(connection, team_id, experiment_id)
        row = cases.with_id(connection, experiment.number, case_id)
        if row is None:
            raise NotFound(f'{experiment_id} has no case "{case_id}".')
        return views(connection, experiment, [row], CaseEvidence)[0]


def frozen_cases(*, backend: Backend, team_id: str, experiment_id: str) -> Iterator[Placed[Case]]:
    """An earlier experiment's cases, to be judged again."""
    experiment = find(backend=backend, team_id=team_id, experiment_id=experiment_id)
    for start in range(0, experiment.cases, CASES_AT_ONCE):
        positions = range(start, min(start + CASES_AT_ONCE, experiment.cases))
        with backend.db.read() as connection:
            rows = _all_at(connection, experiment, positions)
        for row in rows:
            if not row.content:
                why = "were erased" if experiment.texts_erased else "were not imported"
                raise Erased(f'"cases_from": the texts of {experiment_id} {why}.')
            yield Placed(experiment_id, Case.model_validate_json(row.content))


def manifest(*, backend: Backend, team_id: str, experiment_id: str) -> Iterator[bytes]:
    with backend.db.snapshot() as connection:
        experiment = experiments.require(connection, team_id, experiment_id)
        # Its several passes must all see one state, and a slow reader must hold no transaction.
        pair_marks = cases.marks_by_turn(connection, experiment)

    def identified_pairs() -> Iterator[tuple[str, PairRow]]:
        for start in range(0, experiment.cases, cases.ROWS_AT_ONCE):
            with backend.db.read() as connection:
                rows = cases.identified_pairs(connection, experiment.number, start)
            if len(rows) < min(cases.ROWS_AT_ONCE, experiment.cases - start):
                raise Conflict(f"{experiment.id} was deleted while it was being read.")
            for case_id, turn, position, unit, _, *facts in rows:
                yield case_id, PairRow(position, unit, pair_marks[turn], *facts)

    plan, names = plans.stored_plan(experiment.plan), orjson.loads(experiment.names)
    return write_manifest(
        identified_pairs,
        repeats=plan.repeats,
        slice_names=names["slices"],
        check_names=names["checks"],
        early_stop_seed=plan.seed if plan.stop_early and experiment.status == "completed" else None,
    )


def _all_at(connection: Connection, experiment: AnyRow, positions: Sequence[int]) -> list[AnyRow]:
    rows = cases.at_positions(connection, experiment.number, positions)
    if len(rows) < len(positions):
        raise Conflict(f"{experiment.id} was deleted while it was being read.")
    return rows


def _positions(
    connection: Connection,
    experiment: AnyRow,
    start: int,
    limit: int | None,
    outcomes: Sequence[Outcome],
    slice_name: str | None,
) -> Sequence[int]:
    if not outcomes and slice_name is None:
        return range(start, experiment.cases)[:limit]
    slice_names = orjson.loads(experiment.names)["slices"]
    if slice_name is not None and slice_name not in slice_names:
        return []
    return cases.matching_positions(
        connection,
        experiment.number,
        start=start,
        limit=limit,
        outcomes=outcomes,
        slice_index=None if slice_name is None else slice_names.index(slice_name),
    )


def views(
    connection: Connection, experiment: AnyRow, rows: Sequence[AnyRow], view: type[View]
) -> list[View]:
    """Rows of `store.cases.at_positions` as the API shows them."""
    plan, names = plans.stored_plan(experiment.plan), orjson.loads(experiment.names)
    whole = view is CaseEvidence
    turns = [row.turn for row in rows]
    stored = cases.judgements_by_turn(connection, experiment.number, turns, whole=whole)
    found = []
    for row in rows:
        judgements = judgement_fields(row.marks, stored[row.turn])
        if whole:
            _add_evidence(judgements, plan, row.content, stored[row.turn])
        if row.content:
            case = from_json(row.content)
        else:
            case = case_fields.without_texts(row, names["slices"], names["checks"])
        case.update(id=row.id, outcome=row.outcome, judgements=list(judgements.values()))
        found.append(view.model_validate(case))
    return found


def judgement_fields(pair_marks: str, stored: Mapping[int, AnyRow]) -> dict[int, dict[str, Any]]:
    reasons = {slot: text_of(row.reason) for slot, row in stored.items()}
    return case_fields.judgement_fields(pair_marks, reasons)


def _add_evidence(
    judgements: dict[int, dict[str, Any]], plan: Plan, content: bytes, stored: Mapping[int, AnyRow]
) -> None:
    requests = requests_for(plan, content) if content and plan.api != "imported" else {}
    for slot, row in stored.items():
        request = None
        if requests:
            body = requests[marks.order_of(slot)].body
            # Showing a request that was not the one sent would be false evidence.
            request = (
                orjson.loads(body) if hashlib.sha256(body).digest() == row.request_hash else None
            )
        elif row.imported_prompt is not None:
            request = {"prompt": text_of(row.imported_prompt)}
        judgements[slot].update(
            request=request,
            request_hash=row.request_hash and row.request_hash.hex(),
            raw_reply=text_of(row.raw_reply),
            served_model=row.served_model,
            request_id=row.request_id,
            settings=sampling_settings(plan),
            tokens=tokens_of(row),
            cost_usd=pricing.dollars(row.cost),
            reused_from=row.reused_from,
            attempts=orjson.loads(row.attempts),
        )


def text_of(stored: bytes | None) -> str | None:
    return None if stored is None else stored.decode(errors="replace")
