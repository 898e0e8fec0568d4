"""Each rate's definition: what a pair adds to its numerator x and to its denominator d."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bothways.core.pair_facts import (
    COMPLETE,
    FLIPPED,
    IDENTICAL,
    STABLE_A,
    STABLE_B,
    STABLE_TIE,
    UNKNOWN,
    UNSTABLE,
)
from bothways.core.pairs import SIDE_A, SIDE_B, Flags, Floats, Pairs


class Terms(NamedTuple):
    x: NDArray[Any]
    """0 wherever d is."""
    d: NDArray[Any]
    is_mean: bool = False


Measure = Callable[[Pairs], Terms]
Counted = Callable[[Pairs], NDArray[Any]]


def share(counted: Flags, of: Flags) -> Terms:
    return Terms(counted & of, of)


def win_rate(pairs: Pairs) -> Terms:
    return Terms(pairs.among(STABLE_B), pairs.among(STABLE_A, STABLE_B))


def worst_win_rate(pairs: Pairs) -> Terms:
    """With unknown pairs counted for the baseline."""
    return Terms(pairs.among(STABLE_B), pairs.among(STABLE_A, STABLE_B, UNKNOWN))


def best_win_rate(pairs: Pairs) -> Terms:
    """With unknown pairs counted for the candidate."""
    return Terms(pairs.among(STABLE_B, UNKNOWN), pairs.among(STABLE_A, STABLE_B, UNKNOWN))


def score(pairs: Pairs) -> Terms:
    return Terms(_points(pairs), pairs.among(*COMPLETE, IDENTICAL), is_mean=True)


def worst_score(pairs: Pairs) -> Terms:
    return Terms(_points(pairs), pairs.among(*COMPLETE, IDENTICAL, UNKNOWN), is_mean=True)


def best_score(pairs: Pairs) -> Terms:
    worst = worst_score(pairs)
    return worst._replace(x=worst.x + pairs.among(UNKNOWN))


def worst_score_without_flips(pairs: Pairs) -> Terms:
    kept = pairs.among(STABLE_A, STABLE_B, STABLE_TIE, IDENTICAL, UNKNOWN)
    return Terms(_points(pairs) * kept, kept, is_mean=True)


def flip_rate(pairs: Pairs) -> Terms:
    shares = np.where(pairs.settled, 0, pairs.fact("flip_share"))
    return Terms(shares, pairs.among(*COMPLETE), is_mean=bool(pairs.facts["calls"].max() > 2))


def unknown_rate(pairs: Pairs) -> Terms:
    return Terms(pairs.among(UNKNOWN), pairs.among(*COMPLETE, UNKNOWN))


def first_position_rate(pairs: Pairs) -> Terms:
    calls = pairs.fact("calls")
    return Terms(pairs.fact("first") / calls, pairs.fact("decisive") / calls, is_mean=True)


def label_agreement(pairs: Pairs) -> Terms:
    says_b = pairs.label == SIDE_B
    labelled_win = pairs.among(STABLE_A, STABLE_B) & (says_b | (pairs.label == SIDE_A))
    return share(pairs.among(STABLE_B) == says_b, labelled_win)


def longer_wins(pairs: Pairs) -> Terms:
    differ = pairs.among(STABLE_A, STABLE_B) & unequal_lengths(pairs)
    return share(pairs.among(STABLE_B) == (pairs.length_b > pairs.length_a), differ)


def noise_rate(pairs: Pairs) -> Terms:
    return Terms(pairs.fact("noise_share"), pairs.fact("has_noise"), is_mean=True)


def order_effect(pairs: Pairs) -> Terms:
    return Terms(pairs.fact("order_effect"), pairs.fact("has_noise"), is_mean=True)


def losses(pairs: Pairs) -> Flags:
    return pairs.among(STABLE_A)


def possible_losses(pairs: Pairs) -> Flags:
    leaned_to_a: Flags = pairs.among(FLIPPED, UNSTABLE) & pairs.fact("chose_a")
    return pairs.among(STABLE_A, UNKNOWN) | leaned_to_a


def unequal_lengths(pairs: Pairs) -> Flags:
    unequal: Flags = pairs.length_a != pairs.length_b
    return unequal & pairs.has_lengths


def _points(pairs: Pairs) -> Floats:
    return pairs.among(STABLE_B) + 0.5 * pairs.among(STABLE_TIE, FLIPPED, UNSTABLE, IDENTICAL)
