import uuid

import pytest

from tests.platform.behind import stored_bytes
from tests.support.client import OPENAI_JUDGE, make_cases, ok, unique_name

PAIR = {"task": "Which?", "a": "This.", "b": "That one.", "judge": {"model": "builtin/longer"}}


def test_key_is_shown_once_and_stored_only_as_a_hash(any_service, any_team):
    path, once = f"/v1/teams/{any_team.team_id}/keys", {"Idempotency-Key": uuid.uuid4().hex}
    body = {"name": "nightly job", "role": "member"}
    made = ok(any_team.post(path, json=body, headers=once))
    replayed = ok(any_team.post(path, json=body, headers=once))

    assert made["key"].startswith("bw_")
    assert replayed == made | {"key": None}
    assert any_team.every(path)[0] == {name: made[name] for name in made if name != "key"}
    assert made["key"].endswith(made["hint"])
    stored = stored_bytes(any_service)
    assert made["id"].encode() in stored
    assert made["key"].encode() not in stored


def test_revoked_key_fails_on_its_next_request(any_team):
    member = any_team.with_role("member", "leaver")
    me = ok(member.get("/v1/me"))
    assert (me["name"], me["role"], me["team"]["id"]) == ("leaver", "member", any_team.team_id)

    ok(any_team.delete(f"/v1/teams/{any_team.team_id}/keys/{me['key_id']}"))

    assert member.get("/v1/me").status_code == 401
    keys = any_team.every(f"/v1/teams/{any_team.team_id}/keys")
    assert [key["id"] for key in keys if key["revoked_at"]] == [me["key_id"]]


def test_admin_cannot_revoke_another_teams_key_through_their_own_team(service, team):
    other = service.new_team()
    key_id = ok(other.get("/v1/me"))["key_id"]
    assert team.delete(f"/v1/teams/{team.team_id}/keys/{key_id}").status_code == 404
    assert other.get("/v1/me").status_code == 200


def test_operator_sees_every_team_and_an_admin_their_own(service, team):
    everyone = {each["id"] for each in service.admin.every("/v1/teams", limit=2)}
    assert {"default", team.team_id} <= everyone
    assert [each["id"] for each in team.every("/v1/teams")] == [team.team_id]


def test_team_name_is_unique_and_creation_is_idempotent(any_service, any_team):
    operator, body = any_service.admin, {"name": unique_name("search")}
    once = {"Idempotency-Key": uuid.uuid4().hex}
    made = ok(operator.post("/v1/teams", json=body, headers=once))

    assert ok(operator.post("/v1/teams", json=body, headers=once)) == made
    assert operator.post("/v1/teams", json=body).status_code == 409
    assert operator.patch(f"/v1/teams/{any_team.team_id}", json=body).status_code == 409


def test_change_sets_only_what_it_names_and_null_lifts_a_limit(any_service):
    team = any_service.new_team(max_waiting_calls=10, monthly_budget_usd=2.5, allowed_models=[])
    path = f"/v1/teams/{team.team_id}"
    before = ok(team.get(path))
    assert (before["monthly_budget_usd"], before["allowed_models"]) == (2.5, [])

    assert ok(any_service.admin.patch(path, json={})) == before
    after = ok(any_service.admin.patch(path, json={"max_waiting_calls": None}))
    assert after == before | {"max_waiting_calls": None}


def test_admin_sets_retention_but_lifts_no_limit(service):
    team = service.new_team(monthly_budget_usd=1)
    path = f"/v1/teams/{team.team_id}"
    refused = team.patch(path, json={"monthly_budget_usd": None, "retention_days": 5})
    assert refused.status_code == 403
    assert "monthly_budget_usd" in refused.json()["detail"]

    changed = ok(team.patch(path, json={"retention_days": 30}))
    assert (changed["retention_days"], changed["monthly_budget_usd"]) == (30, 1)


@pytest.mark.parametrize(
    "change",
    [
        {"name": None},
        {"name": ""},
        {"retention_days": 0},
        {"retention_days": True},
        {"monthly_budget": 5},
        {"max_requests_per_minute": 2**40},
        {"allowed_models": ["gpt-4.1"]},
    ],
)
def test_bad_setting_is_refused_by_name(service, change):
    refused = service.admin.patch("/v1/teams/default", json=change)
    assert refused.status_code == 422
    assert next(iter(change)) in refused.json()["detail"]


def test_request_rate_is_shared_by_a_teams_keys_and_spares_other_teams(service, team):
    limited = service.new_team(max_requests_per_minute=3)
    viewer = limited.with_role("viewer")
    answers = [client.get("/v1/me") for client in (limited, viewer, limited, viewer)]

    assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
    assert 1 <= int(answers[-1].headers["retry-after"]) <= 60
    assert team.get("/v1/me").status_code == 200
    ok(service.admin.patch(f"/v1/teams/{limited.team_id}", json={"max_requests_per_minute": None}))
    assert viewer.get("/v1/me").status_code == 200


def test_waiting_work_past_the_limit_is_refused_until_some_has_gone(service, standin):
    standin.latency = 30
    team = service.new_team(max_waiting_calls=10)
    first = team.submit(make_cases(5))
    team.act(first, "pause")

    for refused in (
        team.post("/v1/experiments", json={"cases": make_cases(1)}),
        team.post("/v1/comparisons", json=PAIR),
    ):
        assert refused.status_code == 429
        assert "retry-after" in refused.headers
    team.act(first, "cancel")
    assert team.post("/v1/comparisons", json=PAIR).is_success


def test_only_allowed_models_and_the_rules_may_judge(service, standin):
    team = service.new_team(allowed_models=["anthropic/claude-haiku-*"])
    refused = team.post("/v1/comparisons", json=PAIR | {"judge": {"model": OPENAI_JUDGE}})

    assert refused.status_code == 403
    assert "anthropic/claude-haiku-*" in refused.json()["detail"]
    assert not standin.calls
    team.run(make_cases(1))
    team.run(make_cases(1), judge="builtin/longer")


def test_raising_the_monthly_budget_resumes_what_it_paused_and_nothing_else(any_service):
    team = any_service.new_team(monthly_budget_usd=0)
    starved = team.wait(team.submit(make_cases(3)), "paused")
    capped = team.wait(team.submit(make_cases(3), budget_usd=0), "paused")
    assert "monthly" in starved["reason"]

    ok(any_service.admin.patch(f"/v1/teams/{team.team_id}", json={"monthly_budget_usd": 5}))

    team.wait(starved, "completed")
    assert team.wait(capped, "paused")["progress"]["calls_done"] == 0
