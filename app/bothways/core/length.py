"""Whether the judge's preference is a preference for length."""

from math import sqrt, tanh

import numpy as np

from bothways.core import measures
from bothways.core.figures import Estimated, LengthFigures
from bothways.core.intervals import PLAIN
from bothways.core.pair_facts import IDENTICAL, PENDING, STABLE_A, STABLE_B
from bothways.core.pairs import Flags, Floats, Ints, Pairs
from bothways.core.scopes import Scope
from bothways.core.sums import sums_by, total_of

FEWEST_EACH_WAY = 10
SMALLEST_SHARE_EACH_WAY = 0.05
FEWEST_WINS = 5


def length_figures(whole: Scope, *, equalized: bool) -> LengthFigures:
    return LengthFigures(
        longer_wins=whole.rate(measures.longer_wins),
        controlled_win_rate=controlled_win_rate(whole.scopes.pairs),
        equalized=equalized,
        equalized_pairs=whole.count(_cut) if equalized else 0,
    )


def controlled_win_rate(pairs: Pairs) -> Estimated:
    """The win rate at equal lengths, from a logistic fit of the stable winner on the gap."""
    if not pairs.has_lengths.any():
        return Estimated(reason="The answers' texts are not known.")
    gaps = (pairs.length_b - pairs.length_a).astype(np.float64)
    wins = pairs.among(STABLE_A, STABLE_B) & pairs.has_lengths
    b_won = pairs.among(STABLE_B)[wins]
    if reason := _too_thin(gaps[wins], b_won):
        return Estimated(reason=reason)
    # Fitting on the distinct gaps is quick, and the same in whatever order the rows come.
    distinct, gap_of = np.unique(gaps[wins], return_inverse=True)
    feature = np.tanh(distinct / _deviation(gaps[pairs.has_lengths]))
    for_b, for_a = feature[gap_of[b_won]], feature[gap_of[~b_won]]
    if for_a.max() <= for_b.min() or for_b.max() <= for_a.min():
        return Estimated(reason="The length gap alone separates A's wins from B's.")
    design = np.column_stack([np.ones(len(feature)), feature])
    sizes = np.bincount(gap_of)
    weights = _fit(design, sums_by(gap_of, b_won, len(distinct)), sizes)
    chance = _logistic(design @ weights)
    covariance = np.linalg.pinv(_information(design, chance, sizes))
    margin = _student_95(len(b_won) - 2) * sqrt(covariance[0, 0])
    pulls = (design @ covariance[0])[gap_of] * (b_won - chance[gap_of])
    margin = max(margin, _margin_over_groups(pulls, pairs.unit[wins]))
    low, value, high = (0.5 + tanh((weights[0] + step) / 2) / 2 for step in (-margin, 0, margin))
    return Estimated(value=value, low=low, high=high)


def _too_thin(gaps: Floats, b_won: Flags) -> str | None:
    needed = max(FEWEST_EACH_WAY, SMALLEST_SHARE_EACH_WAY * len(gaps))
    for word, wins in (("longer", int((gaps > 0).sum())), ("shorter", int((gaps < 0).sum()))):
        if wins < needed:
            return (
                f"B is {word} in only {wins:,} of the {len(gaps):,} stable wins, too few to tell "
                "length from quality."
            )
    for side, wins in (("A", int((~b_won).sum())), ("B", int(b_won.sum()))):
        if wins < FEWEST_WINS:
            return f"{side} has only {wins} of the stable wins; a fit needs {FEWEST_WINS} a side."
    return None


def _deviation(gaps: Floats) -> float:
    return sqrt(total_of((gaps - total_of(gaps) / len(gaps)) ** 2) / len(gaps))


def _fit(design: Floats, wins: Floats, sizes: Ints) -> Floats:
    """Newton's method, halving any step that makes the fit worse."""

    def likelihood(weights: Floats) -> float:
        odds = design @ weights
        return float(wins @ odds - sizes @ np.logaddexp(0, odds))

    weights: Floats = np.zeros(2)
    for _ in range(100):
        chance = _logistic(design @ weights)
        slope = design.T @ (wins - sizes * chance)
        step = np.linalg.pinv(_information(design, chance, sizes)) @ slope
        before = likelihood(weights)
        while np.abs(step).max() > 1e-6 and likelihood(weights + step) < before:
            step /= 2
        weights = weights + step
        if np.abs(step).max() <= 1e-6:
            break
    return weights


def _information(design: Floats, chance: Floats, sizes: Ints) -> Floats:
    information: Floats = (design.T * (sizes * chance * (1 - chance))) @ design
    return information


def _margin_over_groups(pulls: Floats, units: Ints) -> float:
    """The cluster-robust margin, from each win's pull on the intercept; 0 without groups."""
    sizes = np.bincount(units)
    groups = int(np.count_nonzero(sizes))
    if groups == len(units):
        return 0.0
    if groups <= 2:
        return np.inf
    squares = total_of(sums_by(units, pulls, len(sizes)) ** 2)
    return PLAIN.width * sqrt(squares * groups / (groups - 2))


def _student_95(freedom: int) -> float:
    """Student's 97.5% point by Fisher's expansion: within 0.001 from the 18 degrees a fit has."""
    return 1.959964 + 2.372272 / freedom + 2.822499 / freedom**2


def _logistic(odds: Floats) -> Floats:
    return 0.5 + np.tanh(odds / 2) / 2


def _cut(pairs: Pairs) -> Flags:
    neither_blank = (pairs.length_a > 0) & (pairs.length_b > 0)
    return measures.unequal_lengths(pairs) & neither_blank & ~pairs.among(PENDING, IDENTICAL)
