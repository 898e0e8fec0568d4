"""A bundle's lines as a chain: each is numbered, names the one before, and hashes all so far."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

import orjson

from bothways.core.wording import quoted
from bothways.errors import Invalid
from bothways.formats.bundle_records import VERSION, Record
from bothways.schemas.common import Limits

_BOM = b"\xef\xbb\xbf"
_OPENING = re.compile(rb'\s*\{\s*"bothways_bundle"')
_SEAL = b',"sha256":"%b"}'
_SEAL_BYTES = len(_SEAL % (b"0" * 64))
_CHUNK_BYTES = 2**18
_AGAIN = "Export the bundle again."


def is_bundle(stream: BinaryIO) -> bool:
    """Also for one that has lost its first line, so that the refusal can say so."""
    stream.seek(0)
    head = stream.read(4096).removeprefix(_BOM)
    stream.seek(0)
    return bool(_OPENING.match(head) or re.match(rb'\s*\{"record":\d+,"follows":', head))


def sealed(records: Iterable[Record]) -> Iterator[bytes]:
    chunk, digest, follows = bytearray(), b"", ""
    for number, record in enumerate(records):
        body = record.model_dump_json().encode()[1:-1]
        place = b'"record":%d,"follows":%b,' % (number, orjson.dumps(follows)) if number else b""
        line = b"{" + place + body
        digest, follows = _chained(digest, line), _name(vars(record))
        chunk += line + _SEAL % digest + b"\n"
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


class Line(NamedTuple):
    place: str
    """The file, the line and the record's name."""
    fields: dict[str, Any]
    digest: str


def unsealed(stream: BinaryIO, *, name: str, limits: Limits) -> Iterator[Line]:
    """The records up to the closing one, or Invalid at the first that breaks the chain."""
    stream.seek(0)
    digest, expected, last, ended = b"", 0, "", False
    lines = iter(lambda: stream.readline(limits.max_upload_bytes), b"")
    for line_number, text in enumerate(lines, 1):
        if not (line := text.removeprefix(_BOM).strip()):
            continue
        place = f"{name}, line {line_number}"
        fields = _parsed(line, place, last)
        _require_turn(fields, place, expected=expected, ended=ended)
        digest, last = _chained(digest, line[:-_SEAL_BYTES]), _name(fields)
        if line[-_SEAL_BYTES:] != _SEAL % digest:
            raise Invalid(
                f"{place}: {last} was altered: the line no longer matches its hash. Reformatting "
                f"alters a line too. {_AGAIN}"
            )
        for key in ("record", "follows", "sha256"):
            fields.pop(key, None)
        expected, ended = expected + 1, "end" in fields
        yield Line(f"{place}: {last}", fields, digest.decode())
    if not ended:
        raise Invalid(
            f"{name}: it ends after {last}, and the records from there to the closing one are "
            f"missing. Was the download cut short? {_AGAIN}"
        )


def _parsed(line: bytes, place: str, last: str) -> dict[str, Any]:
    try:
        fields = orjson.loads(line)
    except orjson.JSONDecodeError:
        fields = None
    if not isinstance(fields, dict):
        record = f"the record after {last}" if last else "the header"
        raise Invalid(f"{place}: {record} is not a JSON object: altered, or cut short. {_AGAIN}")
    return fields


def _require_turn(fields: dict[str, Any], place: str, *, expected: int, ended: bool) -> None:
    if not expected and (version := fields.get("bothways_bundle", VERSION)) != VERSION:
        raise Invalid(
            f"{place}: this is a bundle of version {quoted(version)}, and this release reads "
            f"version {VERSION}. Upgrade bothways."
        )
    number = 0 if "bothways_bundle" in fields else fields.get("record")
    if ended or type(number) is not int or number < expected:
        raise Invalid(f"{place}: {_name(fields)} was added or repeated. {_AGAIN}")
    if number > expected:
        follows = str(fields.get("follows"))[:120]
        follows = follows if follows.isprintable() else quoted(follows)
        more = number - expected - 1
        others = f", as are {more:,} more before that" if more else ""
        raise Invalid(f"{place}: {follows} is missing before this line{others}. {_AGAIN}")


def _chained(previous: bytes, line: bytes) -> bytes:
    return hashlib.sha256(previous + line).hexdigest().encode()


def _name(fields: dict[str, Any]) -> str:
    for kind in ("case", "review"):
        if kind in fields:
            return f"{kind} {quoted(fields[kind])}"
    if "bothways_bundle" in fields:
        return "the header"
    return "the closing record" if "end" in fields else "a record"
