"""Tables: finding the header among the rows, and reading CSV and TSV."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple, TextIO

from bothways.core.wording import quoted
from bothways.errors import Invalid
from bothways.formats.columns import MAX_COLUMNS, Columns, check_width
from bothways.formats.records import Placed
from bothways.formats.stray_quotes import are_whole_rows
from bothways.formats.text import decoded, record_limit, record_too_large
from bothways.schemas.common import Limits

ROWS_ABOVE_HEADER = 50
_DELIMITERS = ",\t;|"
_SAMPLE_CHARACTERS = 2**16
_WHOLE_FLOAT = re.compile(r"-?[0-9]+\.0")

# The limit is one for the whole process. We bound each record ourselves.
csv.field_size_limit(2**31 - 1)


class Header(NamedTuple):
    known: int
    """How many of the required fields it names."""
    filled: bool
    """Whether it has several cells, unlike a title."""
    row: int
    cells: Sequence[str]


def find_header(rows: Iterable[Sequence[str]], columns: Columns) -> Header:
    """The first row that names most of the required fields."""
    headers = (
        Header(columns.known(cells[:MAX_COLUMNS]), sum(map(bool, cells)) > 1, row, cells)
        for row, cells in enumerate(itertools.islice(rows, ROWS_ABOVE_HEADER + 1))
        if any(cell.strip() for cell in cells)
    )
    return max(headers, key=lambda header: header[:2], default=Header(0, False, 0, []))


def keyed_rows(
    rows: Iterator[Placed[list[str]]], *, columns: Columns, ragged: bool
) -> Iterator[Placed[dict[str, Any]]]:
    """Each row after the first, which is the header, by column name."""
    place, header = next(rows, Placed("", []))
    names = _column_names(header, place)
    if not names:
        return
    layout = columns.layout([name for name in names if name], place=place)
    # A row may stop short of its last, optional, cells. One without an answer was cut off.
    required = {layout.fields.get(name) for name in columns.shape.required} | {*layout.systems}
    least = 0 if ragged else max(at for at, name in enumerate(names, 1) if name in required)
    for place, cells in rows:
        if cells == header or not any(cell and not cell.isspace() for cell in cells):
            continue
        if len(cells) < least or any(cell.strip() for cell in cells[len(names) :]):
            advice = "Put quotes around a text that holds the separator or a line break."
            raise Invalid(
                f"{place}: the row has {len(cells)} cells, and the header names {len(names)}. "
                + ("Give each column a name." if ragged else advice)
            )
        row = dict(itertools.zip_longest(names, cells[: len(names)], fillvalue=""))
        row.pop("", None)
        yield Placed(place, row)


def _column_names(header: Sequence[str], place: str) -> list[str]:
    names = [cell.strip().strip("\ufeff") for cell in header]
    while names and not names[-1]:
        names.pop()
    check_width(names, place=place)
    # First columns without a name are a data frame's index, or a margin.
    margin = next((index for index, name in enumerate(names) if name), 0)
    names[margin:] = [name or f"column {n}" for n, name in enumerate(names[margin:], margin + 1)]
    for name, count in Counter(names[margin:]).items():
        if count > 1:
            raise Invalid(f"{place}: {count} columns are named {quoted(name)}. Rename one.")
    return names


def delimited_rows(
    stream: BinaryIO, *, name: str, limits: Limits, columns: Columns
) -> Iterator[Placed[dict[str, Any]]]:
    with decoded(stream, name=name) as text:
        sample = text.read(_SAMPLE_CHARACTERS)
        if "\0" in sample[:2]:
            raise Invalid(f"{name}: it is not UTF-8 text. Save the file as UTF-8.")
        lines = list(io.StringIO(sample, newline=""))
        headers = {
            # Line by line, so that a quote in a title cannot swallow the header.
            delimiter: find_header(
                (next(csv.reader([line], delimiter=delimiter)) for line in lines), columns
            )
            for delimiter in _DELIMITERS
        }
        delimiter = max(headers, key=lambda key: (*headers[key][:2], -headers[key].row))

        def records() -> Iterator[Placed[dict[str, Any]]]:
            text.seek(0)
            rows = _rows(text, headers[delimiter], delimiter, name=name, limits=limits)
            return keyed_rows(rows, columns=columns, ragged=False)

        floats = _column_of_float_ids(itertools.islice(records(), limits.max_cases), columns)
        for place, row in records():
            if floats:
                row[floats] = row[floats].strip().removesuffix(".0")
            yield Placed(place, row)


def _column_of_float_ids(records: Iterator[Placed[dict[str, Any]]], columns: Columns) -> str | None:
    """pandas writes 1.0 for 1 once a column has had a gap. Beside 1.1, though, 1.0 is a name."""
    first = next(records, None)
    column = first and columns.layout(list(first.value), place=first.place).fields.get("id")
    if not (first and column):
        return None
    ids = (row[column].strip() for _, row in itertools.chain([first], records))
    return column if all(map(_WHOLE_FLOAT.fullmatch, filter(None, ids))) else None


def _rows(
    text: TextIO, header: Header, delimiter: str, *, name: str, limits: Limits
) -> Iterator[Placed[list[str]]]:
    for _ in range(header.row):
        text.readline()
    first_line, room = header.row + 1, record_limit(limits)
    record: list[str] = []

    def lines() -> Iterator[str]:
        nonlocal room
        while line := text.readline(room + 1):
            room -= len(line)
            if room < 0:
                raise record_too_large(f"{name}, line {first_line}", limits)
            record.append(line)
            yield line

    # Only a header typed as "task, a, b" shows that such a space is no part of the text.
    spaced = header.filled and all(cell.startswith(" ") for cell in header.cells[1:])
    spaced = spaced and not header.cells[0].startswith(" ")
    reader = csv.reader(lines(), delimiter=delimiter, strict=True, skipinitialspace=spaced)
    width, joined_rows, means_its_quotes = len(header.cells), None, False
    try:
        for cells in reader:
            if len(record) == 1 or means_its_quotes:
                means_its_quotes |= first_line == header.row + 1 and record[0].startswith('"')
            elif are_whole_rows(record, delimiter=delimiter, width=width, spaced=spaced):
                joined_rows = joined_rows or (first_line, first_line + len(record) - 1)
            else:
                means_its_quotes = True
            record.clear()
            yield Placed(f"{name}, line {first_line}", cells)
            first_line, room = header.row + reader.line_num + 1, record_limit(limits)
    except csv.Error:
        raise Invalid(
            f"{name}, line {first_line}: a quoted cell does not end where it should. Put quotes "
            'around the whole cell, and write each quote inside it twice ("").'
        ) from None
    # A quoted header, or a true cell of several lines, shows a writer that quotes on purpose.
    if joined_rows and not means_its_quotes:
        raise Invalid(
            f"{name}, line {joined_rows[0]}: a quote opens a cell that runs to line "
            f"{joined_rows[1]}, over what look like whole rows. If the quote is part of the text, "
            'put quotes around that cell and write it twice (""). If the lines are one cell, put '
            "quotes around the header's first name."
        )
