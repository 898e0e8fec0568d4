"""The gate's verdict, from the rows of its rules."""

from dataclasses import replace

from bothways.core.figures import GateResult, GateRow, GateStatus
from bothways.core.gate_rows import gate_row
from bothways.core.gate_rules import Rule, rules_of
from bothways.core.inputs import Setting
from bothways.core.intervals import AFTER_LOOKS, PLAIN
from bothways.core.pair_facts import PENDING
from bothways.core.scopes import Scope, Sliced
from bothways.core.stopping import Looks
from bothways.core.vocabulary import FINISHED
from bothways.core.wording import counted

NAMED_RULES = 3
_KNOWN_BEFORE_JUDGING = "max_check_regressions"


def decide_gate(
    raw: Sliced, reviewed: Sliced, setting: Setting, looks: Looks | None
) -> GateResult | None:
    if setting.gate is None:
        return None
    rows = []
    for rule in rules_of(setting.gate, setting.slice_names):
        scope = (reviewed if rule.reads_reviews else raw).scope(rule.slice)
        if looks is None or looks.waits_for_review:
            after_review = rule.reads_reviews and reviewed is not raw
            rows.append(_fixed_row(rule, scope, setting, after_review=after_review))
        else:
            rows.append(_sequential_row(rule, scope, looks))
    status, reason = _verdict(rows, setting)
    return GateResult(status=status, reason=reason, rows=rows)


def _fixed_row(rule: Rule, scope: Scope, setting: Setting, *, after_review: bool) -> GateRow:
    row = gate_row(rule, scope, AFTER_LOOKS if setting.stop_early else PLAIN)
    # Its figure differs from the report's headline, which stays the judge's own.
    if after_review and rule.name not in (_KNOWN_BEFORE_JUDGING, "require_review"):
        row = replace(row, reason=f"After review, {row.reason[0].lower()}{row.reason[1:]}")
    pending = scope.pairs_with(PENDING)
    if not pending or rule.name == _KNOWN_BEFORE_JUDGING:
        return row
    return replace(
        row,
        status="fails" if row.status == "fails" else "undecided",
        reason=f"So far, with {counted(pending, 'case')} not judged: {row.reason}",
    )


def _sequential_row(rule: Rule, scope: Scope, looks: Looks) -> GateRow:
    """The status at the last look, beside figures that describe all that was read."""
    row, status = gate_row(rule, scope, AFTER_LOOKS), looks.status(rule)
    is_whole = not scope.pairs_with(PENDING)
    is_counted = rule.name == "max_losses" and status == "fails"
    if status == row.status and (is_whole or is_counted or rule.name == _KNOWN_BEFORE_JUDGING):
        return row
    cases = counted(looks.last_look, "case")
    if status == "undecided":
        reason = f"Not decided within the first {cases} of the run."
    else:
        reason = f"The sequential test showed that it {status} after the first {cases} of the run."
    return replace(row, status=status, reason=reason, more_cases=None)


def _verdict(rows: list[GateRow], setting: Setting) -> tuple[GateStatus, str]:
    if setting.status not in FINISHED:
        return "pending", f"The experiment is {setting.status}."
    if failing := [row for row in rows if row.status == "fails"]:
        return "fail", f"The candidate fails {_named(failing)}."
    if setting.status == "cancelled":
        return "inconclusive", "The experiment was cancelled, so it can't pass."
    if undecided := [row for row in rows if row.status == "undecided"]:
        return "inconclusive", f"The evidence does not settle {_named(undecided)}."
    return "pass", "Every rule holds."


def _named(rows: list[GateRow]) -> str:
    names = [row.rule if row.slice is None else f'{row.rule} in "{row.slice}"' for row in rows]
    rest = len(names) - NAMED_RULES
    return ", ".join(names[:NAMED_RULES]) + (f" and {rest:,} more" if rest > 0 else "")
