"""A measured figure with its target, and the table that shows them."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import floor, log10


@dataclass(frozen=True)
class Row:
    work: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def target(self) -> str:
        if self.at_least is not None:
            return f"≥ {amount(self.at_least, self.unit)}"
        return "" if self.at_most is None else f"≤ {amount(self.at_most, self.unit)}"

    @property
    def verdict(self) -> str:
        if self.at_least is not None:
            return "met" if self.value >= self.at_least else "missed"
        if self.at_most is not None:
            return "met" if self.value <= self.at_most else "missed"
        return ""


def amount(value: float, unit: str) -> str:
    """Three significant digits, or all of the whole part."""
    decimals = max(0, 2 - floor(log10(abs(value)))) if value else 0
    number = f"{value:,.{decimals}f}"
    if decimals:
        number = number.rstrip("0").rstrip(".")
    return number + (unit if unit in ("", "×", "%") else f" {unit}")


def table(rows: Iterable[Row]) -> str:
    """Markdown that is aligned for a terminal too."""
    lines = [("work", "measured", "target", "result")]
    lines += [(row.work, amount(row.value, row.unit), row.target, row.verdict) for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, tuple("-" * width for width in widths))
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
