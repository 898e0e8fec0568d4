"""The client against a real service, behind a line that loses things."""

import asyncio
import io
import types

import httpx2
import pytest

from bothways import AsyncClient, Client
from bothways.client import Unavailable, Unfinished, clients, routes
from bothways.errors import Conflict, Forbidden, Invalid, NotFound, Throttled, Unauthenticated
from tests.support import replies
from tests.support.client import make_cases

RULE = "builtin/longer"


class BadLine(httpx2.HTTPTransport):
    """Each fault is used once: a response to give instead, "lose" the answer, or "cut" it short."""

    def __init__(self, *faults):
        super().__init__(verify=False)
        self.faults, self.requests = list(faults), []

    def handle_request(self, request):
        self.requests.append(request)
        fault = self.faults.pop(0) if self.faults else None
        if isinstance(fault, httpx2.Response):
            return fault
        response = super().handle_request(request)
        if fault is None:
            return response
        body = response.read()
        if fault == "lose":
            raise httpx2.ReadError("Connection reset")

        def half():
            yield body[: len(body) // 2]
            raise httpx2.ReadError("Connection reset")

        return httpx2.Response(200, content=half())


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(clients, "time", types.SimpleNamespace(sleep=taken.append))
    return taken


@pytest.fixture
def behind(service, team, pauses):
    return lambda *faults, **more: Client(service.url, team.key, transport=BadLine(*faults), **more)


def test_submission_whose_answer_is_lost_is_stored_once(behind, client):
    run = behind("lose", httpx2.Response(503), "lose").submit(make_cases(3), judge=RULE)
    assert [each.id for each in client.experiments()] == [run.id]
    assert run.progress.cases == 3


def test_async_client_retries_an_upload_under_one_key(service, team):
    keys = []

    class Flaky(httpx2.AsyncHTTPTransport):
        async def handle_async_request(self, request):
            keys.append(request.headers["idempotency-key"])
            response = await super().handle_async_request(request)
            if len(keys) == 1:
                await response.aclose()
                raise httpx2.ReadError("Connection reset")
            return response

    async def submit():
        async with AsyncClient(service.url, team.key, transport=Flaky(verify=False)) as client:
            return await client.submit(make_cases(2), judge=RULE)

    run = asyncio.run(submit())
    assert keys == [keys[0]] * 2
    assert [each["id"] for each in team.every("/v1/experiments")] == [run.id]


def test_own_idempotency_key_names_one_request(client):
    first = client.submit(make_cases(2), judge=RULE, idempotency_key="build 7 – ü")
    assert client.submit(make_cases(2), judge=RULE, idempotency_key="build 7 – ü").id == first.id
    with pytest.raises(Conflict, match=first.id):
        client.submit(make_cases(3), judge=RULE, idempotency_key="build 7 – ü")


def test_key_whose_secret_was_lost_is_revoked_and_made_again(behind, client, team, service):
    key = behind("lose").create_key(team.team_id, name="ci", role="viewer")
    assert Client(service.url, key.key).me().name == "ci"
    live = [
        each.id for each in client.keys(team.team_id) if each.name == "ci" and not each.revoked_at
    ]
    assert live == [key.id]


def test_deletion_whose_answer_is_lost_succeeds(behind, client):
    run = client.submit(make_cases(1), judge=RULE)
    behind("lose").delete(run)
    with pytest.raises(NotFound):
        client.delete(run)


def test_retry_after_is_obeyed_unless_it_is_long(behind, pauses):
    behind(httpx2.Response(429, headers={"retry-after": "7"})).me()
    assert pauses == [7]
    with pytest.raises(Throttled) as refused:
        behind(httpx2.Response(429, headers={"retry-after": "3600"})).me()
    assert (refused.value.retry_after_seconds, pauses) == (3600, [7])


def test_retries_back_off_and_end(behind, pauses):
    with pytest.raises(Unavailable, match="can't be reached: Connection reset"):
        behind(*["lose"] * 5).me()
    assert len(pauses) == 4
    assert pauses == sorted(pauses)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (httpx2.Response(200, text="<html>Sign in</html>"), "did not answer as"),
        (httpx2.Response(500, text="oops"), "answered 500"),
        (httpx2.Response(308, headers={"location": "/elsewhere"}), "points to /elsewhere"),
    ],
)
def test_answer_of_another_program_is_named_and_not_retried(behind, pauses, answer, words):
    with pytest.raises(Unavailable, match=words):
        behind(answer).me()
    assert pauses == []


