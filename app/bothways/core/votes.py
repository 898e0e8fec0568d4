"""People's reviews as votes, and the pairs as they stand after them."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from bothways.core.inputs import Review
from bothways.core.pair_facts import IDENTICAL, PENDING, STABLE_A, STABLE_B, STABLE_TIE
from bothways.core.pairs import BOTH_BAD, LABEL_CODES, NO_LABEL, SIDE_TIE, Ints, Pairs

Votes = Mapping[int, Mapping[str, int]]
"""Label codes by position and reviewer."""

_OUTCOME_OF_LABEL = np.array([STABLE_A, STABLE_B, STABLE_TIE, STABLE_TIE], np.int8)


def latest_votes(reviews: Iterable[Review]) -> Votes:
    """Reviews come oldest first; a reviewer's latest answer on a case is their vote."""
    votes: dict[int, dict[str, int]] = {}
    for review in reviews:
        votes.setdefault(review.position, {})[review.reviewer] = LABEL_CODES[review.label]
    return votes


def majority(labels: Collection[int]) -> int:
    """The label of more than half, or NO_LABEL. `both_bad` also counts towards a tie."""
    for ballots in (labels, [min(label, SIDE_TIE) for label in labels]):
        label, count = Counter(ballots).most_common(1)[0]
        if 2 * count > len(labels):
            return label
    return NO_LABEL


def majority_labels(pairs: Pairs, votes: Votes) -> Ints:
    labels = np.full(len(pairs), NO_LABEL, np.int8)
    labels[pairs.rows_at(list(votes))] = [majority(cast.values()) for cast in votes.values()]
    return labels


def adjudicated(pairs: Pairs, labels: Ints) -> Pairs:
    """The pairs with people's labels as the outcomes of those that the judge was asked about."""
    settled = (labels != NO_LABEL) & ~pairs.among(PENDING, IDENTICAL)
    theirs = _OUTCOME_OF_LABEL[labels.clip(0, BOTH_BAD)]
    return replace(pairs, outcome=np.where(settled, theirs, pairs.outcome), settled=settled)
