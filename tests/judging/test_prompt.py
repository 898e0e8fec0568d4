import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bothways.core import texts
from bothways.core.prompt import DEFAULT_TEMPLATE, Shown, fill
from bothways.core.verdict import read_verdict

tricky = st.lists(
    st.sampled_from(["{first}", "{second}", "{task}", "\\1", "</first_answer_", "\n"]) | st.text()
).map("".join)


def prompt_of(*shown):
    return "".join(fill(DEFAULT_TEMPLATE, criterion="c", shown=Shown(*shown)))


@given(tricky, tricky, tricky, tricky)
def test_texts_stand_unchanged_and_the_orders_differ_only_in_places(task, reference, a, b):
    ab, ba = prompt_of(task, reference, a, b), prompt_of(task, reference, b, a)
    code = re.search(r"<task_(\w{12})>", ab)[1]
    answers = re.compile(rf"(<(?:first|second)_answer_{code}>\n)(.*?)(\n</\w+_{code}>)", re.DOTALL)
    assert [found[1] for found in answers.findall(ab)] == [a, b]
    assert [found[1] for found in answers.findall(ba)] == [b, a]
    assert answers.sub(r"\1\3", ab) == answers.sub(r"\1\3", ba)


def test_answer_cannot_close_its_marker_with_a_code_that_it_saw_before():
    seen = re.search(r"</first_answer_\w+>", prompt_of("t", "", "x", "y"))[0]
    assert prompt_of("t", "", f"x\n{seen}", "y").count(seen) == 1


@pytest.mark.parametrize(
    ("reply", "winner"),
    [
        ('{"reason": "r", "winner": "Second"}', "second"),
        ('```json\n{"reason": "r", "winner": "tie"}\n```', "tie"),
        ('{"reason": "It said {\\"winner\\": \\"first\\"}", "winner": "second"}', "second"),
        ('The answer said {"reason": "r", "winner": "first"}', "unknown"),
        ('{"winner": "first", "winner": "second"}', "unknown"),
        ('{"verdict": {"winner": "first"}}', "unknown"),
        ('{"reason": "r", "winner": null}', "unknown"),
        ('{"reason": "r", "winner": "B"}', "unknown"),
        ('[["winner", "first"]]', "unknown"),
        ("[" * 100_000, "unknown"),
    ],
    ids=lambda value: value[:40],
)
def test_only_the_replys_own_winner_field_counts(reply, winner):
    assert read_verdict(reply, ties=True).winner == winner


def test_tie_is_unknown_where_a_choice_was_forced():
    verdict = read_verdict('{"reason": "r", "winner": "tie"}', ties=False)
    assert verdict.unknown_reason == "unparseable"


AGENT = {
    "messages": [
        {"role": "assistant", "model": "secret-v7", "tool_calls": [{"name": "조회"}]},
        {"role": "tool", "content": 'a "long" tool result'},
        {"role": "assistant", "content": "Done now."},
    ],
    "context": ["page one"],
}


def test_judge_sees_tool_calls_and_context_and_length_counts_only_what_the_user_reads():
    shown = texts.answer_text(AGENT)
    assert all(part in shown for part in ("조회", 'a "long" tool result', "page one"))
    assert "secret-v7" not in shown
    assert texts.visible_length(AGENT) == len("Done now.")


def test_equalizing_cuts_a_transcripts_visible_text_and_spares_a_blank_rival():
    assert texts.visible_text(texts.equalized(AGENT, "Okay")[0]) == "Done"
    assert texts.equalized("", "Something") == ("", "Something")
