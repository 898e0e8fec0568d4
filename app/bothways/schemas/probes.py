"""A judge's check-up, as it is asked for and read."""

from dataclasses import dataclass

from pydantic import Field

from bothways.core.figures import Checkup, JudgeFacts
from bothways.schemas.cases import Case
from bothways.schemas.experiments import RunOptions
from bothways.schemas.judges import JudgeChoice
from bothways.schemas.suites import Suite

MAX_JUDGES = 10


class ProbeSpec(RunOptions):
    """A probe without its cases: the `spec` part of an upload, or a `--spec` file."""

    judges: list[JudgeChoice] | None = Field(
        None, min_length=1, max_length=MAX_JUDGES, description="Several, in place of `judge`."
    )
    sample: int = Field(
        100, ge=1, le=10_000, strict=True, description="Most cases to build on, drawn by `seed`."
    )


class NewProbe(ProbeSpec):
    cases: list[Case] | None = Field(
        None, description="`metadata.paraphrase` may hold an equally good rewording of `a`."
    )


@dataclass(frozen=True, kw_only=True)
class JudgeCheckup(Checkup):
    """One judge's check-up, with the experiment behind each probe."""

    judge: JudgeFacts
    experiments: dict[str, str]


class ProbeReport(Suite):
    judges: list[JudgeCheckup] = Field(description="In the order in which they were given.")
