"""Reasons that quote a provider. Its words may quote a case, so not every key may read them."""

import re

_REJECTED = "rejected the call"
_OUTAGE = "seems to have an outage"
_QUOTING = re.compile(rf"({_REJECTED}|{_OUTAGE}) \(.*\)", re.DOTALL)


def rejection(provider: str, message: str) -> str:
    return f"{provider} {_REJECTED} ({message})."


def outage(provider: str, message: str) -> str:
    return (
        f"{provider} {_OUTAGE} ({message}). "
        "The work is held, and goes on by itself when a probe is answered."
    )


def without_quote(reason: str) -> str:
    return _QUOTING.sub(r"\1 (a member's key can read its message)", reason)
