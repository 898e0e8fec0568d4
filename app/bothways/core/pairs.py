"""An experiment's pairs as columns. Strings are kept once each, and rows point at them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bothways.core import marks
from bothways.core.pair_facts import OUTCOMES, PENDING, PairFacts, facts_of
from bothways.core.vocabulary import Label

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

SIDES = ("A", "B", "tie")
SIDE_A, SIDE_B, SIDE_TIE, BOTH_BAD = range(4)
NO_LABEL = -1
LABEL_CODES: dict[Label | None, int] = {
    "A": SIDE_A,
    "B": SIDE_B,
    "tie": SIDE_TIE,
    "both_bad": BOTH_BAD,
    None: NO_LABEL,
}

_CHUNK_ROWS = 4096
_FACTS = np.dtype(list(PairFacts.__annotations__.items()))
_UNJUDGED = marks.uniform(marks.PENDING, repeats=1)


@dataclass(frozen=True, kw_only=True, eq=False)
class Pairs:
    """Rows are in run order."""

    position: Ints
    unit: Ints
    """Groups, numbered from 0 without gaps."""
    kind: Ints
    """An index into `marks` and `facts`."""
    outcome: Ints
    """An index into OUTCOMES."""
    settled: Flags
    """Whether the outcome is people's and not the judge's."""
    length_a: Ints
    length_b: Ints
    label: Ints
    slice_set: Ints
    check_set: Ints
    marks: Sequence[str]
    facts: NDArray[np.void]
    slice_sets: Sequence[str]
    check_sets: Sequence[str]

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[Any]]) -> Self:
        """Read `PairRow`s, or plain tuples in their shape, without holding them all."""
        kinds, slice_sets, check_sets = _numbering(), _numbering(), _numbering()
        kinds[_UNJUDGED]  # Kind 0, which `only_first` gives to the rows that it hides.
        codes: list[Any] = [None, None, kinds, None, None, LABEL_CODES, slice_sets, check_sets]
        parts = [[np.empty(0, np.int32)] for _ in codes]
        stream = iter(rows)
        while chunk := list(islice(stream, _CHUNK_ROWS)):
            for part, code, column in zip(parts, codes, zip(*chunk, strict=True), strict=True):
                numbers = column if code is None else map(code.__getitem__, column)
                part.append(np.fromiter(numbers, np.int32, len(chunk)))
        position, unit, kind, length_a, length_b, label, slice_set, check_set = (
            np.concatenate(parts.pop(0)) for _ in codes
        )
        facts = np.fromiter(map(facts_of, kinds), _FACTS, len(kinds))
        return cls(
            position=position,
            unit=numbered(unit)[1],
            kind=kind,
            outcome=facts["outcome"].astype(np.int8)[kind],
            settled=np.zeros(len(kind), bool),
            length_a=length_a,
            length_b=length_b,
            label=label.astype(np.int8),
            slice_set=slice_set,
            check_set=check_set,
            marks=list(kinds),
            facts=facts,
            slice_sets=list(slice_sets),
            check_sets=list(check_sets),
        )

    def __len__(self) -> int:
        return len(self.position)

    @cached_property
    def groups(self) -> int:
        return int(self.unit.max(initial=-1)) + 1

    @cached_property
    def has_lengths(self) -> Flags:
        return (self.length_a >= 0) & (self.length_b >= 0)

    @cached_property
    def by_position(self) -> Ints:
        """The rows in the order of the file."""
        return np.argsort(self.position)

    def fact(self, name: str) -> NDArray[Any]:
        """One field of `PairFacts`, for each row."""
        return self.facts[name][self.kind]

    def among(self, *outcomes: int) -> Flags:
        wanted = np.zeros(len(OUTCOMES), bool)
        wanted[list(outcomes)] = True
        return wanted[self.outcome]

    def positions(self, chosen: Flags, limit: int | None = None) -> list[int]:
        listed: list[int] = np.sort(self.position[chosen])[:limit].tolist()
        return listed

    def rows_at(self, positions: Sequence[int] | Ints) -> Ints:
        return self.by_position[np.searchsorted(self.position, positions, sorter=self.by_position)]

    def only_first(self, rows: int) -> Self:
        """These pairs with all later rows pending."""
        if rows == len(self):
            return self
        kind, outcome = self.kind.copy(), self.outcome.copy()
        kind[rows:], outcome[rows:] = 0, PENDING
        return replace(self, kind=kind, outcome=outcome)


def numbered(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys and each key's place among them, in half the memory of `np.unique`."""
    order = np.argsort(keys)
    keys = keys[order]
    is_new = np.ones(len(keys), bool)
    is_new[1:] = keys[1:] != keys[:-1]
    places = np.empty(len(keys), np.int32)
    places[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return keys[is_new], places


def _numbering() -> defaultdict[str, int]:
    return defaultdict(count().__next__)
