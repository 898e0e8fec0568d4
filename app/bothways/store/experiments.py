"""Experiments' own rows: finding them, and moving them from one status to the next."""

import time
from collections.abc import Collection, Sequence
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, func, select, text

from bothways.core.vocabulary import FINISHED, Status
from bothways.errors import NotFound
from bothways.ids import new_id
from bothways.store.among import among
from bothways.store.scope import AnyRow, newest_first, owned
from bothways.store.tables import batches, deliveries, experiments

Kind = Literal["experiment", "comparison"]
PauseCause = Literal["user", "budget", "monthly_budget", "provider", "unattended"]

DECIDED = 0
"""The horizon of an experiment that stops early, and only waits for its calls in flight."""

# Spelt as in the partial index, which SQLite would not match to bound values.
IS_OPEN = text("experiments.status IN ('queued', 'running', 'paused')")

_ONE = (experiments.c.id == bindparam("id"), experiments.c.kind == bindparam("kind"))
_FIND = owned(experiments, bindparam("team_id")).where(*_ONE)
_HEAD = owned(
    experiments,
    bindparam("team_id"),
    experiments.c.number,
    experiments.c.status,
    experiments.c.revision,
).where(*_ONE)
_BY_NUMBER = select(experiments).where(
    among(experiments.c.number, "numbers"),
    experiments.c.hidden_at.is_(None),
)
_INSERT = experiments.insert().returning(*experiments.c)
_UPDATE = experiments.update().where(experiments.c.number == bindparam("target"))
_CHANGE = _UPDATE.values(revision=experiments.c.revision + 1)


def require(
    connection: Connection, team_id: str, experiment_id: str, kind: Kind = "experiment"
) -> AnyRow:
    return _required(connection, _FIND, team_id, experiment_id, kind)


def require_head(
    connection: Connection, team_id: str, experiment_id: str, kind: Kind = "experiment"
) -> AnyRow:
    """Only `number`, `status` and `revision`, for polling."""
    return _required(connection, _HEAD, team_id, experiment_id, kind)


def _required(
    connection: Connection, query: Any, team_id: str, experiment_id: str, kind: Kind
) -> AnyRow:
    row = connection.execute(query, {"team_id": team_id, "id": experiment_id, "kind": kind}).first()
    if row is None:
        raise NotFound(f'This team has no {kind} "{experiment_id}".')
    return row


def by_number(connection: Connection, numbers: Collection[int]) -> dict[int, AnyRow]:
    """For workers, which serve every team. Deleted experiments are left out."""
    return {row.number: row for row in connection.execute(_BY_NUMBER, {"numbers": list(numbers)})}


def needs_no_calls(experiment: AnyRow) -> bool:
    return bool(experiment.status in FINISHED or experiment.horizon == DECIDED)


def page(
    connection: Connection,
    team_id: str,
    *,
    kind: Kind,
    limit: int,
    cursor: str | None,
    **equal: str | None,
) -> tuple[Sequence[AnyRow], str | None]:
    query = owned(experiments, team_id).where(
        experiments.c.kind == kind,
        *(experiments.c[name] == value for name, value in equal.items() if value is not None),
    )
    return newest_first(connection, experiments, query, limit=limit, cursor=cursor)


def unfinished(connection: Connection, team_id: str | None = None) -> Sequence[AnyRow]:
    """One team's, or for the operator's housekeeping everyone's."""
    query = (
        owned(experiments, team_id)
        if team_id
        else select(experiments).where(experiments.c.hidden_at.is_(None))
    )
    return connection.execute(query.where(IS_OPEN)).all()


def teams_paused_before(connection: Connection, cause: PauseCause, moment: float) -> Sequence[str]:
    query = select(experiments.c.team_id).where(
        IS_OPEN, experiments.c.pause_cause == cause, experiments.c.dispatched_at < moment
    )
    return connection.scalars(query.distinct()).all()


def waiting_calls(connection: Connection, team_id: str) -> int:
    """Paused work counts, since a resume would start it all at once."""
    waiting = func.coalesce(func.sum(experiments.c.calls - experiments.c.calls_done), 0)
    query = owned(experiments, team_id, waiting).where(IS_OPEN)
    return int(connection.execute(query).scalar_one())


def count_runs(connection: Connection, team_id: str, *, texts_hash: str, fingerprint: str) -> int:
    """Experiments that have shown the team a result on these cases under this judge."""
    query = owned(experiments, team_id, func.count()).where(
        experiments.c.texts_hash == texts_hash,
        experiments.c.fingerprint == fingerprint,
        experiments.c.calls_done > 0,
    )
    return int(connection.execute(query).scalar_one())


def insert(connection: Connection, values: dict[str, Any]) -> AnyRow:
    return connection.execute(_INSERT, values).one()


def change(connection: Connection, number: int, **values: Any) -> None:
    """Set columns that readers see, and bump the revision."""
    connection.execute(_CHANGE, {"target": number, **values})


def note(connection: Connection, number: int, **values: Any) -> bool:
    """Set bookkeeping columns, which no reader sees. False if the experiment is gone."""
    return connection.execute(_UPDATE, {"target": number, **values}).rowcount == 1


def set_status(
    connection: Connection,
    experiment: AnyRow,
    status: Status,
    *,
    reason: str | None = None,
    cause: PauseCause | None = None,
    **values: Any,
) -> None:
    """Every change of status goes through here, with its webhook in the same transaction."""
    now = time.time()
    finished_at = now if status in FINISHED else None
    values.update(status=status, reason=reason, pause_cause=cause, finished_at=finished_at)
    if experiment.kind == "experiment":
        values["summary_due"] = finished_at
    change(connection, experiment.number, **values)
    if status in ("queued", "running"):
        return
    if experiment.kind == "experiment" or status == "paused":
        shelve_batches(connection, experiment.number, for_good=status in FINISHED)
    if experiment.webhook:
        delivery = {
            "id": new_id("msg"),
            "team_id": experiment.team_id,
            "experiment_id": experiment.id,
            "url": experiment.webhook,
            "event": f"experiment.{status}",
            "pause_cause": cause,
            "due_at": now,
            "created_at": now,
        }
        connection.execute(deliveries.insert(), delivery)


def shelve_batches(connection: Connection, number: int, *, for_good: bool) -> None:
    """Take back what no worker holds. A provider's open batch stays queued, to be collected."""
    unsent = (batches.c.lane != "remote") | batches.c.carried.is_(None)
    idle = (
        batches.c.experiment == number,
        (batches.c.state == "waiting") | ((batches.c.state == "queued") & unsent),
    )
    if for_good:
        connection.execute(batches.delete().where(*idle))
    else:
        connection.execute(batches.update().where(*idle).values(state="waiting", reserved=0))
