import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bothways.core import marks
from bothways.core.inputs import PairRow
from bothways.errors import Invalid, TooLarge
from bothways.formats.cases import read_cases
from bothways.formats.manifest import write_manifest
from bothways.formats.recorded import manifest_run, pair_rows, with_cases
from bothways.schemas.common import Limits
from tests.formats.reading import LIMITS, lines, runs_in, stream


def counts(runs, repeat=0):
    couples = [pair.marks[2 * repeat : 2 * repeat + 2] for run in runs for pair in run.pairs]
    outcomes = Counter(marks.outcome_of(couple + "--") for couple in couples)
    calls = Counter("".join(couples))
    kinds = ("stable_A", "stable_B", "stable_tie", "order_disagreement")
    return {kind: outcomes[kind] for kind in kinds} | {
        "cases": len(couples),
        "unknown_pairs": outcomes["unknown"],
        "first_position_wins": calls["f"],
        "decisive_judgements": calls["f"] + calls["s"],
    }


@pytest.mark.parametrize("kind", ["manifests", "native", "multi_system"])
def test_every_public_run_gives_its_counts(shared_data, kind):
    for path, expected in json.loads((shared_data / "expected.json").read_text())[kind].items():
        if path.startswith(("llmfao", "mt-bench-human")):  # Votes, in one order only.
            continue
        runs = runs_in((shared_data / path).read_bytes())
        assert len(runs) == (10 if kind == "multi_system" else 1)
        assert counts(runs).items() <= expected.items(), path
        for repeat, of_repeat in enumerate(expected.get("by_repeat", ())):
            shared = counts(runs, repeat).keys() & of_repeat.keys()
            assert shared and all(counts(runs, repeat)[key] == of_repeat[key] for key in shared)
        assert runs[0].candidate == expected.get("b", runs[0].candidate)


def judged(case="c1", order="AB", winner="first", **others):
    return {"case": case, "order": order, "winner": winner, **others}


BOTH = [judged(), judged(order="BA", winner="second")]


def manifest(*records, cases=("c1",)):
    return {"cases": list(cases), "judgements": list(records)}


def test_a_manifest_may_be_in_any_sequence_and_have_further_keys():
    records = [judged(1, "BA", "unknown", note=[1]), judged("1", raw="because")]
    document = {"tool": {"v": [1]}, "judgements": records, "cases": [1.0]}
    [run] = runs_in("\ufeff" + json.dumps(document, indent=2))
    assert run == manifest_run(document, limits=LIMITS)
    assert [(p.id, p.marks, p.calls) for p in run.pairs] == [("1", "fu--", {0: (None, "because")})]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (manifest(*BOTH, judged()), r'judgements\[2\]: case "c1" has a duplicate record'),
        (manifest(judged()), 'case "c1" is missing its record for order BA, repeat 0'),
        (manifest(*BOTH, judged(repeat=1)), "order BA, repeat 1"),
        (manifest(*BOTH, cases=["c1", "c2"]), 'case "c2" is missing'),
        (manifest(*BOTH, judged("c9")), r'judgements\[2\]: case "c9" is not declared'),
        (manifest(*BOTH, cases=["c1", "c1"]), r"cases\[1\]: .* declared twice"),
        (manifest(judged(winner="A")), '"winner" is "A"'),
        (manifest(judged(winner=None)), '"winner" is null'),
        (manifest(judged(order="ab")), '"order" is "ab"'),
        (manifest(judged(repeat=True)), '"repeat" is true'),
        (manifest(judged(repeat=10**12)), "past the limit of 10 repeats"),
        (manifest(judged(case=True)), "id is true"),
        (manifest(judged(case="\ud83d")), "surrogate"),
        (manifest(cases=[]), "is empty"),
        ({"cases": ["c1"]}, '"judgements" is missing'),
        ({"cases": "c1", "judgements": []}, "is an object with the lists"),
    ],
)
def test_an_invalid_manifest_is_refused_with_its_record(document, message):
    with pytest.raises(Invalid, match=message):
        manifest_run(document, limits=LIMITS)
    with pytest.raises(Invalid, match=message):
        runs_in(json.dumps(document))


def test_a_second_manifest_in_the_file_is_not_dropped():
    with pytest.raises(Invalid, match=r"line 2: .*More text follows"):
        runs_in(lines(manifest(*BOTH), manifest(*BOTH)))


@st.composite
def experiments(draw):
    repeats = draw(st.integers(1, 3))
    calls = st.text("fstu1234567.", min_size=2 * repeats, max_size=2 * repeats)
    noise = st.just("--") | st.text("fst5.", min_size=2, max_size=2)
    pair_marks = st.just("=" * 2 * repeats + "--") | st.builds(str.__add__, calls, noise)
    rows = []
    for position in range(draw(st.integers(1, 6))):
        unit = draw(st.sampled_from([position, *(row.unit for row in rows)]))
        facts = draw(st.sampled_from([(), (3, 0, "both_bad", ",0,", "0:10")]))
        rows.append(PairRow(position, unit, draw(pair_marks), *facts))
    return repeats, rows, draw(st.permutations(rows))


