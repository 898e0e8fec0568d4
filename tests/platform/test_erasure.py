import uuid

from sqlalchemy import func, select

from bothways.store import tables
from tests.platform.behind import age, database_of, stored_bytes
from tests.support import replies
from tests.support.client import make_cases, ok
from tests.support.waiting import eventually

KINDS = ("task", "answer", "reference", "metadata", "reason", "fault", "rejection", "note")


class Marked:
    """Work in which every kind of text holds a word that is found nowhere else."""

    def __init__(self, team, standin):
        self.team = team
        self.words = word = {kind: f"{kind}{uuid.uuid4().hex}" for kind in KINDS}

        def script(call):
            if call.seen == 1 and "c0" in call.first:
                return replies.error(500, word["fault"])
            return replies.verdict("first", word["reason"])

        standin.script = script
        texts = {
            "task": word["task"] * 300,  # Long enough to spill onto SQLite's overflow pages.
            "b": word["answer"],
            "reference": word["reference"],
            "metadata": {"customer": word["metadata"]},
        }
        self.cases = make_cases(3, slices=["fruit"], label="B", **texts)
        self.experiment = team.run(self.cases, reuse=True)
        self.path = f"/v1/experiments/{self.experiment['id']}"
        ok(
            team.post(
                f"{self.path}/reviews", json={"case": "c1", "label": "A", "note": word["note"]}
            )
        )
        self.comparison = ok(team.post("/v1/comparisons", json={"a": "Short.", **texts}))
        standin.script = lambda call: replies.error(401, word["rejection"])
        self.rejected = ok(team.post("/v1/comparisons", json={"a": "Other.", **texts}))
        standin.script = replies.prefers_longer

    def kinds_stored(self):
        stored = stored_bytes(self.team.service)
        return tuple(kind for kind in KINDS if self.words[kind].encode() in stored)

    def figures(self):
        parts = ("audit", "flip-rate", "manifest")
        history = [ok(self.team.get(path)) for path in ("/v1/usage", "/v1/flip-rate")]
        return [*(self.team.read(self.experiment, part) for part in parts), *history]


def test_retention_erases_every_text_and_keeps_every_figure(any_service, standin):
    team, keeps_all = any_service.new_team(retention_days=7), any_service.new_team()
    recent, unlimited = (each.run(make_cases(1)) for each in (team, keeps_all))
    large = team.run(make_cases(600), judge="builtin/longer")
    work = Marked(team, standin)
    before = work.figures()
    assert work.kinds_stored() == KINDS

    age(any_service, recent, days=6.9)
    age(any_service, work.experiment, work.comparison, work.rejected, large, unlimited, days=7.1)
    eventually(lambda: team.read(work.experiment)["texts_erased"])

    assert work.kinds_stored() == ()
    assert work.figures() == before
    assert {case["task"] for case in team.cases(large)} == {None}
    assert ok(team.get(f"/v1/comparisons/{work.comparison['id']}"))["winner"] == "tie"
    assert [
        each["http_status"] for each in team.evidence(work.experiment, "c0")[0]["attempts"]
    ] == [
        500,
        200,
    ]
    assert team.cases(recent)[0]["task"]
    assert keeps_all.cases(unlimited)[0]["task"]
    again = team.post("/v1/experiments", json={"cases_from": work.experiment["id"]})
    assert again.status_code == 410
    assert team.run(work.cases, reuse=True)["progress"]["calls_reused"] == 0


def test_delete_leaves_no_text_in_the_database(any_team, standin):
    work = Marked(any_team, standin)
    assert work.kinds_stored() == KINDS

    ok(any_team.delete(work.path))
    for comparison in (work.comparison, work.rejected):
        ok(any_team.delete(f"/v1/comparisons/{comparison['id']}"))

    assert work.kinds_stored() == ()
    assert not any(word in any_team.service.log() for word in work.words.values())


def test_delete_in_several_steps_leaves_no_row_of_the_experiment(any_team):
    experiment = any_team.run(make_cases(2345), judge="builtin/longer")
    own = (tables.cases, tables.case_keys, tables.pairs, tables.judgements)
    with database_of(any_team.service) as db, db.read() as connection:
        row = connection.execute(tables.experiments.select().filter_by(id=experiment["id"])).one()
        counts = [select(func.count()).where(each.c.experiment == row.number) for each in own]
        assert list(map(connection.scalar, counts)) == [2345, 2345, 2345, 4690]

        ok(any_team.delete(f"/v1/experiments/{experiment['id']}"))
        assert list(map(connection.scalar, counts)) == [0, 0, 0, 0]
