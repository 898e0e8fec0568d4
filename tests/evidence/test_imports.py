import json
import subprocess
import sys

import pytest

from bothways.errors import Invalid
from bothways.schemas.experiments import ExperimentSpec
from tests.evidence.helping import (
    FLIP,
    LOSS,
    TIE,
    WIN,
    as_lines,
    manifest,
    offline,
    refused,
    upload,
)
from tests.support.client import make_cases, ok

COUNTS = (
    *("cases", "complete_pairs", "unknown_pairs", "stable_A", "stable_B", "stable_tie"),
    *("order_disagreement", "first_position_wins", "decisive_judgements"),
    *("first_twice", "second_twice", "tie_vs_win"),
)
LOG = as_lines(
    {"id": question, "first": first, "second": second, "winner": winner, "raw": f"{first} led"}
    for question in ("q1", "q2")
    for better, worse in (("x", "y"), ("x", "z"))
    for first, second, winner in ((better, worse, "first"), (worse, better, "second"))
)


def counts(*reports):
    merged = {name: value for report in reports for name, value in report.items()}
    return {name: merged[name] for name in COUNTS}


def both_ways(team, content):
    """The counts of each run, which an import and an offline audit must agree on."""
    made = ok(upload(team, "/v1/imports", content))["experiments"]
    stored = [counts(team.audit(each), team.read(each, "flip-rate")) for each in made]
    assert stored == [counts(vars(each.audit), vars(each.flips)) for each in offline(content)]
    return stored


@pytest.fixture(scope="module")
def expected(shared_data):
    return json.loads((shared_data / "expected.json").read_bytes())


def test_every_public_manifest_gives_its_counts(team, shared_data, expected):
    for name, figures in expected["manifests"].items():
        whole = json.loads((shared_data / name).read_bytes())
        for repeat, wanted in enumerate(figures.get("by_repeat", [figures])):
            alone = [j | {"repeat": 0} for j in whole["judgements"] if j.get("repeat", 0) == repeat]
            content = json.dumps(whole | {"judgements": alone}).encode()
            assert both_ways(team, content) == [counts(wanted)], (name, repeat)


def test_every_native_log_gives_its_counts(team, shared_data, expected):
    logs = {name: wanted for name, wanted in expected["native"].items() if "stable_A" in wanted}
    assert len(logs) == 5
    for name, wanted in logs.items():
        assert both_ways(team, (shared_data / name).read_bytes()) == [counts(wanted)], name


def test_a_log_of_five_systems_is_split_into_ten_runs(team, shared_data, expected):
    name = "prd-vicuna80/judgements.gpt-4.jsonl"
    runs = both_ways(team, (shared_data / name).read_bytes())
    assert len(runs) == 10
    summed = {count: sum(run[count] for run in runs) for count in COUNTS}
    assert summed == counts(expected["multi_system"][name])


def test_a_case_file_adds_the_length_figures_and_the_labels(team, shared_data):
    folder = shared_data / "prd-vicuna80"
    files = (folder / "gpt-4.manifest.json").read_bytes(), (folder / "cases.jsonl").read_bytes()
    stored = team.audit(ok(upload(team, "/v1/imports", files[0], cases=files[1])))
    unstored = ok(upload(team, "/v1/audits", files[0], cases=files[1]))
    for audit in (stored, unstored):
        assert round(audit["length"]["controlled_win_rate"]["value"], 3) == 0.253
        assert audit["label_agreement"]["of"] > 0


def test_audits_route_stores_nothing_and_applies_a_gate(team):
    body = manifest([LOSS, FLIP, TIE, ("second", "unknown")], gate={"max_losses": 0})
    audit = ok(team.post("/v1/audits", json=body))
    assert (audit["complete_pairs"], audit["unknown_pairs"], audit["stable_A"]) == (3, 1, 1)
    assert audit["gate"]["status"] == "fail"
    assert team.every("/v1/experiments") == []


@pytest.mark.parametrize("route", ["/v1/audits", "/v1/imports"])
def test_bad_input_is_refused_by_name_and_leaves_nothing(team, route):
    incomplete = manifest([WIN, WIN])
    del incomplete["judgements"][3]
    assert '"c1" is missing its record' in refused(team.post(route, json=incomplete))
    gated = manifest([WIN], gate={"slices": {"billing": {"max_losses": 0}}})
    assert '"billing"' in refused(team.post(route, json=gated))
    assert '"gaet"' in refused(team.post(route, json=manifest([WIN], gaet={})))
    assert "one pair of systems" in refused(upload(team, route, LOG, cases=as_lines(make_cases(2))))
    assert team.every("/v1/experiments") == []


