"""What the report of one case says."""

from collections.abc import Iterator

from bothways.core import texts
from bothways.core.marks import side_at
from bothways.formats.reports.blocks import Block, Cell, Heading, Items, Line, Tone
from bothways.formats.reports.numbers import dollars
from bothways.schemas.experiments import CaseEvidence, CaseResult, Evidence, Judgement

GLIMPSE_CHARACTERS = 400

_TONES: dict[str, Tone] = {
    "stable_B": "good",
    "stable_A": "bad",
    "order_disagreement": "doubt",
    "unstable": "doubt",
    "unknown": "doubt",
}


def case_report(case: CaseResult) -> Iterator[Block]:
    """With long texts cut, and saying so."""
    rows = [*_texts(case), *((_call(each), _verdict(each)) for each in case.judgements)]
    yield _heading(case)
    yield _items([(tag, _glimpse(text)) for tag, text in rows])


def evidence_report(case: CaseEvidence) -> Iterator[Block]:
    yield _heading(case)
    yield _items(list(_texts(case)))
    for call in case.judgements:
        yield Heading(f"Call {_call(call)}")
        yield _items(list(_evidence(call)))
    yield Line("--json has each call's exact request.", "faint")


def _heading(case: CaseResult | CaseEvidence) -> Heading:
    facts = [f"labelled {case.label}"] if case.label else []
    facts += [f"in {', '.join(case.slices)}"] if case.slices else []
    return Heading(
        ", ".join([f"{case.id}: {case.outcome}", *facts]), _TONES.get(case.outcome, "plain")
    )


def _texts(case: CaseResult | CaseEvidence) -> Iterator[tuple[str, str]]:
    if case.task is None:
        yield "Texts", "erased, or never imported"
    else:
        fields = case.model_dump(include={"task", "a", "b"}, exclude_unset=True)
        yield "Task", texts.task_text(fields["task"])
        if case.reference:
            yield "Reference", case.reference
        for side in "AB":
            yield side, texts.answer_text(fields[side.lower()]) or "(no answer)"
    for name, passed in case.checks.items():
        words = ["passes" if side else "fails" for side in (passed.a, passed.b)]
        yield "Check", f"{name}: A {words[0]}, B {words[1]}"


def _call(call: Judgement) -> str:
    return call.order + (" noise" if call.noise else f" {call.repeat + 1}" if call.repeat else "")


def _verdict(call: Judgement) -> str:
    if call.winner == "unknown":
        verdict = f"unknown ({call.unknown_reason or 'no reason recorded'})"
    elif call.winner == "tie":
        verdict = "tie"
    else:
        verdict = f"{call.winner}, which is {side_at(call.order, call.winner)}"
    return f"{verdict}. {call.reason}" if call.reason else verdict


def _evidence(call: Evidence) -> Iterator[tuple[str, str]]:
    yield "Verdict", _verdict(call)
    if call.served_model:
        tokens = f"{call.tokens.input:,} tokens in and {call.tokens.output:,} out"
        yield "Model", f"{call.served_model}: {tokens}, {dollars(call.cost_usd)}"
    if call.reused_from:
        yield "Reused", f"from {call.reused_from}"
    for attempt in call.attempts:
        ending = ": ".join(filter(None, (attempt.fault, attempt.message))) or "answered"
        yield "Attempt", f"{attempt.seconds:.2f} s, {ending}"
    if call.raw_reply:
        yield "Reply", call.raw_reply


def _glimpse(text: str) -> str:
    rest = len(text) - GLIMPSE_CHARACTERS
    return text if rest <= 0 else f"{text[:GLIMPSE_CHARACTERS]}… ({rest:,} more characters)"


def _items(rows: list[tuple[str, str]]) -> Items:
    """A text's later lines get a mark for a tag, so that none can pose as the report's own."""
    lines: list[tuple[Cell, str]] = []
    for tag, text in rows:
        for number, line in enumerate(text.replace("\r\n", "\n").expandtabs(4).split("\n")):
            lines.append((Line("|" if number else tag, "faint"), line))
    return Items(lines)
