import pytest

from tests.support.client import ok

PAIR = {"task": "Which fruit?", "a": "Apples.", "b": "Grapes, which are in season."}


@pytest.mark.parametrize(
    ("body", "outcome", "winner"),
    [
        (PAIR, "stable_B", "B"),
        (PAIR | {"judge": {"model": "builtin/first"}}, "order_disagreement", "tie"),
        (PAIR | {"b": PAIR["a"]}, "identical", "tie"),
        (PAIR | {"a": None, "b": ""}, "unknown", None),
    ],
)
def test_comparison_answers_with_its_outcome_and_winner(any_team, body, outcome, winner):
    response = any_team.post("/v1/comparisons", json=body)
    assert response.status_code == 200
    assert (response.json()["outcome"], response.json()["winner"]) == (outcome, winner)
    assert any_team.every("/v1/experiments") == []


def test_comparison_that_outlasts_the_wait_is_fetched_later(team, standin):
    standin.latency = 0.5
    response = team.post("/v1/comparisons?wait=0.05", json=PAIR)
    assert (response.status_code, response.json()["winner"]) == (202, None)
    done = ok(team.get(response.headers["location"], params={"wait": 30}))
    assert [(j["order"], j["winner"]) for j in done["judgements"]] == [
        ("AB", "second"),
        ("BA", "first"),
    ]


def test_retried_comparison_is_not_paid_for_again(team, standin):
    replies = [
        ok(team.post("/v1/comparisons", json=PAIR, headers={"Idempotency-Key": "k"}))
        for _ in range(2)
    ]
    assert replies[0] == replies[1]
    assert len(standin.calls) == 2


def test_comparison_has_evidence_until_it_is_deleted(team, service):
    path = f"/v1/comparisons/{ok(team.post('/v1/comparisons', json=PAIR))['id']}"
    assert ok(team.get(f"{path}/evidence"))["judgements"][0]["request"]["model"]
    assert service.new_team().get(path).status_code == 404
    ok(team.delete(path))
    assert team.get(path).status_code == 404
