"""A ranking of several systems, as it is asked for and read."""

from dataclasses import dataclass

from pydantic import Field

from bothways.core.figures import AuditWarning, Cycle, HeadToHead, Rate, RatedSystem
from bothways.schemas.cases import RankingCase
from bothways.schemas.common import Name
from bothways.schemas.experiments import RunOptions
from bothways.schemas.judges import Judge
from bothways.schemas.suites import Suite


class RankingSpec(RunOptions):
    """A ranking without its cases: the `spec` part of an upload, or a `--spec` file."""

    baseline: Name | None = Field(
        None, description="A system that each of the others meets, in place of all pairs."
    )
    models: dict[Name, Name] = Field(
        default_factory=dict,
        description="The model behind each system. Lets the service catch a judge judging itself.",
    )
    extends: Name | None = Field(
        None,
        description="An earlier ranking, whose judge and verdicts are taken over. Only systems "
        "that have not met yet are judged.",
    )
    experiments: list[Name] | None = Field(
        None, description="In place of cases: completed experiments or imports of one judge."
    )


class NewRanking(RankingSpec):
    cases: list[RankingCase] | None = None


@dataclass(frozen=True, kw_only=True)
class Match(HeadToHead):
    """Two systems that met, with the experiments that hold their cases."""

    experiments: list[str]


class Ranking(Suite):
    summary: str
    judge: Judge
    baseline: str | None
    systems: list[RatedSystem] = Field(description="Best first.")
    head_to_head: list[Match]
    cycles: list[Cycle]
    warnings: list[AuditWarning]
    questions: int
    rated_pairs: int
    unknown_pairs: int
    pending_pairs: int
    flip_rate: Rate
    unknown_rate: Rate
    prior_used: bool = Field(description="Plain maximum likelihood had no finite solution.")
