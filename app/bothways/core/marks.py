"""A pair's judgements as one short string, and the outcome that follows from it.

Each call has a slot, `2 * repeat` for AB and one more for BA, and each slot holds one character.
The last two slots are the noise calls. So with one repeat, "fs--" is a stable win for A.
Databases hold these strings: a character never changes its meaning.
"""

from collections import Counter
from functools import lru_cache
from typing import Literal

from bothways.core.vocabulary import ORDERS, Order, Outcome, Side, UnknownReason, Winner

PENDING = "."
UNSCHEDULED = "-"
IDENTICAL = "="

WINNER_MARKS: dict[Winner, str] = {"first": "f", "second": "s", "tie": "t", "unknown": "u"}
REASON_MARKS: dict[UnknownReason, str] = {
    "timeout": "1",
    "provider_error": "2",
    "refused": "3",
    "truncated": "4",
    "unparseable": "5",
    "too_long": "6",
    "no_answer": "7",
}
WINNER_OF: dict[str, Winner] = dict.fromkeys(REASON_MARKS.values(), "unknown")
WINNER_OF.update((mark, winner) for winner, mark in WINNER_MARKS.items())
REASON_OF: dict[str, UnknownReason] = {mark: reason for reason, mark in REASON_MARKS.items()}


def slot_of(order: Order, repeat: int) -> int:
    return 2 * repeat + ORDERS.index(order)


def order_of(slot: int) -> Order:
    return ORDERS[slot % 2]


def repeat_of(slot: int) -> int:
    return slot // 2


def mark_of(winner: Winner, unknown_reason: UnknownReason | None = None) -> str:
    return REASON_MARKS[unknown_reason] if unknown_reason else WINNER_MARKS[winner]


def uniform(mark: str, *, repeats: int, noise: bool = False) -> str:
    """The marks of a pair whose scheduled slots all hold `mark`."""
    return mark * 2 * repeats + (mark if noise else UNSCHEDULED) * 2


def with_mark(marks: str, slot: int, mark: str) -> str:
    return marks[:slot] + mark + marks[slot + 1 :]


def pending_slots(marks: str) -> list[int]:
    return [slot for slot, mark in enumerate(marks) if mark == PENDING]


def side_at(order: Order, winner: Literal["first", "second", "tie"]) -> Side:
    """The answer that the judge chose, given the order it saw."""
    if winner == "tie":
        return "tie"
    return "A" if (order == "AB") == (winner == "first") else "B"


@lru_cache(maxsize=65_536)
def outcome_of(marks: str) -> Outcome:
    scheduled = marks[:-2]
    if IDENTICAL in scheduled:
        return "identical"
    if PENDING in scheduled:
        return "pending"
    in_ab, in_ba = majority(scheduled[0::2]), majority(scheduled[1::2])
    if in_ab == "unknown" or in_ba == "unknown":
        return "unknown"
    if in_ab is None or in_ba is None:
        return "unstable"
    side = side_at("AB", in_ab)
    return _STABLE[side] if side == side_at("BA", in_ba) else "order_disagreement"


_STABLE: dict[Side, Outcome] = {"A": "stable_A", "B": "stable_B", "tie": "stable_tie"}


def majority(order_marks: str) -> Winner | None:
    """An order's verdict, or None where its known repeats have no majority."""
    votes = Counter(WINNER_OF[mark] for mark in order_marks)
    winner, count = votes.most_common(1)[0]
    if 2 * count > len(order_marks):
        return winner
    return "unknown" if votes["unknown"] else None
