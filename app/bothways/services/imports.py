"""Verdicts that were recorded elsewhere, stored as finished experiments."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

import orjson
from sqlalchemy import Connection

from bothways.errors import Invalid, TooLarge
from bothways.formats.bundle_lines import is_bundle
from bothways.formats.described import DescribedRun, describe
from bothways.formats.recorded import read_recorded
from bothways.formats.recorded_inventory import RecordedInventory
from bothways.formats.records import Placed, RecordedRun
from bothways.ids import new_id
from bothways.schemas.cases import Case
from bothways.schemas.common import LONGEST_NAME
from bothways.schemas.experiments import ExperimentSpec
from bothways.schemas.imports import Imported, RecordSpec
from bothways.schemas.judges import Criterion, Judge
from bothways.services import plans, submission
from bothways.services.backend import Backend
from bothways.services.callers import Caller
from bothways.services.experiments import experiment_view
from bothways.services.staging import MAX_EXPERIMENTS, Staged, staging
from bothways.store import cases as case_store
from bothways.store import experiments, suites
from bothways.store.ledger import TOKEN_COLUMNS
from bothways.store.receipts import Receipt
from bothways.store.scope import AnyRow

UNNAMED_JUDGE = "unknown"
UNSTATED_CRITERION = Criterion(name="unrecorded", description="The recorded verdicts do not say.")
_UNFINISHED = "Some pairs of the recorded run were never judged."


def import_file(
    *,
    backend: Backend,
    caller: Caller,
    stream: BinaryIO,
    name: str,
    cases: Iterable[Placed[Case]] | None = None,
    spec: RecordSpec | None = None,
    idempotency_key: str | None = None,
) -> Imported:
    if is_bundle(stream):
        raise Invalid(
            f"{name}: an evidence bundle is audited, not imported. Give it to `bothways audit` or "
            "POST /v1/audits, or import the experiment's manifest."
        )
    return import_runs(
        backend=backend,
        caller=caller,
        runs=read_recorded(stream, name=name, limits=backend.settings),
        cases=cases,
        spec=spec or RecordSpec(),
        idempotency_key=idempotency_key,
    )


def import_runs(
    *,
    backend: Backend,
    caller: Caller,
    runs: list[RecordedRun],
    cases: Iterable[Placed[Case]] | None,
    spec: RecordSpec,
    idempotency_key: str | None,
) -> Imported:
    described = describe(runs, spec=spec, cases=cases)
    if len(described) > MAX_EXPERIMENTS:
        raise TooLarge(
            f"The log has {len(described):,} pairs of systems, past the limit of "
            f"{MAX_EXPERIMENTS:,} for one import. Split it."
        )
    verdicts = _verdicts_hash(runs)
    finishes: list[dict[str, Any]] = []
    with staging(backend) as staged:
        for each in described:
            finishes.append(_stage(backend, caller, staged, each, spec, _judge(each, verdicts)))

    import_id, rows = new_id("imp"), staged.rows

    def finish(connection: Connection) -> None:
        for row, values in zip(rows, finishes, strict=True):
            experiments.set_status(connection, row, **values)
        if idempotency_key is not None:
            layout = orjson.dumps([row.id for row in rows])
            suites.insert(connection, caller.team_id, "import", import_id, layout=layout)

    contents = " ".join(row.content_hash for row in rows)
    request = f"imports {spec.model_dump_json()} {verdicts} {contents}"
    stored_id = submission.publish_all(
        backend=backend,
        staged=rows,
        receipt=Receipt(caller.team_id, idempotency_key, request),
        resource_id=import_id,
        also=finish,
    )
    with backend.db.read() as connection:
        ids = [row.id for row in rows]
        if stored_id != import_id:
            ids = orjson.loads(
                suites.require(connection, caller.team_id, "import", stored_id).layout
            )
        made = [
            experiment_view(experiments.require(connection, caller.team_id, id_)) for id_ in ids
        ]
    return Imported(**dict(made[0]), experiments=made)


def _verdicts_hash(runs: Sequence[RecordedRun]) -> str:
    digest = hashlib.sha256()
    for run in runs:
        verdicts = sorted((pair.id, pair.marks) for pair in run.pairs)
        digest.update(orjson.dumps([run.baseline, run.candidate, verdicts]))
    return digest.hexdigest()


def _judge(described: DescribedRun, verdicts: str) -> Judge:
    """A judge without a name is known by its file's verdicts, so that no two are taken for one."""
    criterion = described.criterion or UNSTATED_CRITERION
    identity = ["imported", described.judge_model or verdicts, criterion.model_dump()]
    return Judge(
        model=described.judge_model or UNNAMED_JUDGE,
        criterion=criterion,
        ties=True,
        temperature=None,
        max_tokens=0,
        equalize_length=False,
        instructions="",
        template="",
        fingerprint=hashlib.sha256(orjson.dumps(identity)).hexdigest()[:16],
    )


def _stage(
    backend: Backend,
    caller: Caller,
    staged: Staged,
    described: DescribedRun,
    stated: RecordSpec,
    judge: Judge,
) -> dict[str, Any]:
    """Gives the status and the counters with which the experiment is published."""
    run, systems = described.run, [described.baseline.name, described.candidate.name]
    spec = ExperimentSpec(
        name=stated.name or " vs ".join(filter(None, systems))[:LONGEST_NAME] or None,
        series=stated.series,
        baseline=described.baseline,
        candidate=described.candidate,
        repeats=run.repeats,
        seed=run.early_stop_seed or 0,
        stop_early=run.early_stop_seed is not None,
        gate=stated.gate,
    )
    plan = plans.plan_of(backend=backend, spec=spec, judge=judge, api="imported")
    with RecordedInventory(backend.settings) as inventory:
        inventory.record(run, place="The case file", systems=systems)
        submission.check_cases(plan, inventory)
        draft = submission.Draft(team_id=caller.team_id, spec=spec, plan=plan, inventory=inventory)
        row = staged.add(draft)
    calls = _judgement_rows(row, run, inventory.turns(plan.seed))
    for chunk in submission.in_chunks(calls, size=_text_bytes):
        with backend.db.write() as connection:
            case_store.insert_judgements(connection, chunk)
        staged.keep_alive()
    status = described.status
    return {
        "status": status,
        "reason": None if status == "completed" else _UNFINISHED,
        "calls_done": inventory.calls_done,
        "cases_done": inventory.cases_done,
        "next_turn": row.cases,
    }


def _judgement_rows(
    row: AnyRow, run: RecordedRun, turns: Sequence[int]
) -> Iterator[dict[str, Any]]:
    """Only for calls with a prompt or a reply to keep: the marks hold the verdicts."""
    now = time.time()
    for position, pair in enumerate(run.pairs):
        for slot, call in pair.calls.items():
            yield {
                "experiment": row.number,
                "turn": turns[position],
                "slot": slot,
                "mark": pair.marks[slot],
                **dict.fromkeys(TOKEN_COLUMNS, 0),
                "finished_at": now,
                "attempts": b"[]",
                "raw_reply": None if call.reply is None else call.reply.encode(),
                "imported_prompt": None if call.prompt is None else call.prompt.encode(),
            }


def _text_bytes(row: dict[str, Any]) -> int:
    return len(row["raw_reply"] or b"") + len(row["imported_prompt"] or b"")
