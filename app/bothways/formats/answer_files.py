"""The answer files of FastChat and Arena-Hard, whose questions are in a file of their own."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, BinaryIO

from pydantic import AliasChoices, BeforeValidator, Field

from bothways.core.wording import quoted
from bothways.errors import Invalid
from bothways.formats.json_stream import json_records
from bothways.formats.judge_logs import FAILED_CALL, turn_id
from bothways.formats.records import Placed, Result
from bothways.formats.text import opened
from bothways.schemas.cases import CaseId
from bothways.schemas.common import Limits, Response, validated

QUESTIONS = "question.jsonl"
_MOST_TURNS = 100


def _unboxed(turn: Any) -> Any:
    return turn.get("content", turn.get("answer", turn)) if isinstance(turn, dict) else turn


_Turn = Annotated[str, BeforeValidator(_unboxed)]
_Reply = Annotated[str | None, BeforeValidator(_unboxed)]
_Id = Annotated[CaseId, Field(validation_alias=AliasChoices("question_id", "uid"))]


class _Question(Response):
    id: _Id
    turns: list[_Turn] = Field(default_factory=list, max_length=_MOST_TURNS)
    prompt: str | None = None
    category: str | None = None
    reference: list[str | None] | None = None


class _Choice(Response):
    turns: list[_Reply]


class _Message(Response):
    role: str
    content: _Reply


class _Answers(Response):
    id: _Id
    model: str | None = Field(None, validation_alias=AliasChoices("model_id", "model"))
    choices: list[_Choice] = Field(default_factory=list)
    messages: list[_Message] = Field(default_factory=list)
    """Arena-Hard 2 has these in place of choices."""


def answer_results(
    stream: BinaryIO, *, path: Path, questions: Path | None, limits: Limits
) -> Iterator[Placed[Result]]:
    questions = questions or _questions_near(path)
    asked = _read_questions(questions, limits)
    for place, record in json_records(stream, name=str(path), limits=limits):
        answers = validated(_Answers, record, place=place)
        if answers.id not in asked:
            raise Invalid(f"{place}: question {quoted(answers.id)} is not in {questions}.")
        in_messages = [m.content for m in answers.messages if m.role == "assistant"]
        for replies in [choice.turns for choice in answers.choices] or [in_messages]:
            for result in _turns(asked[answers.id], replies, answers.model):
                yield Placed(place, result)


def _questions_near(path: Path) -> Path:
    for folder in path.absolute().parents[:2]:
        if (folder / QUESTIONS).is_file():
            return folder / QUESTIONS
    raise Invalid(
        f"{path}: an answer file lacks its questions. Put {QUESTIONS} beside it or one folder up, "
        "or name it with --questions."
    )


def _read_questions(path: Path, limits: Limits) -> dict[str, _Question]:
    questions: dict[str, _Question] = {}
    with opened(path) as stream:
        for place, record in json_records(stream, name=str(path), limits=limits):
            question = validated(_Question, record, place=place)
            question.turns = question.turns or ([question.prompt] if question.prompt else [])
            if not question.turns:
                raise Invalid(f'{place}: it has no question. Add "turns" or "prompt".')
            if questions.setdefault(question.id, question) is not question:
                raise Invalid(f"{place}: an earlier question has the id {quoted(question.id)}.")
    return questions


def _turns(question: _Question, replies: list[str | None], model: str | None) -> Iterator[Result]:
    """A result for each turn. A later turn rests on the system's own replies, so it has them."""
    transcript: list[dict[str, Any]] = []
    references = question.reference or []
    for index, asked in enumerate(question.turns):
        reply = replies[index] if index < len(replies) else None
        failed = reply is None or reply.strip() in ("", FAILED_CALL)
        if index:
            transcript.append({"role": "user", "content": asked})
        transcript.append({"role": "assistant", "content": None if failed else reply})
        yield Result(
            id=turn_id(question.id, index + 1),
            task=question.turns[0],
            answer=None if failed else {"messages": [*transcript]} if index else reply,
            reference=references[index] if index < len(references) else None,
            group=question.id if len(question.turns) > 1 else None,
            slices=[question.category] if question.category else None,
            system=model,
            model=model,
        )
