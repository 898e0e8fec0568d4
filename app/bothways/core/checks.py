"""Code checks, kept apart from the judge's figures."""

from collections.abc import Sequence

import numpy as np

from bothways.core.figures import CheckFigures
from bothways.core.inputs import unpack_checks
from bothways.core.pair_facts import STABLE_A, STABLE_B
from bothways.core.pairs import Flags, Ints, Pairs
from bothways.core.scopes import spread

LISTED_POSITIONS = 100
_BOTH_FAIL, _FIXED, _REGRESSED, _BOTH_PASS = range(4)


def check_figures(pairs: Pairs, names: Sequence[str]) -> dict[str, CheckFigures]:
    if not names:
        return {}
    members = [
        [4 * index + 2 * a + b for index, (a, b) in unpack_checks(packed).items()]
        for packed in pairs.check_sets
    ]
    rows, codes = spread(pairs.check_set, members)
    results = np.bincount(codes, minlength=4 * len(names)).reshape(-1, 4).tolist()
    outcome, result = pairs.outcome[rows], codes % 4
    against = (outcome == STABLE_B) & (result == _REGRESSED)
    against |= (outcome == STABLE_A) & (result == _FIXED)
    check, position = codes[against] // 4, pairs.position[rows[against]]
    ends = np.cumsum(np.bincount(check, minlength=len(names)))
    positions = np.split(position[np.lexsort((position, check))], ends[:-1])
    figures = {
        name: CheckFigures(
            cases=sum(counts),
            passes_A=counts[_REGRESSED] + counts[_BOTH_PASS],
            passes_B=counts[_FIXED] + counts[_BOTH_PASS],
            regressions=counts[_REGRESSED],
            fixes=counts[_FIXED],
            winner_failed=len(failed),
            winner_failed_positions=failed[:LISTED_POSITIONS].tolist(),
        )
        for name, counts, failed in zip(names, results, positions, strict=True)
    }
    return dict(sorted(figures.items()))


def has_checks(pairs: Pairs) -> Flags:
    return np.array(list(map(bool, pairs.check_sets)), bool)[pairs.check_set]


def check_regressions(pairs: Pairs) -> Ints:
    """For each row, the checks that A passed and B failed."""
    by_set = [sum(a > b for a, b in unpack_checks(packed).values()) for packed in pairs.check_sets]
    return np.array(by_set, np.int64)[pairs.check_set]
