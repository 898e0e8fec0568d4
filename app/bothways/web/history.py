"""Flip rate and win rate over time."""

from collections import defaultdict
from typing import NamedTuple

from fastapi import Response

from bothways.api.routing import Cursor
from bothways.core.figures import Estimated
from bothways.schemas.history import Bucket, HistoryRow
from bothways.services import history
from bothways.web.visits import ReadsFigures, page_router

PAGE = 120

router = page_router()


class Line(NamedTuple):
    """One series under one judge, oldest first, with each row's place from 0 to 1."""

    rows: list[HistoryRow]
    places: list[float]


@router.get("/history")
def history_page(
    visit: ReadsFigures,
    series: str = "",
    judge: str = "",
    bucket: Bucket = "run",
    cursor: Cursor = None,
) -> Response:
    found = history.flip_rate_history(
        backend=visit.backend,
        team_id=visit.team_id,
        series=series or None,
        judge=judge or None,
        bucket=bucket,
        limit=PAGE,
        cursor=cursor,
    )
    grouped: dict[tuple[str | None, str], list[HistoryRow]] = defaultdict(list)
    for row in found.data:
        grouped[row.series, row.judge_fingerprint].append(row)
    # Those in a series lead, the latest first.
    ordered = sorted(grouped.values(), key=lambda rows: (bool(rows[0].series), rows[-1].time))
    return visit.page(
        "history.html",
        lines=[Line(rows, _places(rows, bucket)) for rows in reversed(ordered)],
        query={"series": series or None, "judge": judge or None, "bucket": bucket},
        as_rate=_as_rate,
        cursor=cursor,
        next_cursor=found.next_cursor,
    )


def _as_rate(row: HistoryRow, name: str) -> Estimated:
    value, low, high = (getattr(row, f"{name}{end}") for end in ("", "_low", "_high"))
    return Estimated(value=value, low=low, high=high)


def _places(rows: list[HistoryRow], bucket: Bucket) -> list[float]:
    """Runs are evenly spaced, since they come in bursts."""
    steps = range(len(rows)) if bucket == "run" else [row.time.timestamp() for row in rows]
    length = steps[-1] - steps[0]
    return [0.03 + 0.94 * (step - steps[0]) / length if length else 0.5 for step in steps]
