import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bothways.errors import Invalid
from bothways.formats import json_stream
from bothways.formats.cases import read_cases, read_ranking_cases
from tests.formats.reading import LIMITS, cases_in, lines, stream

CASES = [
    {"id": "1", "task": 'Say "hi", twice; café', "a": "007", "b": "N/A", "label": "A"},
    {"id": "2", "task": "환불\n두 줄 😀", "a": "  null ", "b": "=1+1", "label": "tie"},
    {"id": "3", "task": "[1, 2]", "a": "a\tb\u2028c\\n", "b": "", "label": "B"},
]
FRAME = pd.DataFrame(CASES).astype({"id": int})
CSV = FRAME.to_csv(index=False)
BODY = CSV.partition("\n")[2]


def excel(**options):
    saved = io.BytesIO()
    FRAME.to_excel(saved, **options)
    return saved.getvalue()


SAVED = {
    "lines": lines(*CASES),
    "lines from windows": "\ufeff" + lines(*CASES).replace("\n", "\r\n\r\n"),
    "joined files": "\ufeff" + lines(CASES[0]) + "\ufeff" + lines(*CASES[1:]).rstrip(),
    "lines from jq": "\n".join(json.dumps(case, indent=2) for case in CASES),
    "array": json.dumps(CASES, indent=1, ensure_ascii=False),
    "under cases": json.dumps({"cases": CASES}),
    "pandas lines": FRAME.to_json(orient="records", lines=True),
    **{f"pandas {o}": FRAME.to_json(orient=o) for o in ("records", "columns", "index", "split")},
    "pandas table": FRAME.to_json(orient="table", index=False),
    "csv": CSV,
    "csv with an index": FRAME.to_csv(),
    "csv from excel": "\ufeff" + FRAME.to_csv(index=False, lineterminator="\r\n") + ",,,,\r\n",
    "csv from an old mac": FRAME.to_csv(index=False, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "semicolons": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "a title": '"Refunds, March\n\nBy: support, v7\n' + CSV,
    "other headers": "Case ID,Prompt, Response A ,response_b,Human label\n" + BODY,
    "a repeated header": CSV + CSV.partition("\n")[0],
    "xlsx": excel(index=False),
    "xlsx with an index and a margin": excel(startrow=3, startcol=2),
}


@pytest.mark.parametrize("saved", SAVED)
def test_every_way_to_save_the_cases_gives_the_same_cases(saved):
    assert cases_in(SAVED[saved]) == CASES


@given(st.lists(st.tuples(st.text(), st.text()), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_answers_pass_through_a_table_unchanged(answers, delimiter):
    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=delimiter)
    writer.writerows([("task", "a", "b"), *(("q", a, b) for a, b in answers)])
    assert [(case["a"], case["b"]) for case in cases_in(saved.getvalue())] == answers


@pytest.mark.parametrize("chunk", range(1, 24))
def test_json_is_read_alike_wherever_a_chunk_ends(monkeypatch, chunk):
    monkeypatch.setattr(json_stream, "_CHUNK", chunk)
    cases = [case | {"metadata": {"x": [-1.5e-10, True, None, 12345678901234]}} for case in CASES]
    assert cases_in(lines(*cases)) == cases_in(json.dumps(cases, indent=3)) == cases


def test_a_very_long_cell_is_read():
    assert cases_in(f"task,a,b\nq,{'x' * 900_000},y\n")[0]["a"] == "x" * 900_000


def test_a_header_typed_with_spaces_has_spaces_after_every_comma():
    assert cases_in('task, a, b\nq, "x, y", z\n') == [{"task": "q", "a": "x, y", "b": "z"}]


def test_a_place_is_the_line_where_the_record_starts():
    places = [place for place, _ in read_cases(stream(CSV), name="c.csv", limits=LIMITS)]
    assert places == ["c.csv, line 2", "c.csv, line 3", "c.csv, line 5"]


def test_other_columns_become_metadata_and_cells_become_slices_and_checks():
    table = (
        "task,a,b,Slice,checks.cites.a,checks.cites.b,cost\n"
        'q,x,y,"en, long",TRUE,0,0.10\n'
        "r,x,y,['en' 'short'],,,\n"
    )
    first, second = cases_in(table)
    assert first["slices"] == ["en", "long"]
    assert first["checks"] == {"cites": {"a": True, "b": False}}
    assert first["metadata"] == {"cost": "0.10"}
    assert second == {"task": "r", "a": "x", "b": "y", "slices": ["en", "short"]}


def test_lists_and_objects_survive_a_data_frame():
    case = CASES[0] | {"slices": ["x"], "checks": {"c": {"a": True, "b": False}}}
    case["metadata"] = {"k": None}
    assert cases_in(pd.DataFrame([case]).to_csv()) == [case]


def test_a_missing_value_from_python_is_no_value():
    case = {"task": "q", "a": float("nan"), "b": "y", "label": float("nan"), "slices": None}
    assert cases_in(lines(case)) == [{"task": "q", "a": None, "b": "y"}]


def test_a_long_numeric_id_keeps_its_digits():
    assert cases_in(lines(CASES[0] | {"id": 10**25 + 1}))[0]["id"] == str(10**25 + 1)


def test_a_mapping_settles_the_columns_and_can_switch_one_off():
    table = "prompt,question,v6,v7,label\np,q,x,y,spam\n"
    mapping = {"task": "Question", "a": "v6", "b": "v7", "label": ""}
    assert cases_in(table, mapping=mapping) == [
        {"task": "q", "a": "x", "b": "y", "metadata": {"prompt": "p", "label": "spam"}}
    ]


@pytest.mark.parametrize("mapping", [{"slices": "topic"}, {"task": "topic"}, {"tsak": "task"}])
def test_a_mapping_that_matches_nothing_is_refused(mapping):
    with pytest.raises(Invalid, match="--map"):
        cases_in(CSV, mapping=mapping)


@pytest.mark.parametrize("key", ["lable", "refrence", "gruop", "slcies", "cheks", "Labell"])
def test_a_misspelt_field_that_bears_on_the_figures_is_refused(key):
    with pytest.raises(Invalid, match=f'"{key}" looks like a misspelt'):
        cases_in(lines({"task": "q", "a": "x", "b": "y", key: "A"}))


ONE = lines(CASES[0])
FAULTS = {
    "": "there are no cases",
    "task,a,b\n": "there are no cases",
    "prompt,question,a,b\n": 'line 1: each of "prompt", "question" could be "task"',
    "task,prompt,answer_a,answer_b\n": 'could be "task"',
    "Title\ntask,v6,v7\nq,x,y": 'line 2: "a" is missing.*Found: "task", "v6", "v7"',
    "task,a,a,b\n": '2 columns are named "a"',
    "task,a,b\nq,x\n": "line 2: the row has 2 cells",
    "task,a,b\nq,x,y\nq,x,y,z\n": "line 3: the row has 4 cells",
    'task,a,b\nq,x,"y\nr,x,y\n': "line 2: a quoted cell",
    "task,a,b\n,x,y\n": 'line 2: "task" is empty',
    "task,a,b,label\nq,x,y,1\n": 'line 2: "label" is "1"',
    "task,a,b,checks.c.a\nq,x,y,true\n": 'line 2: "checks.c.b" is missing',
    ONE + '{"id": "c7", "task": "q", "a": ""}': 'line 2: case "c7": "b" is missing',
    ONE + '{"task": "q", "a": 7, "b": ""}': 'line 2: "a": should be text',
    ONE + '{"task": "q", "a": "x", "a": "y", "b": ""}': 'line 2: the key "a" appears twice',
    ONE + '{"task": "\\ud83d", "a": "", "b": ""}': "line 2: .* half of a surrogate pair",
    ONE + '{"task": "q", "a": "", "b": "", "x": 1e999}': "line 2: a number is not finite",
    ONE + '{"task": "q", "a": "cut': "line 2: .* cut short",
    ONE + "{'task': 'q'}\n": "line 2: it is not valid JSON",
    ONE + "7\n": "line 2: it is 7, and should be an object",
    json.dumps(CASES)[:-1]: "cut short",
    json.dumps({"cases": CASES, "gate": {}}): '"gate".*--spec',
    b"task,a,b\n"
    + b"q,x,y\n" * 20_000
    + b"caf\xe9,x,y\n": "line 20002: the byte 0xE9 is not UTF-8",
    ONE.encode() * 5000 + b'{"task": "caf\xe9"}': "line 5001: the byte 0xE9 is not UTF-8",
    CSV.encode("utf-16"): "not UTF-8",
    CSV.encode("utf-16-le"): "not UTF-8",
    b"\xd0\xcf\x11\xe0\xa1": "Save it as a plain .xlsx",
}


@pytest.mark.parametrize(("content", "message"), FAULTS.items(), ids=list(FAULTS.values()))
def test_a_fault_is_named_with_its_place(content, message):
    with pytest.raises(Invalid, match=f"^cases.*{message}"):
        cases_in(content)


def test_ranking_cases_come_from_an_object_or_a_column_for_each_system():
    expected = {"task": "q", "answers": {"v1": "007", "GPT 4.1": ""}}
    for content in (lines(expected), "Prompt,answers.v1,Answer: GPT 4.1\nq,007,\n"):
        [(_, case)] = read_ranking_cases(stream(content), name="cases", limits=LIMITS)
        assert case.model_dump(exclude_unset=True) == expected


def test_votes_on_conversations_become_cases_up_to_the_turn_voted_on(shared_data):
    content = (shared_data / "mt-bench-human/human.sample.jsonl").read_bytes()
    votes, cases = [json.loads(line) for line in content.splitlines()], cases_in(content)
    assert len(cases) == 308
    for vote, case in zip(votes, cases, strict=True):
        for side in "ab":
            answer = case[side]
            is_text = isinstance(answer, str)
            rest = [{"role": "assistant", "content": answer}] if is_text else answer["messages"]
            assert case["task"] + rest == vote[f"conversation_{side}"][: 2 * vote["turn"]]
        assert case["group"] == str(vote["question_id"])
        assert case["label"] == {"model_a": "A", "model_b": "B", "tie": "tie"}[vote["winner"]]


@pytest.mark.parametrize(
    ("header", "systems"),
    [
        ("answers.v6,answers.v7,response_time,output_tokens,answer_key", ["v6", "v7"]),
        ("response_v6,response_v7,response_time_ms,Output Tokens,response_v6_cost", ["v6", "v7"]),
        ("response_v6,response_new_format,response_code", ["v6", "new_format"]),
        ("answers.v6,answers.v6.latency,response.time,answers.500-tokens", ["v6", "500-tokens"]),
    ],
)
def test_measurements_are_not_ranked_as_systems(header, systems):
    count = len(header.split(","))
    table = stream(f"task,{header}\nq{',1' * count}\n")
    [(_, case)] = read_ranking_cases(table, name="cases", limits=LIMITS)
    assert (list(case.answers), len(case.metadata)) == (systems, count - len(systems))


@pytest.mark.parametrize("ids", [["1.0", "1.1", "2.0"], ["1.0", "1"]])
def test_an_id_keeps_its_point_unless_all_are_whole_floats(ids):
    table = "id,task,a,b\n" + "".join(f"{case_id},q,x,y\n" for case_id in ids)
    assert [case["id"] for case in cases_in(table)] == ids
