"""What the request and response models share."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from bothways.errors import Invalid

MAX_PAGE = 1000
MAX_PROBLEMS_SHOWN = 5


class Request(BaseModel):
    """Unknown fields are refused, so that a misspelt one can't pass silently."""

    model_config = ConfigDict(extra="forbid", defer_build=True, allow_inf_nan=False)


class Response(BaseModel):
    model_config = ConfigDict(defer_build=True)


_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def _printable(name: str) -> str:
    if found := _CONTROL.search(name):
        raise ValueError(f"holds the control character U+{ord(found[0]):04X}; remove it")
    return name


LONGEST_NAME = 200
Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME), AfterValidator(_printable)]
Flag = Annotated[bool, Field(strict=True)]
Dollars = Annotated[float, Field(ge=0, le=1e9, strict=True)]

Item = TypeVar("Item")


class Page(Response, Generic[Item]):
    data: list[Item]
    next_cursor: str | None = None


class Problem(Response):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str


class Limits(BaseModel):
    """Input past one of these is refused."""

    model_config = ConfigDict(defer_build=True)

    max_body_bytes: int = Field(64 * 2**20, ge=1, description="Largest JSON body.")
    max_upload_bytes: int = Field(2 * 2**30, ge=1, description="Largest uploaded file.")
    max_cases: int = Field(1_000_000, ge=1, description="Most cases in one experiment.")
    max_text_bytes: int = Field(2**20, ge=1, description="Largest task, answer or reference.")
    max_repeats: int = Field(10, ge=1, description="Most repeats of each order.")
    max_slices: int = Field(1000, ge=1, description="Most slices, and checks, in one experiment.")


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], data: object, *, place: str = "") -> Model:
    """Validate `data`, or raise Invalid with the place and the cause."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        causes = explain(error.errors())
        raise Invalid(f"{place}: {causes}" if place else causes) from None


def explain(problems: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's errors as sentences that name each field."""
    sentences = [_sentence(problem) for problem in problems[:MAX_PROBLEMS_SHOWN]]
    if len(problems) > MAX_PROBLEMS_SHOWN:
        sentences.append(f"And {len(problems) - MAX_PROBLEMS_SHOWN} more.")
    return " ".join(sentences)


_HINTS = {
    "a": "Add the baseline's answer; null or an empty string stands for a failed generation.",
    "b": "Add the candidate's answer; null or an empty string stands for a failed generation.",
    "task": "Add the question or conversation that both answers respond to.",
}


def _sentence(problem: Mapping[str, Any]) -> str:
    # The branches of a union are tagged "<...>": they are no part of the user's input.
    steps = [step for step in problem["loc"] if not str(step).startswith("<")]
    path = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps).lstrip(".")[:200]
    path = _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", path)
    if problem["type"] == "missing":
        return f'"{path}" is missing. {_HINTS.get(path, "")}'.rstrip()
    if problem["type"] == "extra_forbidden":
        return f'"{path}" is not a known field. Check its spelling, or remove it.'
    cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if problem["type"] in ("model_type", "model_attributes_type"):
        cause = "Input should be an object"
    return f'"{path}": {cause}.' if path else f"{cause}."
