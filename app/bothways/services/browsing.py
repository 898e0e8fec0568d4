"""What the dashboard lists: experiments, and the cases behind a figure."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from bothways.core.calibration import confusion_positions
from bothways.core.figures import Versus
from bothways.core.inputs import Review, Setting
from bothways.core.pairs import Pairs
from bothways.core.selection import ReviewedCount, Selection, reviewed_positions, select
from bothways.errors import NotFound
from bothways.schemas.common import Page
from bothways.schemas.experiments import CaseEvidence, CaseResult, Experiment
from bothways.services.backend import Backend
from bothways.services.experiments import experiment_view
from bothways.services.figures import inputs_of, setting_of
from bothways.services.pair_cache import EXPERIMENTS_KEPT, pairs_of
from bothways.services.results import views
from bothways.services.versus import compare_judges
from bothways.store import browsing, cases, experiments
from bothways.store.scope import AnyRow

MOST_RERUNS = 50


class Found(NamedTuple):
    total: int
    cases: list[tuple[int, CaseResult]]
    """Each with its position."""


class Neighbours(NamedTuple):
    before: int | None
    after: int | None


def standalone_experiments(
    *, backend: Backend, team_id: str, series: str | None, limit: int, cursor: str | None
) -> Page[Experiment]:
    with backend.db.read() as connection:
        rows, next_cursor = browsing.standalone(
            connection, team_id, series=series, limit=limit, cursor=cursor
        )
    return Page(data=[experiment_view(row) for row in rows], next_cursor=next_cursor)


def find_cases(
    *, backend: Backend, experiment: AnyRow, selection: Selection, start: int, limit: int
) -> Found:
    positions = _positions(backend, experiment, selection)
    with backend.db.snapshot() as connection:
        rows = cases.at_positions(connection, experiment.number, positions[start : start + limit])
        found = views(connection, experiment, rows, CaseResult)
    return Found(len(positions), list(zip((row.position for row in rows), found, strict=True)))


def case_at(*, backend: Backend, experiment: AnyRow, position: int) -> CaseEvidence:
    with backend.db.snapshot() as connection:
        if rows := cases.at_positions(connection, experiment.number, [position]):
            return views(connection, experiment, rows, CaseEvidence)[0]
    raise NotFound(f"There is no case {position + 1:,}: the experiment has {experiment.cases:,}.")


def position_of(*, backend: Backend, experiment: AnyRow, case_id: str) -> int:
    with backend.db.read() as connection:
        if row := cases.with_id(connection, experiment.number, case_id):
            return int(row.position)
    raise NotFound(f'This experiment has no case "{case_id}".')


def neighbours(
    *, backend: Backend, experiment: AnyRow, selection: Selection, position: int
) -> Neighbours:
    positions = _positions(backend, experiment, selection)
    before, after = bisect_left(positions, position), bisect_right(positions, position)
    return Neighbours(
        positions[before - 1] if before else None,
        positions[after] if after < len(positions) else None,
    )


def on_same_cases(*, backend: Backend, experiment: AnyRow) -> list[Experiment]:
    """The team's other experiments on these frozen cases, newest first."""
    with backend.db.read() as connection:
        rows, _ = experiments.page(
            connection,
            experiment.team_id,
            kind="experiment",
            limit=MOST_RERUNS,
            cursor=None,
            texts_hash=experiment.texts_hash,
            cases_hash=experiment.cases_hash,
        )
    return [experiment_view(row) for row in rows if row.id != experiment.id]


@lru_cache(maxsize=EXPERIMENTS_KEPT)
def two_judges(backend: Backend, experiment: AnyRow, other: AnyRow) -> Versus:
    """Kept for as long as both rows, which hold the revisions, stay the same."""
    return compare_judges(
        backend=backend, team_id=experiment.team_id, experiment_id=experiment.id, other_id=other.id
    )


def after_review(*, backend: Backend, experiment: AnyRow, count: ReviewedCount) -> list[int]:
    return reviewed_positions(*_with_reviews(backend, experiment), count)


def in_confusion_cell(
    *, backend: Backend, experiment: AnyRow, label: str, winner: str
) -> list[int]:
    return confusion_positions(*_with_reviews(backend, experiment), label=label, winner=winner)


def _with_reviews(backend: Backend, experiment: AnyRow) -> tuple[Pairs, Setting, list[Review]]:
    with backend.db.snapshot() as connection:
        now = experiments.require(connection, experiment.team_id, experiment.id)
        return inputs_of(connection, now)[1:]


def _positions(backend: Backend, experiment: AnyRow, selection: Selection) -> Sequence[int]:
    if selection == Selection():
        return range(experiment.cases)
    pairs = pairs_of(backend=backend, experiment=experiment)
    positions: list[int] = select(pairs, setting_of(experiment), selection).tolist()
    return positions
