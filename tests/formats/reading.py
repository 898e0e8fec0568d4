"""Short ways to give the readers a file."""

import io
import json

import openpyxl

from bothways.formats.cases import read_cases
from bothways.formats.recorded import read_recorded
from bothways.schemas.common import Limits

LIMITS = Limits()


def stream(content):
    return io.BytesIO(content if isinstance(content, bytes) else content.encode())


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def cases_in(content, name="cases", *, mapping=None, limits=LIMITS):
    placed = read_cases(stream(content), name=name, limits=limits, mapping=mapping)
    return [case.model_dump(exclude_unset=True) for _, case in placed]


def runs_in(content, *, limits=LIMITS):
    return read_recorded(stream(content), name="log", limits=limits)


def workbook(*sheets, change=None):
    book = openpyxl.Workbook()
    for index, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Sheet{index + 1}") if index else book.active
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()
