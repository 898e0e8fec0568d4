import asyncio
import json
import re
import tempfile
import threading
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bothways import evaluate, generate_cases
from bothways.errors import Invalid

RULE = "builtin/longer"
TASKS = [f"Question {number}?" for number in range(8)]


def terse(task):
    return "Yes."


def thorough(task):
    return "Yes, and here is why."


def test_each_answer_is_generated_once_however_often_it_is_judged(client):
    asked = Counter()

    def counting(task):
        asked[task] += 1
        return "Yes, and here is why."

    audit = evaluate(
        TASKS,
        baseline=terse,
        candidate=counting,
        judge=RULE,
        repeats=3,
        gate={"min_win_rate": 0.5},
        client=client,
    )
    assert asked == dict.fromkeys(TASKS, 1)
    assert (audit.finding, audit.candidate.name) == ("candidate_better", "counting")
    audit.assert_passes()
    assert str(audit).startswith(audit.summary)
    assert "8 of 8 decisive pairs" in audit._repr_html_()
    assert audit.summary in repr(audit)


def test_assertion_fails_with_the_gates_reasons(client):
    audit = evaluate(
        TASKS,
        baseline=thorough,
        candidate=terse,
        checks={"explains": lambda task, answer: "why" in answer},
        judge=RULE,
        gate={"max_losses": 1, "max_check_regressions": 0},
        client=client,
    )
    with pytest.raises(AssertionError, match="lost 8 pairs, past the limit of 1") as failed:
        audit.assert_passes()
    assert "B fails 8 checks that A passes" in str(failed.value)


@pytest.mark.parametrize(
    ("gate", "words"), [(None, "No gate was declared"), ({"min_win_rate": 0.5}, "inconclusive")]
)
def test_assertion_fails_without_a_gate_that_passed(client, gate, words):
    audit = evaluate(
        ["One?"], baseline=terse, candidate=thorough, judge=RULE, gate=gate, client=client
    )
    with pytest.raises(AssertionError, match=words):
        audit.assert_passes()


def test_failed_generation_is_recorded_without_its_message(client):
    def crashing(case):
        if case["id"] == "two":
            raise TimeoutError("with key sk-secret")
        return "Yes, and here is why."

    inputs = [{"id": name, "task": f"{name}?", "slices": ["s"]} for name in ("one", "two")]
    with pytest.warns(UserWarning, match="candidate raised 1 of 2 times"):
        audit = evaluate(
            inputs,
            baseline=terse,
            candidate=crashing,
            checks={"any": lambda case, answer: True},
            judge=RULE,
            client=client,
        )
    failed = client.case(audit.experiment, "two")
    assert (failed.b, failed.outcome, failed.checks["any"].b) == (None, "stable_A", False)
    assert failed.metadata == {"raised": {"candidate": "TimeoutError"}}


@pytest.mark.parametrize(
    "mistake",
    [
        {"gate": {"max_loses": 0}},
        {"gate": {"slices": {"nowhere": {"max_losses": 0}}}},
        {"judge": "nobody/model"},
        {"candidate_model": "claude-haiku-4-5"},
    ],
)
def test_mistake_in_the_settings_shows_before_any_answer_is_paid_for(client, mistake):
    asked = []
    with pytest.raises(Invalid):
        evaluate(TASKS, baseline=asked.append, candidate=asked.append, client=client, **mistake)
    assert asked == []


