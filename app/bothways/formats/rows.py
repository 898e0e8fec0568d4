"""The records of a file in any format, with their values under the names of our fields."""

import itertools
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, BinaryIO, Literal

from bothways.core.wording import listed
from bothways.errors import Invalid
from bothways.formats.cells import fields_of
from bothways.formats.columns import Columns, Layout
from bothways.formats.conversations import split_conversations
from bothways.formats.frames import frame_rows
from bothways.formats.json_stream import as_object, json_records
from bothways.formats.records import Placed
from bothways.formats.tables import delimited_rows
from bothways.formats.text import check_file_size
from bothways.schemas.common import Limits

Format = Literal["json", "zip", "delimited"]
Record = Placed[dict[str, Any]]

_MOST_LAYOUTS = 256
_LONGEST_KEYS = 2**16
_UNREAD_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook. Save it as a plain .xlsx",
    b"\x1f\x8b": "compressed with gzip. Unpack it first",
    b"PAR1": "a Parquet file. Save it as JSON Lines",
    b"%PDF": "a PDF. Give JSON Lines, JSON, CSV, TSV or xlsx",
}


def format_of(stream: BinaryIO, *, name: str, limits: Limits) -> Format:
    """By content first, since an upload's name may say nothing."""
    check_file_size(stream, name=name, limits=limits)
    head = stream.read(4096)
    if head.startswith(b"PK\x03\x04"):
        return "zip"
    for start, advice in _UNREAD_FORMATS.items():
        if head.startswith(start):
            raise Invalid(f"{name}: it is {advice}.")
    head = head.lstrip(b"\xef\xbb\xbf \t\r\n")
    suffix = PurePath(name).suffix.lower()
    if suffix in (".csv", ".tsv"):
        return "json" if head.startswith((b'{"', b'[{"')) else "delimited"
    is_json = suffix in (".json", ".jsonl", ".ndjson") or head.startswith((b"{", b"["))
    return "json" if is_json else "delimited"


def read_fields(
    stream: BinaryIO, *, name: str, limits: Limits, columns: Columns
) -> Iterator[Record]:
    kind = format_of(stream, name=name, limits=limits)
    if kind == "json":
        records = _unwrapped(json_records(stream, name=name, limits=limits), columns)
    elif kind == "zip":
        from bothways.formats.workbooks import workbook_rows

        records = workbook_rows(stream, name=name, limits=limits, columns=columns)
    else:
        records = delimited_rows(stream, name=name, limits=limits, columns=columns)
    layouts: dict[tuple[str, ...], Layout] = {}
    for place, row in records:
        keys = tuple(row)
        if (layout := layouts.get(keys)) is None:
            layout = columns.layout(keys, place=with_id(place, row))
            if len(layouts) == _MOST_LAYOUTS or sum(map(len, keys)) > _LONGEST_KEYS:
                layouts.clear()
            layouts[keys] = layout
        try:
            fields = fields_of(row, layout, from_table=kind != "json")
            if layout.holds_conversations:
                split_conversations(fields)
        except Invalid as error:
            raise Invalid(f"{with_id(place, row)}: {error}") from None
        yield Placed(place, fields)
    if not layouts:
        raise Invalid(
            f"{name}: there are no cases. Give at least one, with {listed(columns.shape.required)}."
        )
    columns.check_mapping_was_used(name=name)


def with_id(place: str, row: dict[str, Any]) -> str:
    case_id = row.get("id")
    return f"{place}: case {listed([case_id])}" if case_id not in (None, "") else place


def _unwrapped(records: Iterator[Record], columns: Columns) -> Iterator[Record]:
    """Opens a file that is one object around its records."""
    first = list(itertools.islice(records, 2))
    if len(first) == 1 and (inner := _records_inside(*first[0], columns)) is not None:
        for number, record in enumerate(inner, 1):
            yield as_object(Placed(f"{first[0].place}, record {number}", record))
    else:
        yield from first
        yield from records


def _records_inside(place: str, document: dict[str, Any], columns: Columns) -> list[Any] | None:
    match document:
        case {"cases": list(), "judgements": list()}:
            raise Invalid(f"{place}: this is a manifest of verdicts. Give it to `bothways audit`.")
        case {"cases": list(cases), **others}:
            if others:
                raise Invalid(
                    f'{place}: beside "cases" it has {listed(others)}, which a case file cannot '
                    "set. Move the experiment's settings to a --spec file."
                )
            return cases
    return frame_rows(document, columns)
