"""Numbers as the reports' sentences say them."""

from bothways.core.figures import Rate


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


def listed(names: list[str], most: int = 5) -> str:
    shown = ", ".join(f'"{name}"' for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
