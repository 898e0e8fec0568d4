"""Flip rates over time. A row never mixes two series or two judges."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import dropwhile, islice
from typing import Any

from sqlalchemy import Connection

from bothways.core.history import COLUMNS, RunMoments, flip_rate_moved
from bothways.errors import Invalid
from bothways.schemas.common import MAX_PAGE, Page
from bothways.schemas.history import Bucket, HistoryRow
from bothways.services import audits
from bothways.services.backend import Backend
from bothways.store import history
from bothways.store.history import Selection
from bothways.store.scope import AnyRow

_SECONDS: dict[Bucket, int] = {"minute": 60, "hour": 3600, "day": 86_400}

Line = tuple[str | None, str]
Place = tuple[float, int]


@dataclass(frozen=True, kw_only=True)
class _Point:
    place: Place
    """Its time, and what orders the points of one time."""
    line: Line
    served: frozenset[str]
    moments: RunMoments
    fields: dict[str, Any]


def flip_rate_history(
    *,
    backend: Backend,
    team_id: str,
    series: str | None = None,
    judge: str | None = None,
    start: datetime | None = None,
    end: datetime | None = None,
    bucket: Bucket = "run",
    limit: int = MAX_PAGE,
    cursor: str | None = None,
) -> Page[HistoryRow]:
    """The newest rows, oldest first. The cursor leads further back."""
    since, until, before = _seconds(start), _seconds(end), _place_of(cursor)
    if since is not None and until is not None and since > until:
        raise Invalid('"from" is later than "to". Swap them.')
    audits.summarise_finished(backend=backend, team_id=team_id)
    selection = Selection(team_id, series, judge)
    with backend.db.snapshot() as connection:
        timeline = _Timeline(connection, bucket)
        points = timeline.newest(selection, limit + 1, start=since, end=until, before=before)
        rows = list(_marked(timeline, selection, points[:limit][::-1]))
    next_cursor = "{!r}_{}".format(*points[limit - 1].place) if points[limit:] else None
    return Page(data=rows, next_cursor=next_cursor)


@dataclass(frozen=True)
class _Timeline:
    connection: Connection
    bucket: Bucket

    def newest(
        self,
        selection: Selection,
        limit: int,
        *,
        start: float | None = None,
        end: float | None = None,
        before: Place | None = None,
    ) -> list[_Point]:
        if self.bucket == "run":
            rows = history.newest_runs(
                self.connection, selection, limit=limit, start=start, end=end, before=before
            )
            return [_run_point(row) for row in rows]
        width = _SECONDS[self.bucket]
        if before is not None:
            end = min(before[0] + width, end or float("inf"))
        points = self._buckets(selection, width, start, end)
        return list(islice(dropwhile(lambda p: before and p.place >= before, points), limit))

    def previous(self, selection: Selection, point: _Point) -> _Point | None:
        """Whatever the page and `from`, so that a row's marks are always the same."""
        selection = replace(selection, line=point.line)
        if self.bucket == "run":
            return next(iter(self.newest(selection, 1, before=point.place)), None)
        return next(iter(self.newest(selection, 1, end=point.place[0])), None)

    def _buckets(
        self, selection: Selection, width: int, start: float | None, end: float | None
    ) -> Iterator[_Point]:
        def last(kind: str, until: float | None) -> float | None:
            return history.last_finish(
                self.connection, selection, kind=kind, start=start, end=until
            )

        latest = {kind: found for kind in history.KINDS if (found := last(kind, end))}
        while latest:
            opens = max(latest.values()) // width * width
            closes = min(opens + width, end or float("inf"))
            rows = history.sums(
                self.connection, selection, start=max(opens, start or 0), end=closes
            )
            yield from reversed(_bucket_points(opens, rows))
            latest = {
                kind: found
                for kind, time in latest.items()
                if (found := time if time < opens else last(kind, opens))
            }


def _run_point(row: AnyRow) -> _Point:
    fields = {"experiment": row.id, "name": row.name, "texts_hash": row.texts_hash, "runs": 1}
    return _point((row.finished_at, row.experiment), [row], fields)


def _bucket_points(time: float, rows: Sequence[AnyRow]) -> list[_Point]:
    by_line: dict[tuple[str, str], list[AnyRow]] = defaultdict(list)
    for row in rows:
        by_line[row.series or "", row.fingerprint].append(row)
    blank = dict.fromkeys(("experiment", "name", "texts_hash"))
    return [
        _point((time, index), parts, {**blank, "runs": sum(part.runs for part in parts)})
        for index, parts in enumerate(map(by_line.__getitem__, sorted(by_line)))
    ]


def _point(place: Place, parts: Sequence[AnyRow], fields: dict[str, Any]) -> _Point:
    served = {name for part in parts if part.served_model for name in part.served_model.split(", ")}
    values = [sum(part._mapping[column] for part in parts) for column in COLUMNS]
    return _Point(
        place=place,
        line=(parts[0].series, parts[0].fingerprint),
        served=frozenset(served),
        moments=RunMoments.from_values(values),
        fields={
            **fields,
            "judge_model": parts[0].judge_model,
            "judge_name": max(part.judge_name or "" for part in parts) or None,
            "cases": sum(part.cases for part in parts),
        },
    )


def _marked(
    timeline: _Timeline, selection: Selection, points: Sequence[_Point]
) -> Iterator[HistoryRow]:
    last: dict[Line, _Point] = {}
    for point in points:
        previous = served_before = last.get(point.line) or timeline.previous(selection, point)
        if previous and point.served and not previous.served:
            # A run in which no call was answered must not hide a change of model.
            served_before = timeline.previous(replace(selection, naming_served_model=True), point)
        changed = bool(point.served and served_before and point.served != served_before.served)
        yield _row(point, previous, served_model_changed=changed)
        last[point.line] = point


def _row(point: _Point, previous: _Point | None, *, served_model_changed: bool) -> HistoryRow:
    rates, texts_hash = point.moments.rates(), point.fields["texts_hash"]
    flat = {
        f"{name}{suffix}": value
        for name, rate in vars(rates).items()
        for suffix, value in (("", rate.value), ("_low", rate.low), ("_high", rate.high))
    }
    return HistoryRow(
        time=datetime.fromtimestamp(point.place[0], UTC),
        series=point.line[0],
        judge_fingerprint=point.line[1],
        served_model=", ".join(sorted(point.served)) or None,
        **point.fields,
        **flat,
        complete_pairs=rates.flip_rate.of,
        decisive_pairs=rates.win_rate.of,
        unknown_pairs=int(rates.unknown_rate.count),
        previous_flip_rate=previous.moments.flip.value if previous else None,
        flip_rate_moved=bool(previous and flip_rate_moved(previous.moments, point.moments)),
        served_model_changed=served_model_changed,
        same_cases_as_previous=(
            texts_hash == previous.fields["texts_hash"] if previous and texts_hash else None
        ),
    )


def _seconds(moment: datetime | None) -> float | None:
    return None if moment is None else moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _place_of(cursor: str | None) -> Place | None:
    if cursor is None:
        return None
    if not (found := re.fullmatch(r"([0-9]{1,12}\.[0-9]+)_([0-9]{1,18})", cursor)):
        raise Invalid('"cursor" should be the "next_cursor" of the page before.')
    return float(found[1]), int(found[2])
