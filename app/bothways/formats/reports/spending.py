"""What the report of a team's usage says."""

from collections.abc import Iterator, Sequence

from bothways.core.wording import counted
from bothways.formats.reports.blocks import Block, Line, Table
from bothways.formats.reports.numbers import dollars
from bothways.schemas.teams import Spend, Usage

MOST_EXPERIMENTS = 10


def usage_report(usage: Usage) -> Iterator[Block]:
    sentence = (
        f"{dollars(usage.cost_usd)} for {counted(usage.calls, 'call')}, "
        f"from {usage.first_day} to {usage.last_day}."
    )
    if usage.unpriced_calls:
        sentence += f" That leaves out {counted(usage.unpriced_calls, 'call')} with no known price."
    if usage.monthly_budget_usd is not None:
        spent, budget = dollars(usage.spent_this_month_usd), dollars(usage.monthly_budget_usd)
        sentence += f" This month has used {spent} of its budget of {budget}."
    yield Line(sentence, "strong")
    if usage.team_id is None:
        yield from _table("Team", [(each.name, each) for each in usage.by_team])
    yield from _table("Model", [(each.model, each) for each in usage.by_model])
    dearest = usage.by_experiment[:MOST_EXPERIMENTS]
    yield from _table("Dearest experiments", [(e.name or e.experiment, e) for e in dearest])


def _table(title: str, spends: Sequence[tuple[str, Spend]]) -> Iterator[Block]:
    rows = [
        [
            name,
            *(f"{n:,}" for n in (s.calls, s.unknown_calls, s.tokens.input, s.tokens.output)),
            dollars(None if s.calls and s.unpriced_calls == s.calls else s.cost_usd),
        ]
        for name, s in spends
    ]
    if rows:
        yield Table([title, "Calls", "Unknown", "Tokens in", "Tokens out", "Cost"], rows)
