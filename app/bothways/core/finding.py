"""What the judge prefers, how far to trust it, and the sentence that says both."""

from bothways.core import measures
from bothways.core.figures import Finding, GateResult, JudgeFacts, Reliability, Tally, WarningCode
from bothways.core.gate_rules import MAX_FLIP_RATE, MAX_UNKNOWN_RATE, MIN_LABEL_AGREEMENT
from bothways.core.inputs import Setting
from bothways.core.intervals import AFTER_LOOKS, PLAIN, Level
from bothways.core.models import is_rule
from bothways.core.pair_facts import COMPLETE, UNKNOWN
from bothways.core.scopes import Scope
from bothways.core.stopping import Looks
from bothways.core.wording import counted, percent, span

_GATE_WORDS = {"pass": "passes", "fail": "fails", "inconclusive": "is inconclusive"}


def judge_facts(setting: Setting) -> JudgeFacts:
    return JudgeFacts(
        model=setting.judge_model,
        fingerprint=setting.judge_fingerprint,
        criterion=setting.criterion,
        is_rule=is_rule(setting.judge_model),
    )


def finding_of(whole: Scope, setting: Setting, looks: Looks | None) -> Finding:
    if setting.status != "completed":
        return "pending"
    if whole.pairs_with(UNKNOWN) and not whole.pairs_with(*COMPLETE):
        return "no_evidence"
    if looks is None:
        return leader(whole, PLAIN)
    if shown := looks.finding():
        return shown
    return leader(whole, AFTER_LOOKS) if looks.cases_read == whole.cases else "no_clear_difference"


def leader(scope: Scope, level: Level) -> Finding:
    """The side that wins even with every unknown pair counted against it."""
    if scope.moments(measures.worst_win_rate).interval(level)[0] > 0.5:
        return "candidate_better"
    if scope.moments(measures.best_win_rate).interval(level)[1] < 0.5:
        return "baseline_better"
    return "no_clear_difference"


def doubts(tally: Tally) -> list[WarningCode]:
    """The causes of low reliability."""
    best_agreement = tally.label_agreement.high
    causes: dict[WarningCode, bool] = {
        "high_flip_rate": (tally.flip_rate.value or 0) > MAX_FLIP_RATE,
        "high_unknown_rate": (tally.unknown_rate.value or 0) > MAX_UNKNOWN_RATE,
        "low_label_agreement": best_agreement is not None and best_agreement < MIN_LABEL_AGREEMENT,
    }
    return [code for code, applies in causes.items() if applies]


def reliability_of(tally: Tally) -> Reliability:
    return "low" if doubts(tally) else "ok"


def system_names(setting: Setting) -> tuple[str, str]:
    baseline, candidate = setting.baseline_name, setting.candidate_name
    if baseline == candidate:
        baseline = candidate = None
    return baseline or "the baseline", candidate or "the candidate"


def summary_of(tally: Tally, finding: Finding, gate: GateResult | None, setting: Setting) -> str:
    sentence = _result(tally, finding, setting)
    if doubts(tally) and finding not in ("pending", "no_evidence"):
        sentence += ", so reliability is low"
    if setting.stop_early and tally.pending_pairs and finding != "pending":
        judged = tally.cases - tally.pending_pairs
        sentence += f"; it stopped early, at {judged:,} of {counted(tally.cases, 'case')}"
    if gate and gate.status in _GATE_WORDS:
        sentence += f"; the gate {_GATE_WORDS[gate.status]}"
        if gate.status == "pass" and all(row.about == "evidence" for row in gate.rows):
            sentence += ", but has no rule about the candidate"
    return f"{sentence}."


def _result(tally: Tally, finding: Finding, setting: Setting) -> str:
    if finding == "pending":
        judged = f"{tally.cases - tally.pending_pairs:,} of {counted(tally.cases, 'case')} judged"
        if setting.status == "cancelled":
            return f"There is no finding: the experiment was cancelled with {judged}"
        return f"There is no finding yet: the experiment is {setting.status}, with {judged}"
    if finding == "no_evidence":
        unknown = counted(tally.unknown_pairs, "unknown pair")
        return f"There is no evidence either way: {unknown}, and none with a verdict in both orders"
    baseline, candidate = system_names(setting)
    if not tally.complete_pairs:
        identical = counted(tally.identical_pairs, "identical pair")
        return f"There is no difference between {baseline} and {candidate} to judge: {identical}"
    judge = f"The rule {setting.judge_model}" if is_rule(setting.judge_model) else "The judge"
    opening = {
        "candidate_better": f"{judge} prefers {candidate} to {baseline}",
        "baseline_better": f"{judge} prefers {baseline} to {candidate}",
    }.get(finding, f"{judge} finds no clear difference between {baseline} and {candidate}")
    wins = "neither won a pair in both orders"
    if (rate := tally.win_rate).of:
        wins = (
            f"{candidate} won {rate.count:,} of {counted(rate.of, 'decisive pair')} "
            f"({percent(rate.value)}, interval {span(rate)})"
        )
    flips, unknowns = percent(tally.flip_rate.value), percent(tally.unknown_rate.value)
    if "low_label_agreement" in doubts(tally):
        agreement = f"only {percent(tally.label_agreement.value)} agreement with the labels"
        return f"{opening}: {wins}, with {flips} flips, {unknowns} unknown and {agreement}"
    return f"{opening}: {wins}, with {flips} flips and {unknowns} unknown"
