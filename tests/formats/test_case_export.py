import csv
import io
import json

import pytest

from bothways.formats.case_export import cases_as_csv, cases_as_jsonl
from bothways.schemas.experiments import CaseResult

JUDGEMENTS = [
    {"order": "BA", "repeat": 0, "winner": "unknown", "unknown_reason": "timeout"},
    {"order": "AB", "repeat": 0, "winner": "first", "reason": "Exact."},
    {"order": "AB", "repeat": 1, "winner": "tie", "noise": True},
]


def result(**fields):
    case = {"id": "c1", "task": "환불?", "a": 'one,\n"two"', "b": None, "outcome": "unknown"}
    return CaseResult.model_validate(case | {"judgements": JUDGEMENTS} | fields)


def row_of(exported):
    content = b"".join(cases_as_csv([exported]))
    assert content.startswith(b"\xef\xbb\xbf")
    [row] = csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    return row


def test_a_row_has_the_texts_and_each_orders_verdict():
    row = row_of(result(checks={"c": {"a": True, "b": False}}))
    assert (row["task"], row["a"], row["b"]) == ("환불?", 'one,\n"two"', "")
    assert (row["winner_AB"], row["winner_BA"]) == ("first", "unknown (timeout)")
    assert json.loads(row["checks"]) == {"c": {"a": True, "b": False}}


@pytest.mark.parametrize("text", ["=1+1", "+1", "- one", "@sum", "\t=1", " =1"])
def test_a_cell_that_looks_like_a_formula_stays_text(text):
    row = row_of(result(id=text, b=text, judgements=[JUDGEMENTS[1] | {"reason": text}]))
    assert row["id"] == row["b"] == row["reason_AB"] == "'" + text


def test_a_text_too_long_for_a_cell_is_cut_there_and_whole_in_json_lines():
    exported = result(a="😀" * 20_000, task=None)
    assert len(row_of(exported)["a"].encode("utf-16-le")) <= 2 * 32_767
    written = b"".join(cases_as_jsonl([exported] * 3)).splitlines()
    assert [json.loads(line) for line in written] == [exported.model_dump(mode="json")] * 3
