"""From what a caller asked for to a frozen plan, or to the reason why it can't be run."""

from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal, cast

import orjson

from bothways.core import rule_judges
from bothways.core.models import self_judged_side
from bothways.errors import Forbidden, Invalid
from bothways.schemas.experiments import ExperimentSpec, Plan
from bothways.schemas.judges import Judge
from bothways.services import judges, pricing
from bothways.services.backend import Backend
from bothways.services.callers import Caller
from bothways.store import workers

Api = Literal["anthropic", "openai", "rule", "imported"]


@lru_cache(maxsize=256)
def stored_plan(frozen: bytes) -> Plan:
    """Shared between callers, so never change it."""
    return Plan.model_validate_json(frozen)


def make_plan(*, backend: Backend, caller: Caller, spec: ExperimentSpec) -> Plan:
    """A plan that this team may run here."""
    judge = judges.resolve(backend=backend, team_id=caller.team_id, choice=spec.judge)
    _require_allowed(caller, judge)
    _refuse_self_judging(spec, judge)
    plan = plan_of(backend=backend, spec=spec, judge=judge, api=_usable_api(backend, judge))
    if spec.budget_usd is not None or caller.monthly_budget is not None:
        require_price(backend=backend, plan=plan)
    return plan


def plan_of(*, backend: Backend, spec: ExperimentSpec, judge: Judge, api: Api) -> Plan:
    """The plan alone, without asking whether it may run: for estimates and imports too."""
    if spec.repeats > backend.settings.max_repeats:
        raise Invalid(
            f'"repeats": {spec.repeats} is past the limit of {backend.settings.max_repeats} '
            "(BOTHWAYS_MAX_REPEATS)."
        )
    if spec.delivery == "batch" and api != "anthropic":
        raise Invalid(
            f'"delivery": "batch" uses Anthropic\'s Message Batches, which {judge.model} does not '
            'have. Use "realtime".'
        )
    return Plan(
        judge=judge,
        api=api,
        baseline=spec.baseline,
        candidate=spec.candidate,
        repeats=spec.repeats,
        seed=spec.seed,
        gate=spec.gate,
        noise_sample=spec.noise_sample,
        stop_early=spec.stop_early,
        delivery=spec.delivery,
        reuse=spec.reuse,
        allow_self_judging=spec.allow_self_judging,
        cache_min_tokens=_cache_min_tokens(judge) if api == "anthropic" else None,
    )


def require_price(*, backend: Backend, plan: Plan) -> None:
    if pricing.cost_of(backend.settings, plan, pricing.TokenCounts()) is None:
        raise Invalid(
            f"{plan.judge.model} has no known price, so a budget could not be held. The operator "
            f'can add one under [prices."{plan.judge.model}"] in the config file.'
        )


def _cache_min_tokens(judge: Judge) -> int:
    # A shorter prefix is silently not cached, which costs nothing but the wait for the first call.
    return 4096 if "haiku" in judge.model_id or "opus-4" in judge.model_id else 1024


def _require_allowed(caller: Caller, judge: Judge) -> None:
    if caller.allowed_models is None or judge.provider == rule_judges.PROVIDER:
        return
    patterns = orjson.loads(caller.allowed_models)
    if not any(fnmatchcase(judge.model, pattern) for pattern in patterns):
        allowed = ", ".join([*patterns, "the builtin rules"])
        raise Forbidden(
            f'"judge.model": this team may not use {judge.model}. It may use {allowed}.'
        )


def _refuse_self_judging(spec: ExperimentSpec, judge: Judge) -> None:
    side = self_judged_side(judge.model, spec.baseline.model, spec.candidate.model)
    if side is not None and not spec.allow_self_judging:
        raise Invalid(
            f'"judge.model": {judge.model} is the {side}\'s own model, and models favour their own '
            'answers. Pick another judge, or set "allow_self_judging".'
        )


def _usable_api(backend: Backend, judge: Judge) -> Api:
    if judge.provider == rule_judges.PROVIDER:
        return "rule"
    named = backend.settings.providers
    provider = named.get(judge.provider)
    if provider is not None and provider.is_usable:
        return provider.api
    with backend.db.read() as connection:
        of_workers = workers.usable_providers(connection)
    if judge.provider in of_workers:
        return cast(Api, of_workers[judge.provider])
    keyless = f"These judges need no key: {', '.join(rule_judges.MODELS)}."
    if provider is not None:
        raise Invalid(
            f'"judge.model": {judge.model} needs a key. Set {provider.api_key_env} where the '
            f"workers run, and restart them. {keyless}"
        )
    raise Invalid(
        f'"judge.model": there is no provider "{judge.provider}". This service knows '
        f"{', '.join(sorted({*named, *of_workers}))}; the operator can name more in the config "
        f"file. {keyless}"
    )
