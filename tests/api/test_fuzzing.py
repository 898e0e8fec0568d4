"""Requests generated from the OpenAPI document. Raise BOTHWAYS_FUZZ_EXAMPLES for a longer run."""

import os
import re

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.support.client import make_cases

EXAMPLES = int(os.environ.get("BOTHWAYS_FUZZ_EXAMPLES", "4"))


def test_no_generated_request_gives_a_server_error_or_an_undocumented_body(any_team):
    document = any_team.get("/openapi.json").json()
    schema = schemathesis.openapi.from_dict(_without_webhooks(document))
    experiment = any_team.run(make_cases(12, slices=["s"]), judge="builtin/longer")
    known = {"experiment_id": experiment["id"], "team_id": any_team.team_id, "case_id": "c1"}
    tried = set()
    for operation in (result.ok() for result in schema.get_all_operations()):
        # Deleting the experiment or limiting the team would hide every later route behind a 4xx.
        _fuzz(any_team, operation, {} if operation.method == "delete" else known, tried)
    assert len(tried) == sum(map(len, document["paths"].values()))


def _fuzz(client, operation, known, tried):
    @settings(
        max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))
    def check(case):
        for name in re.findall(r"\{(\w+)\}", operation.path):
            if name in known:
                case.path_parameters[name] = known[name]
        if "wait" in (case.query or {}):
            case.query["wait"] = 0
        case.headers["Authorization"] = f"Bearer {client.key}"
        case.call_and_validate(
            base_url=client.service.url, checks=[not_a_server_error, response_schema_conformance]
        )
        tried.add(operation.label)

    check()


def _without_webhooks(document):
    """A generated URL would have the service look up, and call, a host that is not ours."""
    for model in document["components"]["schemas"].values():
        if "webhook" in model.get("properties", {}):
            del model["properties"]["webhook"]
    return document
