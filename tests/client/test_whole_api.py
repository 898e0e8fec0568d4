"""Both clients walk the whole API on a real service, and must leave no operation out."""

import asyncio
import inspect
import io
import json
import re
import subprocess
import sys
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from bothways import AsyncClient, Client
from bothways.client import options
from bothways.errors import NotFound, Unauthenticated
from bothways.schemas import experiments, imports, judges, probes, rankings, teams
from tests.support.client import make_cases, unique_name
from tests.support.service import ADMIN_KEY

EXAMPLES = Path(__file__).parents[2] / "examples"
RULE = "builtin/longer"


class Awaited:
    """An AsyncClient that the same walk can call."""

    def __init__(self, client, runner):
        self._client, self._runner = client, runner

    def __getattr__(self, name):
        async def call(*arguments, **keywords):
            result = getattr(self._client, name)(*arguments, **keywords)
            return [item async for item in result] if inspect.isasyncgen(result) else await result

        return lambda *arguments, **keywords: self._runner.run(call(*arguments, **keywords))


@pytest.fixture(params=["sync", "async"])
def recorded(request, service):
    """A maker of clients, and the requests that they sent."""
    sent, made = [], []

    async def note(http_request):
        sent.append(http_request)

    with asyncio.Runner() as runner:

        def connect(key):
            if request.param == "sync":
                made.append(Client(service.url, key, event_hooks={"request": [sent.append]}))
            else:
                client = AsyncClient(service.url, key, event_hooks={"request": [note]})
                made.append(Awaited(client, runner))
            return made[-1]

        yield connect, sent
        for client in made:
            client.close()


def test_client_reaches_every_operation_of_the_openapi_document(recorded, service, tmp_path):
    connect, sent = recorded
    client = walk_teams(connect)
    walk_experiments(client, tmp_path)
    walk_steering(client)
    walk_suites(client)
    assert client.usage(start=date(2020, 1, 1), end=datetime.now(UTC).date()).by_model

    paths = service.admin.get("/openapi.json").json()["paths"]
    missing = [
        f"{method.upper()} {path}"
        for path, methods in paths.items()
        for method in methods
        if not any(
            request.method == method.upper()
            and re.fullmatch(re.sub(r"{\w+}", "[^/]+", path), request.url.path)
            for request in sent
        )
    ]
    assert len(paths) > 30
    assert missing == []


def walk_teams(connect):
    operator = connect(ADMIN_KEY)
    operator.alive()
    assert operator.readiness().ready
    assert "bothways_" in operator.metrics()
    team = operator.create_team(unique_name("team"), retention_days=9)
    assert operator.change_team(team, retention_days=None).retention_days is None
    client = connect(operator.create_key(team, name="ci", role="admin").key)
    assert client.me().team == client.team(team) == list(client.teams())[0]  # noqa: RUF015

    spare = client.create_key(team, name="spare", role="viewer")
    client.revoke_key(team, spare)
    assert {key.name: bool(key.revoked_at) for key in client.keys(team)} == {"ci": 0, "spare": 1}
    with pytest.raises(Unauthenticated):
        connect(spare.key).me()
    assert client.webhook_secret(team) != client.rotate_webhook_secret(team)
    assert list(client.webhook_deliveries(state="failed")) == []
    with pytest.raises(NotFound, match="msg_none"):
        client.resend_webhook("msg_none")
    return client


def walk_experiments(client, folder):
    saved = client.save_judge("strict", model="builtin/first")
    assert client.judge("strict@1") == saved
    assert list(client.judges(name="strict")) == [saved]

    cases = make_cases(3, label="B")
    assert client.estimate(cases, judge=RULE).calls == 6
    run = client.submit(cases, judge=RULE, series="fruit")
    assert client.result(run) == client.audit(run)
    assert client.audit(run).stable_B == client.calibration(run).agreement.count == 3
    assert client.case(run, "c1").judgements[0].request
    assert [case.id for case in client.cases(run, outcome=["stable_B"])] == ["c0", "c1", "c2"]

    again = client.wait(client.submit(cases_from=run.id, judge="strict", series="fruit"))
    assert client.flip_rate(again).first_twice == 3
    assert client.versus(run, again).flip_rate.value == 1
    assert [each.id for each in client.experiments(series="fruit")] == [again.id, run.id]
    assert [row.experiment for row in client.history(series="fruit")] == [again.id, run.id]

    assert again.id in [each.id for each in client.review_queues()]
    item = client.review_queue(again, limit=1).data[0]
    review = client.review(again, item=item.id, label="both_bad", note="Neither is ripe.")
    assert list(client.reviews(again)) == [review]

    client.export(run, folder / "bundle.jsonl")
    assert "Grapes, says c2." in (folder / "bundle.jsonl").read_text()
    client.export_cases(run, table := io.BytesIO(), format="csv")
    assert table.getvalue().count(b"stable_B") == 3
    client.export_manifest(run, folder / "manifest.json")
    assert client.audit_recorded(json.loads((folder / "manifest.json").read_text())).stable_B == 3
    assert client.import_recorded(folder / "manifest.json", cases=cases, name="old").name == "old"

    single = client.compare("Which?", a="This.", b="That one.", judge=RULE)
    assert (single.winner, client.comparison(single)) == ("B", single)
    assert client.comparison_evidence(single).b == "That one."
    client.delete_comparison(single)
    client.delete(run)
    with pytest.raises(NotFound, match=run.id):
        client.experiment(run)


def walk_steering(client):
    run = client.wait(client.submit(make_cases(2), budget_usd=0))
    assert client.pause(run).status == "paused"
    assert client.set_budget(run, 0).budget_usd == 0
    assert client.resume(run).id == run.id
    assert client.cancel(run).status == "cancelled"


def walk_suites(client):
    for noun, file in (("ranking", "answers.jsonl"), ("probe", "cases.jsonl")):

        def call(name, *arguments, noun=noun, **keywords):
            return getattr(client, name.format(noun))(*arguments, **keywords)

        calls = call("estimate_{}", EXAMPLES / file).calls
        run = call("wait_for_{}", call("submit_{}", EXAMPLES / file, budget_usd=0))
        assert (run.status, run.progress.calls) == ("paused", calls)
        assert call("pause_{}", run).status == "paused"
        assert call("set_{}_budget", run, 0).budget_usd == 0
        assert call("resume_{}", run).id == run.id
        assert call("cancel_{}", run).status == call("{}", run).status == "cancelled"
        call("delete_{}", run)
        assert list(call("{}s")) == []


@pytest.mark.parametrize(
    ("keywords", "model", "given_otherwise"),
    [
        (options.ExperimentOptions, experiments.ExperimentSpec, set()),
        (options.ComparisonOptions, experiments.NewComparison, {"task", "a", "b"}),
        (options.RankingOptions, rankings.RankingSpec, set()),
        (options.ProbeOptions, probes.ProbeSpec, set()),
        (options.RecordOptions, imports.RecordSpec, set()),
        (options.JudgeOptions, judges.JudgeSpec, set()),
        (options.TeamChanges, teams.TeamChange, set()),
    ],
)
def test_keyword_arguments_are_the_fields_of_the_request(keywords, model, given_otherwise):
    assert set(keywords.__annotations__) == set(model.model_fields) - given_otherwise


def test_importing_the_client_loads_no_server_code_and_no_numpy():
    code = "from bothways import AsyncClient, Client; import sys; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = {"numpy", "fastapi", "sqlalchemy", "redis", "rich", "anthropic", "bothways.settings"}
    assert "bothways.client.clients" in loaded
    assert not heavy & loaded
