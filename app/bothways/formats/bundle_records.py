"""The lines of an evidence bundle, version 1. Later releases must go on reading them.

What was frozen or sent (the plan, a case, a request) stays JSON text, since its hash is of bytes.
"""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from bothways.core.inputs import Setting
from bothways.core.vocabulary import Label, Lane, Order, UnknownReason, Winner
from bothways.schemas.common import Request
from bothways.schemas.experiments import Attempt, Tokens

VERSION = 1

Count = Annotated[int, Field(ge=0, lt=2**31)]
Length = Annotated[int, Field(ge=-1, lt=2**31)]


class Header(Request):
    bothways_bundle: int = VERSION
    cases: Count = Field(ge=1)
    reviews: Count
    revision: int
    series: str | None
    created_at: datetime
    finished_at: datetime | None
    content_hash: str
    cases_hash: str
    plan: str
    setting: Setting


class CallRecord(Request):
    order: Order
    repeat: Count
    winner: Winner
    unknown_reason: UnknownReason | None = None
    reason: str | None = None
    request: str | None = None
    request_hash: str | None = None
    imported_prompt: str | None = None
    raw_reply: str | None = None
    served_model: str | None = None
    request_id: str | None = None
    tokens: Tokens | None = None
    cost_usd: float | None = None
    reused_from: str | None = None
    attempts: list[Attempt] = Field(default_factory=list)


class CaseRecord(Request):
    case: str
    turn: Count
    unit: Count
    marks: str = Field(pattern=r"^(=+|[.fstu1-7]+)[-=.fstu1-7]{2}$")
    length_a: Length
    length_b: Length
    label: Label | None
    slices: str = Field(pattern=r"^(,([0-9]{1,9},)+)?$")
    checks: str = Field(pattern=r"^([0-9]{1,9}:[01]{2},?)*$")
    content: str | None
    judgements: list[CallRecord]


class ReviewRecord(Request):
    review: str
    position: Count
    reviewer: str
    reviewer_name: str
    label: Label
    lane: Lane | None
    note: str | None
    created_at: datetime


class End(Request):
    end: Literal[True] = True


Record = Header | CaseRecord | ReviewRecord | End
