import json
import threading
from pathlib import Path

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bothways.errors import Invalid
from bothways.formats.bundle_lines import sealed
from bothways.formats.bundle_records import CaseRecord, End, Header, ReviewRecord
from bothways.schemas.experiments import ExperimentSpec
from bothways.settings import Settings
from bothways.store import experiments, retention
from bothways.store.database import connect
from tests.evidence.helping import FLIP, WIN, manifest, offline, refused, upload
from tests.support import replies
from tests.support.client import OPENAI_JUDGE, make_cases, ok
from tests.support.waiting import eventually

VERSION_1 = (Path(__file__).parent / "version-1.bundle.jsonl").read_bytes()
LINES = VERSION_1.splitlines(keepends=True)


def exported(team, experiment):
    response = team.get(f"/v1/experiments/{experiment['id']}/export")
    assert response.status_code == 200, response.text
    return response.content


def audit_of(content, **options):
    [found] = offline(content, **options)
    return orjson.loads(orjson.dumps(found.audit))


def mixed_replies(call):
    failures = {"c1": replies.truncated(), "c2": replies.text("Neither."), "c3": "first"}
    failures["c4"] = replies.error(400, "prompt is too long: 300000 tokens")
    return failures.get(call.task.split()[-1][:-1]) or replies.prefers_longer(call)


def test_bundle_gives_the_served_reports_and_cases_offline(any_team, standin):
    standin.script = mixed_replies
    cases = make_cases(30, slices=["fruit"], label="B", checks={"k": {"a": True, "b": False}})
    cases[5].update(a="같다\u2028\0", b="같다\u2028\0", metadata={"big": 10**30})
    cases[6].update(task=[{"role": "user", "content": "Hi there?"}], group="g", slices=["chat"])
    gate = {"min_win_rate": 0.5, "slices": {"*": {"max_losses": 3}}}
    run = any_team.run(cases, gate=gate, repeats=3, noise_sample=0.3, seed=5)
    ok(any_team.post(f"/v1/experiments/{run['id']}/reviews", json={"case": "c3", "label": "A"}))
    content = exported(any_team, run)
    assert content.startswith(b'{"bothways_bundle"')
    [found] = offline(content)
    assert audit_of(content) == any_team.audit(run)
    assert orjson.loads(orjson.dumps(found.flips)) == any_team.read(run, "flip-rate")
    assert [case.model_dump(mode="json") for case in found.cases()] == any_team.cases(run)
    assert ok(upload(any_team, "/v1/audits", content)) == any_team.audit(run)
    calls = [call for line in content.split(b"\n")[1:31] for call in json.loads(line)["judgements"]]
    assert {call["request"].encode() for call in calls} == {call.raw for call in standin.calls}


@pytest.mark.parametrize("judge", [OPENAI_JUDGE, "builtin/longer"])
def test_every_verdict_is_derived_again(team, judge):
    [found] = offline(exported(team, team.run(make_cases(4), judge=judge)))
    assert "8 of 8 verdicts" in found.verified


def test_bundle_of_a_run_that_stopped_early_gives_its_audit(team):
    run = team.run(make_cases(300), judge="builtin/longer", stop_early=True, seed=3)
    assert audit_of(exported(team, run)) == team.audit(run)
    assert team.audit(run)["early_stop"]["stopped"]


def test_bundle_is_of_one_moment_while_verdicts_come_in(team, standin):
    held = threading.Event()
    standin.script = lambda call: replies.verdict("first").once_set(
        held if call.number > 9 else None
    )
    padding = {"metadata": {"padding": "x" * 40_000}}
    run = team.submit(make_cases(400, **padding))
    eventually(lambda: team.read(run)["progress"]["calls_done"] == 9)
    with team.stream("GET", f"/v1/experiments/{run['id']}/export") as response:
        held.set()
        team.wait(run, "completed")
        audit = audit_of(response.read())
    assert (audit["status"], audit["decisive_judgements"]) == ("running", 9)


def test_bundle_of_an_import_without_texts_gives_its_audit(team):
    run = ok(team.post("/v1/imports", json=manifest([WIN, FLIP])))
    content = exported(team, run)
    assert audit_of(content) == team.audit(run)
    assert "2 have no texts" in offline(content)[0].verified
    assert "audited, not imported" in refused(upload(team, "/v1/imports", content))


def test_bundle_gives_the_same_audit_once_its_texts_are_erased(service, team):
    run = team.run(make_cases(3, slices=["fruit"]))
    database = connect(Settings(data_dir=service.data_dir))
    with database.write(team.team_id) as connection:
        number = experiments.require(connection, team.team_id, run["id"]).number
        retention.erase_range(connection, [number], 0, 3)
    database.close()
    content = exported(team, run)
    assert b"Grapes" not in content
    assert audit_of(content) == team.audit(run)
    assert "3 have no texts to check; 0 of 6 verdicts" in offline(content)[0].verified


