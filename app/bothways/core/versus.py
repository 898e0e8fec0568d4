"""Two judges on the same cases, compared pair by pair."""

from dataclasses import replace

import numpy as np

from bothways.core import measures
from bothways.core.figures import Difference, Rate, Versus, VersusSide
from bothways.core.finding import finding_of, judge_facts, reliability_of
from bothways.core.inputs import Setting
from bothways.core.measures import Measure, Terms, share
from bothways.core.pair_facts import COMPLETE, OUTCOMES, STABLE_A, STABLE_B
from bothways.core.pairs import Pairs
from bothways.core.scopes import Scope, Sliced, whole_of
from bothways.core.stopping import Looks, readable
from bothways.core.wording import counted, percent
from bothways.errors import Invalid

LISTED_POSITIONS = 1000


def versus(pairs: Pairs, other: Pairs, setting: Setting, other_setting: Setting) -> Versus:
    """Cases are matched by position. Each difference is `other`'s figure minus that of `pairs`."""
    if not np.array_equal(np.sort(pairs.position), np.sort(other.position)):
        raise Invalid(
            f"The experiments have different cases ({len(pairs):,} and {len(other):,}). "
            'Submit the second with "cases_from" naming the first.'
        )
    pairs, other = readable(pairs, setting), readable(other, other_setting)
    match = other.rows_at(pairs.position)
    aligned = replace(
        pairs,
        kind=other.kind[match],
        outcome=other.outcome[match],
        marks=other.marks,
        facts=other.facts,
    )
    whole = whole_of(pairs)
    completed = pairs.among(*COMPLETE) & aligned.among(*COMPLETE)
    same = whole.moments_of(share(pairs.outcome == aligned.outcome, completed)).rate()
    opposite = pairs.among(STABLE_A, STABLE_B) & aligned.among(STABLE_A, STABLE_B)
    opposite &= pairs.outcome != aligned.outcome
    width = len(OUTCOMES)
    crossed = whole.crossed(pairs.outcome * width + aligned.outcome, width**2)
    flips, score, labels = (
        _difference(whole, aligned, measure)
        for measure in (measures.flip_rate, measures.score, measures.label_agreement)
    )
    return Versus(
        summary=_summary(same, flips, score, labels),
        cases=len(pairs),
        this=_side(pairs, setting),
        other=_side(other, other_setting),
        flip_rate=flips,
        score=score,
        label_agreement=labels,
        same_outcome=same,
        outcomes={
            ours: {theirs: crossed[row * width + column] for column, theirs in enumerate(OUTCOMES)}
            for row, ours in enumerate(OUTCOMES)
        },
        opposite_winners=int(opposite.sum()),
        opposite_positions=pairs.positions(opposite, LISTED_POSITIONS),
    )


def _side(pairs: Pairs, setting: Setting) -> VersusSide:
    view = Sliced(pairs, setting.slice_names)
    return VersusSide(
        **vars(view.whole.tally),
        experiment=setting.experiment,
        name=setting.name,
        judge=judge_facts(setting),
        finding=finding_of(view.whole, setting, Looks.of(view, setting)),
        reliability=reliability_of(view.whole.tally),
    )


def _difference(whole: Scope, aligned: Pairs, measure: Measure) -> Difference:
    ours, theirs = measure(whole.scopes.pairs), measure(aligned)
    both = ours.d & theirs.d
    this, other = (np.where(both, terms.x, 0.0) for terms in (ours, theirs))
    change = whole.moments_of(Terms(other - this, both, is_mean=True)).rate(floor=-1)
    return Difference(
        value=change.value,
        low=change.low,
        high=change.high,
        of=change.of,
        this=whole.moments_of(Terms(this, both)).value,
        other=whole.moments_of(Terms(other, both)).value,
    )


def _summary(same: Rate, flips: Difference, score: Difference, labels: Difference) -> str:
    if not same.of:
        return "No pair was completed by both judges, so there is nothing to compare."
    figures = (
        (flips, "flips more", "flips less"),
        (score, "scores the candidate higher", "scores the candidate lower"),
        (labels, "matches the labels more often", "matches the labels less often"),
    )
    shown = [
        f"{more if change.low > 0 else less} "
        f"({percent(change.other)} against {percent(change.this)})"
        for change, more, less in figures
        if change.low is not None and change.high is not None and not change.low <= 0 <= change.high
    ]
    opening = (
        f"The two judges reach the same outcome on {percent(same.value)} of "
        f"{counted(same.of, 'pair')}"
    )
    if not shown:
        return f"{opening}, and their figures differ by no more than chance."
    return f"{opening}; the other judge {' and '.join(shown)}."
