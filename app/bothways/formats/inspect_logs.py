"""The answers in a log of Inspect AI, as `.eval` or as `.json`."""

from collections.abc import Iterator
from typing import Any, BinaryIO, cast

from pydantic import Field

from bothways.core.wording import listed, quoted
from bothways.errors import Invalid
from bothways.formats.archives import damage_refused, open_archive
from bothways.formats.cells import slices_in
from bothways.formats.json_stream import Scanner, scanning
from bothways.formats.records import Placed, Result
from bothways.schemas.cases import CaseId
from bothways.schemas.common import Limits, Response, validated

# A log repeats the whole conversation at every step of an agent.
_MOST_GROWTH = 1000
_ATTACHMENT = "attachment://"


class _Block(Response):
    type: str
    text: str = ""


class _ToolCall(Response):
    function: str
    arguments: Any = None


class _Message(Response):
    role: str
    content: str | list[_Block]
    tool_calls: list[_ToolCall] | None = None


class _Choice(Response):
    message: _Message


class _Output(Response):
    completion: str = ""
    choices: list[_Choice] = Field(default_factory=list)


class _Error(Response):
    message: str = ""


class _Sample(Response):
    id: CaseId
    epoch: int = 1
    input: str | list[_Message]
    choices: list[str] | None = None
    target: str | list[str] = ""
    messages: list[_Message] = Field(default_factory=list)
    output: _Output = Field(default_factory=_Output)
    error: _Error | None = None
    metadata: dict[str, Any] | None = None
    attachments: dict[str, str] = Field(default_factory=dict)


class _Dataset(Response):
    sample_ids: list[CaseId] | None = None


class _Eval(Response):
    model: str
    dataset: _Dataset = Field(default_factory=_Dataset)


class _Header(Response):
    status: str = "started"
    eval: _Eval


def eval_results(stream: BinaryIO, *, name: str, limits: Limits) -> Iterator[Placed[Result]]:
    with damage_refused(name, "a log of Inspect AI"):
        archive = open_archive(stream, name=name, limits=limits, most_growth=_MOST_GROWTH)
        # A sample that was run again is stored again under its name, and the last one counts.
        members = dict.fromkeys(archive.namelist())

        def read(member: str, model: type[Response]) -> Placed[Any]:
            place = f"{name}, {quoted(member)}"
            with (
                archive.open(member) as part,
                scanning(cast(BinaryIO, part), name=place, limits=limits) as scanner,
            ):
                return Placed(place, _wanted_keys(scanner, model))

        place, header = read("header.json", _Header) if "header.json" in members else (name, {})
        samples = (
            read(member, _Sample)
            for member in members
            if member.startswith("samples/") and member.endswith(".json")
        )
        yield from _results(_finished(header, place), samples, name)


def is_eval(stream: BinaryIO, *, name: str, limits: Limits) -> bool:
    with damage_refused(name, "a workbook or a log of Inspect AI"):
        archive = open_archive(stream, name=name, limits=limits, most_growth=_MOST_GROWTH)
        return not {"header.json", "_journal/start.json"}.isdisjoint(archive.namelist())


def json_results(stream: BinaryIO, *, name: str, limits: Limits) -> Iterator[Placed[Result]]:
    with scanning(stream, name=name, limits=limits) as scanner:
        header = _finished(_wanted_keys(scanner, _Header), name)
        scanner.finish()

    def samples() -> Iterator[Placed[Any]]:
        with scanning(stream, name=name, limits=limits) as scanner:
            for _ in scanner.path("samples"):
                for index in scanner.items():
                    place = f"{scanner.place}, samples[{index}]"
                    yield Placed(place, _wanted_keys(scanner, _Sample))

    return _results(header, samples(), name)


def _wanted_keys(scanner: Scanner, model: type[Response]) -> dict[str, Any]:
    """Most of a log is its events, which can be far larger than a record."""
    found = {}
    for key in scanner.members():
        if key in model.model_fields:
            found[key] = scanner.value()
        else:
            scanner.skip()
    return found


def _finished(header: dict[str, Any], place: str) -> _Header:
    if header.get("status", "started") in ("started", "cancelled"):
        raise _unfinished(place, "the evaluation did not finish")
    return validated(_Header, header, place=place)


def _unfinished(place: str, cause: str) -> Invalid:
    return Invalid(f"{place}: {cause}. Complete it with `inspect eval-retry`, and give that log.")


def _results(
    header: _Header, samples: Iterator[Placed[Any]], name: str
) -> Iterator[Placed[Result]]:
    unanswered = dict.fromkeys(header.eval.dataset.sample_ids or ())
    for place, value in samples:
        sample = validated(_Sample, value, place=place)
        if sample.error and sample.error.message.startswith("CancelledError"):
            raise _unfinished(place, f"sample {quoted(sample.id)} was cancelled")
        unanswered.pop(sample.id, None)
        yield Placed(place, _result(sample, header.eval.model))
    if unanswered and header.status != "success":
        raise _unfinished(name, f"the evaluation stopped before the samples {listed(unanswered)}")


def _result(sample: _Sample, model: str) -> Result:
    metadata = sample.metadata or {}
    return Result(
        id=sample.id,
        sample=sample.epoch,
        task=_task(sample),
        answer=None if sample.error else _answer(sample),
        reference=sample.target if isinstance(sample.target, str) else "\n".join(sample.target),
        slices=slices_in(metadata.get("slices") or metadata.get("slice")),
        metadata=metadata | ({"error": sample.error.message} if sample.error else {}),
        system=model,
        model=model,
    )


def _task(sample: _Sample) -> Any:
    choices = "\n".join(
        f"{chr(ord('A') + index) if index < 26 else index - 25}) {choice}"
        for index, choice in enumerate(sample.choices or ())
    )
    if isinstance(sample.input, str):
        text = _text(sample.input, sample)
        return f"{text}\n\n{choices}" if choices else text
    messages = [_message(message, sample) for message in sample.input]
    return [*messages, {"role": "user", "content": choices}] if choices else messages


def _answer(sample: _Sample) -> Any:
    given = 0 if isinstance(sample.input, str) else sum(m.role == "assistant" for m in sample.input)
    replies = [at for at, message in enumerate(sample.messages) if message.role == "assistant"]
    own = sample.messages[replies[given] :] if len(replies) > given else []
    choices = sample.output.choices
    final = _text(
        sample.output.completion or (choices[0].message.content if choices else ""), sample
    )
    if not any(message.tool_calls for message in own):
        return final
    messages = [_message(message, sample) for message in own]
    # An agent may hand in its answer through a tool.
    if final and not any(m["role"] == "assistant" and final in m["content"] for m in messages):
        messages.append({"role": "assistant", "content": final})
    return {"messages": messages}


def _message(message: _Message, sample: _Sample) -> dict[str, Any]:
    """Without ids, which differ from run to run and can tell the judge the provider."""
    plain: dict[str, Any] = {"role": message.role, "content": _text(message.content, sample)}
    if message.tool_calls:
        plain["tool_calls"] = [call.model_dump() for call in message.tool_calls]
    return plain


def _text(content: str | list[_Block], sample: _Sample) -> str:
    if isinstance(content, list):
        return "\n".join(
            _text(block.text, sample) if block.type == "text" else f"[{block.type}]"
            for block in content
            if block.type != "reasoning"
        )
    if content.startswith(_ATTACHMENT):
        return sample.attachments.get(content.removeprefix(_ATTACHMENT), content)
    return content
