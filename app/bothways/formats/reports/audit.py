"""What an audit's report says, and in which order."""

from collections.abc import Iterator

from bothways.core.figures import Audit, FlipRateReport, GateResult, GateRow, JudgeFacts, Tally
from bothways.core.wording import counted
from bothways.formats.reports.blocks import Block, Cell, Heading, Items, Line, Table, Tone
from bothways.formats.reports.numbers import NOTHING, amount, brief, interval, share, side_by_side

MOST_ROWS = 25

_TONES: dict[str, Tone] = {
    "pass": "good",
    "holds": "good",
    "fail": "bad",
    "fails": "bad",
    "inconclusive": "doubt",
    "undecided": "doubt",
    "pending": "doubt",
}


def audit_report(audit: Audit, flips: FlipRateReport | None = None) -> list[Block]:
    return [
        Line(audit.summary, "strong"),
        _three_rates(audit),
        Items(list(_facts(audit, flips))),
        *_gate(audit.gate),
        *warnings_of([warning.message for warning in audit.warnings]),
        *_reviewed(audit),
        *_slices(audit),
        *_checks(audit),
        *_further_figures(audit, flips),
    ]


def judge_words(judge: JudgeFacts) -> str:
    if judge.is_rule:
        return f"{judge.model} (a rule, not a model)"
    return (judge.model or "not named") + (f", on {judge.criterion}" if judge.criterion else "")


def rule_name(row: GateRow) -> str:
    return row.rule if row.slice is None else f'{row.rule} in "{row.slice}"'


def rule_reason(row: GateRow) -> str:
    if row.more_cases is None:
        return row.reason
    return f"{row.reason} About {counted(row.more_cases, 'more case')} would settle it."


def warnings_of(messages: list[str]) -> Iterator[Block]:
    if messages:
        yield Heading("Warnings", "doubt")
        yield Items([(Line("!", "doubt"), message) for message in messages])


def _three_rates(tally: Tally) -> Table:
    return side_by_side(
        ("Win rate", tally.win_rate, "decisive pair"),
        ("Flip rate", tally.flip_rate, "complete pair"),
        ("Unknown", tally.unknown_rate, "judged pair"),
    )


def _facts(audit: Audit, flips: FlipRateReport | None) -> Iterator[tuple[Cell, str]]:
    baseline, candidate = audit.baseline.name or "baseline", audit.candidate.name or "candidate"
    outcomes = [
        f"{audit.stable_B:,} for {candidate} (B)",
        f"{audit.stable_A:,} for {baseline} (A)",
        f"{audit.stable_tie:,} tied",
        f"{audit.order_disagreement:,} flipped",
        f"{audit.unknown_pairs:,} unknown",
    ]
    rare = {
        "unstable": audit.unstable_pairs,
        "identical": audit.identical_pairs,
        "not judged": audit.pending_pairs,
    }
    outcomes += [f"{count:,} {name}" for name, count in rare.items() if count]
    groups = f" in {counted(audit.groups, 'group')}" if audit.groups != audit.cases else ""
    yield "Cases", f"{audit.cases:,}{groups}: {', '.join(outcomes)}"
    repeats = f", {audit.repeats} times in each order" if audit.repeats > 1 else ""
    yield "Judge", f"{judge_words(audit.judge)}{repeats}; reliability {audit.reliability}"
    if flips and flips.order_disagreement:
        kinds = (
            f"{flips.first_twice:,} chose the first answer twice, {flips.second_twice:,} the "
            f"second twice, {flips.tie_vs_win:,} a tie against a win"
        )
        yield "Flips", kinds
    if audit.unknown_reasons:
        reasons = ", ".join(f"{count:,} {name}" for name, count in audit.unknown_reasons.items())
        yield "Unknown", f"judgements by reason: {reasons}"
    if audit.length.equalized:
        yield (
            "Length",
            f"the longer answer was cut in {counted(audit.length.equalized_pairs, 'pair')}",
        )
    if audit.reused_judgements:
        yield "Reused", f"{counted(audit.reused_judgements, 'judgement')} from earlier runs"
    if audit.early_stop:
        yield "Stopping", audit.early_stop.note
    if audit.experiment:
        yield "Id", audit.experiment + (f" ({audit.name})" if audit.name else "")


