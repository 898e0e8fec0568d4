"""What is sent and fetched as a file, so that memory does not grow with the cases."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel

from bothways.client.records import plain_fields, rows_of
from bothways.errors import Invalid
from bothways.formats.text import opened
from bothways.schemas.cases import Question
from bothways.schemas.common import validated

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Upload:
    """A seekable stream, and the name by which the server's messages will call it."""

    name: str
    stream: IO[bytes]


Cases = FilePath | Upload | Iterable[Question | Mapping[str, Any]]
"""A file in any format that the server reads, or the cases themselves, as in a DataFrame."""


def as_json(value: object, *, place: str = "The request") -> bytes:
    """Never with NaN as null, which would lift a budget or drop a rule."""
    try:
        return json.dumps(value, allow_nan=False, default=_plain).encode()
    except (TypeError, ValueError) as error:
        raise Invalid(f"{place} can't be sent as JSON: {error}.") from None


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_unset=True)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds a value of the type {type(value).__name__}")


def write_cases(cases: Iterable[object], file: IO[bytes], *, shape: type[Question]) -> None:
    for index, case in enumerate(rows_of(cases, name="cases", wanted="cases")):
        place = f"cases[{index}]"
        given = plain_fields(case, shape, place=place) if isinstance(case, Mapping) else case
        # A judged case is a case too; what it has beyond one stays behind.
        fields = validated(shape, given, place=place).model_dump(
            exclude_unset=True, include=set(shape.model_fields)
        )
        file.write(as_json(fields, place=place) + b"\n")
    file.flush()


@contextmanager
def uploadable(cases: Cases, shape: type[Question]) -> Iterator[Upload]:
    if isinstance(cases, Upload):
        yield cases
    elif isinstance(cases, str | os.PathLike):
        with opened(Path(cases)) as stream:
            yield Upload(os.fsencode(cases).decode(errors="replace"), stream)
    else:
        with tempfile.TemporaryFile() as spool:
            write_cases(cases, spool, shape=shape)
            yield Upload("The cases", spool)


@contextmanager
def landing(target: FilePath | IO[bytes]) -> Iterator[IO[bytes]]:
    """A file that may be rewritten at will. The target gets it only once it is whole."""
    if not isinstance(target, str | os.PathLike):
        with tempfile.TemporaryFile() as spool:
            yield spool
            spool.seek(0)
            shutil.copyfileobj(spool, target)
        return
    path = Path(target)
    try:
        if path.is_symlink() or (path.exists() and not path.is_file()):  # Such as /dev/stdout.
            with path.open("ab") as stream, landing(stream) as spool:
                yield spool
                if path.is_file():
                    stream.truncate(0)
            return
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".bothways-") as folder:
            with (part := Path(folder, "part")).open("wb") as file:
                yield file
            if path.exists():
                shutil.copymode(path, part)
            part.replace(path)
    except OSError as error:
        raise Invalid(f"{path}: it cannot be written: {error.strerror}.") from None
