import json
from pathlib import Path

import pytest

from bothways.errors import Invalid
from bothways.formats.results import join_results
from tests.formats.reading import LIMITS, lines, workbook

# Written by Inspect AI 0.3.299 on its mock model, less the tracebacks and most events.
INSPECT_LOGS = Path(__file__).parent / "inspect_logs"


def cases_of(joined):
    return [case.model_dump(exclude_unset=True) for _, case in joined]


@pytest.fixture
def join(tmp_path):
    def joined(old, new, **options):
        for name, content in (("old", old), ("new", new)):
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return join_results(tmp_path / "old", tmp_path / "new", limits=LIMITS, **options)

    return joined


def result(case_id=1, task="q", answer="x", **others):
    return {"id": case_id, "task": task, "answer": answer, **others}


def test_result_files_of_any_format_are_joined_by_id(join):
    old = lines(result(1, model="v6", checks={"cites": True}), result(2, "r", None, model="v6"))
    header = ["ID", "Prompt", "Output", "checks.cites"]
    joined = join(old, workbook([header, [2, "r", "007"], [1, "q", "y", False]]))
    first, second = cases_of(joined)
    assert (first["b"], first["checks"]) == ("y", {"cites": {"a": True, "b": False}})
    assert (second["id"], second["a"], second["b"]) == ("2", None, "007")
    assert (joined.baseline.model, joined.candidate.model) == ("v6", None)


def test_samples_of_one_question_become_a_group(join):
    old, new = lines(result(), result(answer="z")), "id,task,answer\n1,q,y\n1,q,w\n"
    assert cases_of(join(old, new)) == [
        {"id": "1#1", "group": "1", "task": "q", "a": "x", "b": "y"},
        {"id": "1#2", "group": "1", "task": "q", "a": "z", "b": "w"},
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ([result(1), result(2)], [result(1)], 'new lacks 1 of the ids in .*old: "2"'),
        ([result(1)], [result(1), result(2)], 'old lacks 1 of the ids in .*new: "2"'),
        ([result(), result()], [result()], 'samples of id "1" number 2'),
        ([result()], [result(task="r")], 'new, line 1: id "1" has another "task"'),
        ([result(), result(task="r")], [result(), result(task="r")], 'another "task"'),
        ([result(reference="1")], [result(reference="2")], 'another "reference"'),
        ([result(checks={"c": True})], [result()], 'lacks the check "c"'),
        ([result()], [{"id": 1, "task": "q"}], '"answer" is missing'),
    ],
)
def test_results_that_do_not_match_are_refused(join, old, new, message):
    with pytest.raises(Invalid, match=message):
        list(join(lines(*old), lines(*new)))


def test_a_file_that_is_not_there_is_named(tmp_path):
    with pytest.raises(Invalid, match="gone: it cannot be read"):
        join_results(tmp_path / "gone", tmp_path, limits=LIMITS)


@pytest.mark.parametrize("new", ["new.eval", "new.json"])
def test_inspect_logs_give_answers_transcripts_and_failures(new):
    joined = join_results(INSPECT_LOGS / "old.eval", INSPECT_LOGS / new, limits=LIMITS)
    cases = {case["id"]: case for case in cases_of(joined)}
    assert (joined.baseline.model, joined.candidate.model) == ("mockllm/old", "mockllm/new")
    assert sorted(case["group"] for case in cases.values()) == sorted(["1", "tool", "crash"] * 2)
    assert cases["1#1"]["b"] == "new: 환불은 5일 걸립니다."
    assert (cases["1#1"]["reference"], cases["1#1"]["slices"]) == ("5 days", ["refunds"])
    assert (cases["crash#2"]["a"], cases["crash#2"]["b"]) == ("old: One refund.", None)
    assert cases["tool#1"]["task"][1] == {"role": "user", "content": "Was order 7 refunded?"}
    call, reply, final = cases["tool#1"]["a"]["messages"]
    assert call["tool_calls"] == [{"function": "ledger", "arguments": {"order": 7}}]
    assert (reply["role"], final["content"]) == ("tool", "old: One refund.")


def test_the_events_of_an_inspect_sample_may_be_larger_than_a_record(join):
    log = json.loads((INSPECT_LOGS / "new.json").read_bytes())
    log["samples"][0]["events"] = [{"input": ["x" * 2**20] * 17}]
    assert len(cases_of(join(json.dumps(log), (INSPECT_LOGS / "old.eval").read_bytes()))) == 6


@pytest.mark.parametrize("change", [{"status": "cancelled"}, {"status": "error", "samples": []}])
def test_an_unfinished_inspect_log_is_refused(join, change):
    log = json.dumps(json.loads((INSPECT_LOGS / "new.json").read_bytes()) | change)
    with pytest.raises(Invalid, match="eval-retry"):
        join(log, log)


