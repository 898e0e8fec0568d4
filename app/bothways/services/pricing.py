"""What calls cost, in nano-dollars so that sums are exact."""

import time
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from bothways.core import rule_judges
from bothways.formats.model_replies import TokenCounts as TokenCounts
from bothways.schemas.experiments import Plan
from bothways.settings import Settings

NANO = 10**9
# Providers add tokens of their own for the chat format and the reply's schema.
_HIDDEN_INPUT_TOKENS = 600


class _Rates(NamedTuple):
    """Nano-dollars a token."""

    input: float
    output: float
    cache_read: float
    cache_write: float


def nano(dollars: float | None) -> int | None:
    return None if dollars is None else round(dollars * NANO)


def dollars(nano_dollars: int | None) -> float | None:
    return None if nano_dollars is None else nano_dollars / NANO


def cost_of(settings: Settings, plan: Plan, tokens: TokenCounts) -> int | None:
    """None where the model has no known price."""
    rates = _rates(settings, plan, tokens.input)
    if rates is None:
        return None
    fresh = max(0, tokens.input - tokens.cache_read - tokens.cache_write)
    return round(sum(n * rate for n, rate in zip((fresh, *tokens[1:]), rates, strict=True)))


def most_a_call_costs(settings: Settings, plan: Plan, content_bytes: int) -> int | None:
    """A bound to reserve against a budget: no tokenizer makes more tokens than there are bytes."""
    if plan.api == "rule":
        return 0
    judge = plan.judge
    wording = judge.instructions + judge.template
    wording += judge.criterion.description * judge.template.count("{criterion}")
    tokens = content_bytes + len(wording.encode()) + _HIDDEN_INPUT_TOKENS
    rates = _rates(settings, plan, tokens)
    if rates is None:
        return None
    return ceil(tokens * max(rates.input, rates.cache_write) + judge.max_tokens * rates.output)


def _rates(settings: Settings, plan: Plan, input_tokens: int) -> _Rates | None:
    judge, in_batch = plan.judge, plan.delivery == "batch"
    if judge.provider == rule_judges.PROVIDER:
        return _Rates(0, 0, 0, 0)
    if (own := settings.config_file.prices.get(judge.model)) is not None:
        listed = (own.input, own.output, own.cache_read, own.cache_write)
        scale = NANO / 1e6 / (2 if in_batch else 1)
        return _Rates(*((own.input if rate is None else rate) * scale for rate in listed))
    if judge.provider not in ("anthropic", "openai"):
        return None
    thousands = max(1, ceil(input_tokens / 1000))
    return _listed_rates(judge.provider, judge.model_id, in_batch, thousands, time.time() // 3600)


@lru_cache(maxsize=4096)
def _listed_rates(
    provider: str, model: str, in_batch: bool, thousands: int, _hour: float
) -> _Rates | None:
    """A look-up costs a tenth of a call's CPU, and prices are linear within a size of prompt."""
    from genai_prices import Usage, calc_price

    size = thousands * 1000

    def price(**tokens: int) -> float:
        result = calc_price(
            Usage(input_tokens=size, **tokens),
            model,
            provider_id=provider,
            price_context={"processing": "batch"} if in_batch else None,
        )
        return float(result.total_price * NANO / size)

    try:
        fresh = price()
    except LookupError:
        return None
    output = price(output_tokens=size) - fresh
    return _Rates(fresh, output, price(cache_read_tokens=size), price(cache_write_tokens=size))
