"""An experiment as it is submitted, frozen and read."""

from datetime import datetime
from typing import Literal

from pydantic import Field, JsonValue

from bothways.core.rules import Gate
from bothways.core.vocabulary import Order, Outcome, Status, UnknownReason, Winner
from bothways.schemas.cases import Answer, Case, Task
from bothways.schemas.common import Dollars, Flag, Name, Request, Response
from bothways.schemas.judges import Judge, JudgeChoice, JudgeSpec


class System(Request):
    name: Name | None = None
    model: Name | None = Field(None, description="Lets the service catch a judge judging itself.")


class RunOptions(Request):
    """How pairs are judged; shared by experiments, rankings and probes."""

    name: Name | None = None
    judge: JudgeChoice = Field(
        default_factory=JudgeSpec, description="A judge, or a saved one as `name` or `name@3`."
    )
    repeats: int = Field(1, ge=1, strict=True)
    seed: int = Field(0, ge=-(2**63), lt=2**63, strict=True)
    budget_usd: Dollars | None = None
    delivery: Literal["realtime", "batch"] = "realtime"
    reuse: Flag = Field(False, description="Take the team's earlier verdicts on equal requests.")
    allow_self_judging: Flag = False


class ExperimentSpec(RunOptions):
    """An experiment without its cases: the `spec` part of an upload, or a `--spec` file."""

    series: Name | None = None
    baseline: System = Field(default_factory=System)
    candidate: System = Field(default_factory=System)
    gate: Gate | None = None
    noise_sample: float = Field(
        0, ge=0, le=1, strict=True, description="Share of cases with one more call in each order."
    )
    stop_early: Flag = False
    webhook: str | None = Field(
        None, max_length=2000, description="A URL to call when it finishes or pauses."
    )
    cases_from: Name | None = Field(None, description="Judge an earlier experiment's cases.")


class NewExperiment(ExperimentSpec):
    cases: list[Case] | None = None


class ExperimentChange(Request):
    budget_usd: Dollars | None


class Plan(Response):
    """What was frozen at submission."""

    prompt_format: int = Field(1, description="Which layout of a request the judgements used.")
    judge: Judge
    api: Literal["anthropic", "openai", "rule", "imported"] = Field(
        description="The kind of request that the judge's provider takes."
    )
    baseline: System
    candidate: System
    repeats: int
    seed: int
    gate: Gate | None
    noise_sample: float
    stop_early: bool
    delivery: Literal["realtime", "batch"]
    reuse: bool
    allow_self_judging: bool
    cache_min_tokens: int | None = Field(
        None, description="Shared parts of a prompt at least this long are marked for caching."
    )


class Progress(Response):
    cases: int
    cases_done: int
    calls: int = Field(description="Judgements that the plan asks for.")
    calls_done: int
    calls_reused: int


class Tokens(Response):
    input: int = Field(0, description="All input tokens, cached ones included.")
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class Experiment(Plan):
    id: str
    name: str | None
    series: str | None
    status: Status
    reason: str | None = Field(description="Why it is paused, held up or ended early.")
    imported: bool
    parent: str | None = Field(description="The ranking or probe that it belongs to.")
    progress: Progress
    tokens: Tokens
    cost_usd: float | None = Field(description="Null where the model has no known price.")
    budget_usd: float | None
    content_hash: str = Field(description="SHA-256 of the plan and the cases.")
    cases_hash: str = Field(description="Equal for experiments on the same frozen cases.")
    texts_erased: bool
    revision: int
    created_at: datetime
    finished_at: datetime | None


class Judgement(Response):
    order: Order
    repeat: int
    noise: bool = Field(False, description="A noise call enters the noise figures alone.")
    winner: Winner
    reason: str | None = None
    unknown_reason: UnknownReason | None = None


class Attempt(Response):
    started_at: datetime
    seconds: float
    http_status: int | None = None
    request_id: str | None = None
    fault: str | None = Field(None, description="Null where the judge answered.")
    message: str | None = None


class Evidence(Judgement):
    """A judgement with all that is known of its call."""

    request: dict[str, JsonValue] | None = Field(None, description="The body that was sent.")
    request_hash: str | None = Field(None, description="SHA-256 of that body's bytes.")
    raw_reply: str | None = None
    served_model: str | None = None
    request_id: str | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    tokens: Tokens = Field(default_factory=Tokens)
    cost_usd: float | None = None
    reused_from: str | None = Field(None, description="The experiment that paid for the call.")
    attempts: list[Attempt] = Field(default_factory=list)


class _JudgedCase(Case):
    id: str
    task: Task | None  # type: ignore[assignment]  # null once erased, or never imported
    outcome: Outcome


class CaseResult(_JudgedCase):
    judgements: list[Judgement]


class CaseEvidence(_JudgedCase):
    judgements: list[Evidence]


class NewComparison(Request):
    task: Task
    a: Answer | None
    b: Answer | None
    reference: str | None = None
    metadata: dict[str, JsonValue] = Field(default_factory=dict)
    judge: JudgeChoice = Field(default_factory=JudgeSpec)
    series: Name | None = None
    baseline: System = Field(default_factory=System)
    candidate: System = Field(default_factory=System)
    repeats: int = Field(1, ge=1, strict=True)
    reuse: Flag = False
    allow_self_judging: Flag = False


class Comparison(Response):
    id: str
    status: Status
    reason: str | None
    series: str | None
    outcome: Outcome
    winner: Literal["A", "B", "tie"] | None = Field(
        description="`tie` also for a flip, which `outcome` tells apart; null if not known."
    )
    judge_model: str
    judge_fingerprint: str
    judgements: list[Judgement]
    tokens: Tokens
    cost_usd: float | None
    created_at: datetime
