"""A run's rates as plain sums, which the database adds up over any stretch of time."""

from collections.abc import Sequence
from functools import lru_cache
from math import hypot
from typing import NamedTuple

from bothways.core import measures
from bothways.core.figures import RunRates
from bothways.core.inputs import PairRow, Setting
from bothways.core.intervals import PLAIN, Moments
from bothways.core.pairs import Pairs
from bothways.core.scopes import whole_of
from bothways.core.stopping import readable


class RunMoments(NamedTuple):
    flip: Moments
    win: Moments
    unknown: Moments

    @classmethod
    def from_values(cls, values: Sequence[float | None]) -> "RunMoments":
        """From sums in the order of COLUMNS. SQL's sum of no rows is null."""
        numbers, width = [float(value or 0) for value in values], len(Moments._fields)
        return cls(*(Moments(*numbers[at : at + width]) for at in range(0, len(COLUMNS), width)))

    def values(self) -> tuple[float, ...]:
        """In the order of COLUMNS."""
        return (*self.flip, *self.win, *self.unknown)

    def rates(self) -> RunRates:
        return RunRates(
            flip_rate=self.flip.rate(), win_rate=self.win.rate(), unknown_rate=self.unknown.rate()
        )


COLUMNS = tuple(f"{rate}_{moment}" for rate in RunMoments._fields for moment in Moments._fields)


def run_moments(pairs: Pairs, setting: Setting) -> RunMoments:
    whole = whole_of(readable(pairs, setting))
    return RunMoments(
        *map(whole.moments, (measures.flip_rate, measures.win_rate, measures.unknown_rate))
    )


@lru_cache(maxsize=4096)
def single_moments(marks: str) -> RunMoments:
    """Of one comparison. There are few distinct marks, so this is nearly always a look-up."""
    return run_moments(Pairs.from_rows([PairRow(0, 0, marks)]), Setting())


def flip_rate_moved(previous: RunMoments, current: RunMoments) -> bool:
    """Whether two flip rates differ by more than chance, at the 95% level."""
    if not (previous.flip.d and current.flip.d):
        return False
    (before, before_error), (after, after_error) = previous.flip.padded(), current.flip.padded()
    return abs(after - before) > PLAIN.width * hypot(before_error, after_error)
