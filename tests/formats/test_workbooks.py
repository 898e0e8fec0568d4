import datetime
import io
import zipfile

import pytest

from bothways.errors import Invalid, TooLarge
from bothways.schemas.common import Limits
from tests.formats.reading import cases_in, workbook

HEADER = ["task", "a", "b"]
TABLE = [HEADER, ["q", "x", "y"]]
SHEET = "xl/worksheets/sheet1.xml"


def with_last_row(row_xml):
    """A workbook with a row as Excel writes it, and openpyxl cannot."""
    saved = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook(TABLE))) as source,
        zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            target.writestr(
                name, source.read(name).replace(b"</sheetData>", row_xml + b"</sheetData>")
            )
    return saved.getvalue()


def row_with(cell_xml):
    return with_last_row(b'<row r="3"><c r="A3"><v>1</v></c><c r="B3" %b</c></row>' % cell_xml)


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (7, "000", "007"),
        (4.5, "0.00", "4.50"),
        (0.25, "0%", "25%"),
        (0.1 + 0.2, "General", "0.3"),
        (42.0, "General", "42"),
        (True, "General", "TRUE"),
        (datetime.date(2026, 3, 1), "dd/mm/yyyy", "2026-03-01"),
        ("one_x000D_\ntwo", "General", "one\r\ntwo"),
        ("#N/A", "General", "#N/A"),
    ],
)
def test_a_cell_is_read_as_its_author_saw_it(value, number_format, text):
    def formatted(book):
        book.active["B2"].number_format = number_format

    assert cases_in(workbook([HEADER, ["q", value, "y"]], change=formatted))[0]["a"] == text


def test_a_formula_gives_its_result_also_below_the_declared_size():
    assert cases_in(row_with(b't="str"><f>A2&amp;"!"</f><v>q!</v>'))[1]["a"] == "q!"
    assert cases_in(row_with(b't="str"><f>""</f><v></v>'))[1]["a"] == ""


@pytest.mark.parametrize("cell", [b't="e"><f>-one</f><v>#NAME?</v>', b"><f>1+1</f><v>0</v>"])
def test_a_text_that_became_a_formula_is_refused(cell):
    with pytest.raises(Invalid, match='sheet "Sheet", row 3: "a" is the formula'):
        cases_in(row_with(cell))


def test_a_merged_cell_counts_for_each_of_its_rows():
    def merge(book):
        book.active.merge_cells("A2:A3")
        book.active.merge_cells("D2:D3")

    rows = [[*HEADER, "group"], ["q", "x", "y", "g"], [None, "v", "w"], ["r", "x", "y"]]
    cases = cases_in(workbook(rows, change=merge))
    assert [(c["task"], c.get("group")) for c in cases] == [("q", "g"), ("q", "g"), ("r", None)]


def test_the_sheet_with_the_table_is_found():
    assert cases_in(workbook([["Notes", "on this"]], TABLE)) == [{"task": "q", "a": "x", "b": "y"}]


def test_two_sheets_of_cases_are_refused_unless_one_is_hidden():
    def hide(book):
        book["Sheet2"].sheet_state = "hidden"

    with pytest.raises(Invalid, match='"Sheet", "Sheet2" each hold cases'):
        cases_in(workbook(TABLE, TABLE))
    assert len(cases_in(workbook(TABLE, TABLE, change=hide))) == 1


def test_a_workbook_that_was_cut_short_is_refused():
    with pytest.raises(Invalid, match="damaged"):
        cases_in(workbook(TABLE)[:-200])


def test_a_workbook_that_unpacks_hugely_is_refused():
    with pytest.raises(TooLarge, match="unpacks to"):
        cases_in(with_last_row(b" " * 40 * 2**20))


def test_a_row_of_a_million_cells_is_refused():
    with pytest.raises(TooLarge, match="would expand"):
        cases_in(with_last_row(b"<row>" + b"<c/>" * 2**20 + b"</row>"))


def test_cells_count_against_the_size_of_a_file():
    content = with_last_row(b'<row r="999999999999"><c><v>1</v></c></row>')
    with pytest.raises(TooLarge, match="BOTHWAYS_MAX_UPLOAD_BYTES"):
        cases_in(content, limits=Limits(max_upload_bytes=100_000))
