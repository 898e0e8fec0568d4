"""What the pages call things, and how they write numbers."""

from datetime import UTC, datetime

OUTCOMES = {
    "stable_A": "A wins",
    "stable_tie": "Tie",
    "identical": "Identical",
    "order_disagreement": "Flipped",
    "unstable": "Unstable",
    "unknown": "Unknown",
    "pending": "Not judged",
    "stable_B": "B wins",
}
"""In the order of the stacked bar."""

OUTCOME_COUNTS = {
    "stable_A": "stable_A",
    "stable_tie": "stable_tie",
    "identical": "identical_pairs",
    "order_disagreement": "order_disagreement",
    "unstable": "unstable_pairs",
    "unknown": "unknown_pairs",
    "pending": "pending_pairs",
    "stable_B": "stable_B",
}
"""The field of a Tally that counts each outcome."""

FINDINGS = {
    "pending": "No finding yet",
    "no_evidence": "No evidence",
    "candidate_better": "B is preferred",
    "baseline_better": "A is preferred",
    "no_clear_difference": "No clear difference",
}

LABELS = {"A": "A is better", "B": "B is better", "tie": "Equally good", "both_bad": "Both bad"}

CHECK_COUNTS = {
    "passes_A": "A passes",
    "passes_B": "B passes",
    "regressions": "Regressions",
    "fixes": "Fixes",
    "winner_failed": "Winner failed it",
}

REVIEWED_COUNTS = {
    "reviewed_pairs": "that reviewers settled",
    "changed_pairs": "that reviewers changed",
    "both_bad": "where reviewers found both answers bad",
    "awaiting_review": "still in dispute",
    "stable_A": "that A wins after review",
    "stable_B": "that B wins after review",
    "stable_tie": "tied after review",
}


def number(value: float) -> str:
    return f"{value:,.0f}"


def compact(value: int) -> str:
    """Short enough for a headline figure on a phone."""
    for size, letter in ((10**9, "B"), (10**6, "M")):
        if value >= size:
            return f"{value / size:,.1f}{letter}"
    return number(value)


def points(difference: float | None) -> str:
    """A difference between two rates, in percentage points."""
    return "–" if difference is None else f"{100 * difference:+.1f}".replace("-", "−")


def day(time: datetime) -> str:
    return f"{time.astimezone(UTC):%d %b %Y}".lstrip("0")


def moment(time: datetime) -> str:
    return f"{day(time)}, {time.astimezone(UTC):%H:%M} UTC"


def excerpt(text: str, length: int = 140) -> str:
    return text if len(text) <= length else f"{text[:length].rstrip()}…"
