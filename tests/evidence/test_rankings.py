import pytest

from bothways.core.questions import Questions
from tests.evidence.helping import (
    WIN,
    as_lines,
    manifest,
    read_lines,
    refused,
    run_suite,
    settled,
    upload,
)
from tests.support.client import ok
from tests.support.waiting import eventually

LONGER = {"model": "builtin/longer"}
PRD_RATINGS = [
    ("gpt-4", 1244.0),
    ("claude", 1132.9),
    ("gpt-3.5", 901.0),
    ("vicuna-13b", 894.6),
    ("bard", 827.6),
]


def cases_for(*systems, questions=4, prefix="q"):
    """A system with a longer name gives longer answers."""
    return [
        {"id": f"{prefix}{n}", "task": f"Task {prefix}{n}?", "answers": {s: s for s in systems}}
        for n in range(questions)
    ]


def ratings_of(ranking):
    return [(system["name"], round(system["rating"], 1)) for system in ranking["systems"]]


def names_of(ranking):
    return [system["name"] for system in ranking["systems"]]


def test_replaying_gpt_4s_verdicts_gives_the_known_ratings(team, standin, shared_data):
    folder = shared_data / "prd-vicuna80"
    cases = {case["id"]: case for case in read_lines(folder / "answers.jsonl")}
    winners = {}
    for each in read_lines(folder / "judgements.gpt-4.jsonl"):
        answers = cases[each["id"]]["answers"]
        winners[answers[each["first"]], answers[each["second"]]] = each["winner"]
    standin.script = lambda call: winners[call.first, call.second]
    submitted = ok(upload(team, "/v1/rankings", (folder / "answers.jsonl").read_bytes()))
    ranking = settled(team, "rankings", submitted)
    assert ratings_of(ranking) == PRD_RATINGS
    assert all(25 < (each["high"] - each["low"]) / 2 < 50 for each in ranking["systems"])
    assert (len(standin.calls), ranking["questions"]) == (1600, 80)


def test_an_imported_log_gives_the_same_ratings(any_team, shared_data):
    log = (shared_data / "prd-vicuna80/judgements.gpt-4.jsonl").read_bytes()
    made = ok(upload(any_team, "/v1/imports", log, judge="gpt-4"))["experiments"]
    ranking = run_suite(any_team, "rankings", experiments=[each["id"] for each in made])
    assert ratings_of(ranking) == PRD_RATINGS
    assert [warning["code"] for warning in ranking["warnings"]] == ["self_judging"]


def test_a_rock_paper_scissors_judge_has_its_cycle_reported(team, standin):
    beats = {"rock": "scissors", "scissors": "paper", "paper": "rock"}
    standin.script = lambda call: "first" if beats[call.first] == call.second else "second"
    ranking = run_suite(team, "rankings", cases=cases_for(*beats, questions=12))
    assert ranking["cycles"] == [{"systems": ["paper", "rock", "scissors"], "supported": True}]


def test_a_baseline_meets_each_system_and_a_missing_answer_meets_nobody(team):
    cases = cases_for("a", "bb", "ccc")
    del cases[0]["answers"]["ccc"]
    ranking = run_suite(team, "rankings", cases=cases, judge=LONGER, baseline="bb")
    met = [(m["baseline"], m["candidate"], m["cases"]) for m in ranking["head_to_head"]]
    assert met == [("bb", "a", 4), ("bb", "ccc", 3)]
    assert names_of(ranking) == ["ccc", "bb", "a"]
    assert team.read(ranking["head_to_head"][0]["experiments"][0])["parent"] == ranking["id"]


def test_adding_a_system_buys_only_its_own_pairs(any_team, standin):
    judge = {"criterion": "It keeps to the facts.", "temperature": 0}
    first = run_suite(any_team, "rankings", cases=cases_for("a", "bb", "dddd"), judge=judge)
    assert len(standin.calls) == 24
    grown = run_suite(any_team, "rankings", cases=cases_for("ccc"), extends=first["id"])
    assert all("ccc" in (call.first, call.second) for call in standin.calls[24:])
    assert (len(standin.calls), grown["progress"]["calls"]) == (48, 24)
    assert (names_of(grown), len(grown["head_to_head"])) == (["dddd", "ccc", "bb", "a"], 6)

    changed = cases_for("a", "new")
    changed[1]["answers"]["a"] = "Rewritten."
    body = {"cases": changed, "extends": first["id"]}
    assert 'case "q1": the answer of "a"' in refused(any_team.post("/v1/rankings", json=body))
    assert "one judge" in refused(any_team.post("/v1/rankings", json=body | {"judge": LONGER}))
    assert grown["id"] in refused(any_team.delete(f"/v1/rankings/{first['id']}"), 409)
    for ranking in (grown, first):
        ok(any_team.delete(f"/v1/rankings/{ranking['id']}"))
    assert any_team.every("/v1/experiments") == any_team.every("/v1/rankings") == []


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            {"cases": cases_for("a", "b") + cases_for("x", "y", prefix="r")},
            '("a", "b"); ("x", "y")',
        ),
        ({"cases": cases_for("a", "b") + cases_for("x", prefix="r")}, '("a", "b"); ("x")'),
        ({"cases": cases_for("a")}, "two systems or more"),
        ({"cases": cases_for("a", "b") * 2}, 'an earlier case has the id "q0"'),
        ({"cases": cases_for("a", "b"), "baseline": "c"}, 'no case has an answer of "c"'),
        ({"cases": cases_for("a", "b"), "models": {"b": "claude-haiku-4-5"}}, 'own model of "b"'),
        ({"cases": [{"task": "?", "answers": {"a": "", "b": "", "c": "x" * 2**21}}]}, '"c"'),
        ({}, 'either "cases" or "experiments"'),
    ],
)
def test_an_impossible_ranking_is_refused_before_any_call(team, standin, body, message):
    assert message in refused(team.post("/v1/rankings", json=body))
    assert standin.calls == team.every("/v1/experiments") == team.every("/v1/rankings") == []


