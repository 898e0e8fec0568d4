"""What an experiment, a ranking or a probe would take. Nothing is stored, and no key is needed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import ceil
from typing import cast

from bothways.core import rule_judges
from bothways.core.power import detectable_difference
from bothways.core.wording import counted, percent
from bothways.errors import Refusal
from bothways.formats.inventory import Inventory
from bothways.formats.records import Placed
from bothways.schemas.cases import Case
from bothways.schemas.estimates import Estimate
from bothways.schemas.experiments import ExperimentSpec, Plan, RunOptions, Tokens
from bothways.schemas.judges import Judge
from bothways.schemas.probes import ProbeSpec
from bothways.schemas.rankings import RankingSpec
from bothways.services import judges, plans, pricing, probes, rankings, submission
from bothways.services.backend import Backend
from bothways.services.callers import Caller
from bothways.services.forecast import REPLY_TOKENS, Forecast
from bothways.services.pricing import NANO
from bothways.services.suite_layouts import Blueprint
from bothways.store import workers

DECISIVE_SHARE = 0.7
"""The share of pairs that is assumed to end in a stable win."""


@dataclass
class _Planner:
    """Plans also what may not run here, and keeps the first reason why not."""

    backend: Backend
    caller: Caller
    refusal: str | None = None

    def __call__(self, spec: ExperimentSpec) -> Plan:
        backend = self.backend
        try:
            return plans.make_plan(backend=backend, caller=self.caller, spec=spec)
        except Refusal as error:
            self.refusal = self.refusal or str(error)
            judge = judges.resolve(backend=backend, team_id=self.caller.team_id, choice=spec.judge)
            return plans.plan_of(
                backend=backend, spec=spec, judge=judge, api=self._api(judge, error)
            )

    def _api(self, judge: Judge, refusal: Refusal) -> plans.Api:
        with self.backend.db.read() as connection:
            apis: dict[str, str] = dict(workers.usable_providers(connection))
        apis.update((name, each.api) for name, each in self.backend.settings.providers.items())
        apis[rule_judges.PROVIDER] = "rule"
        if judge.provider not in apis:
            raise refusal
        return cast(plans.Api, apis[judge.provider])


def estimate_experiment(
    *,
    backend: Backend,
    caller: Caller,
    spec: ExperimentSpec,
    new_cases: Iterable[Placed[Case]] | None,
) -> Estimate:
    planner, forecast = _Planner(backend, caller), Forecast(backend.settings)
    plan = planner(spec)
    cases = submission.cases_of(backend=backend, team_id=caller.team_id, spec=spec, given=new_cases)
    with Inventory(backend.settings) as inventory:
        submission.check_cases(plan, inventory.extend(cases))
        forecast.add(plan, inventory)
    return _estimate(planner, forecast, spec, [plan.judge.model], compares=True)


def estimate_ranking(
    *, backend: Backend, caller: Caller, spec: RankingSpec, new_cases: rankings.Cases | None
) -> Estimate:
    planner = _Planner(backend, caller)
    with rankings.blueprint(
        backend=backend,
        team_id=caller.team_id,
        spec=spec,
        new_cases=new_cases,
        planner=planner,
    ) as planned:
        return _of_suite(planner, spec, planned, compares=bool(planned.members))


def estimate_probe(
    *, backend: Backend, caller: Caller, spec: ProbeSpec, new_cases: probes.Cases | None
) -> Estimate:
    planner = _Planner(backend, caller)
    planned = probes.blueprint(spec=spec, new_cases=new_cases, planner=planner)
    return _of_suite(planner, spec, planned, compares=False)


def _of_suite(
    planner: _Planner, spec: RunOptions, planned: Blueprint, *, compares: bool
) -> Estimate:
    forecast = Forecast(planner.backend.settings)
    for member in planned.members:
        with Inventory(forecast.settings) as inventory:
            inventory.extend(member.cases, judge_identical=member.judge_identical)
            forecast.add(member.plan, inventory)
    models = [judge.model for judge in planned.layout.judges]
    return _estimate(planner, forecast, spec, models, compares=compares)


def _estimate(
    planner: _Planner, forecast: Forecast, spec: RunOptions, models: list[str], *, compares: bool
) -> Estimate:
    groups, is_priced = min(forecast.groups, default=0), not forecast.unpriced
    difference = detectable_difference(groups, decisive_share=DECISIVE_SHARE) if compares else None
    estimate = Estimate(
        summary="",
        judge_models=models,
        experiments=len(forecast.plans),
        cases=forecast.cases,
        pairs_to_judge=forecast.pairs_to_judge,
        calls=forecast.calls,
        calls_are_a_maximum=any(plan.stop_early or plan.reuse for plan in forecast.plans),
        tokens=Tokens(**forecast.tokens._asdict()),
        cost_usd=pricing.dollars(forecast.cost) if is_priced else None,
        max_cost_usd=pricing.dollars(max(forecast.cost, forecast.max_cost)) if is_priced else None,
        groups=groups,
        detectable_difference=difference,
        notes=[],
        refusal=planner.refusal,
    )
    estimate.summary = _summary(estimate)
    estimate.notes = list(_notes(estimate, forecast, spec, compares=compares))
    return estimate


def _summary(estimate: Estimate) -> str:
    calls = f"{'At most ' * estimate.calls_are_a_maximum}{counted(estimate.calls, 'call')}"
    sentence = f"{calls} on {counted(estimate.pairs_to_judge, 'pair')}"
    if estimate.tokens.input:
        sentence += f", about {estimate.tokens.input:,} input tokens"
    if estimate.cost_usd is None:
        sentence += ", at an unknown price."
    else:
        sentence += f", about {_usd(estimate.cost_usd)}." if estimate.cost_usd else ", at no cost."
    if (difference := estimate.detectable_difference) is None:
        return sentence
    scope = " between two systems" if estimate.experiments > 1 else ""
    return f"{sentence} That can detect a win rate{scope} of {percent(0.5 + difference)} or more."


def _notes(
    estimate: Estimate, forecast: Forecast, spec: RunOptions, *, compares: bool
) -> Iterator[str]:
    if compares and estimate.detectable_difference is None:
        groups = counted(estimate.groups, "independent question")
        yield f"With {groups} to judge, a winner is unlikely to be shown. Add cases."
    if (repeats := max((plan.repeats for plan in forecast.plans), default=1)) % 2 == 0:
        yield (
            f"An even number of repeats has no tie-break: an order that splits {repeats // 2} to "
            f"{repeats // 2} makes its pair unstable. Use an odd number."
        )
    if skipped := estimate.cases - estimate.pairs_to_judge:
        yield f"No call is made for {counted(skipped, 'pair')} of identical or empty answers."
    for model in sorted(forecast.unpriced):
        yield f'{model} has no known price. The operator can add [prices."{model}"] to the config.'
    if estimate.cost_usd and estimate.max_cost_usd:
        yield (
            f"The cost assumes replies of {REPLY_TOKENS} tokens. A model that thinks first writes "
            f"more; at max_tokens it would be {_usd(estimate.max_cost_usd)}."
        )
    if spec.budget_usd is not None and (estimate.cost_usd or 0) > spec.budget_usd:
        yield f"The budget of {_usd(spec.budget_usd)} is below this, so the run may pause."
    in_batches = any(plan.delivery == "batch" for plan in forecast.plans)
    if in_batches and spec.budget_usd is not None and forecast.reserved > spec.budget_usd * NANO:
        yield (
            "A batch holds only as many calls as the budget covers at their dearest, so this goes "
            "in several rounds of up to a day each. A budget of "
            f"{_usd(ceil(100 * forecast.reserved / NANO) / 100)} sends it at once."
        )


def _usd(dollars: float) -> str:
    return f"${dollars:,.2f}" if dollars >= 0.01 or not dollars else f"${dollars:.4f}"
