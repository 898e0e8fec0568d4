"""Rankings with their leaderboards, and judges' check-ups."""

from typing import Literal, NamedTuple

from fastapi import Response

from bothways.api.routing import Cursor
from bothways.core.figures import Rate
from bothways.core.vocabulary import ACTIVE
from bothways.schemas.rankings import Ranking
from bothways.services import probes, ratings, suites
from bothways.web.forms import budget_in
from bothways.web.visits import ReadsFigures, Submits, Visit, page_router

PAGE = 25
MOST_IN_GRID = 20

Kind = Literal["ranking", "probe"]
Result = Literal["wins", "loses", "unclear"]
Action = Literal["pause", "resume", "cancel", "budget", "delete"]

router = page_router()

_STEERING = {
    "pause": suites.pause,
    "resume": suites.resume,
    "cancel": suites.cancel,
    "delete": suites.delete,
}


class Meeting(NamedTuple):
    """A match as one of its two systems saw it."""

    wins: int
    losses: int
    result: Result
    flip_rate: Rate
    unknown_rate: Rate
    experiment: str


@router.get("/rankings")
def rankings_page(visit: ReadsFigures, cursor: Cursor = None) -> Response:
    return _list_page(visit, "ranking", cursor)


@router.get("/probes")
def probes_page(visit: ReadsFigures, cursor: Cursor = None) -> Response:
    return _list_page(visit, "probe", cursor)


@router.get("/rankings/{ranking_id}")
def leaderboard_page(visit: ReadsFigures, ranking_id: str, whole: bool = False) -> Response:
    ranking = ratings.get_ranking(
        backend=visit.backend, team_id=visit.team_id, ranking_id=ranking_id
    )
    return visit.page(
        "ranking.html",
        suite=ranking,
        meetings=_meetings(ranking),
        in_grid=ranking.systems[: None if whole else MOST_IN_GRID],
        live=ranking.status in ACTIVE,
    )


@router.get("/probes/{probe_id}")
def checkup_page(visit: ReadsFigures, probe_id: str) -> Response:
    report = probes.get_probe(backend=visit.backend, team_id=visit.team_id, probe_id=probe_id)
    return visit.page("probe.html", suite=report, live=report.status in ACTIVE)


@router.post("/rankings/{suite_id}/steer/{action}")
def steer_ranking(visit: Submits, suite_id: str, action: Action) -> Response:
    return _steer(visit, "ranking", suite_id, action)


@router.post("/probes/{suite_id}/steer/{action}")
def steer_probe(visit: Submits, suite_id: str, action: Action) -> Response:
    return _steer(visit, "probe", suite_id, action)


def _list_page(visit: Visit, kind: Kind, cursor: str | None) -> Response:
    found = suites.list_suites(
        backend=visit.backend, team_id=visit.team_id, kind=kind, limit=PAGE, cursor=cursor
    )
    live = any(suite.status in ACTIVE for suite in found.data)
    return visit.page("suites.html", kind=kind, found=found, cursor=cursor, live=live)


def _steer(visit: Visit, kind: Kind, suite_id: str, action: Action) -> Response:
    backend, team_id = visit.backend, visit.team_id
    if action == "budget":
        suites.set_budget(
            backend=backend,
            team_id=team_id,
            kind=kind,
            suite_id=suite_id,
            budget_usd=budget_in(visit),
        )
    else:
        _STEERING[action](backend=backend, team_id=team_id, kind=kind, suite_id=suite_id)
    return visit.redirect(f"/{kind}s" if action == "delete" else f"/{kind}s/{suite_id}")


def _meetings(ranking: Ranking) -> dict[tuple[str, str], Meeting]:
    meetings = {}
    for match in ranking.head_to_head:
        if not match.experiments:  # They were deleted.
            continue
        low, high = match.win_rate.low, match.win_rate.high
        b_leads, a_leads = low is not None and low > 0.5, high is not None and high < 0.5
        shared = match.flip_rate, match.unknown_rate, match.experiments[0]
        for systems, wins, losses, leads, trails in (
            ((match.candidate, match.baseline), match.stable_B, match.stable_A, b_leads, a_leads),
            ((match.baseline, match.candidate), match.stable_A, match.stable_B, a_leads, b_leads),
        ):
            result: Result = "wins" if leads else "loses" if trails else "unclear"
            meetings[systems] = Meeting(wins, losses, result, *shared)
    return meetings