def test_finished_experiments_need_one_judge_names_and_no_double(team):
    def imported(judge, baseline="a", candidate="b"):
        sides = {"baseline": {"name": baseline}, "candidate": {"name": candidate}}
        return ok(team.post("/v1/imports", json=manifest([WIN], judge=judge, **sides)))["id"]

    def rank(*ids):
        return team.post("/v1/rankings", json={"experiments": ids})

    first = imported("j")
    assert "one judge" in refused(rank(first, imported("k", "b", "c")))
    assert "count twice" in refused(rank(first, imported("j")))
    assert "two different systems" in refused(rank(imported("j", None)))
    assert "never met" in refused(rank(first, imported("j", "x", "y")))
    refused(team.service.new_team().post("/v1/rankings", json={"experiments": [first]}), 404)


def test_one_budget_holds_over_all_pairs_and_raising_it_resumes(any_team, standin):
    body = {"cases": cases_for("a", "bb", "ccc", questions=10), "budget_usd": 0.03}
    headers = {"Idempotency-Key": "once"}
    submitted = ok(any_team.post("/v1/rankings", json=body, headers=headers))
    paused = settled(any_team, "rankings", submitted, "paused")
    assert 0 < paused["cost_usd"] <= 0.03
    assert "budget" in paused["reason"]
    assert ok(any_team.post("/v1/rankings", json=body, headers=headers))["id"] == submitted["id"]
    ok(any_team.patch(f"/v1/rankings/{paused['id']}", json={"budget_usd": 5}))
    assert settled(any_team, "rankings", paused)["progress"]["calls_done"] == 60
    assert len(standin.calls) == 60


def test_a_ranking_pauses_resumes_and_cancels_as_a_whole(team, standin):
    standin.latency = 30
    ranking = ok(team.post("/v1/rankings", json={"cases": cases_for("a", "bb", "ccc")}))
    eventually(lambda: standin.calls)

    def act(action):
        return team.post(f"/v1/rankings/{ranking['id']}/{action}")

    assert ok(act("pause"))["status"] == "paused"
    assert {each["status"] for each in team.every("/v1/experiments")} == {"paused"}
    assert ok(act("resume"))["status"] in ("queued", "running")
    cancelled = ok(act("cancel"))
    assert (cancelled["status"], cancelled["systems"][0]["rating"]) == ("cancelled", None)
    assert cancelled["summary"].startswith("So far (cancelled)")
    refused(act("resume"), 409)


def test_a_ranking_says_when_its_experiments_were_deleted(team):
    content = as_lines(cases_for("a", "bb", "ccc"))
    ranking = settled(team, "rankings", ok(upload(team, "/v1/rankings", content, judge=LONGER)))
    for gone, match in enumerate(ranking["head_to_head"], 1):
        ok(team.delete(f"/v1/experiments/{match['experiments'][0]}"))
        left = settled(team, "rankings", ranking)
        assert left["rated_pairs"] == 12 - 4 * gone
        assert f"lack {gone} experiment" in left["reason"]


def test_cases_are_one_question_through_a_group_in_any_experiment():
    questions = Questions()
    first = questions.add([("a", 0), ("b", 1), ("c", 2)])
    second = questions.add([("c", 0), ("a", 0), ("d", 2)])
    (a, b, c), (c_again, a_again, d) = questions.resolved(first), questions.resolved(second)
    assert a == c == c_again == a_again
    assert len({a, b, d}) == 3


def test_judged_answers_under_other_ids_are_not_counted_twice(team):
    first = run_suite(team, "rankings", cases=cases_for("a", "bb"), judge=LONGER)
    renamed = [case | {"id": f"new-{case['id']}"} for case in cases_for("a", "bb", "ccc")]
    body = {"cases": renamed, "extends": first["id"]}
    assert 'was judged before as "q0"' in refused(team.post("/v1/rankings", json=body))

    sides = {"baseline": {"name": "bb"}, "candidate": {"name": "a"}}
    swapped = [{"task": case["task"], "a": "bb", "b": "a"} for case in renamed]
    ids = [
        *first["head_to_head"][0]["experiments"],
        team.run(swapped, judge=LONGER["model"], **sides)["id"],
    ]
    assert "count twice" in refused(team.post("/v1/rankings", json={"experiments": ids}))
