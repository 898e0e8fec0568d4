"""How small a difference a number of cases can detect."""

from functools import lru_cache
from math import exp, lgamma, log, log1p, sqrt
from statistics import NormalDist

from bothways.core.intervals import PLAIN

POWER = 0.8
MOST_UNITS_SUMMED = 1000
"""Past this many, the normal curve is as good as the binomial sum."""


@lru_cache(maxsize=256)
def detectable_difference(units: int, *, decisive_share: float = 1.0) -> float | None:
    """How far from ½ a true win rate must lie for the finding to show it four times in five.

    `decisive_share` is the share of units expected to end in a stable win. None means that not
    even a clean sweep would show a winner.
    """
    decisive = round(units * decisive_share)
    if decisive > MOST_UNITS_SUMMED:
        quantile = NormalDist().inv_cdf
        return ((quantile(1 - PLAIN.tail) + quantile(POWER)) * sqrt(decisive) + 1) / (2 * decisive)
    needed, chance = decisive + 1, 0.0
    while (chance := chance + _chance_of(needed - 1, decisive, 0.5)) < PLAIN.tail:
        needed -= 1
    if needed > decisive:
        return None
    low, high = 0.5, 1.0
    while high - low > 1e-5:
        rate = (low + high) / 2
        power = sum(_chance_of(wins, decisive, rate) for wins in range(needed, decisive + 1))
        low, high = (low, rate) if power >= POWER else (rate, high)
    return high - 0.5


def _chance_of(wins: int, of: int, rate: float) -> float:
    ways = lgamma(of + 1) - lgamma(wins + 1) - lgamma(of - wins + 1)
    return exp(ways + wins * log(rate) + (of - wins) * log1p(-rate))
