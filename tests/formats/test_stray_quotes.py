import csv

import pandas as pd
import pytest

from bothways.errors import Invalid
from tests.formats.reading import cases_in

UNQUOTED = 'task,a,b,reference\nq0,x,y,z\nq1,"Hello,one,one\nq2,two,x,x\nq3,12",three,three\n'


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("delimiter", [",", "\t", ";", "|", ", "])
def test_rows_between_two_stray_quotes_are_not_lost(delimiter, end):
    with pytest.raises(Invalid, match="line 3: a quote opens a cell that runs to line 5"):
        cases_in(UNQUOTED.replace(",", delimiter).replace("\n", end))


@pytest.mark.parametrize(
    ("answers", "options"),
    [
        (["Hi, Bob\nThanks, Ann"], {}),
        (["if x:\tgo\n\tstop"], {"sep": "\t"}),
        (["x,y,z\n1,2,3\n4,5,6"], {}),
        (["1,000\n2,000", "Two\nlines"], {}),
        (["1,000\n2,000"], {"lineterminator": "\r\n"}),
        (["1,000\n2,000"], {"quoting": csv.QUOTE_ALL}),
    ],
)
def test_a_true_cell_of_several_lines_is_read(answers, options):
    table = pd.DataFrame({"task": "q", "a": answers, "b": "y"}).to_csv(index=False, **options)
    assert [case["a"] for case in cases_in(table)] == answers
