"""What a run would take, before any call is made."""

from pydantic import Field

from bothways.schemas.common import Response
from bothways.schemas.experiments import Tokens


class Estimate(Response):
    summary: str
    judge_models: list[str]
    experiments: int = Field(description="One, or as many as a ranking or a probe would start.")
    cases: int = Field(description="Pairs, over all those experiments.")
    pairs_to_judge: int = Field(description="Identical and wholly empty pairs need no call.")
    calls: int
    calls_are_a_maximum: bool = Field(description="With `stop_early` or `reuse`; else exact.")
    tokens: Tokens = Field(description="Estimated. `output` assumes a short reason in each reply.")
    cost_usd: float | None = Field(description="Null where a model has no known price.")
    max_cost_usd: float | None = Field(description="If every reply ran to `max_tokens`, uncached.")
    groups: int = Field(description="Independent questions to judge, in the smallest experiment.")
    detectable_difference: float | None = Field(
        description="How far from 0.5 a true win rate must lie to be found four times in five, "
        "if 30% of pairs tie or flip. Null where not even a clean sweep would do, and for a probe."
    )
    notes: list[str]
    refusal: str | None = Field(None, description="Why a submission would be refused now.")
