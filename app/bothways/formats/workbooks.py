"""Excel workbooks: the one sheet that holds the table, with each cell as its author saw it."""

import datetime
import functools
import itertools
import re
import warnings
from collections.abc import Iterator
from typing import Any, BinaryIO

import openpyxl
from openpyxl.utils import column_index_from_string

from bothways.core.wording import listed, quoted
from bothways.errors import Invalid, TooLarge
from bothways.formats.archives import ZipFile, damage_refused, open_archive
from bothways.formats.cells import Doubtful
from bothways.formats.columns import MAX_COLUMNS, Columns
from bothways.formats.records import Placed
from bothways.formats.tables import Header, find_header, keyed_rows
from bothways.schemas.common import Limits

MAX_ROWS = 1_048_576
_MOST_GROWTH = 100
_MOST_TAGS_IN_ONE_PIECE = 500_000
_CHUNK_BYTES = 2**18
_LEAST_BYTES_A_CELL = 16
_ESCAPED_CHARACTER = re.compile(r"_x(00[01][0-9A-Fa-f]|005F)_")
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_LONGEST_MERGE = 64
_PLAIN_NUMBER_FORMAT = re.compile(r"(0+)(?:\.(0+))?(%?)")

# They are about styles and extensions that it would drop on saving, and we only read.
warnings.filterwarnings("ignore", module=r"openpyxl\.")


def workbook_rows(
    stream: BinaryIO, *, name: str, limits: Limits, columns: Columns
) -> Iterator[Placed[dict[str, Any]]]:
    with damage_refused(name, "an .xlsx workbook"):
        archive = open_archive(stream, name=name, limits=limits, most_growth=_MOST_GROWTH)
        _check_parts(archive, name)
        workbook = _Workbook(stream)
        title, header = _table_sheet(workbook, columns, name)
        rows = _placed(workbook, title, header, f"{name}, sheet {quoted(title)}", limits)
        yield from keyed_rows(rows, columns=columns, ragged=True)


def _check_parts(archive: ZipFile, name: str) -> None:
    """openpyxl streams rows and shared texts, and holds any other piece of XML whole."""
    if "[Content_Types].xml" not in archive.namelist():
        raise Invalid(
            f"{name}: it is a zip file, but no .xlsx workbook. Save a spreadsheet as .xlsx; give "
            "Inspect AI logs with --baseline and --candidate."
        )
    for member in archive.infolist():
        if "media/" in member.filename or member.filename.endswith("calcChain.xml"):
            continue
        tags = 0
        with archive.open(member) as part:
            while chunk := part.read(_CHUNK_BYTES):
                tags = 0 if b"row>" in chunk or b"si>" in chunk else tags + chunk.count(b"<")
                if tags > _MOST_TAGS_IN_ONE_PIECE or b"<!ENTITY" in chunk:
                    raise TooLarge(
                        f"{name}: its part {quoted(member.filename)} would expand past any real "
                        "workbook's. Save the sheet as CSV."
                    )


class _Workbook:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._typed = self._load(computed=False)
        sheets = self._typed.worksheets
        self.titles = [sheet.title for sheet in sheets if sheet.sheet_state == "visible"]

    @functools.cached_property
    def _computed(self) -> Any:
        return self._load(computed=True)

    def _load(self, *, computed: bool) -> Any:
        return openpyxl.load_workbook(
            self._stream, read_only=True, data_only=computed, keep_links=False
        )

    def merges(self, title: str, *, width: int) -> dict[int, dict[int, int]]:
        """For each row that starts merged cells: their last row, by column from 0."""
        merges: dict[int, dict[int, int]] = {}
        # openpyxl keeps them only when it loads a whole sheet into memory.
        with self._typed[title]._get_source() as part:
            text = b""
            while chunk := part.read(_CHUNK_BYTES):
                text = text[-_LONGEST_MERGE:] + chunk
                for letters, first, last in _MERGE.findall(text):
                    if (column := column_index_from_string(letters.decode())) <= width:
                        merges.setdefault(int(first), {})[column - 1] = int(last)
        return merges

    def rows(self, title: str, *, width: int) -> Iterator[list[str]]:
        """openpyxl gives a formula or its result, so the first formula opens a second reading."""
        results = None
        for index, row in enumerate(_cells(self._typed[title], width)):
            if results is None and any(cell.data_type == "f" for cell in row):
                results = itertools.islice(_cells(self._computed[title], width), index, None)
            yield list(map(_text, row, row if results is None else next(results)))


