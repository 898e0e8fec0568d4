import json
import logging

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from bothways import logs
from bothways.api import access, problems
from tests.support.client import make_cases, ok
from tests.support.waiting import eventually

PRIVATE = "PRIVATE-" + "WORD"


def test_service_logs_json_with_request_ids_and_no_text_key_case_or_query(service, team):
    experiment = team.run(make_cases(1, prefix=PRIVATE))
    path = f"/v1/experiments/{experiment['id']}/cases"
    ok(team.get(f"{path}/{PRIVATE}0", headers={"X-Request-Id": "a-poll"}))
    team.post("/v1/experiments", json={"cases": PRIVATE, PRIVATE: 1})
    team.get(f"/{PRIVATE}")
    team.get(path, params={PRIVATE: PRIVATE})
    missing = team.get(f"{path}/{PRIVATE}9", headers={"X-Request-Id": "trace-7"})
    eventually(lambda: "trace-7" in service.log())

    assert missing.headers["x-request-id"] == "trace-7"
    lines = [json.loads(line) for line in service.log().splitlines() if line.startswith("{")]
    (line,) = (line for line in lines if line.get("request_id") in ("trace-7", "a-poll"))
    assert line["route"] == "/v1/experiments/{experiment_id}/cases/{case_id:path}"
    assert (line["status"], line["team"]) == (404, team.team_id)
    for secret in (PRIVATE, team.key, service.admin.key):
        assert secret not in service.log()


@pytest.mark.parametrize("given", ["", "two words", "x" * 200, '"}{'])
def test_unfit_request_id_is_replaced(service, given):
    answer = service.admin.get("/healthz", headers={"X-Request-Id": given})
    assert answer.headers["x-request-id"].startswith("req_")


@pytest.mark.parametrize("formatter", [logs.JsonFormatter(), logs.PlainFormatter()])
def test_crash_is_logged_by_type_and_frames_without_its_message(caplog, formatter):
    app = FastAPI()
    problems.install(app)
    access.install(app)

    @app.get("/crash")
    def crashing_route():
        raise RuntimeError(PRIVATE) from KeyError(PRIVATE)

    caplog.handler.setFormatter(formatter)
    answer = TestClient(app).get("/crash")
    logging.getLogger("library").warning("Failed: %s\n%s", ValueError(PRIVATE), PRIVATE)

    assert answer.status_code == 500
    assert PRIVATE not in caplog.text + answer.text
    for expected in ("RuntimeError", "KeyError", "crashing_route", "Failed: ValueError"):
        assert expected in caplog.text
    if isinstance(formatter, logs.JsonFormatter):
        assert answer.headers["x-request-id"] in caplog.text
