"""What the reports of a ranking, a check-up and an estimate say."""

from collections.abc import Iterator

from bothways.core.figures import RatedSystem
from bothways.core.wording import counted
from bothways.formats.reports.audit import MOST_ROWS, judge_words, rest_of, warnings_of
from bothways.formats.reports.blocks import Block, Cell, Heading, Items, Line, Table, Tone
from bothways.formats.reports.numbers import NOTHING, brief, dollars, interval, side_by_side
from bothways.schemas.estimates import Estimate
from bothways.schemas.probes import JudgeCheckup, ProbeReport
from bothways.schemas.rankings import Ranking

_TONES: dict[str, Tone] = {"clear": "good", "weak": "bad", "inconclusive": "doubt"}


def ranking_report(ranking: Ranking) -> list[Block]:
    is_rule = ranking.judge.provider == "builtin"
    cycles = [
        f"{' beats '.join([*cycle.systems, cycle.systems[0]])}: a cycle, which the intervals "
        f"{'support' if cycle.supported else 'do not support'}."
        for cycle in sorted(ranking.cycles, key=lambda cycle: not cycle.supported)[:MOST_ROWS]
    ]
    return [
        Line(ranking.summary, "strong"),
        Table(
            ["#", "System", "Rating", "Interval", "Won", "Lost", "Tied", "Unknown"],
            [_system(place, system) for place, system in enumerate(ranking.systems, 1)],
        ),
        side_by_side(
            ("Flip rate", ranking.flip_rate, "complete pair"),
            ("Unknown", ranking.unknown_rate, "judged pair"),
        ),
        Items([("Judge", ranking.judge.model + (" (a rule, not a model)" if is_rule else ""))]),
        *warnings_of([warning.message for warning in ranking.warnings] + cycles),
        *rest_of(len(ranking.cycles), "cycle"),
        Heading("Head to head"),
        Table(
            ["System", "Against", "Win rate", "Interval", "Flip rate", "Unknown"],
            [
                [
                    match.candidate,
                    match.baseline,
                    brief(match.win_rate),
                    interval(match.win_rate),
                    brief(match.flip_rate),
                    brief(match.unknown_rate),
                ]
                for match in ranking.head_to_head[:MOST_ROWS]
            ],
        ),
        *rest_of(len(ranking.head_to_head), "meeting"),
    ]


def _system(place: int, system: RatedSystem) -> list[Cell]:
    counts = (system.wins, system.losses, system.ties, system.unknown_pairs)
    is_rated = system.rating is not None
    return [
        str(place) if is_rated else NOTHING,
        system.name,
        Line(f"{system.rating:.0f}" if is_rated else NOTHING, "strong"),
        NOTHING if system.low is None else f"{system.low:.0f} to {system.high:.0f}",
        *(f"{count:,}" for count in counts),
    ]


def probe_report(report: ProbeReport) -> list[Block]:
    blocks = [block for checkup in report.judges for block in _checkup(checkup)]
    if len(report.judges) > 1:
        rows: dict[str, list[Cell]] = {}
        for column, checkup in enumerate(report.judges):
            for weakness in checkup.weaknesses:
                row = rows.setdefault(weakness.title, [NOTHING] * len(report.judges))
                cell = f"{weakness.verdict}, {brief(weakness.rate)}"
                row[column] = Line(cell, _TONES[weakness.verdict])
        judges = [checkup.judge.model or NOTHING for checkup in report.judges]
        blocks.append(Heading("Side by side"))
        blocks.append(Table(["Probe", *judges], [[title, *row] for title, row in rows.items()]))
    return blocks


def _checkup(checkup: JudgeCheckup) -> Iterator[Block]:
    yield Heading(f"{judge_words(checkup.judge)}: {checkup.verdict}", _TONES[checkup.verdict])
    yield Line(checkup.summary, "strong")
    yield Table(
        ["Probe", "Rate", "Interval", "Flip rate", "Unknown"],
        [
            [
                weakness.title,
                Line(brief(weakness.rate), _TONES[weakness.verdict]),
                interval(weakness.rate),
                brief(weakness.flip_rate),
                brief(weakness.unknown_rate),
            ]
            for weakness in checkup.weaknesses
        ],
    )
    yield Items([(Line(w.verdict, _TONES[w.verdict]), w.sentence) for w in checkup.weaknesses])


def estimate_report(estimate: Estimate) -> list[Block]:
    most = "at most " if estimate.calls_are_a_maximum else ""
    tokens, cost = estimate.tokens, "not known: the model has no price"
    if estimate.cost_usd is not None:
        cost = f"about {dollars(estimate.cost_usd)}, at most {dollars(estimate.max_cost_usd)}"
    facts = [
        ("Judge", ", ".join(estimate.judge_models)),
        ("Calls", f"{most}{estimate.calls:,}, for {counted(estimate.pairs_to_judge, 'pair')}"),
        ("Tokens", f"about {tokens.input:,} in and {tokens.output:,} out"),
        ("Cost", cost),
    ]
    facts += [("Note", note) for note in estimate.notes]
    if estimate.refusal:
        facts.append(("Note", f"It would be refused now: {estimate.refusal}"))
    return [Line(estimate.summary, "strong"), Items(facts)]
