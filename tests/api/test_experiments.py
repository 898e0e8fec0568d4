import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from bothways.ids import case_key
from tests.support.client import make_cases, ok

LONGER = "builtin/longer"


def submit(client, headers=None, **body):
    return client.post(
        "/v1/experiments", json={"judge": {"model": LONGER}, **body}, headers=headers
    )


def test_three_wins_in_four_cases_give_a_win_rate_of_three_quarters(any_team):
    cases = make_cases(3) + make_cases(1, longer="a", prefix="d")
    experiment = any_team.run(cases, judge=LONGER)
    audit = any_team.audit(experiment)
    assert (audit["win_rate"]["value"], audit["win_rate"]["of"]) == (0.75, 4)
    assert audit["judge"]["is_rule"]
    assert experiment["progress"]["calls"] == experiment["progress"]["calls_done"] == 8


def test_judge_that_always_picks_first_gives_the_candidate_no_win(team):
    experiment = team.run(make_cases(12), judge="builtin/first")
    audit = team.audit(experiment)
    assert (audit["stable_B"], audit["order_disagreement"]) == (0, 12)
    assert audit["win_rate"]["value"] is None
    assert (audit["finding"], audit["reliability"]) == ("no_clear_difference", "low")
    assert team.read(experiment, "flip-rate")["first_twice"] == 12


def test_overlap_rule_prefers_the_answer_with_the_references_words(team):
    case = {"task": "Capital?", "a": "It is Paris.", "b": "Lyon, of course.", "reference": "PARIS"}
    assert team.cases(team.run([case], judge="builtin/overlap"))[0]["outcome"] == "stable_A"


def test_identical_and_doubly_failed_answers_cost_no_call(any_team, standin):
    cases = [
        {"id": "same", "task": "t", "a": "x", "b": "x"},
        {"id": "failed", "task": "t", "a": None, "b": ""},
        {"id": "blank", "task": "t", "a": " \n", "b": " \n"},
    ]
    experiment = any_team.submit(cases)
    assert experiment["status"] == "completed"
    outcomes = {case["id"]: case["outcome"] for case in any_team.cases(experiment)}
    assert outcomes == {"same": "identical", "failed": "unknown", "blank": "unknown"}
    assert any_team.evidence(experiment, "failed")[0]["unknown_reason"] == "no_answer"
    assert not standin.calls


def test_any_text_that_json_can_carry_comes_back_unchanged(any_team):
    case = {
        "id": "a/b ?#%2F 한국어",
        "task": [{"role": "user", "content": "nul \0 and \u2028", "name": "x"}],
        "a": " \r\n{b} {{task}} $task \\1 \x1b[31m 🙂 مرحبا ",
        "b": {"text": "\ufeff'; DROP TABLE cases; --", "context": [{"page": 7}]},
        "reference": "\0",
        "slices": ["50%_off", "ü"],
        "metadata": {"big": 2**80, "nested": {"\0": [None, 0.1]}},
    }
    (stored,) = any_team.cases(any_team.run([case], judge=LONGER))
    assert {name: stored[name] for name in case} == case


def test_case_is_found_by_an_id_with_slashes_and_signs(team):
    experiment = team.run([{"id": "a/b ?#", "task": "t", "a": "x", "b": "yy"}], judge=LONGER)
    assert len(team.evidence(experiment, "a%2Fb%20%3F%23")) == 2


def test_case_without_an_id_gets_its_position_and_a_number_becomes_text(team):
    cases = [{"task": "t", "a": "x", "b": "y"}, {"id": 70, "task": "u", "a": "x", "b": "y"}]
    assert [case["id"] for case in team.cases(team.run(cases, judge=LONGER))] == ["1", "70"]


def test_cases_come_in_file_order_page_by_page_and_filtered(any_team):
    cases = make_cases(30, slices=["wins"]) + make_cases(7, longer="a", prefix="d", slices=["x"])
    experiment = any_team.run(cases, judge=LONGER)

    def ids(**filters):
        return [case["id"] for case in any_team.cases(experiment, limit=4, **filters)]

    assert ids() == [case["id"] for case in cases]
    assert ids(outcome="stable_A") == ids(slice="x") == [f"d{n}" for n in range(7)]
    assert ids(outcome="stable_A", slice="wins") == ids(slice="absent") == []


def test_experiments_are_listed_newest_first_across_pages(any_team):
    made = [
        any_team.submit(make_cases(1), judge=LONGER, series=f"s{n % 2}")["id"] for n in range(5)
    ]
    assert [row["id"] for row in any_team.every("/v1/experiments", limit=2)] == made[::-1]
    assert [row["id"] for row in any_team.every("/v1/experiments", series="s1")] == made[3::-2]


def test_same_idempotency_key_gives_the_same_experiment_and_another_body_conflicts(any_team):
    key = {"Idempotency-Key": "once"}
    first, again = (ok(submit(any_team, key, cases=make_cases(2))) for _ in range(2))
    assert first["id"] == again["id"]
    assert submit(any_team, key, cases=make_cases(3)).status_code == 409
    assert len(any_team.every("/v1/experiments")) == 1


def test_racing_submissions_with_one_idempotency_key_make_one_experiment(any_team):
    def send(_):
        return ok(submit(any_team, {"Idempotency-Key": "race"}, cases=make_cases(600)))["id"]

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(send, range(4)))) == 1
    assert len(any_team.every("/v1/experiments")) == 1


