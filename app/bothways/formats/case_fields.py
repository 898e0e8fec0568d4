"""The fields of a case's result that follow from its pair's row alone."""

from collections.abc import Mapping, Sequence
from typing import Any

from bothways.core import marks
from bothways.core.inputs import unpack_checks, unpack_slices


def judgement_fields(
    pair_marks: str, reasons: Mapping[int, str | None]
) -> dict[int, dict[str, Any]]:
    """The fields of each Judgement, by slot."""
    return {
        slot: {
            "order": marks.order_of(slot),
            "repeat": marks.repeat_of(slot),
            "noise": slot >= len(pair_marks) - 2,
            "winner": marks.WINNER_OF[mark],
            "reason": reasons.get(slot),
            "unknown_reason": marks.REASON_OF.get(mark),
        }
        for slot, mark in enumerate(pair_marks)
        if mark in marks.WINNER_OF
    }


def without_texts(
    row: Any, slice_names: Sequence[str], check_names: Sequence[str]
) -> dict[str, Any]:
    """`row` has the `label`, `slices` and `checks` of a PairRow."""
    checks = unpack_checks(row.checks).items()
    return {
        **dict.fromkeys(("task", "a", "b")),
        "label": row.label,
        "slices": [slice_names[index] for index in unpack_slices(row.slices)],
        "checks": {check_names[index]: {"a": a, "b": b} for index, (a, b) in checks},
    }
