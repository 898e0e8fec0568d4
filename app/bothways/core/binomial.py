"""The exact (Clopper-Pearson) binomial interval. Importing SciPy would double an audit's time."""

from functools import lru_cache
from math import exp, lgamma, log, log1p, sqrt


def exact_interval(count: int, of: int, tail: float) -> tuple[float, float]:
    """The interval that leaves `tail` of the probability on each side."""
    return _low_end(count, of, tail), 1 - _low_end(of - count, of, tail)


@lru_cache(maxsize=16_384)
def _low_end(count: int, of: int, tail: float) -> float:
    """The p at which `count` or more successes have probability `tail`."""
    if count == 0:
        return 0.0
    if count == of:
        return exp(log(tail) / of)
    log_ways = lgamma(of + 1) - lgamma(count + 1) - lgamma(of - count + 1)
    # Wilson's bound is a close start. The log tail is concave in log p, so Newton can't diverge.
    near = count - 0.5
    log_p = log((near + 2 - 2 * sqrt(near * (of - near) / of + 1)) / (of + 4))
    for _ in range(100):
        p = exp(log_p)
        terms = _tail_over_first_term(count, of, p / (1 - p))
        log_tail = log_ways + count * log_p + (of - count) * log1p(-p) + log(terms)
        step = (log(tail) - log_tail) * terms / count
        log_p += step
        if abs(step) < 1e-7 * (1 - p):
            break
    return exp(log_p)


def _tail_over_first_term(count: int, of: int, odds: float) -> float:
    total = term = 1.0
    for successes in range(count, of):
        term *= odds * (of - successes) / (successes + 1)
        total += term
        if term < 1e-13:
            break
    return total
