"""The closed sets of words that the API, the store and the figures share."""

from typing import Literal

Order = Literal["AB", "BA"]
Winner = Literal["first", "second", "tie", "unknown"]
Side = Literal["A", "B", "tie"]
Label = Literal["A", "B", "tie", "both_bad"]
UnknownReason = Literal[
    "timeout", "provider_error", "refused", "truncated", "unparseable", "too_long", "no_answer"
]
Outcome = Literal[
    "stable_A",
    "stable_B",
    "stable_tie",
    "order_disagreement",
    "unstable",
    "unknown",
    "identical",
    "pending",
]
Status = Literal["queued", "running", "paused", "completed", "cancelled"]
Lane = Literal["adjudication", "calibration", "decisive"]
Role = Literal["viewer", "reviewer", "member", "admin"]

ORDERS: tuple[Order, Order] = ("AB", "BA")
ACTIVE: tuple[Status, ...] = ("queued", "running")
FINISHED: tuple[Status, ...] = ("completed", "cancelled")
