"""Which cases each review queue offers, in which order and with which side first."""

from collections.abc import Sequence
from typing import Literal
from zlib import crc32

import numpy as np

from bothways.core.inputs import Setting
from bothways.core.pair_facts import DISPUTED, IDENTICAL, PENDING, STABLE_A, STABLE_B
from bothways.core.pairs import Pairs
from bothways.core.shuffle import draws
from bothways.core.stopping import readable
from bothways.core.vocabulary import Lane

SECOND_REVIEWER_SHARE = 0.25


def lane_positions(pairs: Pairs, setting: Setting, lane: Lane) -> list[int]:
    """Any leading part of a lane is a random sample of it.

    The calibration lane takes every judged pair whatever its outcome, which makes its labels fair.
    """
    pairs = readable(pairs, setting)
    if lane == "calibration":
        offered = ~pairs.among(IDENTICAL, PENDING)
    else:
        offered = pairs.among(*(DISPUTED if lane == "adjudication" else (STABLE_A, STABLE_B)))
    positions = pairs.position[offered]
    # The two other lanes share no case, so they can share their draws.
    order = draws(setting.seed, "calibration" if lane == "calibration" else "decisive", positions)
    listed: list[int] = positions[np.argsort(order)].tolist()
    return listed


def wants_second_reviewer(seed: int, positions: Sequence[int]) -> list[bool]:
    """For each calibration case, whether it goes to two people, to measure their agreement."""
    wanted: list[bool] = (
        draws(seed, "second_reviewer", positions) < SECOND_REVIEWER_SHARE
    ).tolist()
    return wanted


def side_shown_first(seed: int, position: int, reviewer: str) -> Literal["A", "B"]:
    key = np.array([crc32(reviewer.encode()) << 32 | position], np.uint64)
    return "A" if draws(seed, "sides", key)[0] < 0.5 else "B"