def test_answers_are_kept_when_the_submission_is_refused(client, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(Invalid, match="MAX_TEXT_BYTES") as refused:
        evaluate(
            ["Long?"], baseline=terse, candidate=lambda _: "x" * 2**21, judge=RULE, client=client
        )
    kept = Path(re.search(r"kept in (\S+),", refused.value.__notes__[0])[1])
    assert json.loads(kept.read_text())["a"] == "Yes."


def test_async_functions_share_one_loop_and_run_at_once_even_inside_a_loop():
    loops, all_started = set(), asyncio.Barrier(4)

    async def answer(task):
        loops.add(asyncio.get_running_loop())
        await asyncio.wait_for(all_started.wait(), 20)
        return task.upper()

    async def as_in_a_notebook():
        return generate_cases(TASKS, baseline=terse, candidate=answer, concurrency=4)

    assert [case.b for case in asyncio.run(as_in_a_notebook())] == [t.upper() for t in TASKS]
    assert len(loops) == 1


def test_functions_run_on_the_callers_thread_with_their_own_copy_of_the_input():
    def chatty(messages):
        messages.append({"role": "assistant", "content": threading.current_thread().name})
        return f"{len(messages)} on {messages[-1]['content']}"

    (case,) = generate_cases(
        [[{"role": "user", "content": "Hi"}]], baseline=chatty, candidate=chatty
    )
    assert case.a == case.b == f"2 on {threading.current_thread().name}"
    assert len(case.task) == 1


def test_check_that_raises_on_an_answer_does_not_pass_it():
    def is_json(task, answer):
        return np.bool_(json.loads(answer) == 1)

    with pytest.warns(UserWarning, match="check is_json raised 1 of 2"):
        (case,) = generate_cases(["n?"], baseline=lambda _: "1", candidate=terse, checks=[is_json])
    assert (case.checks["is_json"].a, case.checks["is_json"].b) == (True, False)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"checks": {"c": lambda task, answer: None}}, "Return True or False"),
        ({"checks": {"c": lambda answer: True}}, "raised on every answer"),
        ({"checks": [lambda task, answer: True]}, "names of their own"),
        ({"candidate": lambda task: 42}, r"inputs\[0\]: the candidate's answer"),
        ({"candidate": "gpt-4.1"}, "should be a function"),
        ({"baseline": lambda task: 1 / 0}, "baseline failed on every input.*ZeroDivisionError"),
        ({"candidate": lambda task: 1 / 0}, "candidate failed on every input"),
        ({"baseline": lambda task: None}, "returned None each time"),
        ({"inputs": "One task"}, "should be a list"),
        ({"inputs": {"task": "t"}}, "is a dict, and should be a list"),
        ({"inputs": Path("tasks.csv")}, "should be a list"),
        ({"inputs": []}, "is empty"),
        ({"inputs": [{"task": "t", "a": "mine"}]}, "comes from the functions"),
        ({"inputs": [{"prompt": "t"}]}, '"task" is missing'),
    ],
)
def test_mistake_that_could_pass_a_gate_unseen_is_refused(given, words):
    with pytest.raises(Invalid, match=words):
        generate_cases(**{"inputs": TASKS, "baseline": terse, "candidate": thorough} | given)


def test_data_frame_gives_its_rows_with_their_ids():
    frame = pd.DataFrame({"task": ["x?", "y?"], "reference": ["X", None]}, index=[7, 3])
    cases = generate_cases(frame, baseline=terse, candidate=lambda row: row["task"].upper())
    assert [(c.id, c.b, c.reference) for c in cases] == [("7", "X?", "X"), ("3", "Y?", None)]


def test_missing_values_and_numpy_are_taken_as_in_a_file(client):
    gaps = {"reference": np.nan, "checks": np.nan, "label": pd.NA}
    row = {"id": np.int64(7), "task": "x?", "slices": np.array(["en"]), **gaps}
    [made] = generate_cases([row], baseline=terse, candidate=thorough)
    assert (made.id, made.reference, made.slices) == ("7", None, ["en"])
    rows = [row | {"a": np.nan, "b": "Yes."}]
    for cases in (rows, pd.DataFrame(rows), pd.DataFrame(rows).set_index("id")):
        [sent] = client.cases(client.wait(client.submit(cases, judge=RULE)))
        assert (sent.id, sent.a, sent.reference, sent.slices) == ("7", None, None, ["en"])


def test_one_case_is_not_submitted_as_its_keys(client):
    with pytest.raises(Invalid, match='"cases" is a dict, and should be a list'):
        client.submit({"task": "t", "a": "x", "b": "y"}, judge=RULE)
