"""The flip-rate report: how often the order changes the verdict, and whether that is noise."""

from itertools import pairwise

import numpy as np

from bothways.core import measures
from bothways.core import pair_facts as facts
from bothways.core.figures import FlipRateReport, LengthGapBin, Rate
from bothways.core.finding import judge_facts
from bothways.core.inputs import Setting
from bothways.core.pairs import Ints, Pairs
from bothways.core.scopes import Scopes, Sliced
from bothways.core.stopping import readable
from bothways.core.wording import counted, percent, span

_GAP_STEPS = (0.05, 0.2, 0.5)
_GAP_BOUNDS = (-1.0, *(-step for step in reversed(_GAP_STEPS)), *_GAP_STEPS, 1.0)
_GAP_LABELS = (
    "B much shorter",
    "B shorter",
    "B a little shorter",
    "about equal",
    "B a little longer",
    "B longer",
    "B much longer",
)
_LOWEST_ORDER_EFFECT = -0.5


def flip_report(pairs: Pairs, setting: Setting) -> FlipRateReport:
    pairs = readable(pairs, setting)
    by_length_gap, view = _by_length_gap(pairs), Sliced(pairs, setting.slice_names)
    whole, grid = view.whole, order_grid(pairs)
    flip_rate, first_position = whole.rate(measures.flip_rate), whole.first_position_rate()
    noise = whole.rate(measures.noise_rate)
    effect = whole.moments(measures.order_effect).rate(floor=_LOWEST_ORDER_EFFECT)
    return FlipRateReport(
        summary=_summary(flip_rate, first_position, noise),
        experiment=setting.experiment,
        status=setting.status,
        judge=judge_facts(setting),
        cases=whole.cases,
        complete_pairs=whole.pairs_with(*facts.COMPLETE),
        unknown_pairs=whole.pairs_with(facts.UNKNOWN),
        order_disagreement=whole.pairs_with(facts.FLIPPED),
        unstable_pairs=whole.pairs_with(facts.UNSTABLE),
        flip_rate=flip_rate,
        first_twice=grid["first"]["first"],
        second_twice=grid["second"]["second"],
        tie_vs_win=sum(grid["tie"][place] + grid[place]["tie"] for place in ("first", "second")),
        first_position_rate=first_position,
        unknown_rate=whole.rate(measures.unknown_rate),
        noise_rate=noise if noise.of else None,
        order_effect=effect if effect.of else None,
        grid=grid,
        by_slice={name: scope.rate(measures.flip_rate) for name, scope in view.slices.items()},
        by_length_gap=by_length_gap,
    )


def order_grid(pairs: Pairs) -> dict[str, dict[str, int]]:
    grid = {verdict: dict.fromkeys(facts.ORDER_VERDICTS, 0) for verdict in facts.ORDER_VERDICTS}
    judged = pairs.kind[pairs.among(*facts.COMPLETE, facts.UNKNOWN)]
    rows = np.bincount(judged, minlength=len(pairs.marks)).tolist()
    for marks, count in zip(pairs.marks, rows, strict=True):
        if count:
            grid[facts.order_verdict(marks[0:-2:2])][facts.order_verdict(marks[1:-2:2])] += count
    return grid


def _by_length_gap(pairs: Pairs) -> list[LengthGapBin]:
    if not pairs.has_lengths.any():
        return []
    # One more bin, which is not reported, takes the pairs whose lengths are not known.
    bins = Scopes(pairs, slice(None), gap_bins(pairs), len(_GAP_LABELS) + 1)
    tallies = (bins[index].tally for index in range(len(_GAP_LABELS)))
    return [
        LengthGapBin(
            label=label,
            gap_from=gap_from,
            gap_to=gap_to,
            cases=tally.cases,
            stable_A=tally.stable_A,
            stable_B=tally.stable_B,
            stable_tie=tally.stable_tie,
            order_disagreement=tally.order_disagreement,
            win_rate=tally.win_rate,
            flip_rate=tally.flip_rate,
            unknown_rate=tally.unknown_rate,
        )
        for label, (gap_from, gap_to), tally in zip(
            _GAP_LABELS, pairwise(_GAP_BOUNDS), tallies, strict=True
        )
    ]


def gap_bins(pairs: Pairs) -> Ints:
    a, b = pairs.length_a, pairs.length_b
    steps = np.searchsorted(_GAP_STEPS, np.abs(b - a) / np.maximum(1, np.maximum(a, b)))
    bins = np.where(pairs.has_lengths, len(_GAP_STEPS) + np.sign(b - a) * steps, len(_GAP_LABELS))
    return bins.astype(np.int32)


def _summary(flip_rate: Rate, first_position: Rate, noise: Rate) -> str:
    if not flip_rate.of:
        return "No pair has a verdict in both orders, so there is no flip rate."
    sentence = (
        f"The verdict changed with the order in {percent(flip_rate.value)} of "
        f"{counted(flip_rate.of, 'complete pair')} (interval {span(flip_rate)})"
    )
    if noise.of:
        sentence += f", against {percent(noise.value)} when the same order was asked again"
    if first_position.of:
        sentence += f"; the first place won {percent(first_position.value)} of decisive judgements"
    return f"{sentence}."
