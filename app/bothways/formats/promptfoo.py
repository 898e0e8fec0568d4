"""The answers in what `promptfoo eval --output` writes as JSON or JSON Lines."""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from pydantic import Field

from bothways.core.wording import listed, quoted
from bothways.errors import Invalid
from bothways.formats.cells import slices_in
from bothways.formats.json_stream import DECODER, check_value, json_records, scanning
from bothways.formats.records import Placed, Result
from bothways.schemas.common import Limits, Response, validated

_MODEL = re.compile(r"(?!https?:|file:|exec:|python:)\w+:(?:(?:chat|messages|responses):)?(.+)")


class _Provider(Response):
    id: str = ""
    label: str | None = None


class _Prompt(Response):
    raw: str = ""


class _Test(Response):
    description: str | None = None
    vars: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None


class _Reply(Response):
    output: Any = None
    error: Any = None


class _Row(Response):
    test: int = Field(alias="testIdx", ge=0, lt=2**31)
    column: int = Field(alias="promptIdx", ge=0, lt=2**31)
    case: _Test = Field(default_factory=_Test, alias="testCase")
    vars: dict[str, Any] | None = None
    provider: _Provider = Field(default_factory=_Provider)
    prompt: _Prompt = Field(default_factory=_Prompt)
    response: _Reply | None = None


def promptfoo_results(
    stream: BinaryIO, *, name: str, limits: Limits, is_lines: bool, column: int | None
) -> Iterator[Placed[Result]]:
    """A column, counted from 1, is one prompt on one provider."""
    providers: dict[int, str] = {}
    read = json_records if is_lines else _document_rows
    for place, value in read(stream, name=name, limits=limits):
        row = validated(_Row, value, place=place)
        providers[row.column + 1] = row.provider.label or row.provider.id
        if row.column + 1 == (column or next(iter(providers))):
            yield Placed(place, _result(row))
    if providers and (column not in providers if column else len(providers) > 1):
        found = listed(f"#{number} {provider}" for number, provider in sorted(providers.items()))
        raise Invalid(
            f"{name}: it has a column for each prompt and provider: {found}. Choose one by its "
            f"number, as in {quoted(f'results.json#{min(providers)}')}."
        )


def _document_rows(stream: BinaryIO, *, name: str, limits: Limits) -> Iterator[Placed[Any]]:
    with scanning(stream, name=name, limits=limits) as scanner:
        for _ in scanner.path("results"):
            for _ in scanner.path("results") if scanner.peek() == "{" else [None]:
                yield from scanner.records()
        scanner.finish()


def _result(row: _Row) -> Result:
    # A row's own "error" is also set by a failed assertion, whose answer is still an answer.
    output = row.response.output if row.response and not row.response.error else None
    metadata = row.case.metadata or {}
    prompt = _prompt(row.prompt.raw)
    model = _MODEL.fullmatch(row.provider.id)
    return Result(
        id=str(row.test + 1),
        task=_variables(row.case.vars or row.vars or {}) or prompt,
        prompt=prompt or None,
        answer=None if output is None else _as_text(output),
        slices=slices_in(metadata.get("slices") or metadata.get("slice")),
        metadata=metadata | ({"description": row.case.description} if row.case.description else {}),
        system=row.provider.label or row.provider.id,
        model=model[1] if model else None,
    )


def _variables(variables: dict[str, Any]) -> str:
    """The task, where the prompts around the variables are what is being compared."""
    texts = {
        key: _as_text(value)
        for key, value in sorted(variables.items())
        if not key.startswith("_") and key != "sessionId"
    }
    if len(texts) == 1:
        return next(iter(texts.values()))
    return "\n\n".join(f"{key}: {text}" for key, text in texts.items())


def _prompt(raw: str) -> Any:
    """A chat prompt is kept as JSON text."""
    with contextlib.suppress(ValueError, RecursionError):
        match messages := DECODER.decode(raw):
            case [{"role": str()}, *_]:
                check_value(messages)
                return messages
    return raw


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
