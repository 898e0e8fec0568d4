"""A user's file as text, and its contents as they appear in a message."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

from bothways.errors import Invalid, TooLarge
from bothways.schemas.common import Limits

_CHUNK_BYTES = 2**20
_LEAST_RECORD_LIMIT = 16 * 2**20


@contextlib.contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """A seekable stream, also for a pipe such as /dev/stdin."""
    try:
        stream = path.open("rb")
    except OSError as error:
        raise Invalid(f"{path}: it cannot be read: {error.strerror}.") from None
    with stream:
        yield stream if stream.seekable() else io.BytesIO(stream.read())


@contextlib.contextmanager
def decoded(stream: BinaryIO, *, name: str) -> Iterator[TextIO]:
    """The stream from its start, with its line ends as they are. It stays open afterwards."""
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")
    try:
        yield text
    except UnicodeDecodeError as error:
        line = _line_at(stream, stream.tell() - len(error.object) + error.start)
        raise Invalid(
            f"{name}, line {line}: the byte 0x{error.object[error.start]:02X} is not UTF-8 text. "
            'Save the file as UTF-8 (in Excel: "CSV UTF-8", or a workbook).'
        ) from None
    finally:
        if not stream.closed:
            text.detach()


def _line_at(stream: BinaryIO, offset: int) -> int:
    stream.seek(0)
    sizes = (min(_CHUNK_BYTES, offset - start) for start in range(0, offset, _CHUNK_BYTES))
    return 1 + sum(stream.read(size).count(b"\n") for size in sizes)


def check_file_size(stream: BinaryIO, *, name: str, limits: Limits) -> None:
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    if size > limits.max_upload_bytes:
        raise TooLarge(
            f"{name}: it has {size:,} bytes, past the limit of {limits.max_upload_bytes:,} for a "
            "file (BOTHWAYS_MAX_UPLOAD_BYTES)."
        )


def record_limit(limits: Limits) -> int:
    """The characters that one record may take: room for all its texts, with their escapes."""
    return max(_LEAST_RECORD_LIMIT, 16 * limits.max_text_bytes)


def record_too_large(place: str, limits: Limits) -> TooLarge:
    return TooLarge(
        f"{place}: the record is past the limit of {record_limit(limits):,} characters, which "
        "grows with BOTHWAYS_MAX_TEXT_BYTES. Shorten it, or look for a quote that never closes."
    )


def too_many_cases(place: str, limits: Limits) -> TooLarge:
    return TooLarge(
        f"{place}: it is past the limit of {limits.max_cases:,} cases (BOTHWAYS_MAX_CASES)."
    )
