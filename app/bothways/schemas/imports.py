"""Verdicts that were recorded elsewhere, stored as completed experiments."""

from pydantic import ConfigDict, Field

from bothways.core.rules import Gate
from bothways.core.vocabulary import Order, Winner
from bothways.schemas.cases import CaseId
from bothways.schemas.common import Name, Request
from bothways.schemas.experiments import Experiment, System
from bothways.schemas.judges import JudgeChoice


class RecordedJudgement(Request):
    model_config = ConfigDict(extra="allow")

    case: CaseId
    order: Order
    repeat: int = Field(0, ge=0)
    winner: Winner
    raw: str | None = Field(None, description="The judge's reply, which an import keeps.")


class Manifest(Request):
    """One judgement for each case, order and repeat."""

    cases: list[CaseId]
    judgements: list[RecordedJudgement]


class RecordSpec(Request):
    """What can still be said of verdicts that exist already."""

    name: Name | None = None
    series: Name | None = None
    baseline: System = Field(default_factory=System)
    candidate: System = Field(default_factory=System)
    judge: JudgeChoice | None = Field(None, description="Who judged, if the file does not say.")
    gate: Gate | None = None


class NewImport(Manifest, RecordSpec):
    """A manifest, with the fields of a spec beside its two lists."""


class Imported(Experiment):
    """The first experiment's fields, and every experiment that the import made."""

    experiments: list[Experiment] = Field(description="One for each judge and pair of systems.")
