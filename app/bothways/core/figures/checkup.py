"""A judge's check-up."""

from dataclasses import dataclass
from typing import Literal

from bothways.core.figures.rates import Rate

Probe = Literal["itself", "paraphrase", "padded", "planted", "other_question"]
ProbeVerdict = Literal["clear", "weak", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class Weakness:
    probe: Probe
    title: str
    measures: str
    """What `rate` counts, in words."""
    rate: Rate
    limit: float
    """`weak` when the interval lies above it; `clear` needs it below this plus 0.1."""
    verdict: ProbeVerdict
    sentence: str
    flip_rate: Rate
    unknown_rate: Rate


@dataclass(frozen=True, kw_only=True)
class Checkup:
    summary: str
    verdict: ProbeVerdict
    sticks_to: Literal["first", "second"] | None
    first_position_rate: Rate
    """On the pairs of equal answers."""
    weaknesses: list[Weakness]
