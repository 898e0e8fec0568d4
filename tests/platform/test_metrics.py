import json
import re
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import replies
from tests.support.client import ANTHROPIC_JUDGE, make_cases, ok
from tests.support.waiting import eventually

DEPLOY = Path(__file__).parents[2] / "deploy"


def families(client):
    response = client.get("/metrics")
    assert response.status_code == 200, response.text
    return list(text_string_to_metric_families(response.text))


def values(client, name, **labels):
    return [
        sample.value
        for family in families(client)
        for sample in family.samples
        if sample.name == f"bothways_{name}" and labels.items() <= sample.labels.items()
    ]


def test_calls_unknowns_latency_and_spend_equal_what_happened(any_team, standin):
    standin.latency = 0.11
    standin.script = lambda call: replies.refusal() if call.number == 1 else "first"
    experiment = any_team.run(make_cases(4))

    assert values(any_team, "calls_total", model=ANTHROPIC_JUDGE) == [8]
    assert values(any_team, "unknown_calls_total") == [1]
    assert values(any_team, "tokens_total", kind="output") == [experiment["tokens"]["output"]]
    assert values(any_team, "spend_usd_total") == [experiment["cost_usd"]]
    assert values(any_team, "month_spend_usd") == [experiment["cost_usd"]]
    buckets = values(any_team, "call_seconds_bucket")
    assert (buckets[0], buckets[-2], buckets[-1]) == (0, 8, 8)
    assert buckets == sorted(buckets)
    assert values(any_team, "call_seconds_sum")[0] >= 8 * 0.11


def test_flip_rate_is_the_last_experiments_and_the_pooled_comparisons(any_team, standin):
    series = 'odd "name" \\ {x="1"} 답'
    any_team.run(make_cases(4), series=series)
    standin.script = lambda call: "first"
    last = any_team.audit(any_team.run(make_cases(5), series=series))["flip_rate"]
    for script in (standin.script, *[replies.prefers_longer] * 3):
        standin.script = script
        ok(any_team.post("/v1/comparisons", json={"task": "Which?", "a": "x", "b": "yy"}))

    where = {"series": series, "judge": ANTHROPIC_JUDGE, "kind": "experiment"}
    assert values(any_team, "flip_rate", **where) == [1]
    assert values(any_team, "flip_rate_low", **where) == [pytest.approx(last["low"])]
    assert values(any_team, "flip_rate_pairs", **where) == [5]
    assert values(any_team, "flip_rate", kind="comparison") == [0.25]


def test_waiting_and_paused_work_is_counted(any_team, standin):
    standin.latency = 30
    any_team.act(any_team.submit(make_cases(2)), "pause")
    any_team.submit(make_cases(3))

    assert values(any_team, "waiting_calls") == [6]
    assert values(any_team, "paused_experiments", cause="user") == [1]
    assert values(any_team, "workers") == values(any_team, "redis_up") == [1]


def test_team_scrapes_itself_and_the_operator_everyone(service, team):
    def teams_seen_by(client):
        samples = (sample for family in families(client) for sample in family.samples)
        return {sample.labels["team"] for sample in samples if "team" in sample.labels}

    name = ok(team.get("/v1/me"))["team"]["name"]
    assert teams_seen_by(team.with_role("viewer")) == {name}
    assert teams_seen_by(service.admin) >= {name, "default"}
    eventually(lambda: values(service.admin, "queued_jobs") == [0, 0])


def test_metrics_key_scrapes_everyone_even_without_redis_and_opens_nothing_else(api):
    ok(api.post("/v1/teams", json={"name": "scraped"}))
    key = {"Authorization": "Bearer only-for-scraping"}

    scraped = api.get("/metrics", headers=key).text
    assert 'bothways_month_spend_usd{team="scraped"} 0.0' in scraped
    assert "bothways_redis_up 0.0" in scraped
    assert api.get("/v1/usage", headers=key).status_code == 401


def test_every_metric_that_an_alert_or_a_panel_names_exists(service):
    suffixes = {"counter": ["_total"], "histogram": ["_bucket", "_sum", "_count"], "gauge": [""]}
    served = {each.name + end for each in families(service.admin) for end in suffixes[each.type]}
    dashboard = json.loads((DEPLOY / "grafana/bothways.json").read_text())

    for text in (json.dumps(dashboard), (DEPLOY / "prometheus/alerts.yml").read_text()):
        named = set(re.findall(r"bothways_\w+", text))
        assert len(named) > 8
        assert named <= served
