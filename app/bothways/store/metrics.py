"""What a scrape reads. A `team_id` of None means all teams."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Subquery, func, select

from bothways.store.database import upsert
from bothways.store.experiments import IS_OPEN
from bothways.store.scope import AnyRow, owned, owned_or_all
from bothways.store.tables import deliveries, experiments, latencies, runs
from bothways.store.tables.history import MOMENT_COLUMNS

LATENCY_BOUNDS = (0.1, 0.25, 0.5, 1, 2, 3, 5, 8, 15, 30, 60, 120, 300)
"""Seconds. A stored bucket is an index into this, so a change needs a migration."""


def add_latencies(connection: Connection, calls: Iterable[tuple[str, str, float]]) -> None:
    """Each call is its team's id, its model and its seconds."""
    taken: dict[tuple[str, str, int], list[float]] = defaultdict(list)
    for team_id, model, seconds in calls:
        taken[team_id, model, bisect_left(LATENCY_BOUNDS, seconds)].append(seconds)
    rows = [
        {"team_id": team, "model": model, "bucket": at, "calls": len(each), "seconds": sum(each)}
        for (team, model, at), each in taken.items()
    ]
    if rows:
        connection.execute(upsert(connection, latencies, add=("calls", "seconds")), rows)


def latency_buckets(connection: Connection, team_id: str | None) -> Sequence[AnyRow]:
    return connection.execute(owned_or_all(latencies, team_id)).all()


def open_work(connection: Connection, team_id: str | None) -> Sequence[AnyRow]:
    """Unfinished experiments and comparisons, counted by team, provider, lane and state."""
    names = ("team_id", "provider", "lane", "status", "pause_cause")
    groups = [experiments.c[name] for name in names]
    counts = (
        func.count().label("experiments"),
        func.count(experiments.c.reason).label("with_reason"),
        func.sum(experiments.c.calls - experiments.c.calls_done).label("calls"),
    )
    query = owned_or_all(experiments, team_id, *groups, *counts).where(IS_OPEN).group_by(*groups)
    return connection.execute(query).all()


def undelivered(connection: Connection, team_id: str | None) -> Sequence[AnyRow]:
    groups = (deliveries.c.team_id, deliveries.c.state)
    query = owned_or_all(deliveries, team_id, *groups, func.count().label("deliveries"))
    return connection.execute(query.where(groups[1] != "delivered").group_by(*groups)).all()


def latest_runs(
    connection: Connection, team_id: str, *, since: float, limit: int
) -> Sequence[AnyRow]:
    """Series, judge and moments of the last experiment of each series and judge."""
    place = func.row_number().over(
        partition_by=(runs.c.series, runs.c.judge_model), order_by=runs.c.finished_at.desc()
    )
    ranked = _recent(team_id, "experiment", since, place.label("place"))
    query = select(ranked.c.series, ranked.c.judge_model, *(ranked.c[n] for n in MOMENT_COLUMNS))
    query = query.where(ranked.c.place == 1).order_by(ranked.c.finished_at.desc())
    return connection.execute(query.limit(limit)).all()


def pooled_comparisons(
    connection: Connection, team_id: str, *, since: float, limit: int
) -> Sequence[AnyRow]:
    """Series, judge and summed moments of single comparisons, the busiest first."""
    recent = _recent(team_id, "comparison", since)
    groups = (recent.c.series, recent.c.judge_model)
    query = select(*groups, *(func.sum(recent.c[name]) for name in MOMENT_COLUMNS))
    query = query.group_by(*groups).order_by(func.count().desc(), *groups)
    return connection.execute(query.limit(limit)).all()


def _recent(team_id: str, kind: str, since: float, *more: Any) -> Subquery:
    query = owned(runs, team_id, *runs.c, *more)
    return query.where(runs.c.kind == kind, runs.c.finished_at >= since).subquery()
