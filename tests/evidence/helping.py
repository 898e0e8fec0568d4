"""Shortcuts for the tests of evidence, rankings and probes."""

import io
import json

from bothways.formats.offline import audit_file
from bothways.schemas.common import Limits
from tests.support.client import ok

WIN, LOSS, TIE, FLIP = ("second", "first"), ("first", "second"), ("tie", "tie"), ("first", "first")


def manifest(verdicts, **fields):
    """One case for each (AB, BA) of winners."""
    ids = [f"c{number}" for number in range(len(verdicts))]
    judgements = [
        {"case": case, "order": order, "winner": winner}
        for case, winners in zip(ids, verdicts, strict=True)
        for order, winner in zip(("AB", "BA"), winners, strict=True)
    ]
    return {"cases": ids, "judgements": judgements, **fields}


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def upload(team, path, content, *, cases=None, headers=None, **spec):
    files = {"file": ("upload.jsonl", content)} | ({"cases": ("c.jsonl", cases)} if cases else {})
    return team.post(path, files=files, data={"spec": json.dumps(spec)}, headers=headers)


def offline(content, **options):
    return audit_file(io.BytesIO(content), name="evidence.jsonl", limits=Limits(), **options)


def refused(response, status=422):
    assert response.status_code == status, response.text
    return response.json()["detail"]


def settled(team, kind, suite, status="completed"):
    found = ok(team.get(f"/v1/{kind}/{suite['id']}", params={"wait": 60}))
    assert found["status"] == status, found["reason"]
    return found


def run_suite(team, kind, **body):
    response = team.post(f"/v1/{kind}", json=body)
    assert response.status_code == 202, response.text
    return settled(team, kind, response.json())