@pytest.mark.parametrize("part", ["", "/audit", "/flip-rate", "/cases"])
def test_unchanged_resource_answers_304_to_its_etag(team, part):
    path = f"/v1/experiments/{team.run(make_cases(2), judge=LONGER)['id']}{part}"
    etag = team.get(path).headers["etag"]
    assert team.get(path, headers={"If-None-Match": etag}).status_code == 304
    assert team.get(path, headers={"If-None-Match": '"other"'}).status_code == 200


def test_audit_is_fresh_the_moment_the_experiment_finishes(team, standin):
    standin.latency = 0.2
    experiment = team.submit(make_cases(4))
    assert team.audit(experiment)["finding"] == "pending"
    team.wait(experiment, "completed")
    assert team.audit(experiment)["stable_B"] == 4


def test_uploaded_file_gives_the_same_cases_as_a_json_body(team):
    cases = make_cases(5)
    lines = "\n".join(map(json.dumps, cases))
    spec = json.dumps({"judge": {"model": LONGER}})
    uploaded = ok(
        team.post("/v1/experiments", data={"spec": spec}, files={"file": ("c.jsonl", lines)})
    )
    assert uploaded["content_hash"] == team.submit(cases, judge=LONGER)["content_hash"]


def test_second_judge_runs_on_the_same_frozen_cases(any_team):
    first = any_team.run(make_cases(6, slices=["s"], label="B"), judge=LONGER)
    second = any_team.run(cases_from=first["id"], judge="builtin/first")
    assert second["cases_hash"] == first["cases_hash"]
    assert any_team.audit(second)["slices"]["s"]["order_disagreement"] == 6


def test_rerun_of_the_same_cases_is_pointed_out(team):
    team.run(make_cases(12), judge=LONGER)
    warnings = team.audit(team.run(make_cases(12), judge=LONGER))["warnings"]
    assert "earlier_runs" in [warning["code"] for warning in warnings]


def test_noise_calls_are_bought_for_the_sample_and_enter_only_the_noise_figures(team, standin):
    standin.script = lambda call: "first"
    experiment = team.run(make_cases(20), noise_sample=0.25)
    assert len(standin.calls) == 50
    assert team.audit(experiment)["decisive_judgements"] == 40
    flips = team.read(experiment, "flip-rate")
    assert (flips["noise_rate"]["value"], flips["order_effect"]["value"]) == (0, 1)
    assert flips["noise_rate"]["of"] == 5


def test_exported_manifest_audits_to_the_same_figures(any_team):
    cases = [*make_cases(9, slices=["s"], group="g"), {"task": "t", "a": "x", "b": "x"}]
    experiment = any_team.run(cases, judge=LONGER, repeats=3, noise_sample=0.5)
    offline = ok(any_team.post("/v1/audits", json=any_team.read(experiment, "manifest")))
    served = any_team.audit(experiment)
    for name in ("cases", "identical_pairs", "win_rate", "score", "flip_rate", "slices"):
        assert offline[name] == served[name]


def test_finished_experiment_cannot_be_steered_and_a_deleted_one_is_gone(any_team):
    path = f"/v1/experiments/{any_team.run(make_cases(2), judge=LONGER)['id']}"
    for action in ("pause", "resume", "cancel"):
        assert any_team.post(f"{path}/{action}").status_code == 409
    assert any_team.get(f"{path}/audit").status_code == 200
    assert any_team.delete(path).status_code == 204
    assert [any_team.get(path + part).status_code for part in ("", "/audit")] == [404, 404]


def test_results_export_as_csv_with_formulas_kept_as_text(team):
    experiment = team.run([{"task": "t", "a": "=1+1", "b": "two"}], judge=LONGER)
    text = team.get(f"/v1/experiments/{experiment['id']}/cases.csv").text
    assert "'=1+1" in text
    assert "stable_A" in text


def test_cases_whose_ids_share_a_key_are_told_apart(any_team):
    ids = ("plumless", "buckeroo")
    assert len(set(map(case_key, ids))) == 1
    cases = [{"id": name, "task": name, "a": "One.", "b": "Other."} for name in ids]
    experiment = any_team.run(cases, judge=LONGER)
    assert tuple(any_team.read(experiment, f"cases/{name}")["task"] for name in ids) == ids


def test_overlap_rule_without_a_reference_gives_no_tie_and_no_pass(team):
    audit = team.audit(team.run(make_cases(12), judge="builtin/overlap", gate={"max_losses": 0}))
    assert (audit["unknown_pairs"], audit["gate"]["status"]) == (12, "inconclusive")
    assert 'needs a "reference"' in audit["warnings"][0]["message"]


@pytest.mark.parametrize("role", ["Assistant", "agent", "gpt"])
def test_an_assistant_under_another_name_has_answered(team, role):
    def transcript(text):
        asked = {"role": "user", "content": "A long question, which is no part of the answer."}
        return {"messages": [asked, {"role": role, "content": text}]}

    case = {"task": "Which?", "a": transcript("This."), "b": transcript("That one.")}
    assert team.audit(team.run([case], judge=LONGER))["stable_B"] == 1


def test_the_same_texts_in_another_order_and_with_other_metadata_are_a_rerun(team):
    cases = make_cases(6) + make_cases(6, longer="a", prefix="d")
    first = team.run(cases, judge=LONGER)
    again = team.run([case | {"metadata": {"run": 2}} for case in cases[::-1]], judge=LONGER)
    assert "earlier_runs" in [warning["code"] for warning in team.audit(again)["warnings"]]
    assert team.every("/v1/flip-rate")[-1]["same_cases_as_previous"]
    assert team.read(first, f"versus/{again['id']}")["same_outcome"]["count"] == 12
