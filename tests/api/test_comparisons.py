import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.support import replies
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
    answers = [
        ok(team.post("/v1/comparisons", json=PAIR, headers={"Idempotency-Key": "k"}))
        for _ in range(2)
    ]
    assert answers[0] == answers[1]
    assert len(standin.calls) == 2


def test_comparison_has_evidence_until_it_is_deleted(team, service):
    path = f"/v1/comparisons/{ok(team.post('/v1/comparisons', json=PAIR))['id']}"
    assert ok(team.get(f"{path}/evidence"))["judgements"][0]["request"]["model"]
    assert service.new_team().get(path).status_code == 404
    ok(team.delete(path))
    assert team.get(path).status_code == 404


def at_once(requests):
    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(lambda send: send(), requests))


def test_comparisons_sent_together_each_get_their_own_answer_or_refusal(any_service, standin):
    teams = [any_service.new_team(), any_service.new_team()]
    kinds = [
        (PAIR, (200, "B")),
        (PAIR | {"a": PAIR["b"], "b": PAIR["a"]}, (200, "A")),
        (PAIR | {"judge": "never-saved"}, (422, None)),
    ]
    sent = [(teams[n % 2], *kinds[n % 3]) for n in range(48)]
    answers = at_once([partial(team.post, "/v1/comparisons", json=body) for team, body, _ in sent])

    found = [(answer.status_code, answer.json().get("winner")) for answer in answers]
    assert found == [expected for _, _, expected in sent]
    assert [ok(team.get("/v1/usage"))["calls"] for team in teams] == [32, 32]


def test_comparisons_sent_together_keep_to_their_key_and_the_teams_limit(any_service, standin):
    standin.script = lambda call: replies.verdict("tie").once_set(threading.Event())
    post = partial(any_service.new_team(max_waiting_calls=10).post, "/v1/comparisons?wait=0")
    retries = at_once([partial(post, json=PAIR, headers={"Idempotency-Key": "k"})] * 16)
    others = at_once([partial(post, json=PAIR)] * 16)

    assert len({ok(answer)["id"] for answer in retries}) == 1
    assert sorted(answer.status_code for answer in others) == [202] * 4 + [429] * 12