def test_import_is_completed_with_its_counters_and_replies(any_team):
    headers = {"Idempotency-Key": "once"}
    response = upload(any_team, "/v1/imports", LOG, headers=headers, judge="gpt-4")
    made = ok(response)
    assert (response.status_code, made["status"], made["imported"]) == (201, "completed", True)
    assert [each["name"] for each in made["experiments"]] == ["x vs y", "x vs z"]
    assert list(made["progress"].values()) == [2, 2, 4, 4, 0]
    assert [call["raw_reply"] for call in any_team.evidence(made, "q2")] == ["x led", "y led"]
    assert ok(upload(any_team, "/v1/imports", LOG, headers=headers, judge="gpt-4")) == made
    refused(upload(any_team, "/v1/imports", LOG, headers=headers, judge="other"), 409)
    assert len(any_team.every("/v1/experiments")) == 2
    assert any_team.audit(made["experiments"][1])["cases"] == 2
    assert len({each["cases_hash"] for each in made["experiments"]}) == 2


def test_a_spec_picks_a_pair_from_a_log_and_seats_it():
    spec = ExperimentSpec(baseline={"name": "z"}, candidate={"name": "x"})
    [found] = offline(LOG, spec=spec)
    assert (found.audit.baseline.name, found.audit.stable_B) == ("z", 2)
    assert [each.reason for each in next(found.cases()).judgements] == ["z led", "x led"]
    assert found.audit.judge.model is None
    with pytest.raises(Invalid, match='"w", and the log has only "x" against "y"'):
        offline(LOG, spec=ExperimentSpec(baseline={"name": "w"}))


def test_our_own_manifest_imports_to_the_same_figures(team):
    cases = make_cases(6, slices=["s"], label="B", checks={"k": {"a": True, "b": False}})
    cases[0]["b"] = cases[0]["a"]
    run = team.run(cases, judge="builtin/longer", repeats=3, noise_sample=0.5)
    imported = ok(team.post("/v1/imports", json=team.read(run, "manifest")))
    assert imported["progress"] == run["progress"]
    ours, theirs = team.audit(run), team.audit(imported)
    for part in ("slices", "checks", "length", "label_agreement", "identical_pairs", "score"):
        assert theirs[part] == ours[part]


@pytest.mark.parametrize("gate", [None, {"min_win_rate": 0.6}])
def test_manifest_of_a_run_that_stopped_early_gives_its_finding(team, gate):
    cases = make_cases(300) + make_cases(40, longer="a", prefix="lost")
    for number, case in enumerate(cases):
        case["group"] = number % 200
    run = team.run(cases, judge="builtin/longer", stop_early=True, seed=-7, gate=gate)
    ours, exported = team.audit(run), team.read(run, "manifest")
    assert (ours["finding"], ours["early_stop"]["stopped"]) == ("candidate_better", True)

    body, spec = exported | {"gate": gate}, json.dumps({"gate": gate})
    files = {"file": ("manifest.json", json.dumps(exported)), "spec": (None, spec)}
    for theirs in (
        ok(team.post("/v1/audits", json=body)),
        ok(team.post("/v1/audits", files=files)),
        team.audit(ok(team.post("/v1/imports", json=body))),
    ):
        for part in ("status", "finding", "gate", "early_stop", "win_rate", "pending_pairs"):
            assert theirs[part] == ours[part]


def test_manifest_of_an_unfinished_run_passes_no_gate(team, standin):
    standin.latency = 30
    run = team.act(team.submit(make_cases(3)), "cancel")
    body = team.read(run, "manifest") | {"gate": {"max_losses": 5}}
    assert ok(team.post("/v1/audits", json=body))["gate"]["status"] != "pass"
    assert team.audit(ok(team.post("/v1/imports", json=body)))["gate"]["status"] != "pass"


def test_offline_audits_load_no_server_or_database_code():
    code = "import sys, bothways.formats.offline; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert not {b"sqlalchemy", b"fastapi", b"redis", b"scipy"} & set(loaded.stdout.split())


def test_recorded_verdicts_are_not_credited_to_the_rule_that_a_spec_names(team):
    records = [{"case": "c", "order": order, "winner": "first"} for order in ("AB", "BA")]
    body = {"cases": ["c"], "judgements": records, "judge": {"model": "builtin/longer"}}
    assert not ok(team.post("/v1/audits", json=body))["judge"]["is_rule"]
