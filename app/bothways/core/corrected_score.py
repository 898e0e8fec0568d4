"""The score that people would have given, from their labels on a sample: PPI++.

The judge's score on all cases is corrected by its mean error on the sample, and leaned on only
as far as it predicts people there (Angelopoulos, Duchi and Zrnic, 2023).
"""

from math import sqrt

import numpy as np

from bothways.core import measures
from bothways.core.figures import Estimated
from bothways.core.intervals import PLAIN
from bothways.core.measures import Terms
from bothways.core.pair_facts import IDENTICAL, PENDING, UNKNOWN
from bothways.core.pairs import Flags, Floats
from bothways.core.scopes import Scope
from bothways.core.sums import total_of

FEWEST_LABELS = 10


def corrected_score(whole: Scope, points: Floats, sampled: Flags) -> Estimated:
    """`points` are people's (0 for A, 1 for B), on a random sample of the judged pairs."""
    pairs = whole.scopes.pairs
    read, judged = ~pairs.among(PENDING), ~pairs.among(PENDING, IDENTICAL)
    labels, population = int(sampled.sum()), int(judged.sum())
    if not labels or labels < min(FEWEST_LABELS, population):
        return Estimated(
            reason=f"It needs {FEWEST_LABELS} labels from the calibration queue, and has {labels}. "
            "The cases' own labels serve only when every case has one, since the labelled cases "
            "may be unlike the rest."
        )
    predicted = measures.score(pairs).x + 0.5 * pairs.among(UNKNOWN)
    trust = _trust(predicted[sampled], points[sampled])
    errors = np.where(sampled, points - trust * predicted, 0)
    bias = total_of(errors) / labels
    # Each case's part in the estimate. A sampled case's error stands in for the unsampled ones.
    parts = np.where(judged, trust * predicted + bias, 0.5 * read)
    parts += sampled * (errors - bias) * (population / labels)
    moments = whole.moments_of(Terms(parts, read, is_mean=True))
    middle, error = moments.padded()
    # A small sample may have met none of the judge's mistakes: allow for one each way.
    unseen = 2 * (1 - labels / population) * (population / moments.d / labels) ** 2
    margin = PLAIN.width * sqrt(error**2 + unseen)
    low, value, high = np.clip([middle - margin, moments.x / moments.d, middle + margin], 0, 1)
    return Estimated(value=float(value), low=float(low), high=float(high))


def _trust(predicted: Floats, points: Floats) -> float:
    """The weight on the judge that makes the variance least: 0 for one that tells nothing."""
    centred = predicted - total_of(predicted) / len(predicted)
    spread = total_of(centred**2)
    return min(1.0, max(0.0, total_of(centred * points) / spread)) if spread else 0.0
