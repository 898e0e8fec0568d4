"""Whether one rule holds on a fixed set of pairs, and why."""

from collections.abc import Callable
from math import ceil, floor, log10
from typing import NamedTuple

from bothways.core import measures
from bothways.core.checks import check_regressions, has_checks
from bothways.core.figures import GateRow, RuleName, RuleStatus
from bothways.core.gate_rules import ABOUT_EVIDENCE, Rule
from bothways.core.intervals import Level, Moments, corrected
from bothways.core.pair_facts import COMPLETE, DISPUTED, PENDING, UNKNOWN
from bothways.core.scopes import Scope
from bothways.core.wording import counted, percent, percent_beside, stated

MOST_CASES_WORTH_NAMING = 10_000_000


class _Reading(NamedTuple):
    status: RuleStatus
    reason: str
    value: float | None
    low: float | None = None
    high: float | None = None
    growth: float | None = None
    """How many times these cases would settle it."""


def gate_row(rule: Rule, scope: Scope, level: Level) -> GateRow:
    reading = _READERS[rule.name](rule, scope, corrected(level, rule.tests))
    more_cases = _more_cases(reading.growth, scope.cases - scope.pairs_with(PENDING))
    advice = f" About {counted(more_cases, 'more case')} would settle it." if more_cases else ""
    if reading.growth is not None and not more_cases:
        advice = " It is too close to the limit for more cases to settle it."
    return GateRow(
        rule=rule.name,
        slice=rule.slice,
        about="evidence" if rule.name in ABOUT_EVIDENCE else "candidate",
        declared=rule.declared,
        threshold=rule.threshold,
        status=reading.status,
        value=reading.value,
        low=reading.low,
        high=reading.high,
        reason=reading.reason + advice,
        more_cases=more_cases,
    )


def _min_win_rate(rule: Rule, scope: Scope, level: Level) -> _Reading:
    worst, best = scope.moments(measures.worst_win_rate), scope.moments(measures.best_win_rate)
    return _minimum("win rate", rule, scope, level, scope.moments(measures.win_rate), [worst], best)


def _min_score(rule: Rule, scope: Scope, level: Level) -> _Reading:
    worst = [scope.moments(measures.worst_score), scope.moments(measures.worst_score_without_flips)]
    best = scope.moments(measures.best_score)
    return _minimum("score", rule, scope, level, scope.moments(measures.score), worst, best)


def _minimum(
    figure: str,
    rule: Rule,
    scope: Scope,
    level: Level,
    observed: Moments,
    worst: list[Moments],
    best: Moments,
) -> _Reading:
    limit, value = rule.threshold, observed.value
    if value is None:
        return _Reading(
            "undecided", f"No pair counts towards a {figure}: nothing to measure.", None
        )
    lows = [moments.interval(level)[0] for moments in worst]
    low, high = min(lows), best.interval(level)[1]
    at_least, at_most = percent_beside(low, limit), percent_beside(high, limit)
    if low > limit:
        reason = f"The {figure} is at least {at_least}{_unknowns(scope, 'the baseline')}"
        return _Reading("holds", f"{reason}, above {stated(limit)}.", value, low, high)
    if high < limit:
        reason = f"The {figure} is at most {at_most}{_unknowns(scope, 'the candidate')}"
        return _Reading("fails", f"{reason}, below {stated(limit)}.", value, low, high)
    reason = f"The {figure} could be from {at_least} to {at_most}{_unknowns(scope, 'either side')}"
    if lows[0] > limit:
        reason = (
            f"With flipped and unstable pairs left out, the score could be as low as {at_least}"
        )
    reason += f", so it is not shown to be above {stated(limit)}."
    if all((moments.value or 0) > limit for moments in worst):
        growth = max(_growth(m, end, limit) for m, end in zip(worst, lows, strict=True))
    elif best.x / best.d < limit:
        growth = _growth(best, high, limit)
    elif value == limit:
        growth = float("inf")
    else:
        reason += " It turns on the unknown or flipped pairs, so more cases like these won't help."
        return _Reading("undecided", reason, value, low, high)
    return _Reading("undecided", reason, value, low, high, growth)


def _no_regression(rule: Rule, scope: Scope, level: Level) -> _Reading:
    observed = scope.moments(measures.win_rate)
    worst, best = scope.moments(measures.worst_win_rate), scope.moments(measures.best_win_rate)
    if not worst.d:
        reason = "No pair was lost, and none won: only a loss that this judge can't see is missed."
        return _Reading("holds", reason, None)
    (low, worst_high), high = worst.interval(level), best.interval(level)[1]
    figures = (observed.value, low, high)
    if high < 0.5:
        reason = f"The baseline is better: the win rate is at most {percent(high)}"
        return _Reading("fails", f"{reason}{_unknowns(scope, 'the candidate')}.", *figures)
    if worst_high < 0.5:
        reason = f"The baseline would be shown better{_unknowns(scope, 'it')}."
        if 2 * best.x < best.d:
            return _Reading("undecided", reason, *figures, _growth(best, high, 0.5))
        return _Reading("undecided", f"{reason} Mend their cause and run again.", *figures)
    for moments in (observed, worst):
        if 2 * moments.x < moments.d and (reach := moments.all_lost().interval(level)[1]) >= 0.5:
            reason = (
                f"The baseline leads {moments.d - moments.x:,.0f} to {moments.x:,.0f}"
                f"{_unknowns(scope, 'it') if moments is worst else ''}, among too few "
                "independent pairs ever to show a regression."
            )
            return _Reading("undecided", reason, *figures, (reach / 0.5) ** 2)
    reason = f"The baseline is not shown better{_unknowns(scope, 'it')}."
    if low < 0.5:
        reason += f" This many cases could have missed a win rate as low as {percent(low)}."
    else:
        reason += f" The win rate is at least {percent(low)}, so no loss was missed."
    return _Reading("holds", reason, *figures)


