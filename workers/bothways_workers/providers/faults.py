"""Why a call got no answer. Providers name the fault, and one policy acts on it."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from math import isfinite
from typing import Literal

import orjson

Kind = Literal["rate_limit", "timeout", "provider_error", "rejected", "too_long", "refused"]

MAX_MESSAGE_CHARACTERS = 1000

_OUT_OF_MONEY = re.compile(r"insufficient_quota|(spend|usage).?limit|credit balance", re.IGNORECASE)
_TOO_LONG = re.compile(
    r"prompt is too long|context.(length|window|size|limit)|request.too.large|too many tokens"
    r"|input is too long|maximum model length|string_above_max_length",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content.(filter|policy|management)|invalid_prompt", re.IGNORECASE)


class Fault(Exception):
    """`rejected` is about the key, the account or the judge, so every other call would fail too."""

    def __init__(
        self,
        kind: Kind,
        message: str,
        *,
        http_status: int | None = None,
        request_id: str | None = None,
        retry_after_seconds: float | None = None,
        body: bytes | None = None,
    ) -> None:
        super().__init__(kind)
        self.kind = kind
        self.message = printable(message, MAX_MESSAGE_CHARACTERS)
        self.http_status = http_status
        self.request_id = request_id
        self.retry_after_seconds = retry_after_seconds
        self.body = body

    @property
    def may_be_the_cases_own(self) -> bool:
        """Whether a rejection could be about this text alone, as a gateway's filter makes it."""
        text = (self.body or b"")[:20_000].decode(errors="replace")
        from_firewall = self.http_status == 403 and not text.lstrip().startswith("{")
        return (self.http_status in (400, 422) or from_firewall) and not _OUT_OF_MONEY.search(text)


def http_fault(status: int, body: bytes, headers: Mapping[str, str], *, secret: str) -> Fault:
    if len(secret) >= 8:
        body = body.replace(secret.encode(), b"[key]")
    text = body[:20_000].decode(errors="replace")
    return Fault(
        _kind(status, text),
        f"{status}: {_message(text)}",
        http_status=status,
        request_id=request_id_of(headers),
        retry_after_seconds=_retry_after(headers),
        body=body,
    )


def request_id_of(headers: Mapping[str, str]) -> str | None:
    found = headers.get("request-id") or headers.get("x-request-id")
    return printable(found) if found else None


def printable(text: str, most: int = 200) -> str:
    """A provider's words, fit for a text column and a terminal."""
    text = text[:most]
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _kind(status: int, text: str) -> Kind:
    if status in (401, 402, 403, 404) or (status < 500 and _OUT_OF_MONEY.search(text)):
        return "rejected"
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(text)):
        return "too_long"
    if status == 429 and "request too large" in text.lower():
        return "too_long"  # Larger than a whole minute's tokens, so waiting would never help.
    if status in (429, 529):
        return "rate_limit"
    if status in (408, 504):
        return "timeout"
    if status >= 500 or status in (409, 499):
        return "provider_error"
    return "refused" if _FILTERED.search(text) else "rejected"


def _message(text: str) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return str(orjson.loads(text)["error"]["message"])
    return text


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if isfinite(seconds := float(headers[name]) * scale):
                return seconds
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
