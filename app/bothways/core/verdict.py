"""The reply that a model judge is asked for, and how it is read."""

import json
import re
from typing import Any, NamedTuple

from bothways.core.vocabulary import UnknownReason, Winner

_FENCED = re.compile(r"\A\s*```(?:json)?\n(.*)```\s*\Z", re.DOTALL)


class Verdict(NamedTuple):
    winner: Winner
    reason: str | None = None
    unknown_reason: UnknownReason | None = None


def unknown(why: UnknownReason) -> Verdict:
    return Verdict("unknown", None, why)


def reply_schema(*, ties: bool) -> dict[str, Any]:
    # The reason comes first, so that the verdict follows from it and not the reverse.
    return {
        "type": "object",
        "properties": {
            "reason": {"type": "string"},
            "winner": {"type": "string", "enum": list(_choices(ties))},
        },
        "required": ["reason", "winner"],
        "additionalProperties": False,
    }


def read_verdict(text: str, *, ties: bool) -> Verdict:
    """Read a reply that is one JSON object. Prose is never searched: it may quote an answer."""
    fenced = _FENCED.match(text)
    try:
        fields = json.loads(fenced[1] if fenced else text, object_pairs_hook=tuple, strict=False)
    except (ValueError, RecursionError):
        return unknown("unparseable")
    if not isinstance(fields, tuple):
        return unknown("unparseable")
    winners = {str(value).strip().lower() for key, value in fields if key == "winner"}
    reason = dict(fields).get("reason")
    for choice in _choices(ties):
        if winners == {choice}:
            return Verdict(choice, reason if isinstance(reason, str) else None)
    return unknown("unparseable")


def _choices(ties: bool) -> tuple[Winner, ...]:
    return ("first", "second", "tie") if ties else ("first", "second")