def test_version_1_bundle_still_opens_however_its_lines_end():
    audit = audit_of(VERSION_1)
    counts = ("stable_B", "order_disagreement", "unknown_pairs", "identical_pairs")
    assert [audit[name] for name in counts] == [1, 1, 1, 1]
    assert (audit["reviewed"]["stable_A"], audit["gate"]["status"]) == (1, "inconclusive")
    assert audit_of(b"\xef\xbb\xbf" + VERSION_1.replace(b"\n", b"\r\n") + b"\r\n") == audit


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (LINES[:2] + LINES[3:], 'line 3: case "c1" is missing'),
        (LINES[1:], "the header is missing"),
        (LINES[:5] + LINES[6:], 'review "rev_.*" is missing'),
        (LINES[:3], 'it ends after case "c1"'),
        (LINES[:-1], "closing one are missing"),
        (LINES[:3] + LINES[2:], 'line 4: case "c1" was added'),
        ([*LINES, b'{"case":"new"}\n'], 'case "new" was added'),
        ([*LINES[:2], LINES[3], LINES[2], *LINES[4:]], 'case "c1" is missing'),
        ([*LINES[:2], LINES[2][:200]], 'the record after case "c0" is not a JSON object'),
        ([LINES[0], LINES[1].replace(b"Grapes", b"Melons"), *LINES[2:]], '"c0" was altered'),
        ([LINES[0].replace(b'bundle":1', b'bundle":2'), *LINES[1:]], "version 2.*Upgrade"),
    ],
)
def test_a_missing_added_or_altered_record_is_named(lines, message):
    with pytest.raises(Invalid, match=message):
        offline(b"".join(lines))


@given(st.integers(0, len(VERSION_1) - 2), st.sampled_from(b'0a"{'))
def test_no_changed_byte_goes_unseen(at, byte):
    if VERSION_1[at] != byte:
        with pytest.raises(Invalid):
            offline(VERSION_1[:at] + bytes([byte]) + VERSION_1[at + 1 :])


def turn_a_win_into_a_loss(records):
    records[1]["marks"] = "fs--"
    for call, winner in zip(records[1]["judgements"], ("first", "second"), strict=True):
        call["winner"] = winner


def reword(record, key, old, new):
    assert old in record[key]
    record[key] = record[key].replace(old, new)


@pytest.mark.parametrize(
    ("forge", "message"),
    [
        (turn_a_win_into_a_loss, '"c0".*the judge said "second"'),
        (lambda r: r[1].update(marks="fs--"), '"c0".*"marks"'),
        (lambda r: r[1].update(marks="==--", judgements=[]), '"c0".*answers differ'),
        (lambda r: r[1].update(label="A"), '"c0".*label'),
        (lambda r: r[1].update(slices=",7,"), '"c0".*slice'),
        (lambda r: reword(r[1], "content", "Grapes", "Melons"), '"c0".*request'),
        (lambda r: reword(r[3], "content", "Which", "What"), "cases_hash"),
        (lambda r: r[0]["setting"].update(gate=None), "setting.gate"),
        (lambda r: reword(r[0], "plan", '"seed":0', '"seed":1'), "content_hash"),
        (lambda r: r[1].update(turn=r[2]["turn"]), "seed"),
        (lambda r: r.pop(4), "3 cases"),
    ],
)
def test_a_forgery_with_fresh_hashes_must_still_agree_with_itself(forge, message):
    records = [json.loads(line) for line in LINES]
    forge(records)
    kinds = {"bothways_bundle": Header, "case": CaseRecord, "review": ReviewRecord, "end": End}
    models = []
    for record in records:
        kind = next(kinds[key] for key in kinds if key in record)
        models.append(kind.model_validate({key: record[key] for key in kind.model_fields}))
    with pytest.raises(Invalid, match=message):
        offline(b"".join(sealed(models)))


def test_a_frozen_gate_is_never_replaced(team):
    assert audit_of(VERSION_1, spec=ExperimentSpec(gate={"min_win_rate": 0.5}))["gate"]
    lenient = ExperimentSpec(gate={"max_losses": 9})
    with pytest.raises(Invalid, match="frozen before the results"):
        offline(VERSION_1, spec=lenient)
    ungated = exported(team, team.run(make_cases(2), judge="builtin/longer"))
    [found] = offline(ungated, spec=lenient)
    assert found.audit.gate.status == "pass"
    assert "none was frozen" in found.verified
