"""What a script can tell the stand-in provider to answer, in words that fit either API."""

import json
import threading
from dataclasses import dataclass, field, replace
from typing import Literal


@dataclass(frozen=True)
class Reply:
    kind: Literal["message", "error", "body", "drop", "hang", "expired"] = "message"
    text: str = ""
    stop: Literal["end", "length", "refusal"] = "end"
    thinking: str | None = None
    output_tokens: int | None = None
    served_model: str | None = None
    status: int = 200
    error_type: str = "api_error"
    error_code: str | None = None
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0
    gate: threading.Event | None = None

    def after(self, seconds):
        return replace(self, delay=seconds)

    def once_set(self, event):
        """Keep the call in flight until the test sets the event."""
        return replace(self, gate=event)


def text(content, **fields):
    return Reply(text=content, **fields)


def verdict(winner, reason="It serves the task better.", **fields):
    return text(json.dumps({"reason": reason, "winner": winner}, ensure_ascii=False), **fields)


def truncated(content='{"reason": "The first answer is clearly the'):
    return text(content, stop="length")


def refusal(content="I can't help with comparing these."):
    return text(content, stop="refusal")


_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def error(status, message="The provider failed.", *, code=None, error_type=None, headers=None):
    """An HTTP error with the provider's own error body; in a batch, an errored item."""
    return Reply(
        kind="error",
        status=status,
        text=message,
        error_type=error_type or _ERROR_TYPES.get(status, "api_error"),
        error_code=code,
        headers=headers or {},
    )


def rate_limited(retry_after=0.2):
    return error(429, "Too many requests.", headers={"retry-after": str(retry_after)})


def body(content, *, status=200, content_type="application/json", headers=None):
    """Exactly this HTTP body, as a proxy or a broken gateway might send it."""
    return Reply(
        kind="body", text=content, status=status, content_type=content_type, headers=headers or {}
    )


def html(status=200):
    page = "<html><body>Please sign in to this network.</body></html>"
    return body(page, status=status, content_type="text/html")


def drop():
    """Close the connection without a word."""
    return Reply(kind="drop")


def hang():
    """Say nothing until the caller gives up."""
    return Reply(kind="hang")


def expired():
    """A batch item that the provider never got to."""
    return Reply(kind="expired")


def prefers_longer(call):
    """The default script: a judge with no bias towards a place."""
    first, second = len(call.first or ""), len(call.second or "")
    return verdict("tie" if first == second else "first" if first > second else "second")
