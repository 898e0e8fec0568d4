"""One system's results, from whichever kind of file holds them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from bothways.formats import inspect_logs
from bothways.formats.answer_files import answer_results
from bothways.formats.columns import RESULT, Columns
from bothways.formats.json_stream import first_object_keys
from bothways.formats.promptfoo import promptfoo_results
from bothways.formats.records import Placed, Result
from bothways.formats.rows import format_of, read_fields
from bothways.formats.text import opened
from bothways.formats.verdicts import case_id_of
from bothways.schemas.common import Limits


def read_results(
    path: Path, *, limits: Limits, mapping: Mapping[str, str] | None, questions: Path | None
) -> Iterator[Placed[Result]]:
    path, column = file_and_column(path)
    name = str(path)
    with opened(path) as stream:
        kind = format_of(stream, name=name, limits=limits)
        keys = set()
        if kind == "json":
            keys = first_object_keys(stream, name=name, limits=limits, until=("samples",))
        if kind == "zip" and inspect_logs.is_eval(stream, name=name, limits=limits):
            yield from inspect_logs.eval_results(stream, name=name, limits=limits)
        elif {"eval", "status", "version"} <= keys:
            yield from inspect_logs.json_results(stream, name=name, limits=limits)
        elif "testIdx" in keys or ("results" in keys and keys & {"evalId", "config", "version"}):
            yield from promptfoo_results(
                stream, name=name, limits=limits, is_lines="testIdx" in keys, column=column
            )
        elif {"question_id", "choices", "model_id"} <= keys or {"uid", "ans_id"} <= keys:
            yield from answer_results(stream, path=path, questions=questions, limits=limits)
        else:
            yield from _plain_results(stream, name=name, limits=limits, mapping=mapping)


def file_and_column(path: Path) -> tuple[Path, int | None]:
    """`results.json#2` is the second column of a promptfoo file."""
    file, sign, number = path.name.rpartition("#")
    if file and sign and number.isdecimal() and len(number) < 6 and not path.exists():
        return path.with_name(file), int(number)
    return path, None


def _plain_results(
    stream: BinaryIO, *, name: str, limits: Limits, mapping: Mapping[str, str] | None
) -> Iterator[Placed[Result]]:
    records = read_fields(stream, name=name, limits=limits, columns=Columns(RESULT, mapping))
    for position, (place, fields) in enumerate(records, 1):
        case_id = case_id_of(fields.pop("id", position), place=place)
        model = fields.get("metadata", {}).get("model")
        model = model if isinstance(model, str) else None
        yield Placed(place, Result(id=case_id, system=model, model=model, **fields))