def promptfoo_row(test=0, column=0, prompt="Translate: cat", output="chat", **others):
    return {
        "testIdx": test,
        "promptIdx": column,
        "provider": {"id": f"openai:chat:gpt-{column}", "label": ""},
        "prompt": {"raw": prompt, "label": "Translate: {{word}}"},
        "testCase": {"vars": {"word": "cat"}},
        "response": {"output": output},
        **others,
    }


def promptfoo_file(*rows):
    return json.dumps({"evalId": "e", "results": {"version": 3, "results": rows}, "config": {}})


def test_promptfoo_tells_a_failed_assertion_from_a_failed_call(join):
    failed_assertion = promptfoo_row(failureReason=1, error="Expected chien")
    failed_call = promptfoo_row(failureReason=2, error="429", response=None)
    joined = join(promptfoo_file(failed_assertion), lines(failed_call))
    assert cases_of(joined) == [{"id": "1", "task": "Translate: cat", "a": "chat", "b": None}]
    assert joined.baseline.model == "gpt-0"


def test_two_promptfoo_columns_are_chosen_by_number_and_share_their_variables(tmp_path):
    path = tmp_path / "results.json"
    path.write_text(promptfoo_file(promptfoo_row(), promptfoo_row(0, 1, "In French: cat", "minou")))
    joined = join_results(Path(f"{path}#1"), Path(f"{path}#2"), limits=LIMITS)
    assert cases_of(joined) == [{"id": "1", "task": "cat", "a": "chat", "b": "minou"}]
    with pytest.raises(Invalid, match='"#1 openai:chat:gpt-0", "#2 openai:chat:gpt-1"'):
        join_results(path, path, limits=LIMITS)


def test_fastchat_answers_give_a_case_for_each_turn(join, tmp_path):
    def answers(model, *turns):
        return lines({"question_id": 81, "model_id": model, "choices": [{"turns": turns}]})

    old, new = answers("old", "one", "two"), answers("new", "uno", "$ERROR$")
    questions = tmp_path / "asked.jsonl"
    questions.write_text(lines({"question_id": 81, "category": "math", "turns": ["q", "again"]}))
    first, second = cases_of(join(old, new, questions=questions))
    shared = {"task": "q", "group": "81", "slices": ["math"]}
    assert first == {"id": "81", "a": "one", "b": "uno", **shared}
    assert [message["content"] for message in second.pop("a")["messages"]] == [
        "one",
        "again",
        "two",
    ]
    assert second == {"id": "81-turn2", "b": None, **shared}
    with pytest.raises(Invalid, match="lacks its questions"):
        join(old, new)


def test_korean_answers_arrive_intact(shared_data):
    def records(path):
        return {r["question_id"]: r for r in map(json.loads, path.read_bytes().splitlines())}

    folder = shared_data / "ko-arena-hard"
    old, new = (folder / f"model_answer/{name}.jsonl" for name in ("claude-3.7-sonnet", "o3-high"))
    questions, answers = records(folder / "question.jsonl"), records(new)
    cases = cases_of(join_results(old, new, limits=LIMITS))
    assert len(cases) == 147
    for case in cases:
        assert case["task"] == questions[case["id"]]["turns"][0]["content"]
        assert (case["b"] or "") == answers[case["id"]]["choices"][0]["turns"][0]["content"]


@pytest.mark.parametrize("column", ["prediction", "response", "model_output", "Predicted answer"])
def test_a_gold_answer_beside_the_systems_is_never_judged_in_its_place(join, column):
    old, new = (f"id,task,answer,{column}\n1,q,gold,{text}\n" for text in "xy")
    with pytest.raises(Invalid, match=f'each of "answer", "{column}" .* --map answer=COLUMN'):
        join(old, new)
    for mapping in ({"answer": column}, {"reference": "answer"}):
        [case] = cases_of(join(old, new, mapping=mapping))
        assert (case["a"], case["b"]) == ("x", "y")


def test_ids_that_pandas_wrote_as_floats_meet_their_numbers(join):
    joined = join("id,task,answer\n2.0,q,x\n1.0,q,y\n", lines(result(1), result(2)))
    assert [(case["id"], case["a"]) for case in cases_of(joined)] == [("2", "x"), ("1", "y")]


@pytest.mark.parametrize(
    "record",
    [
        lambda text: result(task=text),
        lambda text: result(task=[{"role": "user", "content": text}]),
        lambda text: result(reference=text),
        result,
    ],
)
def test_texts_that_only_look_equal_have_their_unicode_form_named(join, record):
    with pytest.raises(Invalid, match="differ only in Unicode form"):
        list(join(lines(record("caf\u00e9")), lines(record("cafe\u0301"))))
