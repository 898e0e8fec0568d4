"""How far the judge agrees with people, on labels that were not chosen for being hard."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from bothways.core import measures
from bothways.core.corrected_score import corrected_score
from bothways.core.figures import Agreement, Calibration, Estimated, ReviewerAgreement
from bothways.core.inputs import Review, Setting
from bothways.core.lanes import lane_positions
from bothways.core.measures import Terms, share
from bothways.core.pair_facts import COMPLETE, IDENTICAL, PENDING, STABLE_A, STABLE_B
from bothways.core.pairs import (
    BOTH_BAD,
    NO_LABEL,
    SIDE_A,
    SIDE_B,
    SIDE_TIE,
    SIDES,
    Flags,
    Ints,
    Pairs,
)
from bothways.core.scopes import Scope, Scopes, whole_of
from bothways.core.stopping import readable
from bothways.core.votes import Votes, latest_votes, majority_labels
from bothways.core.wording import counted, percent, span

_POINTS = (0.0, 1.0, 0.5, 0.5)
"""What each label code gives the candidate."""
_WORKED_THROUGH = 0.9
"""The calibration queue has reached a case once this share of those up to it are reviewed."""


def calibrate(pairs: Pairs, setting: Setting, reviews: Sequence[Review] = ()) -> Calibration:
    """`reviews` come oldest first. A sampled case's majority label replaces its own."""
    pairs = readable(pairs, setting)
    whole, every_vote = whole_of(pairs), latest_votes(reviews)
    votes = _sampled_votes(pairs, setting, reviews)
    reviewed, labels = _labels(pairs, votes)
    labelled = labels != NO_LABEL
    people, judge, compared = _sides(pairs, labels)
    (overall,) = _agreements(whole.scopes, people, judge, compared)
    slices = Scopes.of_slices(pairs, len(setting.slice_names))
    by_slice = zip(setting.slice_names, _agreements(slices, people, judge, compared), strict=True)
    corrected, corrected_from = _corrected(whole, votes, labels)
    return Calibration(
        **vars(overall),
        summary=_summary(overall, corrected),
        experiment=setting.experiment,
        own_labels=int((compared & (reviewed == NO_LABEL)).sum()),
        sampled_labels=int((compared & (reviewed != NO_LABEL)).sum()),
        left_out=len(every_vote.keys() - votes.keys()),
        without_verdict=int((labelled & ~compared).sum()),
        both_bad=whole.moments_of(share(labels == BOTH_BAD, labelled)).rate(),
        slices={name: figures for name, figures in sorted(by_slice) if figures.cases},
        between_reviewers=_between_reviewers(whole, votes),
        judge_score=whole.rate(measures.score),
        corrected_score=corrected,
        corrected_from=corrected_from,
        judge_differs_positions=pairs.positions(compared & (people != judge)),
        people_differ_positions=sorted(
            position
            for position, cast in every_vote.items()
            if len({min(label, SIDE_TIE) for label in cast.values()}) > 1
        ),
    )


def confusion_positions(
    pairs: Pairs, setting: Setting, reviews: Sequence[Review], *, label: str, winner: str
) -> list[int]:
    """The cases that `confusion[label][winner]` counts."""
    pairs = readable(pairs, setting)
    _, labels = _labels(pairs, _sampled_votes(pairs, setting, reviews))
    people, judge, compared = _sides(pairs, labels)
    in_cell = (people == SIDES.index(label)) & (judge == SIDES.index(winner))
    return pairs.positions(compared & in_cell)


def _labels(pairs: Pairs, votes: Votes) -> tuple[Ints, Ints]:
    """The reviewers' labels, and the same with the cases' own in the gaps."""
    reviewed = majority_labels(pairs, votes)
    return reviewed, np.where(reviewed == NO_LABEL, pairs.label, reviewed)


def _sides(pairs: Pairs, labels: Ints) -> tuple[Ints, Ints, Flags]:
    """People's side, the judge's, and where both have one."""
    judge = np.select([pairs.among(STABLE_A), pairs.among(STABLE_B)], [SIDE_A, SIDE_B], SIDE_TIE)
    return labels.clip(0, SIDE_TIE), judge, (labels != NO_LABEL) & pairs.among(*COMPLETE)


