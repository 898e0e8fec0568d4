"""Counts and rates for sets of pairs (the whole, each slice, each bin), all in one pass."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bothways.core import measures
from bothways.core import pair_facts as facts
from bothways.core.figures import Rate, Tally
from bothways.core.inputs import unpack_slices
from bothways.core.intervals import Moments
from bothways.core.measures import Counted, Measure, Terms
from bothways.core.pairs import Floats, Ints, Pairs, numbered
from bothways.core.sums import sums_by


class Scopes:
    """Sets of rows that may overlap. A cell is the rows of one unit within one set."""

    def __init__(self, pairs: Pairs, rows: Ints | slice, scope: Ints, size: int) -> None:
        """Row `rows[i]` belongs to the set `scope[i]`."""
        self.pairs, self.size = pairs, size
        self._rows, self._scope = rows, scope.astype(np.int32, copy=False)
        self._cell: Ints | None = None
        self.cell_scope: Ints = self._scope
        self.cell_unit = pairs.unit[rows]
        if pairs.groups < len(pairs):
            cells, self._cell = numbered(scope.astype(np.int64) * pairs.groups + self.cell_unit)
            self.cell_scope = (cells // pairs.groups).astype(np.int32)
            self.cell_unit = (cells % pairs.groups).astype(np.int32)
        self._moments: dict[Measure, list[Moments]] = {}
        self._counts: dict[Counted, list[int]] = {}

    @classmethod
    def of_slices(cls, pairs: Pairs, size: int) -> Self:
        members = [unpack_slices(packed) for packed in pairs.slice_sets]
        return cls(pairs, *spread(pairs.slice_set, members), size)

    def __getitem__(self, index: int) -> "Scope":
        return Scope(self, index)

    def named(self, names: Sequence[str]) -> dict[str, "Scope"]:
        """Sorted by name, since the numbering of slices follows the order of the file."""
        return {
            name: self[index] for name, index in sorted(zip(names, range(self.size), strict=True))
        }

    def cell_sums(self, values: NDArray[Any]) -> Floats:
        if self._cell is None:
            return values[self._rows].astype(np.float64)
        return sums_by(self._cell, values[self._rows], len(self.cell_scope))

    def moments_of(self, terms: Terms) -> list[Moments]:
        d = self.cell_sums(terms.d)
        sized = np.flatnonzero(d)
        scope, x, d = self.cell_scope[sized], self.cell_sums(terms.x)[sized], d[sized]
        units = np.bincount(scope, minlength=self.size)
        sums = [
            sums_by(scope, a * b, self.size) for a, b in ((x, 1), (d, 1), (x, x), (x, d), (d, d))
        ]
        table = np.column_stack([units, *sums, units * terms.is_mean])
        return [Moments(*row) for row in table.tolist()]

    def moments(self, measure: Measure) -> list[Moments]:
        if measure not in self._moments:
            self._moments[measure] = self.moments_of(measure(self.pairs))
        return self._moments[measure]

    def counts(self, counted: Counted) -> list[int]:
        if counted not in self._counts:
            sums = sums_by(self._scope, counted(self.pairs)[self._rows], self.size)
            self._counts[counted] = sums.astype(np.int64).tolist()
        return self._counts[counted]

    def crossed(self, codes: Ints, width: int) -> list[list[int]]:
        """For each set, how many of its rows have each code below `width`."""
        keys = self._scope.astype(np.int64) * width + codes[self._rows]
        table = np.bincount(keys, minlength=self.size * width).reshape(self.size, width)
        listed: list[list[int]] = table.tolist()
        return listed

    @cached_property
    def outcomes(self) -> list[list[int]]:
        return self.crossed(self.pairs.outcome, len(facts.OUTCOMES))


@dataclass(frozen=True, eq=False)
class Scope:
    """One set of pairs."""

    scopes: Scopes
    index: int

    @property
    def cases(self) -> int:
        return sum(self.scopes.outcomes[self.index])

    def pairs_with(self, *outcomes: int) -> int:
        return sum(self.scopes.outcomes[self.index][outcome] for outcome in outcomes)

    def count(self, counted: Counted) -> int:
        return self.scopes.counts(counted)[self.index]

    def moments(self, measure: Measure) -> Moments:
        return self.scopes.moments(measure)[self.index]

    def moments_of(self, terms: Terms) -> Moments:
        return self.scopes.moments_of(terms)[self.index]

    def crossed(self, codes: Ints, width: int) -> list[int]:
        return self.scopes.crossed(codes, width)[self.index]

    def rate(self, measure: Measure) -> Rate:
        return self.moments(measure).rate()

    def first_position_rate(self) -> Rate:
        """Its interval comes from pairs' shares, but it counts judgements."""
        first, decisive = self.count(_first), self.count(_decisive)
        return replace(
            self.rate(measures.first_position_rate),
            value=first / decisive if decisive else None,
            count=first,
            of=decisive,
        )

    @cached_property
    def tally(self) -> Tally:
        outcomes = self.scopes.outcomes[self.index]
        return Tally(
            cases=self.cases,
            complete_pairs=self.pairs_with(*facts.COMPLETE),
            unknown_pairs=outcomes[facts.UNKNOWN],
            identical_pairs=outcomes[facts.IDENTICAL],
            pending_pairs=outcomes[facts.PENDING],
            stable_A=outcomes[facts.STABLE_A],
            stable_B=outcomes[facts.STABLE_B],
            stable_tie=outcomes[facts.STABLE_TIE],
            order_disagreement=outcomes[facts.FLIPPED],
            unstable_pairs=outcomes[facts.UNSTABLE],
            first_position_wins=self.count(_first),
            decisive_judgements=self.count(_decisive),
            win_rate=self.rate(measures.win_rate),
            score=self.rate(measures.score),
            flip_rate=self.rate(measures.flip_rate),
            unknown_rate=self.rate(measures.unknown_rate),
            first_position_rate=self.first_position_rate(),
            label_agreement=self.rate(measures.label_agreement),
        )


class Sliced:
    """Some pairs as a whole and slice by slice."""

    def __init__(self, pairs: Pairs, slice_names: Sequence[str]) -> None:
        self.pairs = pairs
        self.whole = whole_of(pairs)
        self._slice_names = slice_names

    @cached_property
    def slices(self) -> dict[str, Scope]:
        return Scopes.of_slices(self.pairs, len(self._slice_names)).named(self._slice_names)

    def scope(self, slice_name: str | None) -> Scope:
        return self.whole if slice_name is None else self.slices[slice_name]


def whole_of(pairs: Pairs) -> Scope:
    return Scopes(pairs, slice(None), np.zeros(len(pairs), np.int32), 1)[0]


def spread(set_of_row: Ints, members: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """Each row once for every member of its set, and those members."""
    sizes = np.fromiter(map(len, members), np.int32, len(members))
    flat = np.fromiter(chain.from_iterable(members), np.int32)
    row_sizes = sizes[set_of_row]
    shift = np.cumsum(sizes)[set_of_row] - np.cumsum(row_sizes)
    rows = np.repeat(np.arange(len(set_of_row), dtype=np.int32), row_sizes)
    return rows, flat[np.arange(len(rows)) + shift[rows]]


def _first(pairs: Pairs) -> Ints:
    return pairs.fact("first")


def _decisive(pairs: Pairs) -> Ints:
    return pairs.fact("decisive")