@given(experiments())
def test_an_exported_manifest_reads_back_the_same_and_is_valid_in_its_plain_form(experiment):
    repeats, rows, in_run_order = experiment
    pairs = [(f"사례 {row.position}", row) for row in in_run_order]
    names = {"slice_names": ["long"], "check_names": ["cites"]}
    content = b"".join(write_manifest(lambda: pairs, repeats=repeats, **names))
    [run] = runs_in(content)
    has_facts = any(row.label for row in rows)
    assert run.repeats == repeats
    assert pair_rows(run) == (rows, ["long"] * has_facts, ["cites"] * has_facts)
    document = json.loads(content)
    complete = {i: row.marks[:-2] for i, row in pairs if not {".", "="} & set(row.marks[:-2])}
    assert document["cases"] == list(complete)
    if complete:
        plain = manifest_run({key: document[key] for key in ("cases", "judgements")}, limits=LIMITS)
        assert {pair.id: pair.marks[:-2] for pair in plain.pairs} == complete


def fastchat(question=1, systems=("old", "new"), winners=("model_1", "model_1"), **others):
    return {
        "question_id": question,
        **dict(zip(("model_1", "model_2"), systems, strict=True)),
        **dict(zip(("g1_winner", "g2_winner"), winners, strict=True)),
        "judge": ["gpt-4", "pair-v2"],
        **others,
    }


def test_swapped_seats_are_one_pair_and_other_systems_or_judges_are_another():
    texts = {"g1_user_prompt": "new first", "g1_judgment": "[[A]]"}
    log = lines(
        fastchat(1),
        fastchat(2, ("new", "old"), ("model_1", "tie"), **texts),
        fastchat(1, ("old", "third")),
        fastchat(1, judge=["claude", "pair-v2"]),
    )
    first, second, third = runs_in(log)
    assert (first.baseline, first.candidate, first.judge_model) == ("old", "new", "gpt-4")
    assert [pair.marks for pair in first.pairs] == ["fs--", "tf--"]
    assert first.pairs[1].calls == {1: ("new first", "[[A]]")}
    assert (second.candidate, third.judge_model) == ("third", "claude")


def test_a_question_judged_again_in_swapped_seats_is_a_repeat_and_not_another_case():
    [run] = runs_in(lines(fastchat(), fastchat(systems=("new", "old"))))
    assert (run.repeats, [pair.marks for pair in run.pairs]) == (2, ["fssf--"])


def test_the_turns_of_a_question_are_one_unit():
    later = fastchat(turn=2, judge=["gpt-4", "pair-v2-multi-turn"])
    [run] = runs_in(lines(fastchat(), fastchat(2), later))
    assert [pair.id for pair in run.pairs] == ["1", "2", "1-turn2"]
    assert [row.unit for row in pair_rows(run)[0]] == [0, 1, 0]


def test_a_failed_game_is_unknown_with_its_reason():
    failed = {"g1_judgment": "$ERROR$", "g2_judgment": "Both are fine."}
    [run] = runs_in(lines(fastchat(winners=("error", "error"), **failed)))
    assert [marks.REASON_OF[mark] for mark in run.pairs[0].marks[:2]] == [
        "provider_error",
        "unparseable",
    ]


def test_the_second_version_of_arena_hard_is_read():
    game = {"score": "B>>A", "judgment": {"answer": "why"}, "prompt": [{"content": "judge"}]}
    [run] = runs_in(lines({"uid": "u", "model": "new", "baseline": "old", "games": [game, None]}))
    assert (run.baseline, run.pairs[0].marks) == ("old", "su--")
    assert run.pairs[0].calls == {0: ("judge", "why")}


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (fastchat(), "duplicate record"),
        (fastchat(2, winners=("model_3", "tie")), '"g1_winner" is "model_3"'),
        (fastchat(None), "id is null"),
        ({"question_id": 1, "model": "m", "games": [{"score": "A>B"}]}, "two games"),
        ({"question_id": 1, "model": "m", "games": [{"score": "win"}, None]}, '"score" is "win"'),
        ({"task": "q", "a": "x", "b": "y"}, "no record of verdicts"),
    ],
)
def test_an_invalid_log_is_refused_with_its_line(record, message):
    with pytest.raises(Invalid, match=f"log, line 2: .*{message}"):
        runs_in(lines(fastchat(), record))


@pytest.mark.parametrize(
    "content", [lines(fastchat(1), fastchat(2)), lines(manifest(cases=["c1", "c2"]))]
)
def test_too_many_recorded_cases_are_refused(content):
    with pytest.raises(TooLarge, match="BOTHWAYS_MAX_CASES"):
        runs_in(content, limits=Limits(max_cases=1))


def attached(run, *cases):
    return with_cases(run, read_cases(stream(lines(*cases)), name="cases", limits=LIMITS))


def test_cases_add_their_facts_and_leave_the_verdicts_as_recorded():
    [run] = runs_in(lines(fastchat(2), fastchat(1)))
    same = {"task": "q", "a": "same", "b": "same"}
    run = attached(run, same, same | {"label": "B", "slices": ["s"]}, same | {"task": "unjudged"})
    rows = [PairRow(0, 0, "fs--", 4, 4, "B", ",0,"), PairRow(1, 0, "fs--", 4, 4)]
    assert pair_rows(run) == (rows, ["s"], [])


@pytest.mark.parametrize(
    ("ids", "message"), [([2], 'lacks 1 of the judged cases: "1"'), ([1, 1], "line 2: an earlier")]
)
def test_a_judged_case_must_be_in_the_case_file_once(ids, message):
    [run] = runs_in(lines(fastchat()))
    with pytest.raises(Invalid, match=message):
        attached(run, *({"id": i, "task": "q", "a": "x", "b": "y"} for i in ids))
