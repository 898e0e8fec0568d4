"""The geometry of the pages' charts, in percent of their width."""

from typing import NamedTuple

from bothways.core import marks
from bothways.core.figures import FlipRateReport, Tally
from bothways.core.vocabulary import Order, Outcome, Side, Winner
from bothways.formats.reports.page_words import OUTCOME_COUNTS, OUTCOMES

_ALWAYS_LISTED = ("stable_A", "stable_tie", "order_disagreement", "unknown", "stable_B")
_SHADES = 4


class Segment(NamedTuple):
    outcome: str
    label: str
    pairs: int
    start: float
    width: float


def segments(tally: Tally) -> list[Segment]:
    found, start = [], 0.0
    for outcome, label in OUTCOMES.items():
        pairs = getattr(tally, OUTCOME_COUNTS[outcome])
        width = 100 * pairs / max(1, tally.cases)
        if pairs or outcome in _ALWAYS_LISTED:
            found.append(Segment(outcome, label, pairs, round(start, 3), round(width, 3)))
        start += width
    return found


def across(value: float, low: float = 0, high: float = 1) -> str:
    """A value's place on an axis, as an SVG length."""
    return f"{100 * (value - low) / ((high - low) or 1):.2f}%"


def shade(count: float, most: float) -> int:
    """From 0 for nothing to _SHADES for the largest cell."""
    return 0 if not count else max(1, round(_SHADES * count / most))


def crossed_outcomes(table: dict[str, dict[str, int]]) -> tuple[int, list[str]]:
    """The largest cell of two judges' outcomes, and the outcomes that either judge reached."""
    cells = {(mine, theirs): pairs for mine, row in table.items() for theirs, pairs in row.items()}
    reached = {outcome for outcomes, pairs in cells.items() if pairs for outcome in outcomes}
    return max(cells.values(), default=0), [outcome for outcome in OUTCOMES if outcome in reached]


def side_of(order: Order, winner: Winner) -> Side | None:
    return None if winner == "unknown" else marks.side_at(order, winner)


class Cell(NamedTuple):
    in_ab: str
    in_ba: str
    pairs: int
    outcome: Outcome
    caption: str
    shade: int


def order_grid(flips: FlipRateReport) -> list[list[Cell]]:
    """Rows by AB's verdict and columns by BA's. Unknown and unstable appear only if they occur."""
    grid = flips.grid
    rare = [v for v in ("unstable", "unknown") if any(grid[v][o] + grid[o][v] for o in grid)]
    verdicts = ["first", "second", "tie", *rare]
    most = max(max(row.values()) for row in grid.values())
    return [
        [
            Cell(ab, ba, grid[ab][ba], *_meaning(ab, ba), shade(grid[ab][ba], most))
            for ba in verdicts
        ]
        for ab in verdicts
    ]


def _meaning(in_ab: str, in_ba: str) -> tuple[Outcome, str]:
    if "unknown" in (in_ab, in_ba):
        return "unknown", "unknown"
    if "unstable" in (in_ab, in_ba):
        return "unstable", "unstable"
    mark_of = {str(winner): mark for winner, mark in marks.WINNER_MARKS.items()}
    outcome = marks.outcome_of(mark_of[in_ab] + mark_of[in_ba] + 2 * marks.UNSCHEDULED)
    if outcome != "order_disagreement":
        return outcome, OUTCOMES[outcome]
    return outcome, f"{in_ab} twice" if in_ab == in_ba else "tie and win"
