"""Figures as the cells of a report show them."""

from bothways.core.figures import Estimated, Rate
from bothways.core.wording import percent
from bothways.formats.reports.blocks import Line, Table

NOTHING = "-"


def share(figure: Rate | Estimated) -> str:
    return NOTHING if figure.value is None else percent(figure.value)


def interval(figure: Rate | Estimated) -> str:
    return NOTHING if figure.value is None else f"{percent(figure.low)} to {percent(figure.high)}"


def fraction(rate: Rate, between: str = " of ") -> str:
    """A mean's count is a sum, which need not be whole."""
    count = f"{rate.count:,.2f}".rstrip("0").rstrip(".")
    return f"{count}{between}{rate.of:,}"


def amount(rate: Rate, noun: str) -> str:
    return f"{fraction(rate)} {noun}{'' if rate.of == 1 else 's'}"


def brief(rate: Rate) -> str:
    return NOTHING if rate.value is None else f"{share(rate)} ({fraction(rate, '/')})"


def dollars(usd: float | None) -> str:
    if usd is None:
        return "unpriced"
    if 0 < usd < 0.00005:
        return "<$0.0001"
    return f"${usd:,.4f}" if 0 < usd < 0.01 else f"${usd:,.2f}"


def side_by_side(*columns: tuple[str, Rate, str]) -> Table:
    """Each column is a title, a rate and what its denominator counts."""
    return Table(
        [title for title, _, _ in columns],
        [
            [Line(share(rate), "strong") for _, rate, _ in columns],
            [amount(rate, counts) for _, rate, counts in columns],
            [
                Line(f"interval {interval(rate)}" if rate.of else "nothing to measure", "faint")
                for _, rate, _ in columns
            ],
        ],
    )
