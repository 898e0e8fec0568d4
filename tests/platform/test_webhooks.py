import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from bothways.services.webhooks import RETRY_SECONDS
from bothways_workers.webhooks import send_all, send_due
from tests.support import replies
from tests.support.client import make_cases, ok
from tests.support.waiting import eventually

DELIVERIES = "/v1/webhook-deliveries"


def finish(api, url):
    """Identical answers need no call, so this completes as it is submitted."""
    case = {"task": "Which?", "a": "Same.", "b": "Same."}
    body = {"cases": [case], "judge": "builtin/longer", "webhook": url}
    return ok(api.post("/v1/experiments", json=body))["id"]


def delivery_of(api, experiment_id):
    (delivery,) = ok(api.get(DELIVERIES, params={"experiment": experiment_id}))["data"]
    return delivery


def test_pause_and_finish_arrive_signed_with_figures_and_no_texts(start_service, receiver):
    service = start_service(env={"BOTHWAYS_WEBHOOK_NETWORKS": "127.0.0.1"})
    team, arrived = service.new_team(), receiver.received["/ok"]
    service.standin.script = lambda call: replies.error(401, "PRIVATE words of the provider")
    cases = make_cases(12, prefix="PRIVATE")
    experiment = team.submit(cases, webhook=receiver.url("/ok"), gate={"min_win_rate": 0.5})
    team.wait(experiment, "paused")
    service.standin.script = replies.prefers_longer
    team.act(experiment, "resume")
    eventually(lambda: len(arrived) == 2)

    secret = ok(team.get(f"/v1/teams/{team.team_id}/webhook-secret"))["secret"]
    paused, completed = (Webhook(secret).verify(each.body, each.headers) for each in arrived)
    assert (paused["type"], paused["data"]["pause_cause"]) == ("experiment.paused", "provider")
    assert (paused["data"]["status"], completed["type"]) == ("paused", "experiment.completed")
    data, audit = completed["data"], team.audit(experiment)
    assert data["experiment_id"] == experiment["id"]
    assert (data["finding"], data["gate"]) == ("candidate_better", "pass")
    assert (data["win_rate"], data["flip_rate"]) == (audit["win_rate"], audit["flip_rate"])
    assert not any(b"PRIVATE" in each.body for each in arrived)
    eventually(lambda: len(team.every(DELIVERIES, state="delivered")) == 2)


def test_loopback_is_refused_at_submission_by_default(team, receiver):
    body = {"cases": make_cases(1), "judge": "builtin/longer", "webhook": receiver.url("/ok")}
    refused = team.post("/v1/experiments", json=body)
    assert refused.status_code == 422
    assert "BOTHWAYS_WEBHOOK_NETWORKS" in refused.json()["detail"]
    assert team.every("/v1/experiments") == []


def test_failing_delivery_backs_off_gives_up_and_can_be_sent_again(api, receiver):
    url = receiver.url("/500")
    experiment = finish(api, url)
    for pause in RETRY_SECONDS:
        send_all(api.backend, "default", url)
        delivery = delivery_of(api, experiment)
        last, due = delivery["attempts"][-1]["started_at"], delivery["next_attempt_at"]
        waits = (datetime.fromisoformat(due) - datetime.fromisoformat(last)).total_seconds()
        assert 0.89 * pause < waits < 1.1 * pause + 5
        ok(api.post(f"{DELIVERIES}/{delivery['id']}/resend"))
    send_all(api.backend, "default", url)
    failed = delivery_of(api, experiment)
    assert (failed["state"], failed["next_attempt_at"]) == ("failed", None)

    receiver.statuses["/500"] = 200
    ok(api.post(f"{DELIVERIES}/{failed['id']}/resend"))
    send_all(api.backend, "default", url)
    delivered = delivery_of(api, experiment)
    assert delivered["state"] == "delivered"
    assert [attempt["http_status"] for attempt in delivered["attempts"]] == [500] * 10 + [200]
    assert len({(each.headers["webhook-id"], each.body) for each in receiver.received["/500"]}) == 1


def test_receiver_that_is_gone_is_not_asked_again(api, receiver):
    experiment = finish(api, receiver.url("/410"))
    send_all(api.backend, "default", receiver.url("/410"))
    assert delivery_of(api, experiment)["state"] == "failed"


def test_several_senders_deliver_each_message_once(api, receiver):
    url = receiver.url("/ok")
    experiments = [finish(api, url) for _ in range(8)]
    with ThreadPoolExecutor(4) as senders:
        list(senders.map(lambda _: send_all(api.backend, "default", url), range(4)))
    told_of = [json.loads(each.body)["data"]["experiment_id"] for each in receiver.received["/ok"]]
    assert sorted(told_of) == experiments


def test_slow_receiver_holds_up_no_other(api, receiver):
    slow, quick = finish(api, receiver.url("/slow")), finish(api, receiver.url("/ok"))
    send_due(api.backend)
    eventually(lambda: delivery_of(api, quick)["state"] == "delivered")
    assert delivery_of(api, slow)["attempts"] == []
    receiver.release.set()
    eventually(lambda: delivery_of(api, slow)["state"] == "delivered")


def test_rotated_secret_replaces_the_old_one(api, receiver):
    old = ok(api.get("/v1/teams/default/webhook-secret"))["secret"]
    new = ok(api.post("/v1/teams/default/webhook-secret/rotate"))["secret"]
    finish(api, receiver.url("/ok"))
    send_all(api.backend, "default", receiver.url("/ok"))

    ((headers, body),) = receiver.received["/ok"]
    assert Webhook(new).verify(body, headers)["type"] == "experiment.completed"
    with pytest.raises(WebhookVerificationError):
        Webhook(old).verify(body, headers)
