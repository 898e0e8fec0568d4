"""An audit's warnings: what to distrust in this result, and what to try."""

from collections.abc import Iterator

import numpy as np

from bothways.core.figures import Audit, AuditWarning, WarningCode
from bothways.core.finding import doubts, leader, system_names
from bothways.core.inputs import Setting
from bothways.core.intervals import PLAIN
from bothways.core.models import same_family, self_judged_side
from bothways.core.pair_facts import IDENTICAL
from bothways.core.rule_judges import NEEDS_REFERENCE
from bothways.core.scopes import Sliced
from bothways.core.wording import counted, listed, percent, span

FEWEST_GROUPS = 10

_Found = Iterator[tuple[WarningCode, str]]
_REMEDIES = {
    "timeout": "Run it again when the provider is less loaded.",
    "provider_error": "Read an unknown case's attempts for the provider's message, and run again.",
    "refused": "Try a judge that will read this material.",
    "truncated": "Raise the judge's max_tokens.",
    "unparseable": "Read a raw reply, and use a judge that supports structured output.",
    "too_long": "Use a judge with a longer context, or shorten those cases.",
    "no_answer": "Both answers were empty there: generate them again.",
}


def warnings_of(audit: Audit, view: Sliced, setting: Setting) -> list[AuditWarning]:
    found = [*_reliability(audit), *_lead(audit, view, setting), *_design(audit, view, setting)]
    return [AuditWarning(code=code, message=message) for code, message in found]


def _reliability(audit: Audit) -> _Found:
    causes = doubts(audit)
    if "high_flip_rate" in causes:
        message = f"The verdict changed with the order in {percent(audit.flip_rate.value)} of pairs"
        first = audit.first_position_rate
        if first.low is not None and first.high is not None and not first.low <= 0.5 <= first.high:
            message += f", and the first place won {percent(first.value)} of decisive judgements"
        advice = "Sharpen the criterion or use a stronger judge; answers that are close also flip."
        yield "high_flip_rate", f"{message}. {advice}"
    if "high_unknown_rate" in causes:
        reason = next(iter(audit.unknown_reasons), "")
        advice = "Judge them again."
        if reason == "refused" and audit.judge.is_rule:
            advice = NEEDS_REFERENCE
        elif reason in _REMEDIES:
            advice = f"The commonest reason is {reason}. {_REMEDIES[reason]}"
        message = f"{audit.unknown_pairs:,} of {counted(audit.unknown_rate.of, 'judged pair')}"
        yield "high_unknown_rate", f"{message} got no verdict, and may be unlike the rest. {advice}"
    if "low_label_agreement" in causes:
        rate = audit.label_agreement
        message = (
            f"Only {rate.count:,} of {counted(rate.of, 'stable win')} match the cases' labels "
            f"({span(rate)}): the judge is consistent there, and often wrong. Read its reasons "
            "on those cases, then change the criterion or the judge."
        )
        yield "low_label_agreement", message


def _lead(audit: Audit, view: Sliced, setting: Setting) -> _Found:
    """Doubts about a winner, which bear on nothing where there is none."""
    if audit.finding not in ("candidate_better", "baseline_better"):
        return
    b_leads = audit.finding == "candidate_better"
    loser, winner = system_names(setting)[:: 1 if b_leads else -1]
    lead = abs(audit.stable_B - audit.stable_A)
    if (flips := audit.order_disagreement + audit.unstable_pairs) > lead:
        message = (
            f"The lead of {counted(lead, 'pair')} would reverse if the {flips:,} flipped or "
            f"unstable pairs went to {loser}. Have people adjudicate them."
        )
        yield "lead_within_flips", message
    if not setting.equalize_length and (doubt := _length_doubt(audit, b_leads=b_leads)):
        advice = (
            "Run again with equalize_length, or read some wins to see if the length earns them."
        )
        yield "length_explains_lead", f"{doubt} {advice}"
    opposite = "baseline_better" if b_leads else "candidate_better"
    if losing := [name for name, scope in view.slices.items() if leader(scope, PLAIN) == opposite]:
        message = (
            f"Overall {winner} wins, but {loser} wins in {listed(losing)}. Read those cases, and "
            "gate the slices that matter with no_regression."
        )
        yield "slice_regression", message


def _length_doubt(audit: Audit, *, b_leads: bool) -> str | None:
    controlled, longer = audit.length.controlled_win_rate, audit.length.longer_wins
    if controlled.low is None or controlled.high is None:
        if longer.low is None or longer.low <= 0.5:
            return None
        return (
            f"The longer answer won {percent(longer.value)} of stable wins, and these cases can't "
            "show whether the lead would remain at equal lengths."
        )
    if controlled.low > 0.5 if b_leads else controlled.high < 0.5:
        return None
    return (
        f"At equal lengths the win rate would be {percent(controlled.value)} "
        f"({percent(controlled.low)} to {percent(controlled.high)}), which shows no such lead."
    )


def _design(audit: Audit, view: Sliced, setting: Setting) -> _Found:
    yield from _kinship(setting)
    blank_a, blank_b = view.pairs.length_a == 0, view.pairs.length_b == 0
    for side, alone in (("baseline", blank_a & ~blank_b), ("candidate", blank_b & ~blank_a)):
        if cases := int(alone.sum()):
            message = (
                f"The {side}'s answer is empty in {counted(cases, 'case')} where the other's is "
                "not. If the harness failed there and not the system, generate them again."
            )
            yield "empty_answers", message
    if setting.earlier_runs:
        message = (
            f"This judge has seen these cases in {counted(setting.earlier_runs, 'earlier run')}. "
            "Running until a result pleases finds false winners: report each run or use new cases."
        )
        yield "earlier_runs", message
    if len(setting.served_models) > 1:
        message = (
            f"Several model versions were served ({listed(sorted(setting.served_models))}), "
            "so the verdicts are not one judge's. Name a dated version and run again."
        )
        yield "served_model_changed", message
    differing = view.pairs.unit[~view.pairs.among(IDENTICAL)]
    groups = int(np.count_nonzero(np.bincount(differing))) or audit.groups
    if 0 < groups < FEWEST_GROUPS:
        message = (
            f"The evidence is only {counted(groups, 'independent question')} (cases of one group "
            "count once, and identical answers not at all), so the intervals are wide. Add "
            "different questions."
        )
        yield "few_groups", message


def _kinship(setting: Setting) -> _Found:
    """A judge that is equally close to both sides favours neither."""
    judge, models = setting.judge_model, (setting.baseline_model, setting.candidate_model)
    advice = "Judges favour text like their own: confirm with a judge from another maker."
    kin = [same_family(judge, model) for model in models]
    if side := self_judged_side(judge, *models):
        yield "self_judging", f"The judge is the {side}'s own model. {advice}"
    elif kin[0] != kin[1]:
        side = "baseline" if kin[0] else "candidate"
        yield "same_family", f"The judge is of the same family as the {side}'s model. {advice}"
