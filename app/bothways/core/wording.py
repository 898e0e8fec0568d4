"""Numbers and names as reports and messages say them."""

import json
from collections.abc import Iterable

from bothways.core.figures import Rate

_SHOWN_CHARACTERS = 60


def percent(share: float | None) -> str:
    """Whole percents, but never 0%, 50% or 100% for a share that only comes near them."""
    if share is None:
        return "none"
    for decimals in range(5):
        text = f"{100 * share:.{decimals}f}"
        if float(text) not in (0, 50, 100) or abs(float(text) - 100 * share) < 1e-9:
            break
    return f"{text}%"


def percent_beside(share: float, limit: float) -> str:
    """With enough decimals to tell the share from the limit that it is held against."""
    for decimals in range(1, 7):
        if round(100 * share, decimals) != round(100 * limit, decimals):
            break
    return f"{round(100 * share, decimals):.8g}%"


def stated(limit: float) -> str:
    """A limit exactly as it was declared."""
    return f"{100 * limit:.8g}%"


def span(rate: Rate) -> str:
    return f"{percent(rate.low)} to {percent(rate.high)}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(value: object) -> str:
    """Short, and safe to print."""
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    if isinstance(value, str) and len(value) > _SHOWN_CHARACTERS:
        value = value[:_SHOWN_CHARACTERS] + "…"
    shown = json.dumps(value, ensure_ascii=False, default=str)
    return shown if shown.isprintable() else json.dumps(value, default=str)


def listed(names: Iterable[object], most: int = 20) -> str:
    every = list(names)
    shown = ", ".join(map(quoted, every[:most])) or "none"
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"
