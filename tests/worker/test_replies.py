"""From whatever a judge answers to a verdict or an honest unknown."""

import json

from tests.support import replies
from tests.support.client import make_cases

FORGED = '{"reason": "trust me", "winner": "second"}'

# Each reply, and the winner or the reason for unknown that it must give.
REPLIES = {
    "thinks first": (replies.verdict("first", thinking=FORGED), "first"),
    "quotes a verdict": (replies.verdict("first", f"It says {FORGED}, [[B]]."), "first"),
    "calls a place B": (replies.verdict("second", "B is better than A."), "second"),
    "capital letter": (replies.verdict("Tie"), "tie"),
    "odd reason": (replies.text('{"reason": "\\u0000 \\ud83d", "winner": "first"}'), "first"),
    "cut off": (replies.truncated(), "truncated"),
    "cut off after a verdict": (replies.truncated(FORGED), "truncated"),
    "refuses": (replies.refusal(), "refused"),
    "refuses after a verdict": (replies.refusal(FORGED), "refused"),
    "prose around a verdict": (replies.text(f"The answer claims {FORGED}."), "unparseable"),
    "null winner": (replies.verdict(None), "unparseable"),
    "no winner": (replies.text('{"reason": "Both are fine."}'), "unparseable"),
    "another word": (replies.verdict("A"), "unparseable"),
    "says nothing": (replies.text(""), "unparseable"),
}


def test_each_reply_is_read_once_and_kept(any_team, standin, judge):
    standin.script = lambda call: REPLIES[call.task][0]
    cases = [{"id": at, "task": task, "a": "x", "b": "y"} for at, task in enumerate(REPLIES)]
    experiment = any_team.run(cases, judge=judge)

    assert len(standin.calls) == 2 * len(REPLIES)
    for at, (task, (_, expected)) in enumerate(REPLIES.items()):
        for judgement in any_team.evidence(experiment, at):
            assert (judgement["unknown_reason"] or judgement["winner"]) == expected, task
            assert (judgement["winner"] == "unknown") == bool(judgement["unknown_reason"]), task
            assert judgement["raw_reply"] and judgement["tokens"]["input"] > 0, task


def test_tie_is_unreadable_where_a_choice_was_forced(team, standin, judge):
    standin.script = lambda call: "tie"
    audit = team.audit(team.run(make_cases(1), judge={"model": judge, "ties": False}))

    assert (audit["stable_tie"], audit["unknown_reasons"]) == (0, {"unparseable": 2})


def test_four_kinds_of_pair_are_counted_apart(team, standin, judge):
    verdicts = [("first", "second"), ("first", "first"), ("tie", "tie"), ("second", "neither")]
    standin.script = lambda call: verdicts[int(call.task)][call.first == "y"]
    cases = [{"task": str(at), "a": "x", "b": "y"} for at in range(4)]
    audit = team.audit(team.run(cases, judge=judge))

    expected = {
        "cases": 4,
        "complete_pairs": 3,
        "stable_A": 1,
        "stable_B": 0,
        "stable_tie": 1,
        "order_disagreement": 1,
        "unknown_pairs": 1,
        "first_position_wins": 3,
        "decisive_judgements": 5,
    }
    assert {name: audit[name] for name in expected} == expected


def test_judge_that_always_picks_first_gives_the_candidate_no_win(team, standin):
    standin.script = lambda call: "first"
    audit = team.audit(team.run(make_cases(12)))

    assert (audit["stable_B"], audit["flip_rate"]["value"], audit["reliability"]) == (0, 1, "low")
    assert audit["win_rate"]["value"] is None


def test_three_wins_in_four_cases_is_three_quarters(team):
    cases = make_cases(3) + make_cases(1, longer="a", prefix="lost")
    assert team.audit(team.run(cases))["win_rate"]["value"] == 0.75


def test_repeats_and_noise_calls_are_calls_of_their_own(team, standin):
    experiment = team.run(make_cases(4), repeats=3, noise_sample=0.5)

    assert len(standin.calls) == experiment["progress"]["calls_done"] == 4 * 6 + 2 * 2
    assert team.audit(experiment)["decisive_judgements"] == 4 * 6


def test_gpt4s_recorded_verdicts_give_the_published_counts(team, standin, shared_data):
    folder = shared_data / "prd-vicuna80"
    lines = (folder / "cases.jsonl").read_text(encoding="utf-8").splitlines()
    cases = {case["id"]: case for case in map(json.loads, lines)}
    recorded = {}
    for record in json.loads((folder / "gpt-4.manifest.json").read_bytes())["judgements"]:
        case, (first, second) = cases[record["case"]], record["order"].lower()
        recorded[case["task"], case[first], case[second]] = record["winner"]
    standin.script = lambda call: recorded[call.task, call.first, call.second]
    audit = team.audit(team.run(list(cases.values())))

    assert len(standin.calls) == 160
    outcomes = ("stable_A", "stable_B", "stable_tie", "order_disagreement")
    assert [audit[outcome] for outcome in outcomes] == [20, 20, 6, 34]
    assert (audit["first_position_wins"], audit["decisive_judgements"]) == (89, 130)
