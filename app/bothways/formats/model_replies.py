"""A provider's raw reply as a verdict and its tokens: for the worker, and for checking bundles."""

from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from bothways.core.verdict import Verdict, read_verdict, unknown
from bothways.core.vocabulary import UnknownReason

MAX_TOKEN_COUNT = 10**8

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError)
_NO_VERDICT: dict[str, UnknownReason] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "refusal": "refused",
    "schema_enforcement_failed": "unparseable",
    "tool_use": "unparseable",
}


class TokenCounts(NamedTuple):
    input: int = 0
    """Cached tokens included."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class ReadReply(NamedTuple):
    verdict: Verdict
    tokens: TokenCounts
    served_model: str | None


def read_reply(api: str, raw: bytes | str, *, ties: bool) -> ReadReply:
    """Whatever a 200 holds, it was the answer: one that can't be read is `unparseable`."""
    tokens_of, verdict_of = _READERS[api]
    verdict, tokens, model, message = unknown("unparseable"), TokenCounts(), None, None
    with suppress(*_MALFORMED):
        message = orjson.loads(raw)
        model = message.get("model")
        counts = tokens_of(message.get("usage") or {})
        tokens = TokenCounts(*(min(MAX_TOKEN_COUNT, max(0, int(n or 0))) for n in counts))
    with suppress(*_MALFORMED):
        verdict = verdict_of(message, ties)
    return ReadReply(verdict, tokens, model if isinstance(model, str) else None)


def _anthropic_tokens(usage: Any) -> tuple[Any, ...]:
    read = usage.get("cache_read_input_tokens") or 0
    written = usage.get("cache_creation_input_tokens") or 0
    uncached = usage.get("input_tokens") or 0
    return uncached + read + written, usage.get("output_tokens"), read, written


def _anthropic_verdict(message: Any, ties: bool) -> Verdict:
    if (why := _NO_VERDICT.get(message.get("stop_reason"))) is not None:
        return unknown(why)
    texts = [block["text"] for block in message["content"] if block["type"] == "text"]
    return read_verdict("".join(texts), ties=ties)


def _openai_tokens(usage: Any) -> tuple[Any, ...]:
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    return usage.get("prompt_tokens"), usage.get("completion_tokens"), cached, 0


def _openai_verdict(message: Any, ties: bool) -> Verdict:
    choice = message["choices"][0]
    if choice.get("finish_reason") == "length":
        return unknown("truncated")
    if choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal"):
        return unknown("refused")
    return read_verdict(choice["message"]["content"], ties=ties)


_READERS = {
    "anthropic": (_anthropic_tokens, _anthropic_verdict),
    "openai": (_openai_tokens, _openai_verdict),
}
