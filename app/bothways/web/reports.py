"""The API's cached reports, as the figures that templates read."""

import asyncio
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

from bothways.core.figures import Finding, GateStatus, Rate, Reliability
from bothways.core.vocabulary import ACTIVE
from bothways.errors import NotFound
from bothways.schemas.experiments import Experiment
from bothways.services.audits import Reports
from bothways.web.visits import Visit

PATIENCE_SECONDS = 0.08
"""How long a page waits for figures that it can fetch on its next poll."""

Figures = TypeVar("Figures")


@dataclass(frozen=True)
class GateGlance:
    status: GateStatus


@dataclass(frozen=True)
class Glance:
    """The part of an audit that a list shows."""

    finding: Finding
    reliability: Reliability
    win_rate: Rate
    flip_rate: Rate
    unknown_rate: Rate
    gate: GateGlance | None


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def parsed(kind: type[Figures], served: bytes) -> Figures:
    figures: Figures = _adapter(cast(Hashable, kind)).validate_json(served)
    return figures


async def latest(visit: Visit, experiment: Experiment) -> Reports:
    """While a running experiment's reports are computed, asking again gives the ones before."""
    if experiment.status in ACTIVE and (reports := await _if_quick(visit, experiment)):
        return reports
    return await visit.reports.get(team_id=visit.team_id, experiment_id=experiment.id)


async def glance(visit: Visit, experiment: Experiment) -> Glance | None:
    """None while it is being computed."""
    reports = await _if_quick(visit, experiment)
    if reports is None and experiment.status in ACTIVE:
        reports = await _if_quick(visit, experiment, PATIENCE_SECONDS / 4)
    return None if reports is None else parsed(Glance, reports.audit)


async def _if_quick(
    visit: Visit, experiment: Experiment, seconds: float = PATIENCE_SECONDS
) -> Reports | None:
    try:
        async with asyncio.timeout(seconds):
            return await visit.reports.get(team_id=visit.team_id, experiment_id=experiment.id)
    except (TimeoutError, NotFound):
        return None
