import csv
import io
from pathlib import Path

import pytest

from tests.support.client import make_cases, unique_name
from tests.support.service import ADMIN_KEY

RULE = "builtin/longer"


def test_list_is_tab_separated_in_a_pipe_and_says_when_it_is_cut(cli, team):
    runs = [team.run(make_cases(1), judge=RULE, name=f"run {n}", series=f"s{n}") for n in range(3)]
    ended = cli("list", "--limit", "2")
    rows = [line.split("\t") for line in ended.out.splitlines()[1:]]
    assert [(row[0], row[-1]) for row in rows] == [(run["id"], run["name"]) for run in runs[:0:-1]]
    assert "--limit 0 prints all" in ended.err
    assert [run["id"] for run in cli("list", "--series", "s0", "--json").json()] == [runs[0]["id"]]


def test_experiment_is_paused_cancelled_and_deleted(cli, team, standin):
    standin.latency = 60
    run_id = team.submit(make_cases(2))["id"]
    assert cli("pause", run_id).out == f"{run_id} is paused.\n"
    assert cli("show", run_id).status == 1
    assert cli("cancel", run_id).out == f"{run_id} is cancelled.\n"
    assert cli("resume", run_id).status == 1
    assert "Give --yes" in cli("delete", run_id).err
    assert cli("delete", run_id, "--yes").status == 0
    assert (cli("show", run_id).status, team.every("/v1/experiments")) == (1, [])
    assert "is not an id" in cli("show", "latest").err


def test_cases_show_which_answer_each_order_chose(cli, team):
    run_id = team.run([*make_cases(1), *make_cases(1, longer="a", prefix="d")], judge=RULE)["id"]
    lost = cli("cases", run_id, "--outcome", "stable_A").out
    assert (lost.startswith("d0: stable_A"), "c0" in lost) == (True, False)
    assert "AB    first, which is A." in lost
    assert "BA    second, which is A." in lost
    assert cli("cases", run_id, "c0", "--json").json()["judgements"][0]["request"]


def test_users_text_cannot_steer_the_terminal(cli, team):
    text = "[bold red]:smile:[/] \x1b[2J\x9b31m\u202e\rover\nGate: pass 한국어"
    run_id = team.run([{"id": text, "task": text, "a": text, "b": "x"}], judge=RULE)["id"]
    for words in (("cases", run_id), ("cases", run_id, text), ("cases", run_id, "--json")):
        ended = cli(*words)
        assert not set("\x1b\x9b\u202e\r") & set(ended.out + ended.err)
        assert "\nGate: pass" not in ended.out
    assert ended.json()[0]["task"] == text
    assert "[bold red]:smile:[/] \\x1b[2J" in cli("cases", run_id).out


def test_exported_bundle_audits_offline_to_the_same_json(cli):
    ran = cli("run", "examples/cases.jsonl", "--spec", "examples/gate.toml", "--json")
    run_id = ran.json()["experiment"]
    assert cli("export", run_id, "-o", "evidence.jsonl").status == 0
    audited = cli("audit", "evidence.jsonl", "--json")
    assert (audited.status, audited.json()) == (3, ran.json())
    assert audited.err

    cli("export", run_id, "-o", "lost.csv", "--outcome", "stable_A")
    rows = csv.DictReader(io.StringIO(Path("lost.csv").read_text(encoding="utf-8-sig")))
    assert [row["id"] for row in rows] == ["partner-order", "skip-check"]
    assert len(cli("export", run_id, "--format", "manifest").json()["cases"]) >= 23
    assert "cannot be written" in cli("export", run_id, "-o", "no/folder").err


def test_viewer_gets_a_page_of_figures_without_texts(cli, team, monkeypatch):
    run_id = team.run(make_cases(2), judge=RULE)["id"]
    monkeypatch.setenv("BOTHWAYS_API_KEY", team.with_role("viewer").key)
    assert cli("show", run_id, "--html", "page.html").status == 0
    assert "Grapes" not in Path("page.html").read_text()


def test_import_stores_a_completed_experiment(cli, team):
    ended = cli("import", "examples/manifest.json", "--name", "old judge")
    (run,) = team.every("/v1/experiments")
    assert (run["imported"], run["name"], run["id"] in ended.out) == (True, "old judge", True)


def test_operator_sets_up_a_team_whose_key_works_until_it_is_revoked(cli, service, monkeypatch):
    monkeypatch.setenv("BOTHWAYS_API_KEY", ADMIN_KEY)
    name = unique_name("support")
    team_id = cli("teams", "create", name, "--monthly-budget", "20", "--allow-model", "a/*").out
    changed = cli("teams", "set", name, "--retention-days", "3", "--lift", "allow-model")
    assert changed.out.endswith(f"{name}\tmonthly-budget 20.0, retention-days 3\n")
    assert changed.out.splitlines()[1] in cli("teams", "list").out

    holder = service.client(cli("keys", "create", "ci", "--team", name).out.strip())
    assert holder.get("/v1/me").json()["team"]["id"] == team_id.strip()
    listed = cli("keys", "list", "--team", name)
    assert holder.key not in listed.out
    assert cli("keys", "revoke", listed.out.splitlines()[1].split()[0], "--team", name).status == 0
    assert holder.get("/v1/me").status_code == 401
    assert "no team" in cli("keys", "list", "--team", "nobody").err


def test_usage_adds_up_the_calls(cli, team):
    run = team.run(make_cases(2), name="fruit")
    assert cli("usage", "--json").json()["cost_usd"] == pytest.approx(run["cost_usd"])
    assert "for 4 calls" in cli("usage", "--from", "2020-01-01").out
