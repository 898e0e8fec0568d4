"""People's reviews, the blind queues that ask for them, and the calibration report."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field, model_validator

from bothways.core.figures.comparisons import CalibrationFigures
from bothways.core.vocabulary import Label, Lane, Outcome, Status
from bothways.schemas.cases import CaseId
from bothways.schemas.common import Name, Page, Request, Response
from bothways.schemas.judges import Criterion

MAX_NOTE_CHARACTERS = 10_000

BlindLabel = Literal["first", "second", "tie", "both_bad"]
GivenLabel = Literal["A", "B", BlindLabel]


class ReviewItem(Response):
    """One pair, with nothing that tells the case, the systems or the verdict."""

    id: str = Field(description="Send it as `item` with the answer.")
    criterion: Criterion
    task: str
    reference: str | None
    first: str = Field(description="With its tool calls, and with what it retrieved.")
    second: str


class ReviewQueue(Page[ReviewItem]):
    """The next pairs for this key. Answer them, then ask again."""

    lane: Lane
    remaining: int = Field(description="Pairs that this key could still be given, these included.")
    answered: int = Field(description="Pairs that this key has answered in this lane.")


class Reviewable(Response):
    """An experiment, as far as a reviewer may know it."""

    id: str
    name: str | None
    status: Status
    criterion: str
    cases: int
    created_at: datetime


class NewReview(Request):
    case: CaseId | None = Field(None, description="A case's id, to label it `A` or `B`.")
    item: Name | None = Field(None, description="A queue's item, to label it `first` or `second`.")
    label: GivenLabel
    note: str | None = Field(None, max_length=MAX_NOTE_CHARACTERS)

    @model_validator(mode="after")
    def _names_one_pair(self) -> "NewReview":
        if (self.case is None) == (self.item is None):
            raise ValueError('Give either "case" or "item" (from the review queue), and not both')
        if self.item is not None and self.label in ("A", "B"):
            raise ValueError('"label": an item is answered "first", "second", "tie" or "both_bad"')
        if self.case is not None and self.label in ("first", "second"):
            raise ValueError('"label": a case is labelled "A", "B", "tie" or "both_bad"')
        return self


class Review(Response):
    id: str
    case: str
    label: Label
    note: str | None
    lane: Lane | None = Field(description="The blind queue that offered it; null if it was chosen.")
    reviewer: str = Field(description="The id of the reviewer's key.")
    reviewer_name: str
    outcome: Outcome = Field(description="The judge's, which no review changes.")
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class CalibrationReport(CalibrationFigures):
    """How far the judge agrees with people, with the cases in question by their ids."""

    judge_differs: list[str]
    people_differ: list[str]