def test_download_that_breaks_off_starts_again(behind, client, tmp_path):
    run = client.wait(client.submit(make_cases(5), judge=RULE))
    client.export_manifest(run, whole := io.BytesIO())
    behind("cut").export_manifest(run, stream := io.BytesIO())
    behind("cut").export_manifest(run, tmp_path / "m.json")
    assert stream.getvalue() == (tmp_path / "m.json").read_bytes() == whole.getvalue()


def test_download_that_fails_leaves_the_old_file(behind, client, tmp_path):
    run = client.wait(client.submit(make_cases(5), judge=RULE))
    (tmp_path / "m.json").write_text("old")
    (tmp_path / "link").symlink_to("m.json")
    for name in ("m.json", "link"):
        with pytest.raises(Unavailable):
            behind("cut", retries=0).export_manifest(run, tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "m.json": "old",
        "link": "old",
    }
    client.export_manifest(run, tmp_path / "link")
    assert (tmp_path / "m.json").read_text().startswith("{")


def test_errors_carry_the_servers_message(client, service, team):
    with pytest.raises(Invalid, match=r'"gate\.min_winrate" is not a known field'):
        client.submit(make_cases(1), judge=RULE, gate={"min_winrate": 0.5})
    with pytest.raises(Forbidden, match="viewer"):
        Client(service.url, team.with_role("viewer").key).submit(make_cases(1), judge=RULE)


def test_bad_case_is_named_by_its_index_and_nothing_is_sent(client):
    with pytest.raises(Invalid, match=r'cases\[1\]: "b" is missing'):
        client.submit([*make_cases(1), {"task": "t", "a": "x"}], judge=RULE)
    assert list(client.experiments()) == []


def test_nan_never_becomes_no_limit(client):
    with pytest.raises(Invalid, match="can't be sent as JSON"):
        client.submit(make_cases(1), budget_usd=float("nan"))


def test_cases_come_back_as_they_were_sent(client):
    ids = ["a/b", "..", "50% off?", "한국어 #1", "007"]
    answer = {"messages": [{"role": "assistant", "content": None, "tool_calls": [{"name": "f"}]}]}
    fields = {"task": '[{"role": "user"}]', "a": "null", "b": answer, "metadata": {"label": 1}}
    run = client.wait(client.submit(({"id": i, **fields} for i in ids), judge=RULE))
    for case_id in ids:
        found = client.case(run, case_id).model_dump(include={"id", *fields})
        assert found["b"].pop("messages") == answer["messages"]
        assert found | {"b": answer} == {"id": case_id, **fields}
    assert client.submit(client.cases(run), judge=RULE).progress.cases == len(ids)


def test_lists_fetch_each_page_when_it_is_needed(client, service, team, monkeypatch):
    monkeypatch.setattr(routes, "PAGE_SIZE", 2)
    run = client.wait(client.submit(make_cases(5), judge=RULE))
    cases = Client(service.url, team.key, transport=(line := BadLine())).cases(run)
    assert (next(cases).id, len(line.requests)) == ("c0", 1)
    assert ([case.id for case in cases], len(line.requests)) == (["c1", "c2", "c3", "c4"], 3)


def test_wait_reports_progress_and_times_out(client, standin):
    standin.latency, seen = 60, []
    with pytest.raises(TimeoutError, match="is still"):
        client.wait(client.submit(make_cases(1)), timeout=0.1, progress=seen.append)
    assert seen[-1].progress.calls == 2


def test_result_of_a_paused_experiment_is_an_error_with_the_reason(client, standin):
    standin.script = lambda call: replies.error(401, "invalid x-api-key")
    with pytest.raises(Unfinished, match="invalid x-api-key") as unfinished:
        client.result(client.submit(make_cases(1)))
    assert unfinished.value.experiment.status == "paused"


def test_proxy_of_the_environment_is_not_used_for_this_machine(service, team, standin, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", standin.url)
    monkeypatch.setenv("http_proxy", standin.url)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("NO_PROXY", "")
    assert Client(f" {service.url}/v1/ ", f"{team.key}\n").me().team.id == team.team_id


@pytest.mark.parametrize(
    ("url", "key", "error"),
    [
        (None, "k", Invalid),
        ("localhost:8000", "k", Invalid),
        ("http://user:secret@127.0.0.1", "k", Invalid),
        ("http://127.0.0.1:port", "k", Invalid),
        ("http://127.0.0.1", None, Unauthenticated),
        ("http://127.0.0.1", "secret…", Unauthenticated),
    ],
)
def test_bad_address_or_key_names_its_variable_and_no_secret(url, key, error, monkeypatch):
    monkeypatch.delenv("BOTHWAYS_URL", raising=False)
    monkeypatch.delenv("BOTHWAYS_API_KEY", raising=False)
    with pytest.raises(error, match="BOTHWAYS_") as refused:
        Client(url, key)
    assert "secret" not in str(refused.value)
