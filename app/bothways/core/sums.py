"""Grouped sums that are the same to the last bit in whatever order the terms come."""

from math import frexp, ldexp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bothways.core.pairs import Floats, Ints


def sums_by(index: Ints, values: NDArray[Any], size: int) -> Floats:
    """Floats are split onto two grids, each so coarse that adding on it never rounds."""
    if values.dtype.kind != "f":
        return _add(index, values, size)
    total = np.zeros(size)
    for _ in range(2):
        largest = float(np.abs(values).max(initial=0))
        if not largest:
            break
        grid = ldexp(1, max(-1000, frexp(largest * len(values))[1] - 52))
        on_grid = np.rint(values / grid) * grid
        total += _add(index, on_grid, size)
        values = values - on_grid
    return total


def total_of(values: NDArray[Any]) -> float:
    return float(sums_by(np.zeros(len(values), np.intp), values, 1)[0])


def _add(index: Ints, values: NDArray[Any], size: int) -> Floats:
    return np.asarray(np.bincount(index, values, size), np.float64)
