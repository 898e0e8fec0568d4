"""The cases behind a count, read just as the count reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bothways.core import pair_facts as facts
from bothways.core.flips import gap_bins
from bothways.core.inputs import Review, Setting, unpack_checks, unpack_slices
from bothways.core.pairs import BOTH_BAD, Flags, Ints, Pairs
from bothways.core.stopping import readable
from bothways.core.vocabulary import Outcome
from bothways.core.votes import adjudicated, latest_votes, majority_labels

ReviewedCount = Literal[
    "reviewed_pairs",
    "changed_pairs",
    "both_bad",
    "awaiting_review",
    "stable_A",
    "stable_B",
    "stable_tie",
]
"""Fields of the audit's `reviewed`."""

_CHECK_RESULTS = {
    "passes_A": {(True, False), (True, True)},
    "passes_B": {(False, True), (True, True)},
    "regressions": {(True, False)},
    "fixes": {(False, True)},
}


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Every condition that is set must hold."""

    outcomes: Sequence[Outcome] = ()
    slice_name: str | None = None
    cell: tuple[str, str] | None = None
    """AB's verdict and BA's, as in the flip-rate report's grid."""
    gap_bin: int | None = None
    check: tuple[str, str] | None = None
    """A check's name, and the name of one of its counts in CheckFigures."""
    positions: Sequence[int] | None = None


def select(pairs: Pairs, setting: Setting, selection: Selection) -> Ints:
    """Positions, in the order of the file."""
    pairs = readable(pairs, setting)
    chosen = np.ones(len(pairs), bool)
    if selection.outcomes:
        chosen &= pairs.among(*map(facts.OUTCOMES.index, selection.outcomes))
    if selection.slice_name is not None:
        index = _index(setting.slice_names, selection.slice_name)
        chosen &= _flags([index in unpack_slices(each) for each in pairs.slice_sets])[
            pairs.slice_set
        ]
    if selection.cell is not None:
        chosen &= pairs.among(*facts.COMPLETE, facts.UNKNOWN)
        kinds = np.unique(pairs.kind[chosen]).tolist()
        wanted = [kind for kind in kinds if _cell_of(pairs.marks[kind]) == selection.cell]
        chosen &= np.isin(pairs.kind, wanted)
    if selection.gap_bin is not None:
        chosen &= gap_bins(pairs) == selection.gap_bin
    if selection.check is not None:
        name, count = selection.check
        chosen &= _counted_by_check(pairs, _index(setting.check_names, name), count)
    if selection.positions is not None:
        chosen &= np.isin(pairs.position, selection.positions)
    return np.sort(pairs.position[chosen])


def reviewed_positions(
    pairs: Pairs, setting: Setting, reviews: Sequence[Review], count: ReviewedCount
) -> list[int]:
    raw = readable(pairs, setting)
    labels = majority_labels(raw, latest_votes(reviews))
    after = adjudicated(raw, labels)
    chosen: dict[ReviewedCount, Flags] = {
        "reviewed_pairs": after.settled,
        "changed_pairs": after.outcome != raw.outcome,
        "both_bad": labels == BOTH_BAD,
        "awaiting_review": after.among(*facts.DISPUTED),
        "stable_A": after.among(facts.STABLE_A),
        "stable_B": after.among(facts.STABLE_B),
        "stable_tie": after.among(facts.STABLE_TIE),
    }
    return raw.positions(chosen[count])


def _cell_of(marks: str) -> tuple[str, str]:
    return facts.order_verdict(marks[0:-2:2]), facts.order_verdict(marks[1:-2:2])


def _counted_by_check(pairs: Pairs, index: int, count: str) -> Flags:
    if count == "winner_failed":
        return (pairs.among(facts.STABLE_B) & _counted_by_check(pairs, index, "regressions")) | (
            pairs.among(facts.STABLE_A) & _counted_by_check(pairs, index, "fixes")
        )
    wanted = _CHECK_RESULTS[count]
    by_set = [unpack_checks(packed).get(index) in wanted for packed in pairs.check_sets]
    return _flags(by_set)[pairs.check_set]


def _index(names: Sequence[str], name: str) -> int:
    return names.index(name) if name in names else -1


def _flags(values: list[bool]) -> Flags:
    return np.array(values, bool)
