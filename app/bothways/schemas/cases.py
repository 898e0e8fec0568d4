"""A case: one task and the two answers to it."""

from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    SerializerFunctionWrapHandler,
    Tag,
    model_serializer,
    model_validator,
)

from bothways.core.vocabulary import Label
from bothways.schemas.common import Flag, Name, Request


def _number_as_text(value: object) -> object:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("holds the character U+0000; remove it")
    return text


CaseId = Annotated[
    str,
    Field(min_length=1, max_length=500),
    AfterValidator(_without_nul),
    BeforeValidator(_number_as_text, json_schema_input_type=str | float),
]


class _AsGiven(Request):
    """Comes back with the keys that it was given, and no others."""

    # With a return type, pydantic would put that in the OpenAPI document in place of the fields.
    @model_serializer(mode="wrap")
    def _given_keys(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        return {k: value for k, value in serialize(self).items() if k in self.model_fields_set}


class Message(_AsGiven):
    """A chat message. Further keys are kept, and the judge is shown its tool calls."""

    model_config = ConfigDict(extra="allow")

    role: Name
    content: str | list[JsonValue] | None = None


class Transcript(_AsGiven):
    """An answer with what it retrieved, or an agent's messages with their tool calls."""

    text: str | None = None
    messages: list[Message] | None = None
    context: JsonValue = None

    @model_validator(mode="after")
    def _has_one_body(self) -> "Transcript":
        if self.text is not None and self.messages is not None:
            raise ValueError('give "text" or "messages", not both')
        if not {"text", "messages"} & self.model_fields_set:
            raise ValueError('give "text" or "messages"')
        return self


def _shape(value: Any) -> str | None:
    if isinstance(value, str):
        return "<text>"
    if isinstance(value, list):
        return "<list>"
    return "<object>" if isinstance(value, dict | Request) else None


def text_or(other: str) -> Discriminator:
    """Pick a union's branch by the JSON type, so that a mistake gets one message."""
    return Discriminator(
        _shape, custom_error_type="shape", custom_error_message=f"should be text, or {other}"
    )


Task = Annotated[
    Annotated[str, Tag("<text>")] | Annotated[list[Message], Field(min_length=1), Tag("<list>")],
    text_or('a list of chat messages with "role" and "content"'),
]
Answer = Annotated[
    Annotated[str, Tag("<text>")] | Annotated[Transcript, Tag("<object>")],
    text_or('an object with "text" or "messages"'),
]


class CheckResult(Request):
    a: Flag
    b: Flag


class Question(Request):
    """The part of a case that does not depend on who answered."""

    id: CaseId | None = Field(None, description="Without one, the case's position from 1.")
    task: Task
    reference: str | None = None
    group: CaseId | None = Field(
        None, description="Cases of one group are one unit. Default: the same task and reference."
    )
    slices: list[Name] = Field(default_factory=list)
    metadata: dict[str, JsonValue] = Field(default_factory=dict)


class Case(Question):
    a: Answer | None = Field(description="The baseline's answer; null if its generation failed.")
    b: Answer | None = Field(description="The candidate's answer; null if its generation failed.")
    label: Label | None = None
    checks: dict[Name, CheckResult] = Field(default_factory=dict)


class RankingCase(Question):
    answers: dict[Name, Answer | None] = Field(
        description="Each system's answer. A system that is left out meets nobody on this question."
    )