def _cells(sheet: Any, width: int) -> Iterator[Any]:
    # Some writers declare a size that leaves rows out.
    sheet.reset_dimensions()
    return itertools.islice(sheet.iter_rows(max_col=width), MAX_ROWS + 1)


def _table_sheet(workbook: _Workbook, columns: Columns, name: str) -> tuple[str, Header]:
    headers = {
        title: find_header(workbook.rows(title, width=MAX_COLUMNS), columns)
        for title in workbook.titles
    }
    tables = [title for title in headers if headers[title].known == len(columns.shape.required)]
    if len(tables) > 1:
        raise Invalid(
            f"{name}: the sheets {listed(tables)} each hold cases. Put them all on one sheet, or "
            "hide the sheets that should be left out."
        )
    return max(headers.items(), key=lambda item: item[1][:2])


def _placed(
    workbook: _Workbook, title: str, header: Header, sheet: str, limits: Limits
) -> Iterator[Placed[list[str]]]:
    width = max((number for number, cell in enumerate(header.cells, 1) if cell), default=1)
    room = limits.max_upload_bytes
    merges = workbook.merges(title, width=width)
    carried: dict[int, tuple[int, str]] = {}
    for number, cells in enumerate(workbook.rows(title, width=width), 1):
        place = f"{sheet}, row {number}"
        for column, (last, text) in carried.items() if any(cells) else ():
            if number <= last:
                cells[column] = text
        if number > header.row + 1:
            carried |= {at: (last, cells[at]) for at, last in merges.get(number, {}).items()}
        # Any number of cells can point at one shared text.
        room -= sum(map(len, cells)) + _LEAST_BYTES_A_CELL * width
        if number > MAX_ROWS:
            raise Invalid(f"{place}: it is past the last row that a sheet can have.")
        if room < 0:
            raise TooLarge(
                f"{place}: the cells are past the limit of {limits.max_upload_bytes:,} bytes for "
                "a file (BOTHWAYS_MAX_UPLOAD_BYTES)."
            )
        if number > header.row:
            yield Placed(place, cells)


def _text(typed: Any, computed: Any) -> str:
    if typed.value is None:
        return ""
    if typed.data_type != "f":
        return _shown(typed)
    # Programs store a text that starts with "=" as a formula, with no result or with 0.
    if computed.value is None and computed.data_type != "str" and isinstance(typed.value, str):
        return typed.value
    if computed.data_type == "e" or (computed.data_type == "n" and not computed.value):
        doubtful = Doubtful(_shown(computed))
        doubtful.cause = (
            f"is the formula {quoted(typed.value)}, whose result is {quoted(doubtful)}. If it is "
            "text, put an apostrophe before it; otherwise paste the column as values."
        )
        return doubtful
    return _shown(computed)


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPED_CHARACTER.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, cell.number_format)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return str(value)


def _number(value: float, number_format: str) -> str:
    if plain := _PLAIN_NUMBER_FORMAT.fullmatch(number_format):
        digits, decimals, percent = plain.groups("")
        width = (value < 0) + len(digits) + (len(decimals) + 1 if decimals else 0)
        return f"{value * (100 if percent else 1):0{width}.{len(decimals)}f}{percent}"
    return str(value) if isinstance(value, int) else f"{value:.15g}"
