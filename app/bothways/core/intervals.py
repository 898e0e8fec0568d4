"""Rates and their intervals, from sums over units that can be added across runs."""

from functools import lru_cache
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

from bothways.core.binomial import exact_interval
from bothways.core.figures import Rate


class Level(NamedTuple):
    tail: float
    """The probability left on each side of an exact interval."""
    width: float
    """Standard errors on each side of a padded interval."""


PLAIN = Level(0.025, 2.1)
AFTER_LOOKS = Level(0.015, 2.3)
"""97%, for the last case of a run that spent the rest of its error on stopping early."""


@lru_cache(maxsize=64)
def corrected(level: Level, tests: int) -> Level:
    """Bonferroni's level for each of several tests."""
    quantile = NormalDist().inv_cdf
    tail = level.tail / tests
    return Level(tail, level.width * (quantile(tail) / quantile(level.tail)))


class Moments(NamedTuple):
    """Sums over the units that have a size; each has a sum x and a size d."""

    units: float = 0
    x: float = 0
    d: float = 0
    xx: float = 0
    xd: float = 0
    dd: float = 0
    means: float = 0
    """Units whose x is a mean and not a count."""

    @property
    def value(self) -> float | None:
        return self.x / self.d if self.d else None

    @property
    def is_binomial(self) -> bool:
        """Whether every unit is one pair that counts or does not."""
        return not self.means and self.dd == self.d

    def interval(self, level: Level = PLAIN, *, floor: float = 0) -> tuple[float, float]:
        """The whole range, from `floor` to 1, where nothing was measured."""
        if not self.d:
            return floor, 1.0
        if self.is_binomial:
            return exact_interval(round(self.x), round(self.d), level.tail)
        middle, error = self.padded(floor=floor)
        return max(floor, middle - level.width * error), min(1.0, middle + level.width * error)

    def padded(self, *, floor: float = 0) -> tuple[float, float]:
        """The ratio and its standard error, with two more units at each end of the range."""
        pad = max(1.0, self.dd / self.d)
        size = self.d + 4 * pad
        middle = (self.x + 2 * pad * (floor + 1)) / size
        squares = max(0.0, self.xx - 2 * middle * self.xd + middle**2 * self.dd)
        squares += 2 * pad**2 * ((floor - middle) ** 2 + (1 - middle) ** 2)
        return middle, sqrt(squares) / size

    def rate(self, *, floor: float = 0) -> Rate:
        if not self.d:
            return Rate(value=None, count=0, of=0, low=None, high=None)
        low, high = self.interval(floor=floor)
        count = round(self.x) if self.x == round(self.x) else self.x
        return Rate(value=self.value, count=count, of=round(self.d), low=float(low), high=high)

    def all_lost(self) -> "Moments":
        """The same units, had every x been 0."""
        return self._replace(x=0, xx=0, xd=0)
