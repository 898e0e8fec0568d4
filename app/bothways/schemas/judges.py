"""A judge as it is asked for, and as it is frozen."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, Tag

from bothways.schemas.cases import text_or
from bothways.schemas.common import Flag, Name, Request, Response

DEFAULT_MODEL = "anthropic/claude-haiku-4-5"
MAX_PROMPT_CHARACTERS = 200_000

Prose = Annotated[str, Field(min_length=1, max_length=MAX_PROMPT_CHARACTERS)]


class Criterion(Request):
    name: Name
    description: Prose


class JudgeSpec(Request):
    model: Name = Field(DEFAULT_MODEL, description="`provider/model`.")
    criterion: Annotated[
        Annotated[Prose, Tag("<text>")] | Annotated[Criterion, Tag("<object>")],
        text_or('an object with "name" and "description"'),
    ] = Field("helpfulness", description="A preset's name, a sentence, or a named description.")
    ties: Flag = Field(True, description="False forces a choice.")
    temperature: float | None = Field(None, ge=0, le=2, strict=True, description="Sent if set.")
    max_tokens: int | None = Field(None, ge=1, le=1_000_000, strict=True)
    template: Prose | None = Field(
        None,
        description="The prompt, with {task}, {first}, {second} and optionally {criterion} "
        "and {reference}.",
    )
    equalize_length: Flag = Field(False, description="Cut the longer answer to the shorter.")


JudgeChoice = Annotated[
    Annotated[Name, Tag("<text>")] | Annotated[JudgeSpec, Tag("<object>")],
    text_or('a judge object such as {"model": "builtin/longer"}'),
]


class Judge(Response):
    """All that decides a request beside the case. Two runs with one fingerprint ask alike."""

    model: str
    criterion: Criterion
    ties: bool
    temperature: float | None
    max_tokens: int
    equalize_length: bool
    instructions: str = Field(description="The system prompt.")
    template: str
    fingerprint: str
    name: str | None = Field(None, description="The saved judge that this is a version of.")
    version: int | None = None

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def model_id(self) -> str:
        return self.model.partition("/")[2]


class NewJudge(JudgeSpec):
    name: Annotated[str, Field(pattern=r"^[\w][\w .-]{0,99}$")] = Field(
        description="Letters, digits, spaces, `.`, `_` and `-`."
    )


class SavedJudge(Judge):
    id: str
    created_at: datetime