def _gate(gate: GateResult | None) -> Iterator[Block]:
    if gate is None:
        return
    yield Heading(f"Gate: {gate.status}", _TONES[gate.status])
    # The default limits are in every gated slice, and are news only where they do not hold.
    rows = [row for row in gate.rows if row.declared or row.slice is None or row.status != "holds"]
    rows.sort(key=lambda row: ("fails", "undecided", "holds").index(row.status))
    yield Items(
        [
            (Line(row.status, _TONES[row.status]), f"{rule_name(row)}: {rule_reason(row)}")
            for row in rows[:MOST_ROWS]
        ]
    )
    if gate.status == "pending" or all(row.status == "holds" for row in rows[:1]):
        yield Line(gate.reason)
    yield from rest_of(len(rows), "rule")


def _reviewed(audit: Audit) -> Iterator[Block]:
    if (reviewed := audit.reviewed) is None:
        return
    yield Heading(f"After review: {reviewed.finding.replace('_', ' ')}")
    yield _three_rates(reviewed)
    yield Line(
        f"{counted(reviewed.reviewed_pairs, 'pair')} reviewed, {reviewed.changed_pairs:,} changed, "
        f"{reviewed.both_bad:,} with both answers bad, {reviewed.awaiting_review:,} still waiting."
    )


def _slices(audit: Audit) -> Iterator[Block]:
    if not audit.slices:
        return
    worst_first = sorted(audit.slices.items(), key=lambda each: each[1].stable_B - each[1].stable_A)
    rows: list[list[Cell]] = [
        [
            name,
            f"{tally.cases:,}",
            Line(brief(tally.win_rate), "bad" if tally.stable_A > tally.stable_B else "plain"),
            interval(tally.win_rate),
            brief(tally.flip_rate),
            brief(tally.unknown_rate),
        ]
        for name, tally in worst_first[:MOST_ROWS]
    ]
    yield Heading("Slices, the weakest first")
    yield Table(["Slice", "Cases", "Win rate", "Interval", "Flip rate", "Unknown"], rows)
    yield from rest_of(len(worst_first), "slice")


def _checks(audit: Audit) -> Iterator[Block]:
    if not audit.checks:
        return
    worst_first = sorted(audit.checks.items(), key=lambda each: -each[1].regressions)
    rows: list[list[Cell]] = [
        [
            name,
            f"{check.passes_A:,}/{check.cases:,}",
            f"{check.passes_B:,}/{check.cases:,}",
            Line(f"{check.regressions:,}", "bad" if check.regressions else "plain"),
            f"{check.fixes:,}",
            f"{check.winner_failed:,}",
        ]
        for name, check in worst_first[:MOST_ROWS]
    ]
    yield Heading("Code checks")
    yield Table(["Check", "A passes", "B passes", "Regressions", "Fixes", "Winner failed"], rows)
    yield from rest_of(len(worst_first), "check")


def _further_figures(audit: Audit, flips: FlipRateReport | None) -> Iterator[Block]:
    rates = [
        ("Score, with ties and flips as half", audit.score, "pair"),
        ("First answer chosen", audit.first_position_rate, "choice"),
        ("Agreement with the labels", audit.label_agreement, "win"),
        ("Longer answer won", audit.length.longer_wins, "win"),
        ("Noise, in the same order", flips and flips.noise_rate, "pair"),
        ("Order effect, beyond noise", flips and flips.order_effect, "pair"),
    ]
    rows = [
        [title, share(rate), amount(rate, counts), interval(rate)]
        for title, rate, counts in rates
        if rate and rate.of
    ]
    if (controlled := audit.length.controlled_win_rate).value is not None:
        rows.append(["Win rate at equal length", share(controlled), NOTHING, interval(controlled)])
    if rows:
        yield Heading("Further figures")
        yield Table(["Figure", "Value", "Count", "Interval"], rows)


def rest_of(count: int, noun: str) -> Iterator[Block]:
    if count > MOST_ROWS:
        yield Line(f"And {counted(count - MOST_ROWS, f'more {noun}')}, in the JSON.", "faint")
