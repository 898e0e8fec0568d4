import numpy as np
import pandas as pd
import pytest

from bothways.errors import Invalid
from bothways.formats.cases import read_ranking_cases
from tests.formats.reading import LIMITS, cases_in, stream

ORIENTS = ["columns", "index", "split", "table"]
CHAT = [{"role": "system", "content": "Be brief.\n"}, {"role": "user", "content": 'It\'s "hi"'}]
ROWS = [{"task": f"q{number}", "a": "x", "b": "y"} for number in range(3)]


def ids_read(frame, orient, **options):
    return [case.get("id") for case in cases_in(frame.to_json(orient=orient), **options)]


def through_csv(**cells):
    [case] = cases_in(pd.DataFrame([ROWS[0] | cells]).to_csv())
    return case


@pytest.mark.parametrize("orient", ORIENTS)
@pytest.mark.parametrize("ids", [[3, 1, 2], ["c3", "c1", "c2"], ["b", "a", "c"]], ids=str)
def test_an_index_of_ids_stays_with_its_rows(orient, ids):
    cases = cases_in(pd.DataFrame(ROWS, index=ids).to_json(orient=orient))
    assert [(case["id"], case["task"]) for case in cases] == [
        (str(case_id), row["task"]) for case_id, row in zip(ids, ROWS, strict=True)
    ]


@pytest.mark.parametrize("orient", ORIENTS)
def test_an_index_is_no_id_if_it_is_the_default_or_a_column_has_them(orient):
    shuffled = pd.DataFrame(ROWS, index=[3, 1, 2])
    assert ids_read(pd.DataFrame(ROWS), orient) == [None] * 3
    assert ids_read(shuffled.assign(uid=[*"xyz"]), orient) == [*"xyz"]
    assert ids_read(shuffled, orient, mapping={"id": ""}) == [None] * 3


def test_the_repeated_index_of_joined_frames_is_no_id():
    assert ids_read(pd.concat([pd.DataFrame(ROWS)] * 2), "split") == [None] * 6


@pytest.mark.parametrize("task", [CHAT, np.array(CHAT)], ids=["list", "array"])
def test_chats_and_contexts_survive_a_table(task):
    answer = {"text": "short", "context": ["a long document"]}
    case = through_csv(task=task, a=answer, b=CHAT)
    assert case == {"task": CHAT, "a": answer, "b": {"messages": CHAT}}


def test_a_systems_chat_survives_a_table():
    table = stream(pd.DataFrame([{"task": "q", "answers.v1": CHAT}]).to_csv())
    [(_, case)] = read_ranking_cases(table, name="cases", limits=LIMITS)
    assert case.model_dump()["answers"] == {"v1": {"messages": CHAT}}


@pytest.mark.parametrize(
    "text",
    [
        '{"text": "a model\'s JSON"}',
        "{'text': 'x', 'score': 1}",
        "{'text': 5}",
        "{'context': 'x'}",
        "{'text': 'cut sho",
        "[{'role': 'admin', 'name': 'root'}]",
        "[{'role': 'user', 'content': 'hi'}] is the format.",
    ],
)
def test_any_other_cell_stays_text(text):
    assert through_csv(task=text, a=text) == {"task": text, "a": text, "b": "y"}


def test_an_answer_that_cannot_be_read_back_is_refused():
    with pytest.raises(Invalid, match=r'line 2: "a" is .* as Python prints it'):
        through_csv(a={"text": "short", "context": np.array(["document"])})
