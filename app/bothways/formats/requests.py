"""The exact body of a call, as a function of the frozen plan and the case.

Only a request's hash is stored, and evidence rebuilds the body from here. So a change to what
this returns needs a new `Plan.prompt_format`, with the old one kept.
"""

from typing import Any, NamedTuple

import orjson
from pydantic_core import from_json

from bothways.core import texts
from bothways.core.prompt import Prompt, Shown, estimated_tokens, fill
from bothways.core.verdict import reply_schema
from bothways.core.vocabulary import Order
from bothways.schemas.experiments import Plan

_CACHED = {"cache_control": {"type": "ephemeral"}}
# Waiting for the first call to fill the cache only pays if the case's own part is this long.
_LEAST_CASE_TOKENS_TO_CACHE = 1024


class CallRequest(NamedTuple):
    shown: Shown
    body: bytes
    input_tokens: int
    """An estimate."""
    caches_case: bool = False
    """The pair's other calls are cheaper once one of them has ended."""


def requests_for(plan: Plan, content: bytes) -> dict[Order, CallRequest]:
    """Both orders' requests for a stored case."""
    case = from_json(content)
    a, b = case["a"], case["b"]
    if plan.judge.equalize_length:
        a, b = texts.equalized(a, b)
    # A rule reads lengths and words, so it gets what the end user would read.
    text_of = texts.visible_text if plan.api == "rule" else texts.answer_text
    task, reference = texts.task_text(case["task"]), case.get("reference") or ""
    a, b = text_of(a), text_of(b)
    return {
        "AB": _request(plan, Shown(task, reference, a, b)),
        "BA": _request(plan, Shown(task, reference, b, a)),
    }


def sampling_settings(plan: Plan) -> dict[str, Any]:
    if plan.api in ("rule", "imported"):
        return {}
    limit = "max_tokens" if plan.api == "anthropic" else "max_completion_tokens"
    settings: dict[str, Any] = {limit: plan.judge.max_tokens}
    if plan.judge.temperature is not None:
        settings["temperature"] = plan.judge.temperature
    return settings


def _request(plan: Plan, shown: Shown) -> CallRequest:
    judge = plan.judge
    if plan.api == "rule":
        body = {"rule": judge.model_id, "ties": judge.ties, **shown._asdict()}
        return CallRequest(shown, orjson.dumps(body), 0)
    prompt = fill(judge.template, criterion=judge.criterion.description, shown=shown)
    tokens = [estimated_tokens(text) for text in (judge.instructions, *prompt)]
    schema = reply_schema(ties=judge.ties)
    body = {"model": judge.model_id, **sampling_settings(plan)}
    caches_case = False
    if plan.api == "anthropic":
        content, caches_case = _anthropic_content(plan, prompt, tokens)
        body["system"] = judge.instructions
        body["messages"] = [{"role": "user", "content": content}]
        body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    else:
        body["messages"] = [
            {"role": "system", "content": judge.instructions},
            {"role": "user", "content": "".join(prompt)},
        ]
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "verdict", "schema": schema, "strict": True},
        }
    return CallRequest(shown, orjson.dumps(body), sum(tokens), caches_case)


def _anthropic_content(plan: Plan, prompt: Prompt, tokens: list[int]) -> tuple[Any, bool]:
    """The user message, with a cache mark after each shared part that is worth one."""
    least = plan.cache_min_tokens
    rubric_tokens, case_tokens = tokens[0] + tokens[1], tokens[2]
    caches_rubric = least is not None and rubric_tokens >= least
    caches_case = (
        least is not None
        and plan.delivery == "realtime"
        and case_tokens >= _LEAST_CASE_TOKENS_TO_CACHE
        and rubric_tokens + case_tokens >= least
    )
    if not caches_rubric and not caches_case:
        return "".join(prompt), False
    blocks, text = [], ""
    for part, cached in zip(prompt, (caches_rubric, caches_case, False), strict=True):
        text += part
        if cached and text.strip():
            blocks.append({"type": "text", "text": text, **_CACHED})
            text = ""
    return [*blocks, {"type": "text", "text": text}], caches_case
