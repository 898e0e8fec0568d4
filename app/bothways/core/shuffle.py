"""Seeded draws that no library upgrade can change, since stored experiments depend on them."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Purpose = Literal["run", "orders", "noise", "calibration", "decisive", "sides", "second_reviewer"]


def draws(seed: int, purpose: Purpose, keys: ArrayLike) -> NDArray[np.float64]:
    """One number in [0, 1) for each key; draws for different purposes are independent."""
    stream = np.array([seed % 2**64], np.uint64)
    stream = _mix(_mix(stream) + np.uint64(int.from_bytes(purpose.encode()[:8], "big")))
    return (_mix(stream + _mix(np.asarray(keys).astype(np.uint64))) >> np.uint64(11)) / 2.0**53


def run_order(seed: int, units: ArrayLike) -> NDArray[np.intp]:
    """The positions of the cases in the order in which they run. A group stays together."""
    return np.argsort(draws(seed, "run", units), kind="stable")


def _mix(state: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 output function."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))