def _sampled_votes(pairs: Pairs, setting: Setting, reviews: Sequence[Review]) -> Votes:
    """The blind votes on the cases that the calibration queue drew.

    The queue passes over a case that its reviewer has answered in another. That answer counts
    here, or adjudicating first would strip the sample of its hard cases.
    """
    blind = [review for review in reviews if review.lane is not None]
    drawn = {review.position for review in blind if review.lane == "calibration"}
    if blind:
        queue = np.array(lane_positions(pairs, setting, "calibration"), np.int64)
        answered = np.isin(queue, [review.position for review in blind])
        worked = np.cumsum(answered) >= _WORKED_THROUGH * np.arange(1, len(queue) + 1)
        reached = int(np.flatnonzero(worked & np.isin(queue, list(drawn))).max(initial=0))
        # All of the rest or none: a run that ends at an unanswered case would add only disputes.
        if answered[reached:].all():
            reached = len(queue)
        drawn.update(queue[:reached].tolist())
    return latest_votes(review for review in blind if review.position in drawn)


def _agreements(scopes: Scopes, people: Ints, judge: Ints, compared: Flags) -> list[Agreement]:
    no_tie = compared & (people != SIDE_TIE) & (judge != SIDE_TIE)
    with_ties = scopes.moments_of(share(people == judge, compared))
    without_ties = scopes.moments_of(share(people == judge, no_tie))
    crossed = scopes.crossed(np.where(compared, 3 * people + judge, 9), 10)
    tables = [[cells[0:3], cells[3:6], cells[6:9]] for cells in crossed]
    return [
        Agreement(
            cases=round(everything.d),
            confusion={
                side: dict(zip(SIDES, row, strict=True))
                for side, row in zip(SIDES, table, strict=True)
            },
            agreement=everything.rate(),
            agreement_without_ties=decisive.rate(),
            kappa=_kappa(table),
        )
        for table, everything, decisive in zip(tables, with_ties, without_ties, strict=True)
    ]


def _kappa(table: list[list[int]]) -> float | None:
    total = sum(map(sum, table))
    agreed = sum(row[side] for side, row in enumerate(table))
    columns = zip(*table, strict=True)
    by_chance = sum(sum(row) * sum(column) for row, column in zip(table, columns, strict=True))
    return (total * agreed - by_chance) / (total**2 - by_chance) if total**2 > by_chance else None


def _between_reviewers(whole: Scope, votes: Votes) -> ReviewerAgreement:
    """Each case weighs the same, as the share of its couples of reviewers that agree."""
    pairs = whole.scopes.pairs
    table = [[0] * 3 for _ in SIDES]
    # Agreeing and all couples of each row, with ties and without.
    agreeing, couples = np.zeros((2, 2, len(pairs)))
    for row, cast in zip(pairs.rows_at(list(votes)), votes.values(), strict=True):
        for one, another in combinations([min(label, SIDE_TIE) for label in cast.values()], 2):
            # Neither reviewer comes first, so the table is symmetric.
            table[one][another] += 1
            table[another][one] += 1
            variants = slice(1 if SIDE_TIE in (one, another) else 2)
            agreeing[variants, row] += one == another
            couples[variants, row] += 1
    with_ties, without_ties = (
        whole.moments_of(Terms(x / np.maximum(d, 1), d > 0, is_mean=bool((d > 1).any()))).rate()
        for x, d in zip(agreeing, couples, strict=True)
    )
    return ReviewerAgreement(
        reviewers=len({reviewer for cast in votes.values() for reviewer in cast}),
        cases=with_ties.of,
        agreement=with_ties,
        agreement_without_ties=without_ties,
        kappa=_kappa(table),
    )


def _corrected(whole: Scope, votes: Votes, labels: Ints) -> tuple[Estimated, int]:
    """A case whose reviewers differ stays in the sample, at the mean of their votes."""
    pairs = whole.scopes.pairs
    judged, rows = ~pairs.among(PENDING, IDENTICAL), pairs.rows_at(list(votes))
    points = np.array(_POINTS)[labels]
    points[rows] = [sum(_POINTS[v] for v in cast.values()) / len(cast) for cast in votes.values()]
    sampled = np.zeros(len(pairs), bool)
    sampled[rows] = True
    sampled = judged if (sampled | (labels != NO_LABEL))[judged].all() else sampled & judged
    return corrected_score(whole, points, sampled), int(sampled.sum())


def _summary(overall: Agreement, corrected: Estimated) -> str:
    if not overall.cases:
        return "No judged case has a label yet: review the calibration queue, or label the cases."
    rate = overall.agreement
    sentence = (
        f"The judge agrees with the labels on {percent(rate.value)} of "
        f"{counted(overall.cases, 'case')} (interval {span(rate)})"
    )
    if overall.agreement_without_ties.of:
        sentence += (
            f", and on {percent(overall.agreement_without_ties.value)} of those without ties"
        )
    if corrected.value is not None:
        sentence += (
            f"; by the labels the candidate's score is {percent(corrected.value)} "
            f"({percent(corrected.low)} to {percent(corrected.high)})"
        )
    return f"{sentence}."
