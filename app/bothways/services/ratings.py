"""A stored ranking's leaderboard, fitted again only when its verdicts have changed."""

import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from bothways.core.figures import Ratings
from bothways.core.inputs import Setting
from bothways.core.pairs import Pairs
from bothways.core.questions import Questions
from bothways.core.ranking import Meeting, rank
from bothways.core.ranking_cautions import ranking_warnings
from bothways.core.stopping import readable
from bothways.core.vocabulary import ACTIVE
from bothways.core.wording import counted
from bothways.schemas.rankings import Match, Ranking
from bothways.services import plans, suites
from bothways.services.audits import REST_FACTOR
from bothways.services.backend import Backend
from bothways.services.suite_layouts import Layout
from bothways.store import suites as suite_store
from bothways.store.scope import AnyRow

RANKINGS_KEPT = 32


class _Fitted(NamedTuple):
    revisions: tuple[int, int]
    """How many experiments it read, and the sum of their revisions."""
    rests_until: float
    ratings: Ratings


_fitted: OrderedDict[str, _Fitted] = OrderedDict()
_fitted_lock = threading.Lock()


def get_ranking(*, backend: Backend, team_id: str, ranking_id: str) -> Ranking:
    started = time.monotonic()
    with backend.db.snapshot() as connection:
        suite = suite_store.require(connection, team_id, "ranking", ranking_id)
        layout = suites.layout_of(suite)
        view = suites.suite_view(connection, suite, layout)
        ids = [couple.experiment for couple in layout.couples]
        rows = suite_store.experiments_by_id(connection, team_id, ids)
        revisions = len(rows), sum(row.revision for row in rows.values())
        fitted = _fitted.get(ranking_id)
        rests = fitted is not None and view.status in ACTIVE and started < fitted.rests_until
        is_current = fitted is not None and (fitted.revisions == revisions or rests)
        meetings = [] if is_current else _meetings(connection, layout, rows)
    if fitted is None or not is_current:
        ratings, now = rank(meetings, layout.seed), time.monotonic()
        fitted = _Fitted(revisions, now + REST_FACTOR * (now - started), ratings)
        _keep(ranking_id, fitted)
    if gone := len(ids) - len(rows):
        view.reason = f"The ratings lack {counted(gone, 'experiment')} that someone deleted."
    ratings = fitted.ratings
    figures = vars(ratings) | {"head_to_head": list(_matches(ratings, layout, rows))}
    figures["summary"] = suites.so_far(view, ratings.summary)
    return Ranking(
        **dict(view),
        **figures,
        judge=layout.judges[0],
        baseline=layout.baseline,
        warnings=ranking_warnings(ratings, judge=layout.judges[0].model, models=layout.models),
    )


def _keep(ranking_id: str, fitted: _Fitted) -> None:
    with _fitted_lock:
        _fitted[ranking_id] = fitted
        _fitted.move_to_end(ranking_id)
        if len(_fitted) > RANKINGS_KEPT:
            _fitted.popitem(last=False)


def _meetings(connection: Connection, layout: Layout, rows: Mapping[str, AnyRow]) -> list[Meeting]:
    questions, read = Questions(), []
    for couple in layout.couples:
        row = rows.get(couple.experiment)
        found = suite_store.identified_pairs(connection, row) if row else []
        pairs = Pairs.from_rows(pair[1:] for pair in found)
        if row is not None:
            pairs = readable(pairs, Setting(stop_early=plans.stored_plan(row.plan).stop_early))
        read.append((couple, pairs, questions.add((pair[0], pair[2]) for pair in found)))
    return [
        Meeting(couple.baseline, couple.candidate, pairs, questions.resolved(numbers))
        for couple, pairs, numbers in read
    ]


def _matches(ratings: Ratings, layout: Layout, rows: Mapping[str, AnyRow]) -> Iterator[Match]:
    ids: dict[frozenset[str], list[str]] = defaultdict(list)
    for couple in layout.couples:
        if couple.experiment in rows:
            ids[frozenset((couple.baseline, couple.candidate))].append(couple.experiment)
    for met in ratings.head_to_head:
        yield Match(**vars(met), experiments=ids[frozenset((met.baseline, met.candidate))])
