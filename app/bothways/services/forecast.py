"""The calls, tokens and cost that judging some inventories would take."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import orjson

from bothways.core import marks
from bothways.core.prompt import estimated_tokens
from bothways.formats.inventory import Inventory
from bothways.formats.requests import CallRequest, requests_for
from bothways.schemas.experiments import Plan
from bothways.services import pricing
from bothways.services.pricing import TokenCounts
from bothways.settings import Settings

REPLY_TOKENS = 100
"""A reason of two or three sentences, and the winner."""


@dataclass
class Forecast:
    settings: Settings
    plans: list[Plan] = field(default_factory=list)
    groups: list[int] = field(default_factory=list)
    cases: int = 0
    pairs_to_judge: int = 0
    calls: int = 0
    tokens: TokenCounts = field(default_factory=TokenCounts)
    cost: int = 0
    max_cost: int = 0
    reserved: int = 0
    """What a budget would set aside for all the calls at once."""
    unpriced: set[str] = field(default_factory=set)
    _cached_rubrics: set[str] = field(default_factory=set)

    def add(self, plan: Plan, inventory: Inventory) -> None:
        calls_at, units = [0] * len(inventory), set()
        rows = inventory.rows(seed=plan.seed, repeats=plan.repeats, noise_sample=plan.noise_sample)
        for row in rows:
            if calls := row.marks.count(marks.PENDING):
                calls_at[row.position] = calls
                units.add(row.unit)
        self.plans.append(plan)
        self.groups.append(len(units))
        self.cases += len(inventory)
        self.pairs_to_judge += inventory.to_judge
        self.calls += inventory.calls(plan.repeats, plan.noise_sample)
        if plan.api == "rule":
            return
        for calls, (_, content) in zip(calls_at, inventory.cases(), strict=True):
            if calls:
                # The orders hold the same texts, so one stands for both.
                self._add_pair(plan, requests_for(plan, content)["AB"], calls)
                each = pricing.most_a_call_costs(self.settings, plan, len(content))
                self.reserved += calls * (each or 0)

    def _add_pair(self, plan: Plan, request: CallRequest, calls: int) -> None:
        most = TokenCounts(request.input_tokens, plan.judge.max_tokens)
        if (max_cost := pricing.cost_of(self.settings, plan, most)) is None:
            self.unpriced.add(plan.judge.model)
        self.max_cost += calls * (max_cost or 0)
        for times, tokens in self._calls(plan, request, calls):
            summed = zip(self.tokens, tokens, strict=True)
            self.tokens = TokenCounts(*(total + times * more for total, more in summed))
            self.cost += times * (pricing.cost_of(self.settings, plan, tokens) or 0)

    def _calls(
        self, plan: Plan, request: CallRequest, calls: int
    ) -> Iterator[tuple[int, TokenCounts]]:
        """A pair's first call writes to the cache what no call before it has; the others read."""
        fresh = TokenCounts(request.input_tokens, min(REPLY_TOKENS, plan.judge.max_tokens))
        if not (prefixes := _cached_prefixes(request)):
            yield calls, fresh
            return
        has_rubric = len(prefixes) > request.caches_case
        known = prefixes[0] if has_rubric and plan.judge.fingerprint in self._cached_rubrics else 0
        self._cached_rubrics.add(plan.judge.fingerprint)
        yield 1, fresh._replace(cache_read=known, cache_write=prefixes[-1] - known)
        yield calls - 1, fresh._replace(cache_read=prefixes[-1])


def _cached_prefixes(request: CallRequest) -> list[int]:
    """The tokens up to each cache mark of the request."""
    if b'"cache_control":' not in request.body:
        return []
    body = orjson.loads(request.body)
    tokens, prefixes = estimated_tokens(body["system"]), []
    for block in body["messages"][0]["content"]:
        tokens += estimated_tokens(block["text"])
        if "cache_control" in block:
            prefixes.append(tokens)
    return prefixes
