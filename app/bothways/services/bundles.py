"""An experiment as an evidence bundle: one moment of it, however slowly the client reads."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

import orjson

from bothways.core import marks
from bothways.errors import Conflict
from bothways.formats.bundle_lines import sealed
from bothways.formats.bundle_records import (
    CallRecord,
    CaseRecord,
    End,
    Header,
    Record,
    ReviewRecord,
)
from bothways.formats.requests import requests_for
from bothways.schemas.experiments import Plan
from bothways.services import figures, plans, pricing
from bothways.services.backend import Backend
from bothways.services.experiments import tokens_of
from bothways.services.results import text_of
from bothways.store import bundles, cases, experiments
from bothways.store.scope import AnyRow

CASES_AT_ONCE = 100


def export(*, backend: Backend, team_id: str, experiment_id: str) -> Iterator[bytes]:
    with backend.db.snapshot() as connection:
        experiment = experiments.require(connection, team_id, experiment_id)
        # A stored judgement never changes, so these marks fix which ones belong to this moment.
        pair_marks = cases.marks_by_turn(connection, experiment)
        reviews = bundles.whole_reviews(connection, experiment.number)

    def records() -> Iterator[Record]:
        yield _header(experiment, reviews=len(reviews))
        yield from _cases(backend, experiment, pair_marks)
        yield from map(_review, reviews)
        yield End()

    return sealed(records())


def _header(experiment: AnyRow, *, reviews: int) -> Header:
    return Header(
        cases=experiment.cases,
        reviews=reviews,
        revision=experiment.revision,
        series=experiment.series,
        created_at=experiment.created_at,
        finished_at=experiment.finished_at,
        content_hash=experiment.content_hash,
        cases_hash=experiment.cases_hash,
        plan=experiment.plan.decode(),
        setting=figures.setting_of(experiment),
    )


def _cases(backend: Backend, experiment: AnyRow, pair_marks: Sequence[str]) -> Iterator[CaseRecord]:
    plan, number = plans.stored_plan(experiment.plan), experiment.number
    for start in range(0, experiment.cases, CASES_AT_ONCE):
        with backend.db.snapshot() as connection:
            if not experiments.by_number(connection, [number]):
                raise Conflict(f"{experiment.id} was deleted while it was being read.")
            rows = bundles.whole_cases(connection, number, start, start + CASES_AT_ONCE)
            turns = [row.turn for row in rows]
            stored = cases.judgements_by_turn(connection, number, turns, whole=True)
        for row in rows:
            yield CaseRecord(
                case=row.id,
                turn=row.turn,
                unit=row.unit,
                marks=pair_marks[row.turn],
                length_a=row.length_a,
                length_b=row.length_b,
                label=row.label,
                slices=row.slices,
                checks=row.checks,
                content=row.content.decode() or None,
                judgements=list(_calls(plan, row.content, pair_marks[row.turn], stored[row.turn])),
            )


def _calls(
    plan: Plan, content: bytes, pair_marks: str, stored: Mapping[int, AnyRow]
) -> Iterator[CallRecord]:
    requests = requests_for(plan, content) if content and stored and plan.api != "imported" else {}
    for slot, mark in enumerate(pair_marks):
        if mark not in marks.WINNER_OF:
            continue
        verdict = {
            "order": marks.order_of(slot),
            "repeat": marks.repeat_of(slot),
            "winner": marks.WINNER_OF[mark],
            "unknown_reason": marks.REASON_OF.get(mark),
        }
        if (row := stored.get(slot)) is None:
            yield CallRecord.model_validate(verdict)
            continue
        body = requests[marks.order_of(slot)].body if requests else b""
        was_sent = hashlib.sha256(body).digest() == row.request_hash
        evidence = {
            "reason": text_of(row.reason),
            "request": body.decode() if was_sent else None,
            "request_hash": row.request_hash and row.request_hash.hex(),
            "imported_prompt": text_of(row.imported_prompt),
            "raw_reply": text_of(row.raw_reply),
            "served_model": row.served_model,
            "request_id": row.request_id,
            "tokens": tokens_of(row),
            "cost_usd": pricing.dollars(row.cost),
            "reused_from": row.reused_from,
            "attempts": orjson.loads(row.attempts),
        }
        yield CallRecord.model_validate(verdict | evidence)


def _review(row: AnyRow) -> ReviewRecord:
    return ReviewRecord(
        review=row.id,
        position=row.position,
        reviewer=row.reviewer,
        reviewer_name=row.reviewer_name,
        label=row.label,
        lane=row.lane,
        note=text_of(row.note),
        created_at=row.created_at,
    )
