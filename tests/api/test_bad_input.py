import json

import pytest

from tests.support.client import make_cases
from tests.support.waiting import eventually

RULE = {"model": "builtin/longer"}
CASE = {"id": "c7", "task": "t", "a": "x", "b": "y"}


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def refusal(response, status=422):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"cases": []}, ["no cases"]),
        ({}, ['"cases"', '"cases_from"']),
        ({"cases": "x"}, ['"cases"', "list"]),
        ({"cases": [{"id": "c7", "task": "t", "a": "x"}]}, ["cases[0]", '"c7"', '"b" is missing']),
        ({"cases": [CASE, CASE]}, ["cases[1]", '"c7"', "earlier case"]),
        ({"cases": [CASE | {"a": 5}]}, ['"c7"', '"a"', "text"]),
        ({"cases": [CASE | {"lable": "A"}]}, ['"lable"']),
        ({"cases": [CASE | {"id": "c\0"}]}, ["U+0000"]),
        ({"cases": [CASE | {"b": "y" * (2**20 + 1)}]}, ['"c7"', '"b"', "1,048,576"]),
        ({"cases": [CASE | {"metadata": {"k": nested(150)}}]}, ['"c7"', "nest"]),
        ({"cases": [CASE | {"slices": [f"s{n}" for n in range(1001)]}]}, ["1,000 slices"]),
        ({"cases": [CASE], "gate": {"min_winrate": 0.5}}, ["gate.min_winrate"]),
        ({"cases": [CASE], "gate": {"min_win_rate": 55}}, ["gate.min_win_rate"]),
        ({"cases": [CASE], "gate": {"slices": {"billing": {"max_losses": 0}}}}, ["billing"]),
        ({"cases": [CASE], "repeats": 11}, ['"repeats"', "10"]),
        ({"cases": [CASE], "name": "a\x1b[2J"}, ['"name"', "U+001B"]),
        ({"cases": [CASE], "delivery": "batch"}, ['"delivery"', "builtin/longer"]),
        ({"cases": [CASE], "judge": "nobody"}, ['"nobody"']),
        ({"cases": [CASE], "judge": {"model": "haiku"}}, ["provider/model"]),
        ({"cases": [CASE], "judge": {"model": "builtin/best"}}, ["builtin/overlap"]),
        ({"cases": [CASE], "judge": {"model": "acme/x"}}, ['"acme"', "config file"]),
        ({"cases": [CASE], "judge": RULE | {"criterion": "acuracy"}}, ["accuracy"]),
        ({"cases": [CASE], "judge": RULE | {"template": "{task} {first}"}}, ["{second}"]),
        ({"cases": [CASE], "judge": RULE | {"template": "{task}{first}{second}{b}"}}, ["{b}"]),
        ({"cases": [CASE], "judge": {"model": "openai/unheard-of"}, "budget_usd": 1}, ["price"]),
        (
            {"cases": [CASE], "judge": {}, "candidate": {"model": "claude-haiku-4-5-20251001"}},
            ["candidate", "allow_self_judging"],
        ),
    ],
)
def test_refusal_names_the_place_and_the_cause_and_stores_nothing(team, body, named):
    detail = refusal(team.post("/v1/experiments", json={"judge": RULE} | body))
    assert [words for words in named if words not in detail] == [], detail
    assert team.every("/v1/experiments") == []


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"\xff\xfe", b'{"seed": NaN}', b"[" * 100_000, b'{"task": "\\ud83d"}'],
    ids=lambda body: repr(body[:12]),
)
@pytest.mark.parametrize("route", ["experiments", "comparisons", "judges"])
def test_body_that_is_no_json_object_is_refused(team, route, body):
    refusal(team.post(f"/v1/{route}", content=body))


def test_bad_last_line_of_a_long_file_is_named_and_nothing_is_stored(any_team):
    lines = [*map(json.dumps, make_cases(1200)), '{"task": "t", "a": "x"}']
    files = {"file": ("cases.jsonl", "\n".join(lines)), "spec": ("s", json.dumps({"judge": RULE}))}
    assert "cases.jsonl, line 1201" in refusal(any_team.post("/v1/experiments", files=files))
    assert any_team.every("/v1/experiments") == []


@pytest.mark.parametrize("path", ["/%00", "?cursor=%00", "?limit=1001", "/x?wait=nan"])
def test_bad_url_is_refused(any_team, path):
    refusal(any_team.get(f"/v1/experiments{path}"))


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("/v1/flip-rate?serie=refunds", ['"serie" is unknown', '"series", "judge", "from"']),
        ("/v1/flip-rate?series=a&series=b", ['"series" is repeated']),
        ("/v1/experiments/exp_1/audit?slice=refunds", ['"slice" is unknown', "takes none"]),
        ("/v1/usage?%1B%FF=1", ["\\u001b", "is unknown"]),
    ],
)
def test_filter_that_would_be_ignored_is_refused(team, path, named):
    detail = refusal(team.get(path))
    assert [words for words in named if words not in detail] == []


@pytest.mark.parametrize("query", ["budget_usd=1", "dry_run"])
def test_setting_in_the_query_starts_nothing(team, query):
    refusal(team.post(f"/v1/experiments?{query}", json={"judge": RULE, "cases": [CASE]}))
    assert team.get("/v1/experiments").json()["data"] == []


def test_empty_parameter_leaves_the_others_as_they_were(team):
    wanted = team.run([CASE], judge=RULE, series="café & 1+1")
    team.run([CASE], judge=RULE, series="other")

    listing = team.get("/v1/experiments?status=&series=&series=caf%C3%A9+%26+1%2B1")
    assert [each["id"] for each in listing.json()["data"]] == [wanted["id"]]


def test_unknown_route_and_missing_key_are_problem_documents(service, team):
    refusal(team.get("/v1/nothing"), 404)
    assert "Bearer" in refusal(service.client(None).get("/v1/experiments"), 401)


def test_limits_and_a_missing_provider_key_are_refused_by_name(start_service):
    limits = {"BOTHWAYS_MAX_BODY_BYTES": "2000", "BOTHWAYS_MAX_UPLOAD_BYTES": "5000"}
    env = {**limits, "BOTHWAYS_MAX_CASES": "3", "ANTHROPIC_API_KEY": ""}
    client = start_service(workers=0, env=env).admin

    def post(**request):
        return client.post("/v1/experiments", **request)

    assert "MAX_BODY_BYTES" in refusal(post(content=b" " * 2001), 413)
    assert "MAX_BODY_BYTES" in refusal(post(content=iter([b" " * 1500] * 2)), 413)
    assert "MAX_BODY_BYTES" in refusal(client.post("/v1/comparisons", content=b" " * 2001), 413)
    assert "MAX_UPLOAD_BYTES" in refusal(post(files={"file": ("c.jsonl", " " * 5001)}), 413)
    assert "MAX_CASES" in refusal(post(json={"judge": RULE, "cases": make_cases(4)}), 413)
    detail = refusal(post(json={"cases": [CASE]}))
    assert "ANTHROPIC_API_KEY" in detail
    assert "builtin/longer" in detail
    readiness = client.get("/readyz")
    assert (readiness.status_code, readiness.json()["workers"]) == (503, 0)
    unattended = client.submit([CASE], judge=RULE)
    assert "No worker" in eventually(lambda: client.read(unattended)["reason"], 20)