def _max_losses(rule: Rule, scope: Scope, _: Level) -> _Reading:
    lost, possible = scope.count(measures.losses), scope.count(measures.possible_losses)
    reason = f"The candidate lost {counted(lost, 'pair')}"
    limit = f"the limit of {rule.threshold:,}"
    if lost > rule.threshold:
        return _Reading("fails", f"{reason}, past {limit}.", lost, lost, possible)
    if possible > lost:
        reason += f" and may have lost {possible - lost:,} more (unknown, flipped or unstable)"
    if possible <= rule.threshold:
        return _Reading("holds", f"{reason}, within {limit}.", lost, lost, possible)
    reason += f", which would pass {limit}. More cases can't settle it; require_review can."
    return _Reading("undecided", reason, lost, lost, possible)


def _max_check_regressions(rule: Rule, scope: Scope, _: Level) -> _Reading:
    # Under `*`, a slice without checks is no gap as long as others have some.
    if not (
        any(scope.scopes.pairs.check_sets) if rule.from_every_slice else scope.count(has_checks)
    ):
        reason = 'No case has a code check: nothing to measure. Give the cases "checks".'
        return _Reading("undecided", reason, None)
    count = scope.count(check_regressions)
    within = count <= rule.threshold
    reason = (
        f"B fails {counted(count, 'check')} that A passes, "
        f"{'within' if within else 'past'} the limit of {rule.threshold:,}."
    )
    return _Reading("holds" if within else "fails", reason, count)


def _max_flip_rate(rule: Rule, scope: Scope, _: Level) -> _Reading:
    advice = "Sharpen the criterion or use a stronger judge; more cases won't lower it."
    return _ceiling("flip rate", scope.moments(measures.flip_rate), rule, scope, advice)


def _max_unknown_rate(rule: Rule, scope: Scope, _: Level) -> _Reading:
    advice = "Mend what unknown_reasons names and run again; more cases won't lower it."
    return _ceiling("unknown rate", scope.moments(measures.unknown_rate), rule, scope, advice)


def _ceiling(figure: str, moments: Moments, rule: Rule, scope: Scope, advice: str) -> _Reading:
    if not scope.pairs_with(*COMPLETE, UNKNOWN, PENDING):
        return _Reading("holds", "No pair needed judging.", None)
    if moments.value is None:
        return _Reading("undecided", f"No pair is complete, so there is no {figure}.", None)
    reason = f"The {figure} is {percent_beside(moments.value, rule.threshold)}"
    if moments.value <= rule.threshold:
        return _Reading("holds", f"{reason}, within {stated(rule.threshold)}.", moments.value)
    reason += f", above {stated(rule.threshold)}. {advice}"
    return _Reading("undecided", reason, moments.value)


def _min_label_agreement(rule: Rule, scope: Scope, _: Level) -> _Reading:
    value = scope.moments(measures.label_agreement).value
    if value is None:
        reason = 'No stable win has a label A or B: nothing to measure. Give some cases a "label".'
        return _Reading("undecided", reason, None)
    reason = f"The judge matches {percent_beside(value, rule.threshold)} of the labels"
    if value >= rule.threshold:
        return _Reading("holds", f"{reason}, at least {stated(rule.threshold)}.", value)
    reason += f", below {stated(rule.threshold)}. Read the cases where they differ."
    return _Reading("undecided", reason, value)


def _require_review(rule: Rule, scope: Scope, _: Level) -> _Reading:
    if waiting := scope.pairs_with(*DISPUTED):
        reason = f"Still to adjudicate: {counted(waiting, 'flipped, unstable or unknown pair')}."
        return _Reading("undecided", reason, waiting)
    return _Reading("holds", "No flipped, unstable or unknown pair awaits review.", 0)


def _unknowns(scope: Scope, side: str) -> str:
    unknown = scope.pairs_with(UNKNOWN)
    return f" with {counted(unknown, 'unknown pair')} counted for {side}" if unknown else ""


def _growth(moments: Moments, end: float, limit: float) -> float:
    """An interval shrinks with the root of the cases, until its end meets the limit."""
    value = moments.x / moments.d
    return ((end - value) / (limit - value)) ** 2


def _more_cases(growth: float | None, cases: int) -> int | None:
    """Rounded up to two digits, since it is a rough figure."""
    if growth is None or (more := max(1, cases * (growth - 1))) > MOST_CASES_WORTH_NAMING:
        return None
    step: int = 10 ** max(0, floor(log10(more)) - 1)
    return ceil(more / step) * step


_READERS: dict[RuleName, Callable[[Rule, Scope, Level], _Reading]] = {
    "min_win_rate": _min_win_rate,
    "min_score": _min_score,
    "no_regression": _no_regression,
    "max_losses": _max_losses,
    "max_check_regressions": _max_check_regressions,
    "max_flip_rate": _max_flip_rate,
    "max_unknown_rate": _max_unknown_rate,
    "min_label_agreement": _min_label_agreement,
    "require_review": _require_review,
}
