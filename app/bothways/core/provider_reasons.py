"""Reasons that quote a provider. Its words may quote a case, so not every key may read them."""

import re

_REJECTED = "rejected the call"
_OUTAGE = "seems to have an outage"
_HELD_BATCH = "does not take or show the batch now"
_LOST_BATCH = "no longer has the batch"
_QUOTING = re.compile(rf"({_REJECTED}|{_OUTAGE}|{_HELD_BATCH}|{_LOST_BATCH}) \(.*\)", re.DOTALL)


def rejection(provider: str, message: str) -> str:
    return f"{provider} {_REJECTED} ({message})."


def outage(provider: str, message: str) -> str:
    return (
        f"{provider} {_OUTAGE} ({message}). "
        "The work is held, and goes on by itself when a probe is answered."
    )


def held_batch(provider: str, message: str) -> str:
    return f"{provider} {_HELD_BATCH} ({message}). It is asked again until it does."


def lost_batch(provider: str, message: str) -> str:
    return (
        f"{provider} {_LOST_BATCH} ({message}). Whatever it billed for it is missing from the "
        "cost, and resuming buys those calls again."
    )


def without_quote(reason: str) -> str:
    return _QUOTING.sub(r"\1 (a member's key can read its message)", reason)
