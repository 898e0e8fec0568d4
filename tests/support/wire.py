"""A call as the stand-in provider received it, and replies in the two providers' shapes."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

API_KEY = "stand-in-key"
CHARACTERS_A_TOKEN = 4


def provider_environment(url):
    """The variables that point both providers at a stand-in."""
    return {
        "ANTHROPIC_API_KEY": API_KEY,
        "ANTHROPIC_BASE_URL": url,
        "OPENAI_API_KEY": API_KEY,
        "OPENAI_BASE_URL": f"{url}/v1",
    }


def count_tokens(text):
    return -(-len(text) // CHARACTERS_A_TOKEN)


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


@dataclass
class Call:
    provider: Literal["anthropic", "openai"]
    raw: bytes
    headers: dict[str, str]  # names in lower case
    number: int  # from 1, in order of arrival
    seen: int  # how often these bytes have come, this time included
    started: float  # time.monotonic()
    batch_id: str | None = None
    ended: float | None = None
    reply: object = None
    answered: bool = False  # false if the caller left before the reply
    usage: dict[str, int] = field(default_factory=dict)

    @cached_property
    def body(self):
        return json.loads(self.raw)

    @property
    def request_id(self):
        return f"req_{self.number}"

    @cached_property
    def blocks(self):
        """Every text block in the order that the model reads them."""
        contents = [self.body.get("system"), *(m["content"] for m in self.body["messages"])]
        return [block for content in contents for block in _blocks(content)]

    @cached_property
    def prompt(self):
        """The user's message as one text."""
        contents = [m["content"] for m in self.body["messages"] if m["role"] == "user"]
        return "".join(block["text"] for content in contents for block in _blocks(content))

    def _marked(self, name):
        pattern = rf"<({name}_[0-9a-f]{{12}})>\n(.*?)\n</\1>"
        found = re.search(pattern, self.prompt, re.DOTALL)
        return found and found[2]

    first = cached_property(lambda self: self._marked("first_answer"))
    second = cached_property(lambda self: self._marked("second_answer"))
    task = cached_property(lambda self: self._marked("task"))
    reference = cached_property(lambda self: self._marked("reference"))


class PromptCache:
    """Anthropic's accounting: a marked prefix is written once and read afterwards."""

    def __init__(self, min_tokens=1024):
        self.min_tokens = min_tokens
        self._prefixes = set()

    def read(self, call):
        """How many tokens were in the cache as the call began."""
        marked = self._marked_prefixes(call)
        return max((tokens for key, tokens in marked if key in self._prefixes), default=0)

    def write(self, call):
        """Cache the call's prefixes, as its reply begins; returns the longest one's tokens."""
        marked = self._marked_prefixes(call)
        self._prefixes.update(key for key, _ in marked)
        return max((tokens for _, tokens in marked), default=0)

    def _marked_prefixes(self, call):
        prefix, marked = "", []
        for block in call.blocks:
            prefix += block["text"]
            if "cache_control" in block and count_tokens(prefix) >= self.min_tokens:
                marked.append(((call.body["model"], prefix), count_tokens(prefix)))
        return marked


def usage_of(call, reply, *, cache_read, cached):
    """`input` counts every input token, cached or not."""
    output = count_tokens(reply.text + (reply.thinking or ""))
    return {
        "input": count_tokens("".join(block["text"] for block in call.blocks)),
        "output": output if reply.output_tokens is None else reply.output_tokens,
        "cache_read": cache_read,
        "cache_write": cached - cache_read,
    }


def anthropic_message(call, reply):
    usage, content = call.usage, [{"type": "text", "text": reply.text}]
    if reply.thinking is not None:
        content.insert(0, {"type": "thinking", "thinking": reply.thinking, "signature": "c2ln"})
    stop_reasons = {"end": "end_turn", "length": "max_tokens", "refusal": "refusal"}
    return {
        "id": f"msg_{call.number}",
        "type": "message",
        "role": "assistant",
        "model": reply.served_model or call.body["model"],
        "content": content,
        "stop_reason": stop_reasons.get(reply.stop, reply.stop),
        "stop_sequence": None,
        "usage": {
            "input_tokens": usage["input"] - usage["cache_read"] - usage["cache_write"],
            "cache_creation_input_tokens": usage["cache_write"],
            "cache_read_input_tokens": usage["cache_read"],
            "output_tokens": usage["output"],
            "service_tier": "batch" if call.batch_id else "standard",
        },
    }


def anthropic_error(reply, request_id=None):
    error = {"type": reply.error_type, "message": reply.text}
    if reply.error_code:
        error["details"] = {"error_code": reply.error_code}
    return {"type": "error", "error": error, "request_id": request_id}


def openai_completion(call, reply):
    usage, refused = call.usage, reply.stop == "refusal"
    message = {
        "role": "assistant",
        "content": None if refused else reply.text,
        "refusal": reply.text if refused else None,
    }
    if reply.thinking is not None:
        message["reasoning_content"] = reply.thinking
    finish_reason = {"end": "stop", "refusal": "stop"}.get(reply.stop, reply.stop)
    return {
        "id": f"chatcmpl-{call.number}",
        "object": "chat.completion",
        "created": 1_800_000_000,
        "model": reply.served_model or call.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": usage["input"],
            "completion_tokens": usage["output"],
            "total_tokens": usage["input"] + usage["output"],
            "prompt_tokens_details": {"cached_tokens": usage["cache_read"]},
        },
    }


def openai_error(reply, request_id=None):
    fields = {"message": reply.text, "type": reply.error_type, "code": reply.error_code}
    return {"error": {**fields, "param": None}}
