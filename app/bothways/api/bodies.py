"""Request bodies: their limits, their JSON, and the two ways in which cases arrive."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, BinaryIO, TypeVar

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from pydantic_core import from_json
from starlette.datastructures import UploadFile
from starlette.types import Message, Receive

from bothways.errors import Invalid, TooLarge
from bothways.formats.json_stream import check_value
from bothways.formats.records import Placed
from bothways.schemas.common import Limits, validated

INLINE_PARSE_BYTES = 64 * 2**10

Model = TypeVar("Model", bound=BaseModel)


def parse_json(body: bytes, place: str = "The body") -> Any:
    """Listed cases are checked for depth one by one, so that a message can name the case."""
    try:
        value = from_json(
            body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False, cache_strings="keys"
        )
        if isinstance(value, dict):
            check_value({name: item for name, item in value.items() if name != "cases"})
        return value
    except ValueError as error:
        hint = ""
        if "hex escape" in str(error) or "surrogate" in str(error):
            hint = " A text there holds half of a surrogate pair, which is no character."
        raise Invalid(f"{place} is not valid JSON: {error}.{hint}") from None


def is_multipart(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


class LimitedRequest(Request):
    """A request whose body is refused as soon as it passes its limit."""

    def __init__(self, request: Request, limits: Limits, *, takes_files: bool) -> None:
        name = "max_upload_bytes" if takes_files and is_multipart(request) else "max_body_bytes"
        super().__init__(request.scope, _limited(request, getattr(limits, name), name))

    async def json(self) -> Any:
        body = await self.body()
        if len(body) > INLINE_PARSE_BYTES:
            return await run_in_threadpool(parse_json, body)
        return parse_json(body)


def _limited(request: Request, limit: int, setting: str) -> Receive:
    declared = request.headers.get("content-length", "0")
    received = 0

    async def receive() -> Message:
        nonlocal received
        if int(declared) <= limit:
            message = await request.receive()
            received += len(message.get("body", b""))
            if received <= limit:
                return message
        advice = " Many cases go as an uploaded file." if setting == "max_body_bytes" else ""
        raise TooLarge(
            f"The body is past the limit of {limit:,} bytes (BOTHWAYS_{setting.upper()}).{advice}"
        )

    return receive


Reader = Callable[..., Iterator[Placed[Model]]]


@dataclass
class Submitted:
    """A JSON body, or a multipart one: the parts `spec`, `map` and files."""

    fields: dict[str, Any]
    files: dict[str, tuple[str, BinaryIO]] = field(default_factory=dict)
    mapping: dict[str, str] | None = None

    def spec(self, model: type[Model]) -> Model:
        fields = {name: value for name, value in self.fields.items() if name != "cases"}
        return validated(model, fields)

    def cases(
        self, model: type[Model], read: Reader[Model], limits: Limits, part: str = "file"
    ) -> Iterator[Placed[Model]] | None:
        """Checked one at a time as they are read, so consume them off the event loop."""
        listed = self.fields.get("cases")
        if part in self.files:
            if listed is not None:
                raise Invalid(f'The cases are both in "{part}" and in "spec". Give them once.')
            name, stream = self.files[part]
            return read(stream, name=name, limits=limits, mapping=self.mapping)
        if listed is None:
            return None
        if not isinstance(listed, list):
            raise Invalid('"cases" should be a list of cases.')
        if len(listed) > limits.max_cases:
            raise TooLarge(
                f'"cases" is past the limit of {limits.max_cases:,} (BOTHWAYS_MAX_CASES).'
            )
        return (_listed_case(model, index, case) for index, case in enumerate(listed))


def _listed_case(model: type[Model], index: int, case: Any) -> Placed[Model]:
    place = f"cases[{index}]"
    has_id = isinstance(case, dict) and isinstance(case.get("id"), str | int)
    named = f'{place}: case "{str(case["id"])[:200]}"' if has_id else place
    try:
        check_value(case)
    except ValueError as error:
        raise Invalid(f"{named}: {error}") from None
    return Placed(place, validated(model, case, place=named))


@asynccontextmanager
async def submitted(
    request: Request, *, files: tuple[str, ...] = ("file",)
) -> AsyncIterator[Submitted]:
    if not is_multipart(request):
        yield Submitted(_an_object(await request.json(), "The body"))
        return
    most = request.app.state.backend.settings.max_body_bytes
    async with request.form(max_files=5, max_fields=5, max_part_size=most) as form:
        body = Submitted({})
        for name, part in form.multi_items():
            if len(form.getlist(name)) > 1 or name not in ("spec", "map", *files):
                known = ", ".join(("spec", "map", *files))
                raise Invalid(f'The part "{name}" is repeated or unknown. The parts: {known}.')
            if name in files:
                if not isinstance(part, UploadFile):
                    raise Invalid(
                        f'The part "{name}" should be a file, as in -F {name}=@cases.jsonl.'
                    )
                body.files[name] = (part.filename or name, part.file)
                continue
            text = await part.read(most + 1) if isinstance(part, UploadFile) else part.encode()
            if len(text) > most:
                raise TooLarge(f'The part "{name}" is past the limit of {most:,} bytes.')
            value = _an_object(await run_in_threadpool(parse_json, text, f'"{name}"'), f'"{name}"')
            if name == "spec":
                body.fields = value
            elif all(isinstance(column, str) for column in value.values()):
                body.mapping = value
            else:
                raise Invalid('"map" should name a column for each field, as {"task": "Question"}.')
        yield body


def _an_object(value: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Invalid(f"{place} should be a JSON object.")
    return value


DOCUMENTED_MODELS: list[type[BaseModel]] = []
"""Bodies that routes read themselves, which the OpenAPI document must still describe."""


def documented(whole: type[BaseModel], *, files: tuple[str, ...] = ("file",)) -> dict[str, Any]:
    """The `openapi_extra` of a route that reads its body with `submitted`."""
    DOCUMENTED_MODELS.append(whole)
    content: dict[str, Any] = {
        "application/json": {"schema": {"$ref": f"#/components/schemas/{whole.__name__}"}}
    }
    if files:
        parts = {
            "spec": {"type": "string", "description": "The JSON body without its cases."},
            "map": {"type": "string", "description": 'Columns by field: {"task": "Question"}.'},
            **{name: {"type": "string", "format": "binary"} for name in files},
        }
        schema = {"type": "object", "properties": parts, "required": [files[0]]}
        content["multipart/form-data"] = {"schema": schema}
    return {"requestBody": {"required": True, "content": content}}
