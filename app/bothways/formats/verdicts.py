"""Recorded verdicts gathered into pairs: exactly one for each case, order and repeat."""

import sys
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from bothways.core import marks
from bothways.core.vocabulary import ORDERS
from bothways.core.wording import quoted
from bothways.errors import Invalid
from bothways.formats.records import RecordedCall, RecordedPair
from bothways.formats.text import too_many_cases
from bothways.schemas.cases import CaseId
from bothways.schemas.common import Limits, explain

_CASE_ID: TypeAdapter[str] = TypeAdapter(CaseId, config=ConfigDict(defer_build=True))


def case_id_of(value: object, *, place: str) -> str:
    try:
        return _CASE_ID.validate_python(value)
    except ValidationError as error:
        raise Invalid(
            f"{place}: a case's id is {quoted(value)}. {explain(error.errors())}"
        ) from None


def recorded_slot(record: dict[str, Any], limits: Limits) -> int:
    order, repeat = record.get("order"), record.get("repeat")
    if order not in ORDERS:
        raise Invalid(f'"order" is {_shown(record, "order")}, and should be "AB" or "BA".')
    if repeat is None:
        repeat = 0
    if type(repeat) is not int or repeat < 0:
        raise Invalid(f'"repeat" is {quoted(repeat)}, and should be a whole number from 0.')
    if repeat >= limits.max_repeats:
        raise Invalid(
            f'"repeat" is {quoted(repeat)}, past the limit of {limits.max_repeats} repeats '
            "(BOTHWAYS_MAX_REPEATS). They count from 0."
        )
    return marks.slot_of(order, repeat)


def recorded_mark(record: dict[str, Any]) -> str:
    winner, reason = record.get("winner"), record.get("unknown_reason")
    if not isinstance(winner, str) or winner not in marks.WINNER_MARKS:
        raise Invalid(
            f'"winner" is {_shown(record, "winner")}, and should be a position: "first", '
            '"second", "tie" or "unknown".'
        )
    if winner == "unknown" and isinstance(reason, str) and reason in marks.REASON_MARKS:
        return marks.REASON_MARKS[reason]
    return marks.WINNER_MARKS[winner]


def _shown(record: dict[str, Any], key: str) -> str:
    return quoted(record[key]) if key in record else "missing"


def _call_name(slot: int) -> str:
    return f"order {marks.order_of(slot)}, repeat {marks.repeat_of(slot)}"


class Verdicts:
    def __init__(self, limits: Limits) -> None:
        self.repeats = 1
        self.places: dict[str, str] = {}
        """Where each case was first met."""
        self._limits = limits
        self._marks: dict[str, str] = {}
        self._calls: dict[str, dict[int, RecordedCall]] = {}

    def add(
        self, case_id: str, slot: int, mark: str, call: RecordedCall | None, *, place: str
    ) -> None:
        held = self._marks.get(case_id, "").ljust(slot + 1, marks.PENDING)
        if held[slot] != marks.PENDING:
            raise Invalid(
                f"{place}: case {quoted(case_id)} has a duplicate record for {_call_name(slot)}. "
                f"Keep one. The case is first met at {self.places[case_id]}."
            )
        self._marks[case_id] = sys.intern(marks.with_mark(held, slot, mark))
        self.places.setdefault(case_id, place)
        if len(self.places) > self._limits.max_cases:
            raise too_many_cases(place, self._limits)
        self.repeats = max(self.repeats, marks.repeat_of(slot) + 1)
        if call:
            self._calls.setdefault(case_id, {})[slot] = call

    def pair(self, case_id: str, *, name: str) -> RecordedPair:
        held = self._marks.get(case_id, "").ljust(2 * self.repeats, marks.PENDING)
        if marks.PENDING in held:
            raise Invalid(
                f"{name}: case {quoted(case_id)} is missing its record for "
                f"{_call_name(held.index(marks.PENDING))}. Each case needs one for both orders "
                'of every repeat; a call that failed has the winner "unknown".'
            )
        pair_marks = sys.intern(held + 2 * marks.UNSCHEDULED)
        return RecordedPair(id=case_id, marks=pair_marks, calls=self._calls.get(case_id, {}))
