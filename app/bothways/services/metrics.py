"""Prometheus figures. They are read from the database, so every API process gives the same."""

import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.registry import Collector
from redis import RedisError
from sqlalchemy import Connection

from bothways.core.history import RunMoments
from bothways.services.backend import Backend
from bothways.services.pricing import NANO
from bothways.store import ledger, metrics, usage, workers
from bothways.store.metrics import LATENCY_BOUNDS

MODELS_A_TEAM = 50
SERIES_A_TEAM = 100
EXPERIMENTS_WITHIN_SECONDS = 30 * 86_400
COMPARISONS_WITHIN_SECONDS = 3600

FAMILIES = {
    "workers": ("gauge", "Worker processes that are alive."),
    "redis_up": ("gauge", "1 if Redis answers."),
    "queued_jobs": ("gauge", "Jobs on RQ that no worker has taken."),
    "waiting_calls": ("gauge", "Calls still to be made for queued and running work."),
    "experiments": ("gauge", "Unfinished experiments."),
    "paused_experiments": ("gauge", "Paused experiments, by what paused them."),
    "held_experiments": ("gauge", "Running work that is held up, as by a provider's outage."),
    "calls": ("counter", "Calls whose judgement was stored."),
    "unknown_calls": ("counter", "Calls that gave no verdict."),
    "unpriced_calls": ("counter", "Calls to models with no known price."),
    "call_seconds": ("histogram", "How long a realtime call to a model took."),
    "tokens": ("counter", "Tokens. Input includes those read from and written to the cache."),
    "spend_usd": ("counter", "What the priced calls cost."),
    "month_spend_usd": ("gauge", "What was spent in this calendar month, UTC."),
    "monthly_budget_usd": ("gauge", "The team's monthly budget, if it has one."),
    "flip_rate": ("gauge", "Of the last experiment, or of the last hour's comparisons."),
    "flip_rate_low": ("gauge", "The lower end of the flip rate's 95% interval."),
    "flip_rate_pairs": ("gauge", "The pairs that the flip rate was measured on."),
    "undelivered_webhooks": ("gauge", "Webhook deliveries that are pending or have failed."),
}


class _Scrape(Collector):
    def __init__(self, team_names: dict[str, str]) -> None:
        self._team_names = team_names
        self._samples: dict[str, dict[tuple[str, tuple[tuple[str, str], ...]], float]] = {
            family: defaultdict(float) for family in FAMILIES
        }

    def add(self, family: str, value: float, suffix: str = "", **labels: str) -> None:
        """Values with equal labels add up. `team` is given as an id and shown as a name."""
        if "team" in labels:
            labels["team"] = self._team_names[labels["team"]]
        suffix = "_total" if FAMILIES[family][0] == "counter" else suffix
        self._samples[family][suffix, tuple(labels.items())] += float(value)

    def collect(self) -> Iterable[Metric]:
        for family, (kind, description) in FAMILIES.items():
            metric = Metric(f"bothways_{family}", description, kind)
            for (suffix, labels), value in self._samples[family].items():
                metric.add_sample(metric.name + suffix, dict(labels), value)
            yield metric


def exposition(*, backend: Backend, team_id: str | None) -> bytes:
    """One team's figures, or with None everyone's, in Prometheus's text format."""
    with backend.db.snapshot() as connection:
        teams = usage.teams_by_id(connection, team_id)
        scrape = _Scrape({team.id: team.name for team in teams.values()})
        scrape.add("workers", len(workers.alive(connection)))
        _add_work(scrape, connection, team_id)
        _add_calls(scrape, connection, team_id)
        for team in teams.values():
            scrape.add("month_spend_usd", 0, team=team.id)
            if team.monthly_budget is not None:
                scrape.add("monthly_budget_usd", team.monthly_budget / NANO, team=team.id)
            _add_flip_rates(scrape, connection, team.id)
    scrape.add("redis_up", redis_is_up := backend.dispatcher.is_up())
    if team_id is None and redis_is_up:
        with suppress(RedisError):
            for name, queue in backend.dispatcher.queues.items():
                scrape.add("queued_jobs", queue.count, queue=name)
    registry = CollectorRegistry()
    registry.register(scrape)
    return generate_latest(registry)


def _add_work(scrape: _Scrape, connection: Connection, team_id: str | None) -> None:
    for row in metrics.open_work(connection, team_id):
        where = {"team": row.team_id, "provider": row.provider}
        if row.lane != "single":
            scrape.add("experiments", row.experiments, team=row.team_id, status=row.status)
        if row.status == "paused":
            scrape.add("paused_experiments", row.experiments, cause=row.pause_cause, **where)
        else:
            scrape.add("waiting_calls", row.calls, lane=row.lane, **where)
            scrape.add("held_experiments", row.with_reason, **where)
    for row in metrics.undelivered(connection, team_id):
        scrape.add("undelivered_webhooks", row.deliveries, team=row.team_id, state=row.state)


def _add_calls(scrape: _Scrape, connection: Connection, team_id: str | None) -> None:
    shown: dict[str, set[str]] = defaultdict(set)

    def labels(team: str, model: str) -> dict[str, str]:
        if len(shown[team]) < MODELS_A_TEAM:
            shown[team].add(model)
        return {"team": team, "model": model if model in shown[team] else "other"}

    # Oldest first, so that a new model never takes the place of one that has a counter.
    totals = usage.sums(connection, team_id, "team_id", "model")
    for row in sorted(totals, key=lambda row: row.first_day):
        where = labels(row.team_id, row.model)
        for family in ("calls", "unknown_calls", "unpriced_calls"):
            scrape.add(family, getattr(row, family), **where)
        for column in ledger.TOKEN_COLUMNS:
            scrape.add("tokens", getattr(row, column), kind=column.removesuffix("_tokens"), **where)
        scrape.add("spend_usd", row.cost / NANO, **where)
    for row in usage.sums(connection, team_id, "team_id", days=ledger.month_so_far()):
        scrape.add("month_spend_usd", row.cost / NANO, team=row.team_id)

    bounds = [*(str(float(bound)) for bound in LATENCY_BOUNDS), "+Inf"]
    for row in metrics.latency_buckets(connection, team_id):
        where = labels(row.team_id, row.model)
        for at, bound in enumerate(bounds):
            scrape.add("call_seconds", row.calls * (at >= row.bucket), "_bucket", le=bound, **where)
        scrape.add("call_seconds", row.calls, "_count", **where)
        scrape.add("call_seconds", row.seconds, "_sum", **where)


def _add_flip_rates(scrape: _Scrape, connection: Connection, team_id: str) -> None:
    for kind, read, within in (
        ("experiment", metrics.latest_runs, EXPERIMENTS_WITHIN_SECONDS),
        ("comparison", metrics.pooled_comparisons, COMPARISONS_WITHIN_SECONDS),
    ):
        rows = read(connection, team_id, since=time.time() - within, limit=SERIES_A_TEAM)
        for series, judge, *moments in rows:
            rate = RunMoments.from_values(moments).flip.rate()
            where = {"team": team_id, "series": series or "", "judge": judge, "kind": kind}
            scrape.add("flip_rate_pairs", rate.of, **where)
            if rate.value is not None and rate.low is not None:
                scrape.add("flip_rate", rate.value, **where)
                scrape.add("flip_rate_low", rate.low, **where)
